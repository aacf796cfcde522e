// A search of the clocks as a whole run, on the simulated board in virtual time.

#include <gmock/gmock.h>

#include "daemon/analysis/run_types.hpp"
#include "daemon/analysis/search/plan.hpp"
#include "daemon/model/run_json.hpp"
#include "tests/sim/physics/boards.hpp"
#include "tests/sim/virtual/plans.hpp"
#include "tests/sim/virtual/virtual_host.hpp"

namespace jetwatt::sim {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr Module kModule = Module::kOrinNanoSuper;
constexpr ClockCaps kTopCaps{1728e6, 1020e6, 3199e6};
constexpr int kEndless = 100000000;

SearchPlan search_of(const SearchGoal& goal, PhasePlan trial) {
  ClockSteps steps{cpu_frequencies(kModule).steps, gpu_frequencies(kModule).steps, emc_frequencies().steps};
  std::erase_if(steps.cpu_hertz, [](double hertz) { return hertz < kCpuFloorHertz - 1; });
  trial.settle_seconds = 2;
  return {.search{goal, steps, kTopCaps, true}, .trial = std::move(trial), .power_lag_seconds = 0.43};
}

SearchPlan search_of_program(const SearchGoal& goal) {
  return search_of(goal, {.seconds = 10, .program = ProgramWork{.runs_on = true}});
}

class Optimize : public ::testing::Test {
 protected:
  Optimize() { host_.program.frames = kEndless; }

  RunResult search(const SearchPlan& plan, const RunSettings& settings = {}) {
    RunResult run = host_.run(search_plan(plan), settings);
    EXPECT_THAT(run.checks, Contains(::testing::Field(&CheckResult::name, "restore")));
    EXPECT_FALSE(host_.restored_under_work());
    return run;
  }

  // A long run at these caps on a board of its own.
  static PhaseResult truth_at(const ClockCaps& caps) {
    VirtualHost host(healthy_board(kModule));
    host.program.frames = 3000;
    const PhasePlan phase{.name = "truth", .program = ProgramWork{}, .setting = CapSetting{caps}};
    return host.run({.kind = RunKind::kCommandSweep, .name = "truth", .phases = {phase}}).phases.at(0);
  }

  VirtualHost host_{healthy_board(kModule)};
};

TEST_F(Optimize, ACountOfLossesIsNotTheRateOfAProgramThatExits) {
  host_.program = {.frames = 100, .counts = {{"frame", 1}, {"dropped", 10}}};
  EXPECT_EQ(search(search_of_program({.budget_watts = 13})).search.value().item, "frame");
}

TEST_F(Optimize, AProgramThatCountsStartsOnceAndItsFiguresAreThoseOfALongRun) {
  host_.program.start_up_seconds = 90;
  const RunResult run = search(search_of_program({.budget_watts = 13}));
  EXPECT_EQ(run.verdict, Verdict::kPass);
  EXPECT_EQ(host_.program_starts().size(), 1U);
  const SettingFigures best = run.search.value().optimum.value();
  const PhaseResult truth = truth_at(best);
  EXPECT_NEAR(best.per_second, truth.counts.at("frame").per_second.value(), 0.005 * best.per_second);
  EXPECT_NEAR(best.watts, truth.watts_at_work().value(), 0.02 * best.watts);
  EXPECT_THAT(best.watts, ::testing::AllOf(::testing::Gt(12), ::testing::Le(13)));
  EXPECT_GE(best.trials, 2);
  for (const auto& trial : run.search->trials) EXPECT_LT(trial.watts, 13 * 1.15);
  EXPECT_EQ(run.search->original.value().trials, 0);
  EXPECT_GT(run.search->dependence.gpu_ratio, run.search->dependence.cpu_ratio);
  EXPECT_EQ(run.main_phase()->caps, ClockCaps(best));
  EXPECT_EQ(run_json(run_from_json(run_json(run))), run_json(run));
  EXPECT_EQ(run_from_json(run_json(run)).kind, RunKind::kCommandSearch);
}

TEST_F(Optimize, ARateIsKeptWithLessPowerThanTheMeasuredOriginal) {
  const RunResult run = search(search_of_program({.per_second = 30}));
  EXPECT_EQ(run.verdict, Verdict::kPass);
  const SearchResult& found = run.search.value();
  EXPECT_GE(truth_at(found.optimum.value()).counts.at("frame").per_second, 30);
  EXPECT_LT(found.optimum->per_second, 34);
  EXPECT_GE(found.original.value().trials, 1);
  EXPECT_NEAR(found.power_ratio.value(), found.optimum->watts / found.original->watts, 1e-9);
  EXPECT_LT(found.power_ratio, 0.7);
}

TEST_F(Optimize, ACommandThatCountsNothingRunsOnceForEachTrialAfterAWarmUp) {
  host_.program = {.frames = 400, .counts = {}};
  const RunResult run = search(search_of_program({.budget_watts = 13}));
  EXPECT_EQ(run.verdict, Verdict::kPass);
  EXPECT_EQ(host_.program_starts().size(), run.search.value().trials.size() + 1);
  EXPECT_FALSE(run.search->item);
  EXPECT_NEAR(1 / run.search->optimum.value().per_second, run.main_phase()->seconds, 0.1);
}

TEST_F(Optimize, NeitherTheSensorsLagNorAStartUpBringsAShortCommandUnderTheBudget) {
  for (const double start_up_seconds : {0, 6, 30}) {
    for (const int frames : {40, 100, 400}) {
      host_.program = {.frames = frames, .start_up_seconds = start_up_seconds, .counts = {}};
      const SettingFigures best = search(search_of_program({.budget_watts = 12})).search.value().optimum.value();
      EXPECT_THAT(truth_at(best).watts_at_work().value(), ::testing::AllOf(::testing::Gt(10.5), ::testing::Lt(12.1)))
          << start_up_seconds << " s, " << frames;
    }
  }
}

TEST_F(Optimize, ACommandThatExitsAtOnceIsNotMeasured) {
  host_.program = {.frames = 1, .start_up_seconds = 0, .counts = {}};
  const RunResult run = search(search_of_program({}));
  EXPECT_EQ(run.verdict, Verdict::kInconclusive);
  EXPECT_EQ(run.reasons.at(0).code, "too_short");
}

TEST_F(Optimize, ANameThatIsCountedOnlyDuringTheStartUpIsNotTheItem) {
  host_.program.counts = {{"layer_loaded", 1000}};
  host_.on_pass = [&](jetwatt::Run& run) {
    if (run.live().measured_seconds > 1) host_.program.counts = {{"frame", 1}};
  };
  const RunResult run = search(search_of_program({.per_second = 30}));
  EXPECT_EQ(run.verdict, Verdict::kPass);
  EXPECT_EQ(run.search.value().item, "frame");
  EXPECT_EQ(host_.program_starts().size(), 1U);
}

TEST_F(Optimize, CountsThatStopFailTheRunInAnyTrial) {
  for (const std::size_t trial : {1, 3}) {
    host_.program.counts = {{"frame", 1}};
    host_.on_pass = [&](jetwatt::Run& run) {
      if (run.live().phase_number == trial && run.live().measured_seconds > 1) host_.program.counts = {};
    };
    const RunResult run = search(search_of_program({.budget_watts = 13}));
    EXPECT_EQ(run.verdict, Verdict::kFail);
    EXPECT_THAT(words_of(run.reasons), ElementsAre(HasSubstr("has counted no")));
  }
}

TEST_F(Optimize, AProgramThatCountsEveryTenSecondsSurvivesSlowSettings) {
  host_.program.frame = {2.2, 6.6, 3.85};
  const RunResult run = search(search_of_program({.per_second = 0.06}));
  EXPECT_EQ(run.verdict, Verdict::kPass);
  EXPECT_NEAR(run.search.value().optimum.value().per_second, 0.064, 0.004);
}

TEST_F(Optimize, ARateThatIsOutOfReachTakesNoTrialFarOverTheBudget) {
  const RunResult run = search(search_of_program({.budget_watts = 8, .per_second = 55}));
  EXPECT_EQ(run.verdict, Verdict::kFail);
  for (const auto& trial : run.search.value().trials) EXPECT_LT(trial.watts, 8 * 1.2);
}

TEST_F(Optimize, AProgramThatEndsBetweenTrialsIsStartedAgain) {
  host_.program.frames = 1700;
  const RunResult run = search(search_of_program({.budget_watts = 13}));
  EXPECT_EQ(run.verdict, Verdict::kPass);
  EXPECT_GT(host_.program_starts().size(), 1U);
  EXPECT_LT(host_.program_starts().size(), run.search.value().trials.size());
}

TEST_F(Optimize, ACommandThatFailsEndsTheSearch) {
  host_.program = {.frames = 900, .exit_status = 7};
  const RunResult run = search(search_of_program({.budget_watts = 13}));
  EXPECT_EQ(run.verdict, Verdict::kFail);
  EXPECT_THAT(words_of(run.reasons), ElementsAre(HasSubstr("failed with exit status 7, at CPU")));
  EXPECT_EQ(host_.program_starts().size(), 1U);
  EXPECT_FALSE(verdict_is_of_board(run));
}

TEST_F(Optimize, ARateNeedsOneItem) {
  host_.program.counts = {{"frame", 1}, {"box", 20}};
  SearchPlan plan = search_of_program({.per_second = 30});
  EXPECT_THAT(words_of(search(plan).reasons), ElementsAre(HasSubstr("box, frame: name one with --item")));
  plan.item = "frames";
  EXPECT_THAT(words_of(search(plan).reasons), ElementsAre(HasSubstr("give --item one of box, frame")));
  plan.item = "frame";
  EXPECT_NEAR(search(plan).search.value().optimum.value().per_second, 32, 2);
  EXPECT_EQ(search(search_of_program({.budget_watts = 13})).search.value().item, "box");
  host_.program = {.frames = 100, .counts = {}};
  EXPECT_THAT(words_of(search(search_of_program({.per_second = 30})).reasons), ElementsAre(HasSubstr("--count")));
}

TEST_F(Optimize, NothingFitsAndTheNearestIsNamed) {
  const RunResult run = search(search_of({.budget_watts = 2}, {.seconds = 10, .loads = {{}}}));
  EXPECT_EQ(run.verdict, Verdict::kFail);
  EXPECT_FALSE(run.search.value().optimum);
  EXPECT_EQ(run.search->nearest.value().gpu_hertz, 306e6);
  EXPECT_THAT(words_of(run.reasons), ElementsAre(HasSubstr("The nearest is CPU")));
  EXPECT_FALSE(verdict_is_of_board(run));
}

TEST_F(Optimize, AStopGivesTheBestSoFar) {
  host_.on_pass = [&](jetwatt::Run& run) {
    if (run.live().phase_number == 5 && run.live().measured_seconds > 3) run.stop(host_.now());
  };
  const RunResult run = search(search_of_program({.budget_watts = 13}));
  EXPECT_EQ(run.verdict, Verdict::kAborted);
  EXPECT_EQ(run.search.value().trials.size(), 4U);
  EXPECT_LE(run.search->optimum.value().watts, 13);
}

TEST_F(Optimize, TheGuardStaysOn) {
  const RunSettings settings{.guard{.celsius = host_.board().hottest_zone()->celsius + 2}};
  const RunResult run = search(search_of_program({.per_second = 50}), settings);
  EXPECT_EQ(run.verdict, Verdict::kFail);
  EXPECT_EQ(run.reasons.at(0).code, "thermal_guard");
}

TEST_F(Optimize, StepsAboveACeilingOfTheFirmwareAreLeftOut) {
  host_.on_caps = [](ClockCaps& caps) { caps.emc_hertz = std::min(*caps.emc_hertz, 2133e6); };
  const RunResult run = search(search_of_program({.budget_watts = 16}));
  EXPECT_EQ(run.verdict, Verdict::kPass);
  for (const auto& trial : run.search.value().trials) EXPECT_TRUE(trial.original || trial.emc_hertz <= 2133e6);
  EXPECT_THAT(words_of(run.notes), Contains(HasSubstr("capped at 2133 MHz, not 3199, so caps above 2133")));
}

TEST_F(Optimize, AClockThatTakesNoCapEndsTheRunBeforeTheCommandStarts) {
  host_.on_caps = [](ClockCaps& caps) { caps.gpu_hertz.reset(); };
  const RunResult run = search(search_of_program({}));
  EXPECT_EQ(run.verdict, Verdict::kFail);
  EXPECT_THAT(words_of(run.reasons), ElementsAre(HasSubstr("the GPU clock is capped at 1020 MHz, not 918")));
  EXPECT_TRUE(host_.program_starts().empty());
}

TEST_F(Optimize, ATrialWhoseCapsAnotherProgramChangesIsMadeAgain) {
  bool changed = false;
  host_.on_pass = [&](jetwatt::Run& run) {
    if (run.live().phase_number == 1 && run.live().measured_seconds > 3 && !std::exchange(changed, true))
      host_.set_caps(kTopCaps);
  };
  const RunResult run = search(search_of_program({.budget_watts = 13}));
  EXPECT_EQ(run.verdict, Verdict::kPass);
  EXPECT_THAT(run.phases.at(1).skipped.value().words(), HasSubstr("did not stay in force"));
  const auto& first = run.search.value().trials.at(0);
  EXPECT_NEAR(first.per_second, truth_at(first).counts.at("frame").per_second.value(), 0.01 * first.per_second);
}

bool throttles(const PhaseResult& phase) {
  return phase.throttled_seconds > 0 || std::ranges::any_of(phase.board_limits, [](const BoardLimit& limit) {
           return limit.cause == Limiter::kOverCurrent || limit.cause == Limiter::kUnderVoltage;
         });
}

TEST(OptimizeAThrottlingBoard, TheAlarmsOfAShortCommandAreNotMissed) {
  Parameters board = healthy_board(kModule);
  add_fault(board, Fault::kOverCurrent);
  for (const double start_up_seconds : {0, 8}) {
    for (const int frames : {40, 130}) {
      VirtualHost host(board);
      host.program = {frames, start_up_seconds, {}, 0, {0, 0.012, 0.010}};
      const SearchResult found = host.run(search_plan(search_of_program({}))).search.value();
      EXPECT_TRUE(found.original.value().throttled) << start_up_seconds << " s, " << frames;
      host.program.frames = 3000;
      const PhasePlan phase{.name = "truth", .program = ProgramWork{}, .setting = CapSetting{found.optimum.value()}};
      EXPECT_FALSE(
          throttles(host.run({.kind = RunKind::kCommandSweep, .name = "truth", .phases = {phase}}).phases.at(0)))
          << start_up_seconds << " s, " << frames;
    }
  }
}

// The answer is judged by a soak of its own, and against a soak at every cap of the GPU and the memory.
TEST(OptimizeAThrottlingBoard, TheAnswerIsTheFastestSettingThatDoesNotThrottle) {
  for (const Fault fault : {Fault::kOverCurrent, Fault::kSupplySag}) {
    for (std::uint64_t seed = 1; seed <= 3; ++seed) {
      Parameters board = healthy_board(kModule);
      add_fault(board, fault);
      board.seed = seed;
      const auto soak_at = [&](const ClockCaps& caps) {
        Plan plan = soak_plan(60);
        plan.phases[0].setting = CapSetting{caps};
        return VirtualHost(board).run(plan).phases.at(0);
      };
      const RunResult run = VirtualHost(board).run(search_plan(search_of({}, {.seconds = 10, .loads = {{}}})));
      EXPECT_EQ(run.verdict, Verdict::kPass) << name(fault);
      EXPECT_TRUE(run.search.value().original.value().throttled);
      const PhaseResult answer = soak_at(run.search->optimum.value());
      EXPECT_FALSE(throttles(answer)) << name(fault);
      if (seed > 1) continue;
      for (const double gpu_hertz : gpu_frequencies(kModule).steps) {
        for (const double emc_hertz : {2133e6, 3199e6}) {
          const PhaseResult other = soak_at({kCpuFloorHertz, gpu_hertz, emc_hertz});
          if (!throttles(other)) {
            EXPECT_LT(other.ops_per_second.value(), 1.03 * answer.ops_per_second.value())
                << name(fault) << ' ' << gpu_hertz << ' ' << emc_hertz;
          }
        }
      }
    }
  }
}

}  // namespace
}  // namespace jetwatt::sim
