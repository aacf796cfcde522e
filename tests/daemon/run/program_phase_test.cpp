// `exec`, `profile` and a mode sweep of a command, as plans for the run.

#include <gmock/gmock.h>

#include "daemon/analysis/explain/curve.hpp"
#include "daemon/model/run_json.hpp"
#include "tests/daemon/scripted_host.hpp"

namespace jetwatt::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

Plan watching_plan(RunKind kind = RunKind::kExec, double seconds = 0, double rest_seconds = 0) {
  const PhasePlan phase{.name = "infer", .seconds = seconds, .settle_seconds = rest_seconds, .program = ProgramWork{}};
  return {.kind = kind, .name = name(kind), .phases = {phase}};
}

Plan three_mode_plan(ScriptedHost& host, bool warms_up = true) {
  host.board.mode = sensors::PowerMode{.id = 1, .checked = true};
  host.board.declared_modes = {{.id = 0}, {.id = 1}, {.id = 2}};
  return mode_sweep_plan(host.board, {.settle_seconds = 1, .program = ProgramWork{warms_up}}, false);
}

TEST(ExecPlan, LastsFromTheCommandsStartToItsExit) {
  ScriptedHost host;
  host.program.ending_seconds = 3;
  const RunResult run = host.run(watching_plan(RunKind::kExec, 0, 1.5));
  const PhaseResult& phase = run.phases.at(0);
  EXPECT_EQ(run.verdict, std::nullopt);
  EXPECT_EQ(run.command->exit_status, 0);
  EXPECT_EQ(run.command->completed, true);
  EXPECT_NEAR(run.start_timestamp_seconds, 1.6, 0.11);
  EXPECT_NEAR(run.seconds, 5, 1e-6);
  EXPECT_NEAR(phase.start_seconds, 0, 1e-6);
  EXPECT_NEAR(*phase.module_energy_joules, 100, 1e-6);
  EXPECT_EQ(phase.counts.at("frame").count, 150);
  EXPECT_NEAR(*phase.counts.at("frame").joules_each, 20.0 / 30, 1e-6);
  EXPECT_EQ(host.counted.items.at("frame"), 150);
  EXPECT_THAT(host.marker_edges_seconds, ::testing::SizeIs(2));
}

TEST(ExecPlan, HeatOnlyWarnsUnlessTheCommandIsGuarded) {
  for (const bool guarded : {false, true}) {
    ScriptedHost host;
    host.script = [&](jetwatt::Run&) { host.board.zones[0].celsius = host.seconds < 2.95 ? 60 : 103; };
    Plan plan = watching_plan();
    plan.program.guarded = guarded;
    const RunResult run = host.run(plan);
    EXPECT_EQ(run.verdict, guarded ? std::optional(Verdict::kFail) : std::nullopt);
    EXPECT_EQ(run.command->exit_status, guarded ? 143 : 0);
    EXPECT_EQ(host.warnings.size(), 1U);
    EXPECT_EQ(run.phases.at(0).all_zones().max, 103);
  }
}

TEST(ExecPlan, AnEndOfTheRecordingLeavesTheCommandAlone) {
  ScriptedHost host;
  host.script = [&](jetwatt::Run& run) {
    if (host.seconds > 3) run.end(host.at(), {Verdict::kAborted, {"daemon_stopped", "the daemon was stopped"}});
  };
  const RunResult run = host.run(watching_plan());
  EXPECT_THAT(host.steps, ElementsAre("start"));
  EXPECT_EQ(run.verdict, Verdict::kAborted);
  EXPECT_EQ(run.command->completed, false);
  EXPECT_EQ(run.command->exit_status, std::nullopt);
}

TEST(ExecPlan, AStopBeforeTheStartStartsAndStoresNothing) {
  ScriptedHost host;
  host.script = [&](jetwatt::Run& run) {
    if (host.seconds > 1) run.stop(host.at());
  };
  const RunResult run = host.run(watching_plan(RunKind::kExec, 0, 1.5));
  EXPECT_EQ(run.verdict, Verdict::kAborted);
  EXPECT_THAT(host.steps, IsEmpty());
  EXPECT_THAT(host.samples, IsEmpty());
  EXPECT_FALSE(host.last_draft);
}

TEST(ExecPlan, WaitsForACallerThatIsSlowToEndTheCommand) {
  ScriptedHost host;
  host.program = {.seconds = 60, .obeys_stop = false};
  host.script = [&](jetwatt::Run& run) {
    if (host.seconds > 3) run.stop(host.at());
  };
  const RunResult run = host.run(watching_plan());
  EXPECT_NEAR(run.seconds, 60, 1e-6);
  EXPECT_EQ(run.command->exit_status, 0);
  EXPECT_EQ(run.command->completed, false);
}

TEST(ProfilePlan, EndsWhenItsTimeIsUp) {
  ScriptedHost host;
  host.program.seconds = 1e6;
  const RunResult run = host.run(watching_plan(RunKind::kProfile, 10));
  EXPECT_NEAR(run.seconds, 10, 0.11);
  EXPECT_FALSE(run.command);
  EXPECT_FALSE(run.phases.at(0).ended_early);
  EXPECT_NEAR(*run.phases.at(0).counts.at("frame").per_second, 30, 0.5);
  EXPECT_TRUE(host.counted.empty());
}

TEST(CommandSweepPlan, WarmsUpOnceAndRestoresLast) {
  ScriptedHost host;
  host.script = [&](jetwatt::Run&) { host.board.power->module_watts = 10 + 5 * host.board.mode->id; };
  const RunResult run = run_from_json(run_json(host.run(three_mode_plan(host))));
  EXPECT_THAT(host.steps, ElementsAre("mode 0", "start", "start", "mode 1", "start", "mode 2", "start", "restore"));
  EXPECT_EQ(run.kind, RunKind::kCommandSweep);
  EXPECT_EQ(run.verdict, Verdict::kPass);
  const auto curve = points_in<CommandPoint>(run.curve);
  ASSERT_EQ(curve.size(), 3U);
  for (std::size_t mode = 0; mode < curve.size(); ++mode) {
    EXPECT_NEAR(*curve[mode].joules, 50 + 25.0 * static_cast<double>(mode), 1e-6);
    EXPECT_EQ(curve[mode].best, mode == 0);
  }
  EXPECT_EQ(host.counted.items.at("frame"), 450);
}

TEST(CommandSweepPlan, ReadsTheCountersInEachMode) {
  ScriptedHost host;
  host.program.has_counters = true;
  for (const PhaseResult& phase : host.run(three_mode_plan(host)).phases) {
    EXPECT_NEAR(phase.gpu.value().busy_ratio, 0.99, 1e-6);
    EXPECT_NEAR(phase.gpu->working.at(0).start_seconds, phase.start_seconds, 0.3);
    EXPECT_TRUE(phase.limiter);
  }
}

TEST(CommandSweepPlan, AFailedWarmUpFailsItsModeAndIsTriedInTheNext) {
  ScriptedHost host;
  host.script = [&](jetwatt::Run&) { host.program.status = host.board.mode->id == 0 ? 7 : 0; };
  const RunResult run = host.run(three_mode_plan(host));
  EXPECT_THAT(host.steps, ElementsAre("mode 0", "start", "mode 1", "start", "start", "mode 2", "start", "restore"));
  EXPECT_THAT(words_of(run.reasons), ElementsAre("mode 0: the command failed with exit status 7"));
}

TEST(CommandSweepPlan, AModeThatDoesNotTakeEffectIsNotMeasured) {
  ScriptedHost host;
  host.ignored_mode = 1;
  const RunResult run = host.run(three_mode_plan(host, false));
  EXPECT_THAT(host.steps, ElementsAre("mode 0", "start", "mode 1", "mode 2", "start", "restore"));
  EXPECT_THAT(words_of(run.reasons), ElementsAre(HasSubstr("the board is in mode 0")));
}

TEST(CommandSweepPlan, HasTheGuardsOfALoadAndRestoresOnceTheCommandHasGone) {
  const std::pair<const char*, std::function<void(ScriptedHost&)>> guards[] = {
      {"thermal_guard", [](auto& host) { host.board.zones[0].celsius = 103; }},
      {"thermal_guard", [](auto& host) { host.board.zones.clear(); }},
      {"inhibit", [](auto& host) { host.inhibited = "the line is active"; }}};
  for (const auto& [code, trip] : guards) {
    ScriptedHost host;
    host.program.ending_seconds = 2;
    host.script = [&host, trip = trip](jetwatt::Run&) {
      if (host.seconds > 4.95) trip(host);
    };
    const RunResult run = host.run(three_mode_plan(host, false));
    EXPECT_THAT(host.steps, ElementsAre("mode 0", "start", "stop", "restore"));
    EXPECT_NEAR(host.seconds, 7, 1e-6);
    EXPECT_EQ(run.reasons.at(0).code, code);
    EXPECT_THAT(run.phases.at(0).counts, IsEmpty());
    EXPECT_THAT(points_in<CommandPoint>(run.curve), IsEmpty());
  }
}

TEST(CommandSweepPlan, ASuspensionIsNotTakenFromTheCommandsTimeToEnd) {
  ScriptedHost host;
  host.program.ending_seconds = 3;
  bool suspended = false;
  host.script = [&](jetwatt::Run& run) {
    if (host.seconds < 4 || std::exchange(suspended, true)) return;
    run.end(host.at(), {Verdict::kAborted, {"suspended", "jetwatt was suspended"}});
    run.on_board(host.at() + Seconds(12), host.board);
    EXPECT_EQ(host.steps.back(), "start");
  };
  host.run(three_mode_plan(host, false));
  EXPECT_THAT(host.steps, ElementsAre("mode 0", "start", "stop", "restore"));
}

TEST(CommandSweepPlan, TakesNoIdlePowerFromARestThatIsTooShortForTheSensor) {
  for (const double rest_seconds : {0.5, 2.0}) {
    ScriptedHost host;
    host.board.activity = sensors::Activity{.cpu_ratio = 0};
    Plan plan = three_mode_plan(host);
    for (PhasePlan& phase : plan.phases) phase.settle_seconds = rest_seconds;
    EXPECT_EQ(host.run(plan).phases.at(0).counts.at("frame").idle_watts.has_value(), rest_seconds > 1);
    for (const Sample& sample : host.samples) EXPECT_LT(sample.seconds, 1.2) << "no sample spans a change of mode";
  }
}

TEST(CommandSweepPlan, DoesNotWaitForEverForACommandThatIsStuck) {
  ScriptedHost host;
  host.program = {.seconds = 1e6, .obeys_stop = false};
  host.script = [&](jetwatt::Run& run) {
    if (host.seconds > 5) run.stop(host.at());
  };
  EXPECT_EQ(host.run(three_mode_plan(host)).verdict, Verdict::kAborted);
  EXPECT_EQ(host.steps.back(), "restore");
  EXPECT_LT(host.seconds, 16);
}

}  // namespace
}  // namespace jetwatt::testing
