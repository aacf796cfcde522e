#include <gmock/gmock.h>

#include "daemon/model/run_json.hpp"
#include "daemon/run/guards.hpp"
#include "tests/daemon/scripted_host.hpp"

namespace jetwatt::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr double kProductOperations = 2.0 * 8192 * 8192 * 8192;

TEST(RunWindow, HoldsWholeProductsEvenWhenOneTakesSeconds) {
  ScriptedHost host;
  host.steps_per_product = 37;
  const auto run = host.run(one_phase_plan(10));
  const auto& phase = run.phases.at(0);
  EXPECT_EQ(run.verdict, Verdict::kPass);
  EXPECT_EQ(phase.products, 3U);
  EXPECT_NEAR(phase.seconds, 11.1, 1e-6);
  EXPECT_NEAR(*phase.ops_per_second, kProductOperations / 3.7, 1e3);
  EXPECT_NEAR(*phase.ops_per_joule * *phase.module_energy_joules, 3 * kProductOperations, 1e4);
  EXPECT_NEAR(*phase.budget->ratio, 0.8, 1e-9);
  for (const auto& sample : host.samples) EXPECT_LT(sample.seconds, 1.6);
}

TEST(RunWindow, LeavesOutTheSensorsSettling) {
  ScriptedHost host;
  host.board.power->lag_seconds = 0.43;
  host.script = [&](jetwatt::Run&) { host.board.power->module_watts = host.seconds < 2 ? 6 : 24; };
  EXPECT_NEAR(*host.run(one_phase_plan(5)).phases.at(0).module_power_watts.mean, 24, 1e-9);
}

TEST(RunWindow, DoesNotCountAGapInPowerAsZeroWatts) {
  ScriptedHost host;
  host.script = [&](jetwatt::Run&) {
    host.board = steady_board();
    if (host.seconds > 4 && host.seconds < 6.05) host.board.power.reset();
  };
  const auto power = host.run(one_phase_plan(10)).phases.at(0).module_power_watts;
  EXPECT_NEAR(*power.mean, 20, 1e-9);
  EXPECT_NEAR(power.coverage, 0.8, 0.02);
}

TEST(RunWindow, KeepsAWorkerThatTheNextPhaseNeeds) {
  ScriptedHost host;
  Plan plan = one_phase_plan(2);
  plan.phases = {plan.phases[0], plan.phases[0], {.name = "idle", .seconds = 2}, plan.phases[0]};
  const auto run = host.run(plan);
  EXPECT_EQ(host.workers_started, 2);
  ASSERT_EQ(run.phases.size(), 4U);
  EXPECT_EQ(run.phases[2].ops_per_second, std::nullopt);
}

TEST(RunTypes, EveryKindHasItsRowAndKeepsItInJson) {
  for (const RunKind kind : all_of<RunKind>()) {
    EXPECT_EQ(type_of(kind).kind, kind);
    RunResult run{.kind = kind, .plan = name(kind)};
    if (type_of(kind).work == RunType::kCommand) run.command.emplace();
    EXPECT_EQ(run_from_json(run_json(run)).kind, kind);
  }
  EXPECT_THAT(run_json({.kind = RunKind::kModeSweep}), HasSubstr(R"("kind":"curve")"));
}

TEST(RunGuard, SitsUnderTheCriticalTripElseAtThePassiveOne) {
  EXPECT_EQ(guard_celsius({.throttle_celsius = 99, .critical_celsius = 104.5}, {}), 101.5);
  EXPECT_EQ(guard_celsius({.throttle_celsius = 92}, {}), 92);
  EXPECT_EQ(guard_celsius({.critical_celsius = 104.5}, {.celsius = 85}), 85);
  EXPECT_EQ(guard_celsius({.critical_celsius = 104.5}, {.celsius = 120}), 101.5);
}

TEST(RunGuard, StopsTheLoadAtTheReadingThatReachesIt) {
  ScriptedHost host;
  host.script = [&](jetwatt::Run&) { host.board.zones[0].celsius = host.seconds < 2.95 ? 101.4 : 101.5; };
  EXPECT_EQ(host.run(one_phase_plan(60)).verdict, Verdict::kFail);
  EXPECT_NEAR(*host.killed_at_seconds, 3, 1e-6);
}

TEST(RunGuard, BearsOneLostZoneButNotTheLast) {
  ScriptedHost host;
  host.board.zones.push_back({.name = "cpu", .celsius = 50});
  host.script = [&](jetwatt::Run&) { host.board.zones.resize(host.seconds < 2 ? 2 : host.seconds < 7.95 ? 1 : 0); };
  EXPECT_THAT(words_of(host.run(one_phase_plan(60)).reasons), ElementsAre(HasSubstr("guard is blind")));
  EXPECT_NEAR(*host.killed_at_seconds, 8, 1e-6);
}

TEST(RunGuard, StartsNoLoadOnABoardThatIsAlreadyTooHot) {
  ScriptedHost host;
  host.board = steady_board(20, 103);
  EXPECT_EQ(host.run(one_phase_plan(5)).verdict, Verdict::kFail);
  EXPECT_EQ(host.workers_started, 0);
}

TEST(RunGuard, GivesSlowProductsLongerBeforeItCallsAHang) {
  ScriptedHost host;
  host.steps_per_product = 200;
  host.script = [&](jetwatt::Run&) { host.steps_per_product = host.seconds < 50 ? 200 : 0; };
  EXPECT_THAT(words_of(host.run(one_phase_plan(600)).reasons), ElementsAre(HasSubstr("no progress")));
  EXPECT_NEAR(*host.killed_at_seconds, 40 + 10 + 5 * 20, 0.2);
}

TEST(RunVerdict, FailsAWorkerThatCountsBackwards) {
  ScriptedHost host;
  host.script = [&](jetwatt::Run& run) {
    if (host.seconds > 3) run.on_report(host.at(), 0, workloads::Progress{host.at().time_since_epoch().count(), 1});
  };
  EXPECT_THAT(words_of(host.run(one_phase_plan(60)).reasons), ElementsAre(HasSubstr("counted backwards")));
}

TEST(RunVerdict, IsNoPassWithoutWork) {
  ScriptedHost host;
  EXPECT_EQ(host.run({.name = "idle", .phases = {{.name = "idle", .seconds = 2}}}).verdict, Verdict::kInconclusive);
}

}  // namespace
}  // namespace jetwatt::testing
