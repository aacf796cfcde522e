// The answer that each kind of result begins with, on the simulated board in virtual time.

#include <gmock/gmock.h>

#include "daemon/analysis/explain/curve.hpp"
#include "daemon/analysis/explain/explanation.hpp"
#include "daemon/report/comparison_report.hpp"
#include "daemon/report/run_report.hpp"
#include "tests/sim/physics/boards.hpp"
#include "tests/sim/virtual/plans.hpp"
#include "tests/sim/virtual/virtual_host.hpp"

namespace jetwatt::sim {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr report::Terminal kUnwrapped{.columns = 1000};

RunResult run_with_faults(const Plan& plan, std::initializer_list<Fault> faults = {}) {
  Parameters board = healthy_board(Module::kOrinNanoSuper);
  for (const Fault fault : faults) add_fault(board, fault);
  return VirtualHost(board).run(plan);
}

// What stands above the run's title.
std::string opening_of(const RunResult& run) {
  const std::string text = report::run_text(run, kUnwrapped);
  return text.substr(0, text.find("\nRun"));
}

std::string opening_of(const RunResult& first, const RunResult& second) {
  const std::string text = report::comparison_text(first, second, kUnwrapped);
  return text.substr(0, text.find('\n'));
}

std::string page_of(const RunResult& run) {
  return report::run_html(run, report::Timeline(run));
}

Plan checked_soak(const char* check, double limit) {
  Plan plan = soak_plan(100);
  plan.checks = {{.kind = parse<CheckKind>(check), .limit = limit, .end_phase = 1}};
  return plan;
}

RunResult boxed(const char* label, double sink_kelvin_per_watt, double seconds = 1800) {
  Parameters board = healthy_board(Module::kOrinNanoSuper);
  board.heat.still_watts_per_kelvin = 1 / sink_kelvin_per_watt;
  board.heat.fan_watts_per_kelvin = 0;
  Plan plan = soak_plan(seconds);
  plan.ambient_celsius = board.heat.ambient_celsius;
  RunResult run = VirtualHost(board).run(plan);
  run.label = label;
  return run;
}

TEST(AnswerOfASoak, SaysWhatWasChecked) {
  EXPECT_THAT(
      opening_of(run_with_faults(soak_plan(100))),
      AllOf(HasSubstr("its only check, which is for correct results"), HasSubstr("It kept 10.0 TFLOP/s, drew 2")));
  EXPECT_THAT(opening_of(run_with_faults(checked_soak("max_power", 30))), HasSubstr("passes the check max_power."));
  EXPECT_THAT(opening_of(run_with_faults(checked_soak("max_power", 10))),
              ContainsRegex("The run fails the check max_power: 2[0-9.]+ W, limit 10.0 W"));
  EXPECT_THAT(opening_of(run_with_faults(soak_plan(100), {Fault::kWrongResult})),
              ContainsRegex("The run fails.*: gpu0 gave .*wrong"));
}

TEST(AnswerOfASoak, APassUnderThrottlingIsNotGreen) {
  const RunResult hot = run_with_faults(soak_plan(100), {Fault::kFanStall});
  ASSERT_EQ(hot.verdict, Verdict::kPass);
  EXPECT_THAT(opening_of(hot),
              ContainsRegex("results, but heat throttled the board for .*. The fan stood still, so check"));
  EXPECT_THAT(page_of(hot), HasSubstr("id='verdict' class='warn'"));
  EXPECT_THAT(page_of(run_with_faults(soak_plan(100))), HasSubstr("id='verdict' class='good'"));
  // The user has said how much throttling is too much.
  EXPECT_THAT(page_of(run_with_faults(checked_soak("max_throttled", 500), {Fault::kFanStall})),
              HasSubstr("id='verdict' class='good'"));
}

TEST(AnswerOfASoak, APassNamesAFaultThatNoCheckAskedAbout) {
  const RunResult capped = run_with_faults(soak_plan(30), {Fault::kModeNotApplied});
  EXPECT_THAT(opening_of(capped), ContainsRegex("but the power mode is not in force. .*nvpmodel -m"));
  EXPECT_THAT(page_of(capped), HasSubstr("but slowed"));
}

// The board is cooled well enough not to throttle without its fan.
RunResult command_soak_with(std::initializer_list<Fault> faults, std::optional<double> budget_watts = {}) {
  Parameters board = healthy_board(Module::kOrinNanoSuper);
  for (const Fault fault : faults) add_fault(board, fault);
  board.heat.still_watts_per_kelvin = 1;
  VirtualHost host(board);
  host.program.frames = 1 << 30;
  host.program.frame.cpu_seconds = 0;
  return host.run({.kind = RunKind::kCommandSoak,
                   .name = "soak",
                   .phases = {{.name = "sustain", .seconds = 30, .program = ProgramWork{.runs_on = true}}},
                   .budget_watts = budget_watts});
}

TEST(AnswerOfASoak, APassUnderACommandNamesTheBoardsTrouble) {
  EXPECT_THAT(opening_of(command_soak_with({}, 40)), Not(HasSubstr(", but ")));
  EXPECT_THAT(opening_of(command_soak_with({}, 5)),
              ContainsRegex("but the module drew [0-9.]+ W, over the 5.0 W budget"));
  EXPECT_THAT(opening_of(command_soak_with({Fault::kModeNotApplied})), HasSubstr("but the power mode is not in force"));
  const RunResult stalled = command_soak_with({Fault::kFanStall});
  EXPECT_THAT(opening_of(stalled), HasSubstr("but the fan stood still. Check that it is plugged in"));
  EXPECT_THAT(page_of(stalled), HasSubstr("id='verdict' class='warn'"));
}

// As if `exec` had watched that command, and found it to follow a camera.
RunResult as_paced_exec(RunResult run, std::optional<Verdict> verdict) {
  run.kind = RunKind::kExec;
  run.verdict = verdict;
  run.phases.at(0).limiter = Limiter::kPaced;
  run.phases.at(0).answer = "The program keeps a rhythm: nothing holds it back.";
  return run;
}

TEST(AnswerOfAProgram, NamesTheBoardsTroubleBesideItsFindingOrItsPass) {
  EXPECT_THAT(opening_of(as_paced_exec(command_soak_with({}), {})), HasSubstr("nothing holds it back.\n"));
  for (const auto& [fault, words] : {std::pair(Fault::kFanStall, "The fan stood still"),
                                     {Fault::kModeNotApplied, "The power mode is not in force"},
                                     {Fault::kSupplySag, "use a stronger supply"}}) {
    const RunResult run = command_soak_with({fault});
    EXPECT_THAT(opening_of(as_paced_exec(run, {})),
                AllOf(HasSubstr("keeps a rhythm. "), HasSubstr(words), Not(HasSubstr("nothing holds"))));
    EXPECT_THAT(opening_of(as_paced_exec(run, Verdict::kPass)), AllOf(HasSubstr("passes"), HasSubstr(words)));
  }
}

TEST(AnswerOfAProgram, NamesALowSupplyThatCostNoTime) {
  RunResult run = as_paced_exec(command_soak_with({}), Verdict::kPass);
  run.phases.at(0).input_volts.min = 4.51;
  EXPECT_THAT(opening_of(run), HasSubstr("The supply sagged to 4.51 V; use a stronger supply"));
}

TEST(AnswerOfAnyRun, NamesAStalledFanBesideOtherTroublesAndAsTheCauseOfHeat) {
  constexpr const char* kFan = "fan stood still, so check that it is plugged in";
  EXPECT_THAT(opening_of(command_soak_with({Fault::kModeNotApplied, Fault::kFanStall})),
              AllOf(HasSubstr("nvpmodel -m"), HasSubstr(kFan)));
  RunResult hot = run_with_faults(soak_plan(60), {Fault::kFanStall});
  EXPECT_THAT(opening_of(hot), AllOf(HasSubstr("heat throttled"), HasSubstr(kFan)));

  RunResult search = hot;
  search.search.emplace();
  EXPECT_THAT(opening_of(search), AllOf(HasSubstr("but the fan stood still"), Not(HasSubstr("but heat throttled"))));

  hot.kind = RunKind::kExec;
  hot.verdict.reset();
  hot.phases.at(0).answer = std::string("Heat costs 20 % of the time: ") + kCoolingRemedy + '.';
  EXPECT_THAT(opening_of(hot), HasSubstr(std::string("of the time: the ") + kFan));
}

TEST(AnswerOfABenchmark, SaysThatHeatSetItsRates) {
  Plan plan = soak_plan(60);
  plan.kind = RunKind::kBench;
  EXPECT_THAT(opening_of(run_with_faults(plan, {Fault::kFanStall})),
              ContainsRegex("best sustained.* But heat throttled"));
  EXPECT_THAT(opening_of(run_with_faults(plan)), Not(HasSubstr("But")));
}

TEST(AnswerOfASoak, NoTimeToOverheatIsNeverAfterAnEarlierPhaseOverheated) {
  RunResult run = boxed("box", 1.0);
  ASSERT_EQ(design_figures(run).seconds_to_throttle.certainty, Certainty::kNever);
  run.phases.insert(run.phases.begin(), run_with_faults(soak_plan(100), {Fault::kFanStall}).phases.at(0));
  EXPECT_LT(design_figures(run).seconds_to_throttle.value.value(), 100);
}

TEST(AnswerOfExplain, HasTheThreeQuestionsAndTheRateThatAGainIsOver) {
  const RunResult run = run_with_faults(explain_plan({}, 12));
  EXPECT_THAT(
      opening_of(run),
      AllOf(ContainsRegex("^Why this rate.*: .* 10.0 TFLOP/s, 60 % of .* 16.7 TFLOP/s; 40 % is lost to the kernel"),
            ContainsRegex("Where the watts go.*: .*W to VDD_CPU_GPU_CV, .*W to VDD_SOC and .*no sensor"),
            ContainsRegex("What to do.*: for \\+31.6 % over the 7.60 TFLOP/s of a plain .*store w transposed")));
  EXPECT_THAT(page_of(run), AllOf(Not(HasSubstr("jetwatt explain")), Not(HasSubstr("small_kernels"))));
}

TEST(AnswerOfExplain, MendsTheBoardBeforeTheProgram) {
  EXPECT_THAT(opening_of(run_with_faults(explain_plan({}, 12), {Fault::kFanStall})),
              AllOf(ContainsRegex("% (is lost )?to heat"), ContainsRegex("What to do[^:]*: check the fan")));
}

TEST(AnswerOfExplain, ClaimsNothingOfExperimentsThatDidNotFinish) {
  RunResult run = run_with_faults(explain_plan({}, 4));
  run.explanation.value().advice.clear();
  run.verdict = Verdict::kAborted;
  EXPECT_THAT(report::run_text(run, kUnwrapped), AllOf(HasSubstr("did not all finish"), Not(HasSubstr("the noise"))));
}

TEST(AnswerOfASweep, WarnsOfTheModesInWhichTheSupplySagged) {
  Parameters board = healthy_board(Module::kOrinNanoSuper);
  add_fault(board, Fault::kSupplySag);
  VirtualHost host(board);
  host.program.frame.cpu_seconds = 0;
  const RunResult run = host.run(mode_sweep_plan(host.board(), {.program = ProgramWork{}}, true));
  EXPECT_THAT(opening_of(run), ContainsRegex("But .*, in .*mode 2 MAXN_SUPER; use a stronger supply"));
  EXPECT_THAT(opening_of(run, run), HasSubstr("is as fast"));
}

TEST(AnswerOfAComparison, WrongResultsWinNothing) {
  EXPECT_THAT(opening_of(run_with_faults(soak_plan(30)), run_with_faults(soak_plan(30), {Fault::kWrongResult})),
              HasSubstr("The load of Second gave wrong results"));
}

TEST(AnswerOfASweep, NamesTheModeAndRanksByNoCountOfLosses) {
  VirtualHost host(healthy_board(Module::kOrinNanoSuper));
  host.program.counts = {{"frame", 1}, {"dropped", 5}};
  const RunResult run = host.run(mode_sweep_plan(host.board(), {.program = ProgramWork{}}, false));
  EXPECT_THAT(opening_of(run), ContainsRegex("Use mode 2 MAXN_SUPER.* frame/s"));
}

TEST(AnswerOfAComparison, NamesTheBoxThatCoolsBetterInEitherOrder) {
  const RunResult open = boxed("open", 1.0);
  const RunResult shut = boxed("shut", 1.5);
  EXPECT_THAT(opening_of(open, shut), HasSubstr("open cools better than shut"));
  EXPECT_THAT(opening_of(shut, open), HasSubstr("open cools better than shut"));
  EXPECT_THAT(opening_of(open, boxed("twin", 1.0)), HasSubstr("cool equally well"));
}

TEST(AnswerOfAComparison, ARunThatWasCutShortIsNotAlike) {
  RunResult cut = boxed("cut", 1.0, 20);
  cut.phases.at(0).ended_early = true;
  EXPECT_THAT(opening_of(boxed("whole", 1.0, 360), cut), ContainsRegex("not alike .*ended early in the second run"));
}

TEST(AnswerOfAComparison, LongLabelsKeepWhatTellsThemApart) {
  EXPECT_THAT(
      opening_of(boxed("enclosure of revision 3 with fan A", 1.0), boxed("enclosure of revision 3 with fan B", 1.5)),
      ContainsRegex("fan A cools better than .*fan B"));
}

TEST(AnswerOfAnyRun, IsRepeatedOnlyWhereItWouldScrollAway) {
  const RunResult run = run_with_faults(soak_plan(100));
  const std::string whole = report::run_text(run, {.columns = 1000, .rows = 500});
  EXPECT_EQ(whole, report::run_text(run, kUnwrapped));
  EXPECT_EQ(report::run_text(run, {.columns = 1000, .rows = 10}), whole + '\n' + opening_of(run));
}

}  // namespace
}  // namespace jetwatt::sim
