#include <gmock/gmock.h>

#include "daemon/config/plan_file.hpp"
#include "tests/daemon/refusal.hpp"
#include "tests/daemon/scripted_host.hpp"

namespace jetwatt::testing {
namespace {

Plan plan_of(const std::string& yaml) {
  return config::read_plan(config::Yaml::parse(yaml, "my.yaml"), "my");
}

void expect_plan_refusal(const std::string& yaml, std::initializer_list<const char*> words) {
  expect_refusal([&] { plan_of(yaml); }, words);
}

const CheckResult& check_named(const RunResult& run, const std::string& title) {
  const auto found =
      std::find_if(run.checks.begin(), run.checks.end(), [&](const auto& check) { return check.name == title; });
  return run.checks.at(static_cast<std::size_t>(found - run.checks.begin()));
}

TEST(PlanFile, ChecksNameTheUsersCountersAndTimers) {
  const std::string phases = "phases: [{duration: 1m}]\nchecks:\n  ";
  const Plan plan = plan_of(phases + "Min-Per-Second.Left.frame: 30 fps\n  max_p99.infer: 40ms");
  ASSERT_EQ(plan.checks.size(), 2U);
  EXPECT_EQ(plan.checks[0].title(), "min_per_second.Left.frame");
  EXPECT_EQ(plan.checks[1].limit, 0.04);
  expect_plan_refusal(phases + "min_per_second: 30", {"my.yaml:3", "min_per_second.frame"});
  expect_plan_refusal(phases + "max_p99.infer: 40", {"40ms, 40s or 40min"});
  expect_plan_refusal(phases + "max_gap.frame: 40m", {"40ms"});
  expect_plan_refusal(phases + "min_input_voltage: 0.95", {"from 1 to 60 V"});
  expect_plan_refusal(phases + "max_energy_each.frame: 250", {"250mJ"});
  expect_plan_refusal(phases + "max_gap.frame:", {"max_gap.frame has no limit"});
  expect_plan_refusal(phases + "max_power.frame: 9W", {"takes no name"});
  expect_plan_refusal(phases + "min_fps.frame: 9", {"min_fps"});
}

TEST(PlanFile, ExpandsRepeatsAndRampsAndScopesTheirChecks) {
  const Plan plan = plan_of(R"(
load: [{precision: Half, size: 2048}, {device: cpu}]
phases:
  - {type: idle, duration: 5s}
  - repeat: 2
    phases: [{name: up, type: ramp, from: 10W, to: 20 W, steps: 3, duration: 1m}]
    checks: {max_power: 21W}
  - {type: cool down, below: 50C, duration: 10m}
checks: {min_input_voltage: 4750mV}
)");
  ASSERT_EQ(plan.phases.size(), 8U);
  EXPECT_EQ(plan.phases[5].name, "up #2 2/3");
  EXPECT_EQ(plan.phases[5].hold->value, 15);
  EXPECT_EQ(plan.phases[5].seconds, 20);
  EXPECT_EQ(plan.phases[5].loads.at(1).shape.m, 1024);
  EXPECT_TRUE(plan.phases[7].loads.empty());
  ASSERT_EQ(plan.checks.size(), 2U);
  EXPECT_EQ(std::pair(plan.checks[0].first_phase, plan.checks[0].end_phase), std::pair(1UL, 7UL));
  EXPECT_EQ(plan.checks[1].limit, 4.75);
}

TEST(PlanFile, RefusesWithThePlaceAndTheCause) {
  expect_plan_refusal("phases:\n  - durations: 5s", {"my.yaml:2", "\"duration\""});
  expect_plan_refusal("phases: [{name: x}]", {"needs a duration"});
  expect_plan_refusal("phases: [{duration: 1s}]\nchecks: {max_sag: 5}", {"80%"});
  expect_plan_refusal("phases: [{duration: 1s}]\nchecks: {max_temperature: 85000}", {"my.yaml:2", "-60 to 150 °C"});
  expect_plan_refusal("phases: [{type: cool, duration: 1s, below: -300C}]", {"-60 to 150 °C"});
  expect_plan_refusal("phases: [{duration: 1s, load: {device: cpu, precision: int8}}]", {"fp32 only"});
  expect_plan_refusal("phases: [{repeat: 999, phases: [{repeat: 999, phases: [{duration: 1s}]}]}]",
                      {"limit of 1000 phases"});
  expect_refusal([] { config::find_plan("quack", "/nowhere/jetwatt.yaml"); }, {"nightly, quick"});
}

TEST(PlanFile, ShipsFourPlansOfTheStatedLengths) {
  const auto minutes = [](const char* title) {
    double seconds = 0;
    for (const auto& phase : config::find_plan(title, "/nowhere/jetwatt.yaml").phases) seconds += phase.seconds;
    return std::round(seconds / 60);
  };
  EXPECT_EQ(minutes("Quick"), 2);
  EXPECT_EQ(minutes("nightly"), 15);
  EXPECT_EQ(minutes("supply"), 4);
  EXPECT_EQ(config::find_plan("enclosure", "/nowhere/jetwatt.yaml").phases.at(1).until, Until::kSettled);
}

TEST(PlanChecks, ReportLimitValueAndMarginOfTheWorstPhase) {
  ScriptedHost host;
  host.script = [&](jetwatt::Run&) { host.board.zones[0].celsius = host.seconds < 8 ? 60 : 92; };
  const auto run = host.run(
      plan_of("phases: [{name: a, duration: 5s}, {name: b, duration: 5s}]\n"
              "checks: {max_temperature: 90C, min_rate: 10T, min_power_headroom: 15%, min_thermal_headroom: 5C}"));
  EXPECT_EQ(run.verdict, Verdict::kFail);
  const auto& heat = check_named(run, "max_temperature");
  EXPECT_EQ(std::tuple(heat.limit, heat.value, heat.margin, heat.phase), std::tuple(90, 92, -2, "b"));
  EXPECT_NEAR(*check_named(run, "min_rate").margin, 0.995e12, 1e9);
  EXPECT_NEAR(*check_named(run, "min_power_headroom").margin, 0.05, 1e-9);
  EXPECT_EQ(check_named(run, "min_thermal_headroom").margin, 2);
}

TEST(PlanChecks, AreInconclusiveWithoutTheirSensorOrWithAGapInIt) {
  ScriptedHost host;
  host.script = [&](jetwatt::Run&) {
    if (host.seconds > 4) host.board.power.reset();
  };
  const auto run = host.run(
      plan_of("phases: [{duration: 10s}]\nchecks: {min_input_voltage: 4.5V, max_power: 30W, max_throttled: 0s}"));
  EXPECT_EQ(run.verdict, Verdict::kInconclusive);
  for (const auto& check : run.checks) EXPECT_EQ(check.verdict, Verdict::kInconclusive) << check.name;
}

TEST(PlanChecks, SagComparesTheFirstMinuteWithTheLast) {
  ScriptedHost host;
  host.script = [&](jetwatt::Run&) { host.steps_per_product = host.seconds < 70 ? 4 : 5; };
  const auto run = host.run(plan_of("phases: [{duration: 10m}]\nchecks: {max_sag: 10%}"));
  EXPECT_NEAR(*check_named(run, "max_sag").value, 0.2, 1e-6);
  EXPECT_EQ(run.verdict, Verdict::kFail);
}

TEST(PlanPhases, EndAtAPlateauOrOnceCool) {
  ScriptedHost host;
  host.script = [&](jetwatt::Run&) {
    host.board.power->module_watts = host.loading() ? 20 : 6;
    double& celsius = host.board.zones[0].celsius;
    celsius += ((host.loading() ? 85 : 60) - celsius) * ScriptedHost::kStepSeconds / 120;
  };
  const auto run =
      host.run(plan_of("ambient: 25C\nphases: [{until: settled, duration: 1h}, {type: cool, duration: 1h}]"));
  EXPECT_EQ(run.verdict, Verdict::kPass);
  EXPECT_THAT(run.phases.at(0).seconds, ::testing::AllOf(::testing::Gt(500), ::testing::Lt(1100)));
  // The truth is 39 °C and 3 °C/W, and the figures stay on its safe side.
  EXPECT_THAT(*run.phases[0].thermal->highest_ambient_celsius, ::testing::AllOf(::testing::Gt(37), ::testing::Le(39)));
  EXPECT_THAT(*run.phases[0].thermal->celsius_per_watt, ::testing::AllOf(::testing::Ge(3), ::testing::Lt(3.1)));
  EXPECT_NEAR(run.phases.at(1).seconds, 120 * std::log(5), 5);

  host.board = steady_board();
  EXPECT_EQ(host.run(plan_of("phases: [{until: settled, duration: 4m}]")).verdict, Verdict::kInconclusive);
}

}  // namespace
}  // namespace jetwatt::testing
