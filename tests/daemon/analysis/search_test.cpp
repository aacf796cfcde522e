#include "daemon/analysis/search/search.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "tests/support/search_replay.hpp"

namespace jetwatt::replay {
namespace {

constexpr unsigned kSeeds = 4;
constexpr double kQuietRatio = 0.005;
constexpr double kPaceNoiseRatio = 0.003;

std::vector<double> even_steps(double least_hertz, double most_hertz, int count) {
  std::vector<double> steps(count);
  for (int i = 0; i < count; ++i) steps[i] = least_hertz + (most_hertz - least_hertz) * i / (count - 1);
  return steps;
}

// A board like an Orin Nano. Its formulas differ from the search's own on purpose.
struct MadeBoard {
  ClockSteps steps{even_steps(115.2e6, 1728e6, 15), even_steps(306e6, 1020e6, 8), {204e6, 665.6e6, 2133e6, 3199e6}};
  // Each clock's part of an item at its highest step.
  double cpu_seconds = 0.004;
  double gpu_seconds = 0.012;
  double emc_seconds = 0.005;
  double other_seconds = 0.001;
  double pace_per_second = HUGE_VAL;
  double throttle_watts = HUGE_VAL;
  bool pinned = false;

  Truth operator()(const NextTrial& next) const {
    const double cpu = next.caps.cpu_hertz.value_or(1728e6) / 1728e6;
    const double gpu = next.caps.gpu_hertz.value_or(1020e6) / 1020e6;
    const double emc = next.caps.emc_hertz.value_or(3199e6) / 3199e6;
    const double on_gpu = std::hypot(gpu_seconds / gpu, emc_seconds / emc);
    const double seconds = std::max(on_gpu, cpu_seconds / cpu) + 0.2 * cpu_seconds / cpu + other_seconds;
    const double per_second = std::min(1 / seconds, pace_per_second);
    // Under a paced program, a governor keeps its clock between the cap and what the work needs.
    const bool governed = std::isfinite(pace_per_second) && !(pinned && next.original);
    const auto watts_of = [&](double cap, double own_seconds, double idle_watts, double busy_watts) {
      const double need = own_seconds * per_second;
      const double share = governed ? std::sqrt(cap * need) : cap;
      return std::pow(0.6 + 0.4 * share * share, 2) * (idle_watts * share + busy_watts * need);
    };
    const double watts =
        4 + watts_of(cpu, cpu_seconds, 2, 3) + watts_of(gpu, gpu_seconds, 1, 13) + watts_of(emc, emc_seconds, 2, 4);
    if (watts > throttle_watts) return {0.95 * throttle_watts, 0.7 * per_second, true};
    return {watts, per_second};
  }

  Truth at(const ClockCaps& caps) const { return (*this)({caps}); }
  ClockCaps top() const { return every_setting(steps).back(); }
  Search search(const SearchGoal& goal) const { return {goal, steps, top(), pinned}; }

  Truth best(const SearchGoal& goal) const {
    Truth best{HUGE_VAL, 0};
    for (const ClockCaps& caps : every_setting(steps)) {
      const Truth truth = at(caps);
      if (truth.throttled || truth.watts > goal.budget_watts.value_or(HUGE_VAL)) continue;
      if (truth.per_second < goal.per_second) continue;
      if (goal.per_second ? truth.watts < best.watts : truth.per_second > best.per_second) best = truth;
    }
    return best;
  }
};

struct Played : SearchFindings {
  std::vector<Trial> trials;
  SettingFigures answer;
  Truth truth;  // Of the answer.
};

Played played(const MadeBoard& board, const Search& search, const Noise& noise, const std::vector<Trial>& first = {}) {
  const std::vector<Trial> trials = play(search, board, noise, first);
  Played result{findings_of(search, trials), trials};
  EXPECT_LE(std::ssize(trials), search.most_trials);
  if (result.optimum) {
    result.answer = *result.optimum;
    result.truth = board.at(result.answer);
  }
  return result;
}

TEST(Search, FindsTheFastestWithinABudgetFromBelow) {
  const MadeBoard board;
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    const double budget_watts = 8 + 2 * (seed % 4);
    const Search search = board.search({.budget_watts = budget_watts});
    const Played result = played(board, search, {kQuietRatio, seed});
    EXPECT_TRUE(result.confirmed);
    EXPECT_LE(result.truth.watts, budget_watts);
    EXPECT_GE(result.truth.per_second, 0.93 * board.best(search.goal).per_second);
    EXPECT_FALSE(result.paced_per_second);
    EXPECT_GT(result.trials.front().cpu_hertz, board.steps.cpu_hertz.front());
    for (const Trial& trial : result.trials) EXPECT_LT(trial.watts, 1.3 * budget_watts);
  }
}

TEST(Search, FindsTheLeastPowerForARate) {
  const MadeBoard board;
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    const double per_second = 20 + 12 * (seed % 4);
    const Search search = board.search({.per_second = per_second});
    const Played result = played(board, search, {kQuietRatio, seed});
    EXPECT_TRUE(result.confirmed);
    EXPECT_GE(result.truth.per_second, per_second);
    EXPECT_LE(result.truth.watts, 1.05 * board.best(search.goal).watts);
    EXPECT_TRUE(result.trials.front().original);
    EXPECT_FALSE(result.paced_per_second);
  }
}

TEST(Search, KeepsARateAndABudgetTogether) {
  const MadeBoard board;
  const Played result = played(board, board.search({12, 40}), {kQuietRatio, 1});
  EXPECT_TRUE(result.confirmed);
  EXPECT_GE(result.truth.per_second, 40);
  EXPECT_LE(result.truth.watts, 1.05 * board.best({12, 40}).watts);
  EXPECT_FALSE(played(board, board.search({8, 60}), {kQuietRatio, 1}).optimum);
}

TEST(Search, AnswersWithTheMeansOfItsOwnTrials) {
  const MadeBoard board;
  const Played result = played(board, board.search({.budget_watts = 11}), {0.02, 1});
  std::vector<Trial> own = result.trials;
  std::erase_if(own, [&](const ClockCaps& caps) { return caps != result.answer; });
  double watts = 0;
  for (const Trial& trial : own) watts += trial.watts;
  EXPECT_EQ(result.answer.trials, std::ssize(own));
  EXPECT_GE(result.answer.trials, 2);
  EXPECT_NEAR(result.answer.watts, watts / result.answer.trials, 1e-9);
  // Only a few repeats go into it.
  EXPECT_NEAR(result.watts_noise_ratio.value_or(0), 0.02, 0.018);
}

TEST(Search, StopsEarlyAtTheNearestIfNothingFits) {
  const MadeBoard board;
  const Played low = played(board, board.search({.budget_watts = 1}), {kQuietRatio, 1});
  EXPECT_FALSE(low.optimum);
  EXPECT_LE(low.trials.size(), 5U);
  EXPECT_LE(low.nearest.value_or(SettingFigures{.watts = 99}).watts, 1.05 * board.best({.per_second = 0}).watts);
  const Played fast = played(board, board.search({.per_second = 500}), {kQuietRatio, 1});
  EXPECT_FALSE(fast.optimum);
  EXPECT_LE(fast.trials.size(), 3U);
  EXPECT_TRUE(board.top() == fast.nearest.value_or(SettingFigures{}));
}

TEST(Search, PrefersASafeReadingToALuckyOneWhenStopped) {
  const MadeBoard board;
  const ClockCaps safe{board.steps.cpu_hertz[6], board.steps.gpu_hertz[3], 2133e6};
  const ClockCaps lucky{board.steps.cpu_hertz[6], board.steps.gpu_hertz[5], 2133e6};
  Noise none(0, 1);
  const std::vector<Trial> trials{measure(board, {safe}, none), measure(board, {lucky}, none)};
  const SearchFindings findings = findings_of(board.search({.budget_watts = trials[1].watts * 1.002}), trials);
  EXPECT_TRUE(safe == findings.optimum.value_or(SettingFigures{}));
  EXPECT_FALSE(findings.confirmed);
}

TEST(Search, MeasuresTheOriginalOnlyIfItIsNearTheBudget) {
  const MadeBoard board;
  const Truth top = board.at(board.top());
  const Played low = played(board, board.search({.budget_watts = 0.7 * top.watts}), {kQuietRatio, 1});
  const SettingFigures estimate = low.original.value_or(SettingFigures{.trials = -1});
  EXPECT_EQ(estimate.trials, 0);
  EXPECT_NEAR(estimate.watts / top.watts, 1, 0.2);
  EXPECT_NEAR(estimate.per_second / top.per_second, 1, 0.2);
  const Played high = played(board, board.search({.budget_watts = top.watts}), {kQuietRatio, 1});
  EXPECT_GE(high.original.value_or(SettingFigures{}).trials, 1);
}

TEST(Search, SaysWhichClockTheProgramDependsOn) {
  const MadeBoard board{.cpu_seconds = 0.001, .emc_seconds = 0.002};
  const Played result = played(board, board.search({.per_second = 50}), {kQuietRatio, 1});
  for (const ClockType& clock : kClockTypes) {
    ClockCaps raised = result.answer;
    raised.*clock.cap = (raised.*clock.cap).value_or(0) * 1.01;
    const double share = 100 * (board.at(raised).per_second / result.truth.per_second - 1);
    EXPECT_NEAR((result.dependence.*clock.share).value_or(-1), share, 0.15) << clock.title;
  }
}

TEST(Search, WithoutAGoalRepeatsTheTopAndEnds) {
  const MadeBoard board;
  Search search = board.search({});
  EXPECT_EQ(played(board, search, {kQuietRatio, 1}).trials.size(), 2U);
  search.original.gpu_hertz = 600e6;
  const Played result = played(board, search, {kQuietRatio, 1});
  EXPECT_EQ(result.trials.size(), 3U);
  EXPECT_TRUE(result.confirmed);
  EXPECT_TRUE(board.top() == result.answer);
}

TEST(Search, FindsTheFastestThatDoesNotThrottle) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    const MadeBoard board{.throttle_watts = 8.0 + 3 * (seed % 4)};
    for (const SearchGoal& goal : {SearchGoal{}, SearchGoal{.budget_watts = 25}}) {
      const Played result = played(board, board.search(goal), {kQuietRatio, seed});
      EXPECT_TRUE(result.confirmed);
      EXPECT_FALSE(result.truth.throttled);
      EXPECT_GE(result.truth.per_second, 0.92 * board.best({}).per_second);
    }
  }
}

TEST(Search, NeverAnswersWithASettingThatThrottledOnce) {
  const MadeBoard board;
  const std::vector<Trial> first{{board.top(), 20, 60}, {board.top(), 20, 60}, {board.top(), 19, 50, true}};
  const Played result = played(board, board.search({}), {kQuietRatio, 1}, first);
  EXPECT_TRUE(result.confirmed);
  EXPECT_FALSE(board.top() == result.answer);
}

TEST(Search, GivesUpIfEverySettingThrottles) {
  const MadeBoard board{.throttle_watts = 1};
  const Played result = played(board, board.search({}), {kQuietRatio, 1});
  EXPECT_FALSE(result.optimum);
  EXPECT_TRUE(result.nearest.value_or(SettingFigures{}).throttled);
  EXPECT_LE(result.trials.size(), 8U);
}

TEST(Search, FindsTheLeastPowerThatKeepsACamerasPace) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    for (const double pace : {30.0, 29.97}) {
      const MadeBoard board{.gpu_seconds = 0.006 * (1 + seed % 4), .pace_per_second = pace, .pinned = seed % 3 == 1};
      const Played result = played(board, board.search({.per_second = 30}), {kPaceNoiseRatio, seed});
      EXPECT_TRUE(result.confirmed);
      EXPECT_GE(result.truth.per_second, 29.8);
      EXPECT_LE(result.truth.watts, 1.05 * board.best({.per_second = pace}).watts);
      EXPECT_NEAR(result.paced_per_second.value_or(0), pace, 0.15);
    }
  }
}

TEST(Search, DoesNotTakeAPaceUnderTheGoalForIt) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    for (const double pace : {29.5, 29.75}) {
      const MadeBoard board{.pace_per_second = pace};
      EXPECT_FALSE(played(board, board.search({.per_second = 30}), {kPaceNoiseRatio, seed}).optimum);
    }
  }
}

TEST(Search, UnderABudgetKeepsThePaceWithLittlePower) {
  const MadeBoard board{.pace_per_second = 30};
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    const Played result = played(board, board.search({.budget_watts = 15}), {kPaceNoiseRatio, seed});
    EXPECT_TRUE(result.confirmed);
    EXPECT_GE(result.truth.per_second, 29.8);
    EXPECT_LE(result.truth.watts, 1.05 * board.best({.per_second = 30}).watts);
    EXPECT_NEAR(result.paced_per_second.value_or(0), 30, 0.15);
  }
}

TEST(Search, NeverAnswersWithPinnedClocks) {
  const MadeBoard board{.pinned = true};
  const Search search = board.search({});
  const Played result = played(board, search, {kQuietRatio, 1});
  EXPECT_FALSE(findings_of(search, {result.trials.front()}).optimum);
  EXPECT_EQ(result.original.value_or(SettingFigures{}).trials, 1);
  EXPECT_EQ(result.answer.trials, 2);
}

TEST(Search, OutlastsAColdFirstTrial) {
  const MadeBoard board;
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    for (const SearchGoal& goal : {SearchGoal{.budget_watts = 12}, SearchGoal{.per_second = 45}}) {
      const Search search = board.search(goal);
      Noise none(0, 1);
      Trial cold = measure(board, next_trial(search, {}).value_or(NextTrial{}), none);
      cold.per_second *= 0.4;
      cold.watts *= 0.8;
      const Played result = played(board, search, {kQuietRatio, seed}, {cold});
      EXPECT_TRUE(result.confirmed);
      EXPECT_LE(result.truth.watts, 1.08 * board.best(goal).watts);
      EXPECT_GE(result.truth.per_second, 0.92 * board.best(goal).per_second);
    }
  }
}

TEST(Search, LeavesStepsThatWereRemoved) {
  MadeBoard board;
  const std::vector<Trial> first{{board.top(), 20, 60}, {board.top(), 20, 60}};
  Search search = board.search({});
  search.steps.emc_hertz.pop_back();
  const Played result = played(board, search, {kQuietRatio, 1}, first);
  EXPECT_TRUE(result.confirmed);
  EXPECT_EQ(result.answer.emc_hertz, 2133e6);
}

TEST(Search, CopesWithFewStepsAndFewTrials) {
  for (const ClockSteps& steps : {ClockSteps{}, ClockSteps{.gpu_hertz = {612e6}},
                                  ClockSteps{{1728e6}, even_steps(306e6, 1020e6, 8), {}}, MadeBoard{}.steps}) {
    for (const SearchGoal& goal : {SearchGoal{}, SearchGoal{.budget_watts = 25}, SearchGoal{.per_second = 20}}) {
      const MadeBoard board{.steps = steps};
      Search search = board.search(goal);
      search.most_trials = kFewestTrials;
      const Played result = played(board, search, {0, 1});
      EXPECT_TRUE(result.confirmed);
      for (const Trial& trial : result.trials) EXPECT_EQ(trial.emc_hertz.has_value(), !steps.emc_hertz.empty());
    }
  }
}

TEST(Search, CopesWithAProgramThatNoClockAffects) {
  for (const double per_second : {1e-3, 1e14}) {
    for (const SearchGoal& goal : {SearchGoal{.budget_watts = 6}, SearchGoal{.per_second = per_second / 2}}) {
      const Search search = MadeBoard{}.search(goal);
      const Board board = [&](const NextTrial&) { return Truth{5, per_second}; };
      const SearchFindings findings = findings_of(search, play(search, board, {0, 1}));
      EXPECT_TRUE(findings.confirmed);
      EXPECT_NEAR(findings.dependence.gpu_ratio.value_or(0), 0, 0.05);
    }
  }
}

TEST(Search, SearchesTheMostStepsAsWell) {
  const int count = kMostClockSteps;
  const MadeBoard board{
      .steps = {even_steps(115e6, 1728e6, count), even_steps(100e6, 1020e6, count), even_steps(204e6, 3199e6, count)}};
  const Search search = board.search({.budget_watts = 12});
  const Played result = played(board, search, {kQuietRatio, 1});
  EXPECT_TRUE(result.confirmed);
  EXPECT_GE(result.truth.per_second, 0.95 * board.best(search.goal).per_second);
}

}  // namespace
}  // namespace jetwatt::replay
