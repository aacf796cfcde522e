#include "daemon/analysis/judge/assumptions.hpp"

#include <gmock/gmock.h>

namespace jetwatt {
namespace {

// A soak at 100 over-current events a second, which jetwatt expects to cost 10 %.
BoardTrial throttled_trial(double counted_clock_ratio) {
  BoardTrial trial{.soaked_in_service = true};
  PhaseResult& phase = trial.soak.phases.emplace_back();
  WorkloadResult& load = phase.workloads.emplace_back();
  phase.products = load.products_verified = 50;
  load.ops_per_second = 10e12;
  load.gap = Gap{.clock = counted_clock_ratio};
  phase.board_limits = {{.cause = Limiter::kOverCurrent, .lost_ratio = 0.1, .events_per_second = 100}};
  trial.check = trial.soak;
  trial.profile.emplace().phases.emplace_back().gpu.emplace().tensor_ops_per_second = 10.2e12;
  return trial;
}

// Of the cycles, an event's cost, the counters and the sandbox.
std::string outcomes_of(const BoardTrial& trial) {
  std::string outcomes;
  const auto assumptions = judge_assumptions(trial);
  for (std::size_t i = 0; i < 4; ++i) outcomes += name(assumptions.at(i).outcome) + ' ';
  return outcomes;
}

TEST(Assumptions, AllHoldOnABoardThatBehavesAsExpected) {
  EXPECT_EQ(outcomes_of(throttled_trial(0.9)), "held held held held ");
}

TEST(Assumptions, CapsFailIfTheGpuCountsMoreOrTheyAreNotPutBack) {
  const auto outcome = [](const BoardTrial& trial) { return name(judge_assumptions(trial).at(5).outcome); };
  BoardTrial trial;
  EXPECT_EQ(outcome(trial), "not_tested");
  RunResult& run = trial.caps.search.emplace();
  const ClockCaps caps{729.6e6, 408e6, 2133e6};
  run.search.emplace().trials.push_back({caps, 9, 1e12});
  PhaseResult& phase = run.phases.emplace_back();
  phase.settled = true;
  phase.caps = caps;
  phase.counted_clock_hertz = 408e6;
  EXPECT_EQ(outcome(trial), "held");
  phase.counted_clock_hertz = 1020e6;
  EXPECT_EQ(outcome(trial), "failed");
  phase.counted_clock_hertz = 408e6;
  run.checks.push_back({"restore", Verdict::kFail});
  EXPECT_EQ(outcome(trial), "failed");
}

TEST(Assumptions, CyclesThatHideTheLossFailAndGiveNoCost) {
  EXPECT_EQ(outcomes_of(throttled_trial(1.0)), "failed not_tested held held ");
}

TEST(Assumptions, AnotherCostFailsWithBothFigures) {
  EXPECT_EQ(outcomes_of(throttled_trial(0.8)), "held failed held held ");
  EXPECT_THAT(judge_assumptions(throttled_trial(0.8)).at(1).detail, ::testing::ContainsRegex("2.00 ms.*1.00 ms"));
}

TEST(Assumptions, HeatOrNoEventsTestNothing) {
  auto trial = throttled_trial(0.9);
  trial.soak.phases[0].board_limits.push_back({.cause = Limiter::kThermal});
  EXPECT_EQ(outcomes_of(trial), "not_tested not_tested held held ");
  trial.soak.phases[0].board_limits.clear();
  EXPECT_EQ(outcomes_of(trial), "not_tested not_tested held held ");
}

TEST(Assumptions, CountersMustBeReadAndAgreeWithTheSoak) {
  auto trial = throttled_trial(0.9);
  trial.profile->phases[0].gpu->tensor_ops_per_second = 5e12;
  EXPECT_EQ(outcomes_of(trial), "held held failed held ");
  trial.profile->phases[0].gpu.reset();
  EXPECT_EQ(outcomes_of(trial), "held held failed held ");
}

TEST(Assumptions, ThePowerBetweenTheCountersTurnsMustBeThatWithoutThem) {
  auto trial = throttled_trial(0.9);
  EXPECT_EQ(judge_assumptions(trial).at(4).outcome, Outcome::kNotTested);
  trial.counter_power = {5.0, 5.7, 5.05};
  EXPECT_EQ(judge_assumptions(trial).at(4).outcome, Outcome::kHeld);
  EXPECT_THAT(judge_assumptions(trial).at(4).detail, ::testing::HasSubstr("5.70 W around their turns"));
  trial.counter_power.between_turns_watts = 5.7;
  EXPECT_EQ(judge_assumptions(trial).at(4).outcome, Outcome::kFailed);
}

TEST(Assumptions, TheSandboxFailsOnlyIfTheGpuWorksOutsideIt) {
  auto trial = throttled_trial(0.9);
  trial.soak.phases[0].workloads[0].products_verified = 0;
  EXPECT_EQ(outcomes_of(trial), "not_tested not_tested not_tested failed ");
  trial.check.reset();
  EXPECT_EQ(outcomes_of(trial), "not_tested not_tested not_tested not_tested ");
}

}  // namespace
}  // namespace jetwatt
