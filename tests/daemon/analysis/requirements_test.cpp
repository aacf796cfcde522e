// The checks of a program, of the supply's voltage and of the safe ambient, on figures that are made for each case.

#include <gmock/gmock.h>

#include "daemon/analysis/judge/conclusion.hpp"
#include "daemon/analysis/measure/stall_watch.hpp"
#include "daemon/config/check_text.hpp"
#include "daemon/report/run_report.hpp"

namespace jetwatt::testing {
namespace {

using ::testing::HasSubstr;

CheckResult required(const std::string& typed, const RunResult& run) {
  Check check = config::parse_check_option(typed);
  check.end_phase = run.phases.size();
  return evaluate(check, run);
}

// It loads for 20 s at 5 W, and then does 30 frames a second for 40 s at 15 W.
RunResult inference_run() {
  RunResult run{.kind = RunKind::kExec, .plan = "exec", .command = CommandResult{}};
  PhaseResult& phase = run.phases.emplace_back();
  phase.name = "secret";
  phase.settled = true;
  phase.seconds = 60;
  phase.module_power_watts = {35.0 / 3, 5, 15, 1};
  phase.budget = Budget{.watts = 16};
  phase.counts["frame"] = {.count = 1200,
                           .per_second = 30,
                           .joules_each = 0.5,
                           .seconds = 40,
                           .seconds_after_last_count = 0.5,
                           .longest_gap_seconds = 0.08};
  phase.timers["infer"] = {.count = 1200, .p99_seconds = 0.03};
  return run;
}

TEST(Requirements, EachPassesOnOneSideOfItsFigureAndFailsOnTheOther) {
  for (const auto& [met, missed] : {std::pair("max_mean_power=15.1W", "max_mean_power=14.9W"),
                                    {"min_power_headroom=6%", "min_power_headroom=7%"},
                                    {"min_per_second.frame=29.9", "min_per_second.frame=30.1"},
                                    {"max_energy_each.frame=501mJ", "max_energy_each.frame=0.499 J"},
                                    {"max_p99.infer=31ms", "max_p99.infer=29000us"},
                                    {"max_gap.frame=81ms", "max_gap.frame=79ms"}}) {
    EXPECT_EQ(required(met, inference_run()).verdict, Verdict::kPass) << met;
    EXPECT_EQ(required(missed, inference_run()).verdict, Verdict::kFail) << missed;
  }
  EXPECT_EQ(required("max_mean_power=13W", inference_run()).detail.text,
            "15.0 W from count to count, limit 13.0 W, margin -2.0 W");
  EXPECT_EQ(required("max_p99.infer=25ms", inference_run()).detail.text, "30.0 ms, limit 25.0 ms, margin -5.00 ms");
}

TEST(Requirements, ANameThatWasNotSentIsInconclusiveAndTheSentOnesAreListed) {
  for (const char* typed : {"min_per_second.frames=1", "max_energy_each.frames=9J", "max_gap.frames=9s"}) {
    const CheckResult check = required(typed, inference_run());
    EXPECT_EQ(check.verdict, Verdict::kInconclusive);
    EXPECT_EQ(check.detail.text, "in the run, the program counted no \"frames\", but frame");
  }
  EXPECT_EQ(required("max_p99.frame=9s", inference_run()).verdict, Verdict::kInconclusive);
}

TEST(Requirements, AProgramThatStopsCountingDoesNotPass) {
  RunResult run = inference_run();
  run.phases[0].counts["frame"].seconds_after_last_count = 19;
  for (const char* typed : {"min_per_second.frame=1", "max_energy_each.frame=9J", "max_gap.frame=9s"})
    EXPECT_THAT(required(typed, run).detail.text, HasSubstr("may have stalled")) << typed;
  run = inference_run();
  run.phases[0].counts["frame"].edge_silence_seconds = 3;
  EXPECT_EQ(required("max_gap.frame=1s", run).verdict, Verdict::kFail);
  EXPECT_EQ(required("min_per_second.frame=29", run).value, 20);
  run.phases[0].timers["infer"].stalled_seconds = 19;
  EXPECT_EQ(required("max_p99.infer=9s", run).verdict, Verdict::kInconclusive);
}

TEST(Requirements, ATimerStallsAfterAsLongASilenceAsACounter) {
  for (const auto& [silent_seconds, stalled] : {std::pair(9, false), std::pair(10, true)}) {
    StallWatch watch;
    for (const double end_seconds : {1, 5, 9}) {
      Sample sample{.end_seconds = end_seconds, .seconds = 1};
      sample.timers["infer"] = Durations::of(0.01, 1);
      watch.add(sample);
    }
    watch.add({.end_seconds = 9.0 + silent_seconds, .seconds = 1});
    EXPECT_EQ(watch.stall_of_timer("infer").has_value(), stalled);

    RunResult run = inference_run();
    run.phases[0].counts["frame"].longest_gap_seconds = 4;
    run.phases[0].counts["frame"].seconds_after_last_count = silent_seconds;
    EXPECT_EQ(required("max_gap.frame=20s", run).verdict, stalled ? Verdict::kInconclusive : Verdict::kPass);
  }
}

TEST(Requirements, WorkThatIsTooShortForThePowerSensorCanFailButNotPass) {
  RunResult run = inference_run();
  run.phases[0].working = WorkingPart{.seconds = 1};
  for (const char* typed : {"max_power=20W", "max_mean_power=20W", "max_energy_each.frame=9J"})
    EXPECT_EQ(required(typed, run).verdict, Verdict::kInconclusive) << typed;
  EXPECT_EQ(required("max_mean_power=10W", run).verdict, Verdict::kFail);
}

TEST(Requirements, AVoltageInPercentIsOfTheSupplyThatTheBoardHas) {
  const auto with_input = [](double lowest_volts, double highest_volts) {
    RunResult run = inference_run();
    run.phases[0].input_volts = {highest_volts, lowest_volts, highest_volts, 1};
    return required("min_input_voltage=95%", run);
  };
  EXPECT_EQ(with_input(4.8, 5.2).verdict, Verdict::kPass);
  EXPECT_EQ(with_input(4.7, 4.8).verdict, Verdict::kFail);
  EXPECT_EQ(with_input(18.5, 19).verdict, Verdict::kPass);
  EXPECT_EQ(with_input(17, 20).detail.text, "17.00 V, limit 19.00 V (95 % of 20.00 V), margin -2.00 V");
  EXPECT_EQ(required("min_input_voltage=95%", inference_run()).verdict, Verdict::kInconclusive);
}

TEST(Requirements, AVoltageThatHasSaggedAlreadyIsNoReference) {
  RunResult run = inference_run();
  run.phases[0].input_volts = {17, 17, 17, 1};
  run.phases[0].module_power_watts.min = 15;
  for (const char* typed : {"min_input_voltage=95%", "max_voltage_drop=8%"}) {
    run.kind = RunKind::kProfile;
    run.start_input_volts = 17;
    EXPECT_EQ(required(typed, run).verdict, Verdict::kInconclusive);
    run.kind = RunKind::kSoak;
    run.start_input_volts = 19.5;
    EXPECT_EQ(required(typed, run).verdict, Verdict::kFail);
  }
}

TEST(Requirements, JunitHasTheFigureAndTheLimitOfEveryCheck) {
  RunResult run = inference_run();
  run.checks = {required("max_p99.infer=25ms", run), required("min_per_second.absent=30", run)};
  const std::string xml = report::junit_xml(run);
  for (const char* part : {R"(<property name="value" value="0.03" />)", R"(<property name="limit" value="0.025" />)",
                           ">fail: 30.0 ms, limit 25.0 ms", "no figure, limit 30.00 a second"})
    EXPECT_THAT(xml, HasSubstr(part));
}

// At 20 W in air at 25 °C, on a board that throttles at 99 °C.
RunResult heading_for(double low_celsius, double high_celsius, bool plateau = false) {
  RunResult run{.kind = RunKind::kCommandSoak};
  PhaseResult& phase = run.phases.emplace_back();
  phase.name = "heat";
  phase.settled = phase.ran_command = true;
  phase.conditions.ambient_celsius = 25;
  phase.conditions.throttle_celsius = 99;
  phase.module_power_watts = {20, 20, 20, 1};
  phase.temperature_celsius["tj"] = {50, 30, low_celsius, 1};
  phase.thermal = {.plateau = plateau,
                   .last_celsius = low_celsius,
                   .final_celsius = low_celsius,
                   .final_low_celsius = low_celsius,
                   .final_high_celsius = high_celsius,
                   .watts = 20,
                   .celsius_per_watt = (high_celsius - 25) / 20};
  return run;
}

TEST(SafeAmbient, TheUnsafeEndOfTheRangeDecides) {
  const CheckResult check = required("min_safe_ambient=50C", heading_for(63, 65));
  EXPECT_EQ(check.detail.text,
            "safe at 50.0 °C, with 9.0 °C to spare: the highest safe ambient is an estimated 59.0 °C at 20.0 W, and up "
            "to 24.5 W would fit");
  EXPECT_EQ(check.margin, 9);
  EXPECT_EQ(check.fitting_watts, 24.5);
  EXPECT_THAT(required("min_safe_ambient=60C", heading_for(63, 65)).detail.text,
              HasSubstr("between an estimated 59.0 and 61.0 °C: run it for longer"));
  EXPECT_EQ(required("min_safe_ambient=60C", heading_for(63, 65)).verdict, Verdict::kInconclusive);
  EXPECT_EQ(required("min_safe_ambient=60C", heading_for(63, 65, true)).verdict, Verdict::kFail);
  EXPECT_EQ(required("min_safe_ambient=62C", heading_for(63, 65)).verdict, Verdict::kFail);
}

TEST(SafeAmbient, AShortPhasePassesOnlyWithRoomForASlowEnclosure) {
  RunResult run = heading_for(63, 65);
  run.phases[0].thermal->slow_enclosure_celsius = 80;
  EXPECT_EQ(required("min_safe_ambient=43C", run).verdict, Verdict::kPass);
  EXPECT_EQ(required("min_safe_ambient=45C", run).verdict, Verdict::kInconclusive);
}

TEST(SafeAmbient, ATemperatureThatIsOnlyReachedCanFailButNotPass) {
  RunResult run = heading_for(63, 65);
  run.phases[0].thermal = {.last_celsius = 63, .celsius_per_minute = 1, .refusal = "run it for longer"};
  EXPECT_EQ(required("min_safe_ambient=30C", run).verdict, Verdict::kInconclusive);
  EXPECT_THAT(required("min_safe_ambient=70C", run).detail.text, HasSubstr("not safe at 70.0 °C, by at least 9.0 °C"));
  run.phases[0].throttled_seconds = 5;
  EXPECT_EQ(required("min_safe_ambient=25C", run).verdict, Verdict::kFail);
}

TEST(SafeAmbient, APeakOrAHeavierPhaseThatDidNotSettleStandsInTheWayOfAPass) {
  RunResult run = heading_for(63, 65, true);
  run.phases[0].temperature_celsius["tj"].max = 76;
  EXPECT_THAT(required("min_safe_ambient=50C", run).detail.text, HasSubstr("its peak of 76.0 °C"));
  run = heading_for(63, 65, true);
  run.phases.push_back(run.phases[0]);
  run.phases[1].thermal.reset();
  EXPECT_EQ(required("min_safe_ambient=50C", run).verdict, Verdict::kPass);
  run.phases[1].module_power_watts.mean = 25;
  EXPECT_EQ(required("min_safe_ambient=50C", run).verdict, Verdict::kInconclusive);
}

TEST(SafeAmbient, IsTheFirstLineOfTheReportAndHidesNoOtherFailure) {
  RunResult run = heading_for(63, 65);
  run.checks = {required("min_safe_ambient=50C", run), {"max_power", Verdict::kFail}};
  judge(run);
  const std::string text = report::run_text(run, {.columns = 400});
  EXPECT_THAT(text.substr(0, text.find('\n')),
              ::testing::MatchesRegex("The run fails the check max_power.* Safe at 50.0 .*"));
}

}  // namespace
}  // namespace jetwatt::testing
