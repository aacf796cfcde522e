// What checks and figures say when a sensor is absent, frozen or impossible, and that normal life stays harmless.

#include <gmock/gmock.h>

#include <cmath>

#include "daemon/analysis/judge/comparison.hpp"
#include "daemon/analysis/judge/conclusion.hpp"
#include "daemon/analysis/measure/analysis.hpp"
#include "daemon/config/plan_file.hpp"
#include "daemon/report/run_report.hpp"
#include "tests/daemon/scripted_host.hpp"
#include "text/strings.hpp"

namespace jetwatt::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

class Evidence : public ::testing::Test {
 protected:
  Evidence() {
    host.board.zones = {{"cpu", 60, 99, 104.5}, {"gpu", 72, 99, 104.5}, {"tj", 72, 99, 104.5}};
    host.board.coolers.emplace_back().throttles = true;
    host.board.identity.emplace().under_voltage_alarm = "oc1";
    host.board.overcurrent_events = {{"oc1", 0}, {"oc3", 0}};
    host.board.power->rails[0].volts = 5;
    host.counted_hertz = 1.02e9;
  }

  Verdict run(const std::string& yaml) {
    result = host.run(config::read_plan(config::Yaml::parse(yaml, "my.yaml"), "my"));
    return result.verdict.value();
  }
  Verdict check(const std::string& checks, const std::string& device = "cuda") {
    if (device == "cpu") host.counted_hertz = 0;
    return run("phases: [{duration: 10s, load: {device: " + device + "}}]\nchecks: {" + checks + "}");
  }
  void from(double seconds, std::function<void()> change) {
    host.script = [this, seconds, change = std::move(change)](jetwatt::Run&) {
      if (host.seconds >= seconds) change();
    };
  }
  void lose(const std::string& zone) {
    std::erase_if(host.board.zones, [&](const auto& each) { return each.name == zone; });
  }
  void warm_to(double celsius) {
    for (auto& zone : host.board.zones) zone.celsius = celsius;
  }
  void draw(double watts) { host.board.power->module_watts = host.board.power->rails[0].watts = watts; }
  std::string page() const {
    report::Timeline timeline(result);
    for (const auto& sample : host.samples) timeline.add(sample);
    return report::run_html(result, timeline);
  }

  ScriptedHost host;
  RunResult result;
};

TEST_F(Evidence, AShortRunOnConstantReadingsPasses) {
  EXPECT_EQ(check("max_temperature: 80C, max_power: 25W, min_input_voltage: 4.8V, max_throttled: 0s"), Verdict::kPass);
  EXPECT_THAT(words_of(result.notes), IsEmpty());
}

TEST_F(Evidence, LosingTheHottestZonesIsNoPassAndNamesTheGuard) {
  from(0.5, [&] { lose("gpu"), lose("tj"); });
  EXPECT_EQ(check("max_temperature: 70C", "cpu"), Verdict::kInconclusive);
  EXPECT_THAT(words_of(result.reasons), Contains(HasSubstr("zone tj, which may be the hottest")));
  EXPECT_THAT(words_of(result.notes), Contains(HasSubstr("thermal guard")));
}

TEST_F(Evidence, TheRemainingZonesCanStillFail) {
  from(0.5, [&] { lose("gpu"), lose("tj"); });
  EXPECT_EQ(check("max_temperature: 55C"), Verdict::kFail);
}

TEST_F(Evidence, ZonesThatPowerDownAreHarmless) {
  lose("tj");
  host.board.zones.push_back({"cv0", 73});
  from(3, [&] { lose("gpu"), lose("cv0"); });
  EXPECT_EQ(check("max_temperature: 80C", "cpu"), Verdict::kPass);
  EXPECT_THAT(words_of(result.notes), IsEmpty());
}

TEST_F(Evidence, AGpuLoadNeedsTheGpusZoneOrTheJunctions) {
  lose("gpu");
  EXPECT_EQ(check("max_temperature: 80C"), Verdict::kPass);
  lose("tj");
  EXPECT_EQ(check("max_temperature: 80C"), Verdict::kInconclusive);
}

TEST_F(Evidence, AbsurdTemperaturesAreNoPass) {
  for (const double celsius : {-90.0, 0.0}) {
    warm_to(celsius);
    EXPECT_EQ(check("min_thermal_headroom: 5C"), Verdict::kInconclusive);
    EXPECT_THAT(words_of(result.reasons), Contains(HasSubstr("impossible")));
  }
  warm_to(-30);
  EXPECT_EQ(check("min_thermal_headroom: 5C"), Verdict::kPass);
  EXPECT_EQ(run("ambient: 25C\nphases: [{duration: 5s}]\nchecks: {max_temperature: 80C}"), Verdict::kInconclusive);
}

TEST_F(Evidence, NoPowerUnderLoadGivesNoPassAndNoFigure) {
  for (const double watts : {0.0, -3.0, 0.04}) {
    draw(watts);
    EXPECT_EQ(check("max_power: 15W, min_power_headroom: 5%"), Verdict::kInconclusive);
    for (const auto& each : result.checks) EXPECT_THAT(each.detail.words(), HasSubstr("impossible"));
    EXPECT_FALSE(result.phases[0].ops_per_joule || result.phases[0].module_energy_joules);
    EXPECT_EQ(run("phases: [{duration: 10s, hold: 10W}]"), Verdict::kInconclusive);
  }
  Plan self_test = one_phase_plan(2);
  self_test.kind = RunKind::kCheck;
  EXPECT_EQ(host.run(self_test).checks.at(0).verdict, Verdict::kInconclusive);
}

TEST_F(Evidence, APeakBeforeTheMonitorDiedStillFails) {
  from(1.5, [&] { draw(host.seconds < 1.75 ? 30 : 0); });
  EXPECT_EQ(check("max_power: 25W"), Verdict::kFail);
}

TEST_F(Evidence, NoVoltageIsNeitherAPassNorABrownOut) {
  host.board.power->rails[0].volts = 0;
  EXPECT_EQ(check("min_input_voltage: 4.75V, max_voltage_drop: 5%"), Verdict::kInconclusive);
  for (const auto& each : result.checks) EXPECT_THAT(each.detail.words(), HasSubstr("impossible 0.00 V"));
}

TEST_F(Evidence, ASummedTotalNeedsItsRailsButTheCpusMayReadZero) {
  auto& power = *host.board.power;
  power.rails = {
      {.name = "VDD_GPU_SOC", .watts = 14}, {.name = "VDD_CPU_CV", .watts = 0}, {.name = "VIN_SYS_5V0", .watts = 6}};
  power.module_rails = {"VDD_GPU_SOC", "VDD_CPU_CV", "VIN_SYS_5V0"};
  EXPECT_EQ(check("max_power: 25W"), Verdict::kPass);
  power.rails[0].watts = 0;
  power.module_watts = 6;
  EXPECT_EQ(check("max_power: 25W"), Verdict::kInconclusive);
  EXPECT_FALSE(result.phases[0].ops_per_joule);
}

TEST_F(Evidence, AnInputCannotDrawLessThanARailThatItFeeds) {
  host.board.power->rails.push_back({.name = "VDD_SOC", .parent = "VDD_IN", .watts = 6});
  draw(1);
  EXPECT_EQ(check("max_power: 25W"), Verdict::kInconclusive);
}

TEST(SensorReview, ALargeGpuNeedNotWarmByADegreeForASmallStepOfItsPower) {
  const auto doubt = [](double step_watts) {
    PhaseResult phase;
    phase.budget = Budget{700, BudgetSource::kDriver};
    Analysis analysis;
    for (int second = 1; second <= 20; ++second) {
      const double watts = second < 10 ? 120 : 120 + step_watts;
      Sample sample{.end_seconds = 1.0 * second,
                    .seconds = 1,
                    .measured = true,
                    .aligned = true,
                    .module_watts = {1, watts, watts, watts}};
      sample.zone_celsius["gpu"] = {1, 40, 40, 40};
      analysis.add(sample, phase);
    }
    return analysis.result(phase).doubts.temperature;
  };
  EXPECT_FALSE(doubt(53));
  EXPECT_TRUE(doubt(400));
}

TEST_F(Evidence, FrozenZonesGiveNoPlateauAndNoSafeAmbient) {
  host.script = [&](jetwatt::Run&) { draw(host.loading() ? 24 : 5); };
  EXPECT_EQ(run("ambient: 25C\nphases: [{type: idle, duration: 5s}, {until: settled, duration: 10m}]"),
            Verdict::kInconclusive);
  EXPECT_THAT(words_of(result.reasons),
              Contains(HasSubstr("frozen: it stayed at 72.000 °C while the power moved by 19.0 W")));
  const auto& thermal = result.phases.at(1).thermal.value();
  EXPECT_FALSE(thermal.plateau || thermal.highest_ambient_celsius || thermal.celsius_per_watt);
}

TEST_F(Evidence, AFrozenPowerMonitorGivesNoEfficiency) {
  from(0, [&] { warm_to(50 + host.seconds); });
  EXPECT_EQ(run("phases: [{type: idle, duration: 6s}, {duration: 10s}]\nchecks: {max_power: 25W}"),
            Verdict::kInconclusive);
  EXPECT_FALSE(result.phases.at(1).ops_per_joule);
}

TEST_F(Evidence, AlarmsUnderACpuLoadLeaveThrottlingUnknown) {
  for (const char* alarm : {"oc1", "oc3"}) {
    from(0, [&] { host.board.overcurrent_events[alarm] += 45; });
    EXPECT_EQ(check("max_throttled: 0s", "cpu"), Verdict::kInconclusive);
    EXPECT_THAT(words_of(result.reasons), Contains(HasSubstr("no cycles were counted")));
    EXPECT_FALSE(result.phases[0].throttled_seconds);
  }
  from(0, [&] { host.board.overcurrent_events["oc3"] += 0.2; });
  EXPECT_EQ(check("max_throttled: 0s", "cpu"), Verdict::kPass);
  from(0, [&] { host.board.overcurrent_events.clear(); });
  EXPECT_EQ(check("max_throttled: 0s", "cpu"), Verdict::kInconclusive);
}

TEST_F(Evidence, ThrottlingSeenBeforeItsSensorVanishedStillFails) {
  host.board.coolers[0].state = 1;
  from(4, [&] { host.board.coolers.clear(); });
  EXPECT_EQ(check("max_throttled: 1s"), Verdict::kFail);
}

TEST_F(Evidence, ACoolPhaseThatNeverCooledLeavesANote) {
  EXPECT_EQ(run("phases: [{duration: 2s}, {type: cool, below: 50C, duration: 5s}]"), Verdict::kPass);
  EXPECT_THAT(words_of(result.notes), Contains(HasSubstr("did not cool to 50.0 °C in 5 s: it was still at 72.0 °C")));
}

TEST_F(Evidence, AWorkerThatStoodStillIsNoPassButSlowProductsAndPausesAre) {
  from(0, [&] { host.steps_per_product = host.seconds > 3 && host.seconds < 10 ? 0 : 1; });
  EXPECT_EQ(check("max_temperature: 80C"), Verdict::kInconclusive);
  EXPECT_THAT(words_of(result.reasons), Contains(HasSubstr("steady load: a load stood still for 7 s")));
  from(0, [&] { host.steps_per_product = std::fmod(host.seconds - 1.15, 10) < 5 ? 1 : 0; });
  EXPECT_EQ(run("phases: [{type: steps, period: 10s, duration: 20s}]"), Verdict::kPass);
  from(0, [&] { host.steps_per_product = 37; });
  EXPECT_EQ(check("max_temperature: 80C"), Verdict::kPass);
}

TEST_F(Evidence, ALoadWithoutOperationsIsLeftOutOfTheRateChecks) {
  check("min_rate: 1T");
  for (const auto kind : {workloads::LoadKind::kTransfer, workloads::LoadKind::kBandwidth}) {
    RunResult mixed = result;
    PhaseResult& moving = mixed.phases.emplace_back(result.phases[0]);
    moving.workloads[0].details = details_for(kind);
    moving.ops_per_second = moving.workloads[0].peak_ratio = std::nullopt;
    for (const auto rate : {parse<CheckKind>("min_rate"), parse<CheckKind>("min_peak_ratio")})
      EXPECT_EQ(evaluate({rate, 0.1, 0, 2}, mixed).verdict, Verdict::kPass);
    EXPECT_EQ(against_baseline(mixed, mixed).ratio, 1);
  }
}

TEST_F(Evidence, ATrippedGuardIsNotSustainedAndNeedsNoLongerPhase) {
  from(0, [&] {
    warm_to(60 + host.seconds / 2);
    host.steps_per_product = host.seconds < 50 ? 1 : 4;
  });
  EXPECT_EQ(run("phases: [{until: settled, duration: 1h}]\nchecks: {max_power: 25W}"), Verdict::kFail);
  const auto text = report::run_text(result, {});
  for (const char* wrong : {"longer", "Sustained", "Sag"}) EXPECT_THAT(text, Not(HasSubstr(wrong)));
  EXPECT_THAT(text, ::testing::ContainsRegex("gpu0 at the end +2.75 TFLOP/s"));
  EXPECT_THAT(text, HasSubstr("Rate lost"));
  EXPECT_EQ(result.checks.back().verdict, Verdict::kInconclusive);
}

TEST_F(Evidence, SteadyOverCurrentIsNamedAndDrawnAsOneBand) {
  host.counted_hertz = 0.8e9;
  from(0, [&] { host.board.overcurrent_events["oc3"] = 500 * std::floor(host.seconds / 2.3); });
  run("phases: [{duration: 60s}]");
  const auto html = page();
  EXPECT_THAT(html, HasSubstr("<small>Throttled</small><b>60 s</b><small>by over-current</small>"));
  const auto begin = html.find('M', html.find("<path class='warn shade"));
  const auto outline = html.substr(begin, html.find('\'', begin) - begin);
  EXPECT_EQ(std::count(outline.begin(), outline.end(), 'M'), 1);
}

TEST(Prefixed, KeepsThreeDigits) {
  EXPECT_EQ(text::prefixed(4242.6e9, "B/s"), "4.24 TB/s");
}

}  // namespace
}  // namespace jetwatt::testing
