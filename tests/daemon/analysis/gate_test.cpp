// What may pass a baseline, be the best point of a curve, or raise an alert on the board.

#include <gmock/gmock.h>

#include "daemon/analysis/explain/curve.hpp"
#include "daemon/analysis/judge/conclusion.hpp"
#include "daemon/analysis/run_types.hpp"
#include "daemon/model/run_json.hpp"
#include "tests/daemon/scripted_host.hpp"
#include "text/strings.hpp"

namespace jetwatt::testing {
namespace {

RunResult gated_command(double seconds, double covered_ratio = 1) {
  RunResult run{.id = 1, .kind = RunKind::kExec, .plan = "exec"};
  run.command = CommandResult{.line = "infer", .exit_status = 0, .completed = true};
  PhaseResult& phase = run.phases.emplace_back();
  phase.seconds = seconds;
  phase.module_power_watts = {.mean = 10, .coverage = covered_ratio};
  phase.module_energy_joules = 10 * seconds * covered_ratio;
  return run;
}

Plan gate_plan(const BaselinePlan& baseline = {0.05}) {
  return {.kind = RunKind::kExec, .program = {.baseline = baseline}};
}

std::optional<Verdict> gate_verdict(RunResult run, const StoredBaseline& baseline, const Plan& plan = gate_plan()) {
  judge_command(run, plan, baseline);
  return run.verdict;
}

TEST(Gate, DoesNotPassOnTheEnergyOfAPartOfTheRun) {
  EXPECT_EQ(gate_verdict(gated_command(5), {gated_command(5)}), Verdict::kPass);
  EXPECT_EQ(gate_verdict(gated_command(5, 0.6), {gated_command(5)}), Verdict::kInconclusive);
}

// The readings are still rising as it ends.
RunResult rising_command(double seconds, double mean_watts, double highest_watts = 14) {
  RunResult run = gated_command(seconds);
  run.phases[0].module_power_watts = {.mean = mean_watts, .min = 6, .max = highest_watts, .coverage = 1};
  run.phases[0].module_energy_joules = mean_watts * seconds;
  run.phases[0].counts["frame"] = {
      .count = 30 * seconds, .per_second = 30, .joules_each = mean_watts / 30, .seconds = seconds};
  return run;
}

TEST(Gate, TheEnergyOfShortWorkIsNeitherAPassNorAStandard) {
  EXPECT_EQ(gate_verdict(rising_command(10, 11), {rising_command(10, 13)}), Verdict::kPass);
  EXPECT_EQ(gate_verdict(rising_command(1, 11), {rising_command(10, 13)}), Verdict::kInconclusive);
  EXPECT_EQ(gate_verdict(rising_command(0.5, 6.3, 7), {rising_command(10, 13)}), Verdict::kInconclusive);
  EXPECT_EQ(gate_verdict(rising_command(0.06, 6, 6), {rising_command(10, 13)}), Verdict::kInconclusive);
  EXPECT_EQ(gate_verdict(rising_command(1, 6.3, 7), {rising_command(10, 13)}), Verdict::kPass);
  EXPECT_EQ(gate_verdict(rising_command(1, 13), {rising_command(1, 11)}), Verdict::kFail);
  EXPECT_EQ(gate_verdict(rising_command(10, 13), {rising_command(1, 11)}), Verdict::kInconclusive);
}

Verdict verdict_of_check(RunResult run, const char* name, double limit) {
  run.phases[0].settled = true;
  return evaluate({.kind = parse<CheckKind>(name), .limit = limit, .end_phase = 1, .item = "frame"}, run).verdict;
}

TEST(Gate, ALongStartUpDoesNotMakeShortWorkLong) {
  for (const char* check : {"max_power", "max_mean_power"}) {
    EXPECT_EQ(verdict_of_check(rising_command(7, 6.5), check, 15), Verdict::kInconclusive);
    EXPECT_EQ(verdict_of_check(rising_command(7, 13), check, 15), Verdict::kPass);
    RunResult counts_throughout = rising_command(7, 6.5);
    counts_throughout.phases[0].counts["frame"].seconds_after_last_count = 0;
    EXPECT_EQ(verdict_of_check(counts_throughout, check, 15), Verdict::kPass);
  }
}

// The readings show 433 mJ, and have yet to show up to 0.43 s of 8 W, or 16 mJ for each of 210 frames.
TEST(Gate, AWholeCommandsEnergyPassesOnlyWithRoomForTheSensorsLag) {
  EXPECT_EQ(verdict_of_check(rising_command(7, 13), "max_energy_each", 0.43), Verdict::kFail);
  EXPECT_EQ(verdict_of_check(rising_command(7, 13), "max_energy_each", 0.44), Verdict::kInconclusive);
  EXPECT_EQ(verdict_of_check(rising_command(7, 13), "max_energy_each", 0.46), Verdict::kPass);
}

TEST(Gate, JudgesTheWholeCommandIfTheBaselinesItemsHaveNoRate) {
  RunResult baseline = gated_command(5);
  baseline.phases[0].counts["frame"].count = 100;
  EXPECT_EQ(gate_verdict(gated_command(15), {baseline}), Verdict::kFail);
  baseline.phases[0].counts["frame"].per_second = 20;
  EXPECT_EQ(gate_verdict(gated_command(5), {baseline}), Verdict::kInconclusive);
}

TEST(Gate, ComparesItemsOverTheSameKindOfSpan) {
  RunResult baseline = gated_command(10);
  baseline.phases[0].counts["frame"] = {.count = 100, .per_second = 10, .joules_each = 1, .seconds = 10};
  RunResult slower = gated_command(15);
  slower.phases[0].counts["frame"] = {.count = 100, .per_second = 12, .joules_each = 0.8, .seconds = 8};
  judge_command(slower, gate_plan(), {baseline});
  EXPECT_EQ(slower.verdict, Verdict::kFail);
  EXPECT_THAT(slower.reasons.at(0).words(), ::testing::HasSubstr("over the whole command"));
}

TEST(Gate, SkipsTheEnergyOnlyWithoutAPowerSensor) {
  const RunResult no_sensor = gated_command(5, 0);
  RunResult dead_rail = no_sensor;
  dead_rail.phases[0].doubts.power = "the rail is dead";
  EXPECT_EQ(gate_verdict(no_sensor, {no_sensor}), Verdict::kPass);
  EXPECT_EQ(gate_verdict(gated_command(5), {no_sensor}), Verdict::kInconclusive);
  EXPECT_EQ(gate_verdict(gated_command(5), {gated_command(5, 0.6)}), Verdict::kInconclusive);
  EXPECT_EQ(gate_verdict(gated_command(9), {dead_rail}), Verdict::kFail);
  RunResult run = dead_rail;
  judge_command(run, gate_plan(), {dead_rail});
  EXPECT_EQ(run.verdict, Verdict::kInconclusive);
  EXPECT_THAT(run.reasons.at(0).words(), ::testing::ContainsRegex("the rail is dead.*jetwatt baseline"));
}

// It counts 50 frames a second between its start-up and its end.
RunResult counting_command(double start_up_seconds, double frames, double end_seconds) {
  RunResult run = gated_command(start_up_seconds + frames / 50 + end_seconds);
  run.phases[0].counts["frame"] = {.count = frames,
                                   .per_second = 50,
                                   .joules_each = 0.2,
                                   .seconds = frames / 50,
                                   .seconds_after_last_count = end_seconds};
  return run;
}

TEST(Gate, FailsAStallAfterTheLastCount) {
  RunResult baseline = counting_command(1, 100, 0.4);
  EXPECT_EQ(gate_verdict(counting_command(1, 65, 5), {baseline}), Verdict::kFail);
  EXPECT_EQ(gate_verdict(counting_command(1, 100, 2), {baseline}), Verdict::kFail);
  EXPECT_EQ(gate_verdict(counting_command(9, 100, 0.8), {baseline}), Verdict::kPass);
  EXPECT_EQ(gate_verdict(counting_command(1, 1000, 4), {baseline}), Verdict::kPass);
  EXPECT_EQ(gate_verdict(counting_command(1, 65, 0.4), {baseline}), Verdict::kPass);
  baseline.phases[0].counts["frame"].seconds_after_last_count.reset();
  EXPECT_EQ(gate_verdict(counting_command(1, 65, 5), {baseline}), Verdict::kFail);
  EXPECT_EQ(gate_verdict(counting_command(1, 100, 0.4), {baseline}), Verdict::kPass);
}

RunResult counting_each_second(const Items& rates) {
  RunResult run = gated_command(10);
  for (const auto& [item, rate] : rates)
    run.phases[0].counts[item] = {.count = 10 * rate, .per_second = rate, .joules_each = 10 / rate, .seconds = 10};
  return run;
}

TEST(Gate, JudgesTheMainItemAloneAndNeverALoss) {
  const RunResult baseline = counting_each_second({{"frame", 10}, {"Dropped_frames", 20}, {"detection", 4}});
  EXPECT_EQ(gate_verdict(counting_each_second({{"frame", 29}, {"Dropped_frames", 1}}), {baseline}), Verdict::kPass);
  EXPECT_EQ(gate_verdict(counting_each_second({{"frame", 5}, {"Dropped_frames", 25}}), {baseline}), Verdict::kFail);
  const RunResult fewer_detections = counting_each_second({{"frame", 10}, {"detection", 2}});
  EXPECT_EQ(gate_verdict(fewer_detections, {baseline}), Verdict::kPass);
  EXPECT_EQ(gate_verdict(fewer_detections, {baseline}, gate_plan({0.05, "detection"})), Verdict::kFail);
  EXPECT_EQ(gate_verdict(fewer_detections, {baseline}, gate_plan({0.05, "absent"})), Verdict::kInconclusive);
}

TEST(Gate, ANamedBaselineMayHaveAnotherLineButNoOtherModeOrBoard) {
  RunResult run = gated_command(5);
  run.board = {.model = "Carrier A", .module = "Orin NX", .power_mode = "15W"};
  const auto judged_against = [&](const std::function<void(RunResult&)>& change) {
    RunResult baseline = run;
    baseline.command->line = "/secret/infer";
    change(baseline);
    RunResult judged = run;
    // The history's own baseline, and any fault of the history, do not count then.
    judge_command(judged, gate_plan({.tolerance_ratio = 0.05, .run_json = run_json(baseline)}),
                  {gated_command(1), "locked"});
    EXPECT_THAT(run_json(judged), ::testing::Not(::testing::HasSubstr("secret")));
    return name(judged.verdict.value()) + ": " + text::join(words_of(judged.reasons), "; ");
  };
  EXPECT_EQ(judged_against([](auto&) {}), "pass: ");
  EXPECT_THAT(judged_against([](auto& baseline) { baseline.board.power_mode = "25W"; }),
              ::testing::ContainsRegex("^inconclusive: .*power mode: 25W against 15W"));
  EXPECT_THAT(judged_against([](auto& baseline) { baseline.phases[0].conditions.mode_mismatch = "the GPU is capped"; }),
              ::testing::ContainsRegex("^inconclusive: .*power mode in force: no against yes"));
  EXPECT_THAT(judged_against([](auto& baseline) { baseline.board.module = "Orin Nano"; }),
              ::testing::ContainsRegex("^inconclusive: .*module: Orin Nano against Orin NX"));
  EXPECT_THAT(judged_against([](auto& baseline) { baseline.board.model = "Carrier B"; }),
              ::testing::ContainsRegex("^inconclusive: .*board: Carrier B against Carrier A"));
}

TEST(Gate, ChecksAndABaselineBothCount) {
  const auto verdict_with = [](Verdict of_check, double seconds) {
    RunResult run = gated_command(seconds);
    run.checks.push_back({"max_power", of_check});
    return gate_verdict(run, {gated_command(5)});
  };
  EXPECT_EQ(verdict_with(Verdict::kPass, 5), Verdict::kPass);
  EXPECT_EQ(verdict_with(Verdict::kPass, 9), Verdict::kFail);
  EXPECT_EQ(verdict_with(Verdict::kInconclusive, 9), Verdict::kFail);
  EXPECT_EQ(verdict_with(Verdict::kFail, 5), Verdict::kFail);
}

TEST(Gate, IsInconclusiveOnlyIfAnUnreadHistoryMayHoldABaseline) {
  EXPECT_EQ(gate_verdict(gated_command(5), {}), std::nullopt);
  EXPECT_EQ(gate_verdict(gated_command(5), {.error = "locked"}), Verdict::kInconclusive);
  EXPECT_EQ(gate_verdict(gated_command(5), {.error = "read-only", .has_history = false}), std::nullopt);
}

TEST(Gate, DoesNotJudgeARecordingWithAGap) {
  ScriptedHost host;
  host.program.seconds = 10;
  host.script = [&, paused = false](jetwatt::Run&) mutable {
    if (host.seconds > 2 && !std::exchange(paused, true)) host.seconds += 3;
  };
  const PhasePlan phase{.name = "infer", .settle_seconds = 0, .program = ProgramWork{}};
  RunResult run = host.run({.kind = RunKind::kExec, .name = "exec", .phases = {phase}});
  judge_command(run, gate_plan(), {run});
  EXPECT_EQ(run.verdict, Verdict::kInconclusive);
  EXPECT_THAT(run.reasons.at(0).words(), ::testing::HasSubstr("a gap of 3 s"));
}

// Each mode draws more, is faster, and takes less energy than the one before.
RunResult modes_under_budget(RunKind kind, Budget budget) {
  RunResult run{.kind = kind};
  for (const double watts : {10.0, 14.0, 24.4}) {
    PhaseResult& phase = run.phases.emplace_back();
    phase.name = std::to_string(run.phases.size());
    phase.settled = true;
    phase.budget = budget;
    phase.seconds = 1000 / watts / watts;
    phase.module_power_watts = {.mean = watts, .coverage = 1};
    phase.module_energy_joules = watts * phase.seconds;
    phase.workloads.emplace_back();
    phase.ops_per_second = watts * watts;
    phase.ops_per_joule = watts;
    phase.exit_status = 0;
  }
  if (kind == RunKind::kCommandSweep) {
    conclude_command_sweep(run, {}, {});
  } else {
    conclude_curve(run);
  }
  return run;
}

std::string marked_points(const RunResult& run) {
  std::string marked;
  for (const auto& point : points_in<LoadPoint>(run.curve)) marked += point.best ? point.phase : "";
  for (const auto& point : points_in<CommandPoint>(run.curve)) {
    EXPECT_EQ(point.fastest, point.best);
    marked += point.best ? point.phase : "";
  }
  return marked;
}

TEST(CurveBudget, TheBestPointIsWithinTheUsersBudget) {
  for (const RunKind kind : {RunKind::kCurve, RunKind::kModeSweep, RunKind::kCommandSweep}) {
    EXPECT_EQ(marked_points(modes_under_budget(kind, {15, BudgetSource::kMode})), "3");
    const RunResult within = modes_under_budget(kind, {15, BudgetSource::kUser});
    EXPECT_EQ(marked_points(within), "2");
    EXPECT_TRUE(within.checks.empty());
    const RunResult none = modes_under_budget(kind, {7, BudgetSource::kUser});
    EXPECT_EQ(marked_points(none), "");
    EXPECT_EQ(none.checks.at(0).verdict, Verdict::kInconclusive);
    EXPECT_THAT(none.checks.at(0).detail.words(), ::testing::HasSubstr("no point is within the budget of 7 W"));
  }
}

TEST(CurveBudget, NeitherAStartUpNorASuspensionMakesAModeTheBest) {
  RunResult run = modes_under_budget(RunKind::kCommandSweep, {15, BudgetSource::kUser});
  run.phases[1].working = WorkingPart{.seconds = 1, .module_power_watts = 18};
  run.curve = command_curve_of(run);
  EXPECT_EQ(marked_points(run), "1");
  run.phases[0].doubts.load = "the command was suspended for a while";
  run.curve = command_curve_of(run);
  EXPECT_EQ(marked_points(run), "");
}

TEST(BoardVerdict, AUsersProgramGivesOneOnlyThroughTheGuardOrASetting) {
  EXPECT_TRUE(verdict_is_of_board({.kind = RunKind::kSoak, .verdict = Verdict::kPass}));
  for (const RunKind kind : {RunKind::kExec, RunKind::kCommandSweep}) {
    EXPECT_FALSE(verdict_is_of_board({.kind = kind, .verdict = Verdict::kPass}));
    EXPECT_FALSE(verdict_is_of_board({.kind = kind, .verdict = Verdict::kFail, .reasons = {{"not_started", ""}}}));
    EXPECT_TRUE(verdict_is_of_board({.kind = kind, .verdict = Verdict::kFail, .reasons = {{"thermal_guard", ""}}}));
  }
}

}  // namespace
}  // namespace jetwatt::testing
