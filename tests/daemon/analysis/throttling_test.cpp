#include "daemon/analysis/diagnose/throttling.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "daemon/analysis/measure/analysis.hpp"
#include "daemon/analysis/measure/board_summary.hpp"
#include "daemon/model/run_json.hpp"
#include "daemon/store/measured_costs.hpp"

namespace jetwatt {
namespace {

Level level_between(double from, double to, double seconds = 1) {
  return {seconds, (from + to) / 2, std::min(from, to), std::max(from, to)};
}

Sample alarm_sample(const std::string& alarm, double from, double to, double seconds = 1) {
  Sample sample{.seconds = seconds, .measured = true, .aligned = true};
  sample.alarm_events[alarm] = level_between(from, to, seconds);
  (alarm == "oc1" ? sample.under_voltage_events : sample.over_current_events) = sample.alarm_events[alarm];
  sample.thermally_throttled = level_between(0, 0, seconds);
  return sample;
}

Conditions half_a_millisecond() {
  return {.allowed_gpu_hertz = 1e9,
          .allowed_cpu_hertz = 2e9,
          .under_voltage_alarm = "oc1",
          .event_costs = {{"oc3", {0.5e-3, LossSource::kPublished}}}};
}

TEST(Throttling, TheLossIsTheEventsTimesTheirCostInAWindowOfAnyLength) {
  for (const double seconds : {4.0, 60.0, 600.0}) {
    const auto throttle =
        estimate_throttling(alarm_sample("oc3", 900, 900 + 300 * seconds, seconds), half_a_millisecond())
            .at(Limiter::kOverCurrent);
    EXPECT_TRUE(throttle.active);
    EXPECT_NEAR(throttle.lost_ratio.value(), 0.15, 1e-9);
    EXPECT_NEAR(throttle.lost_seconds.value(), 0.15 * seconds, 1e-9);
  }
}

TEST(Throttling, AKnownCostLimitsTheBoardFrom1PercentAndAnUnknownOneFrom10EventsASecond) {
  EXPECT_TRUE(diagnose_board(alarm_sample("oc3", 0, 190, 10), half_a_millisecond()).empty());
  EXPECT_EQ(diagnose_board(alarm_sample("oc3", 0, 210, 10), half_a_millisecond()).size(), 1);
  EXPECT_TRUE(diagnose_board(alarm_sample("oc3", 0, 90, 10), {}).empty());
  EXPECT_FALSE(diagnose_board(alarm_sample("oc3", 0, 110, 10), {}).at(0).lost_ratio);
}

TEST(Throttling, AnUnknownCostGivesTheRateAndNoLoss) {
  const auto of = [](const char* alarm, Limiter cause, double events) {
    return estimate_throttling(alarm_sample(alarm, 0, events, 10), half_a_millisecond()).at(cause);
  };
  const Throttle many = of("oc2", Limiter::kOverCurrent, 50);
  EXPECT_EQ(many.events_per_second, 5);
  EXPECT_FALSE(many.throttled().has_value() || many.lost_ratio || many.lost_seconds);
  EXPECT_EQ(of("oc2", Limiter::kOverCurrent, 30).throttled(), false);
  EXPECT_EQ(of("oc1", Limiter::kUnderVoltage, 1).throttled(), true);
  EXPECT_EQ(of("oc1", Limiter::kUnderVoltage, 0).throttled(), false);
  const auto sent = throttling_from_json(throttling_json({{Limiter::kOverCurrent, many}}));
  EXPECT_TRUE(sent.at(Limiter::kOverCurrent).undecided);
}

TEST(Throttling, HeatCostsWhatTheBusyProcessorsCapLacks) {
  Sample hot{.seconds = 1};
  hot.thermally_throttled = level_between(1, 1);
  hot.gpu_hertz = hot.gpu_cap_hertz = level_between(0.6e9, 0.6e9);
  hot.cpu_hertz = hot.cpu_cap_hertz = level_between(1e9, 1e9);
  const auto lost = [&](double gpu, double cpu) {
    hot.gpu_load_ratio = level_between(gpu, gpu);
    hot.busiest_core_ratio = level_between(cpu, cpu);
    return estimate_throttling(hot, half_a_millisecond()).at(Limiter::kThermal).lost_ratio.value();
  };
  EXPECT_NEAR(lost(0.5, 0.1), 0.2, 1e-9);
  EXPECT_NEAR(lost(0, 1), 0.5, 1e-9);
  EXPECT_EQ(lost(0, 0), 0);
  EXPECT_TRUE(estimate_throttling(hot, {}).at(Limiter::kThermal).undecided);
}

TEST(ThrottleWatch, UnevenBatchesDoNotFlickerAndTheEndShowsSoon) {
  ThrottleWatch watch;
  double count = 1417;
  int changes = 0;
  bool active = false;
  for (int second = 0; second < 105; ++second) {
    // Just over 1 %, in batches 2 s apart and now and then 3 s.
    const double before = count;
    if (second < 100 && second % 11 % 2 == 1) count += 46;
    watch.add(alarm_sample("oc3", before, count), half_a_millisecond());
    const bool now_active = watch.throttling().at(Limiter::kOverCurrent).active;
    changes += now_active != active ? 1 : 0;
    active = now_active;
  }
  EXPECT_EQ(changes, 2);
  EXPECT_NEAR(watch.throttling().at(Limiter::kOverCurrent).lost_seconds.value(), (count - 1417) * 0.5e-3, 1e-9);
}

TEST(ThrottleWatch, ACountThatStartsHighResetsOrVanishesAddsNothing) {
  ThrottleWatch watch;
  for (const Sample& sample : {alarm_sample("oc3", 9000, 9000), alarm_sample("oc3", 9000, 0), alarm_sample("oc3", 0, 0),
                               Sample{.seconds = 1}, alarm_sample("oc3", 7000, 7000)}) {
    watch.add(sample, half_a_millisecond());
    EXPECT_EQ(watch.throttling().at(Limiter::kOverCurrent).throttled(), false);
    EXPECT_EQ(watch.throttling().at(Limiter::kOverCurrent).lost_seconds, 0);
  }
}

// Ten minutes of a GEMM that loses 0.8 ms to each event.
PhaseResult phase_with_events(const std::function<void(int, Sample&)>& change = {}, double growth = 0.3) {
  PhaseResult phase{.workloads = {WorkloadResult{}}, .conditions = half_a_millisecond()};
  Analysis analysis;
  double count = 0;
  double unpublished = 0;
  for (int second = 0; second < 600; ++second) {
    const double events = 100 + growth * second;
    unpublished += events;
    const double before = count;
    if (second % 2 == 1) count += std::exchange(unpublished, 0);
    Sample sample = alarm_sample("oc3", before, count);
    sample.end_seconds = second + 1;
    sample.under_voltage_events = level_between(0, 0);
    sample.gpu_hertz = level_between(1e9, 1e9);
    sample.work = {{.seconds = 1, .verified = 100 * (1 - 0.8e-3 * events), .busy_seconds = 1}};
    if (change) change(second, sample);
    analysis.add(sample, phase);
  }
  return analysis.result(phase);
}

TEST(EventCost, IsMeasuredFromTheRateAgainstTheEvents) {
  const auto fit = phase_with_events().event_cost.value();
  EXPECT_EQ(fit.alarm, "oc3");
  EXPECT_NEAR(fit.seconds, 0.8e-3, 0.01e-3);
}

TEST(EventCost, IsRefusedWithoutASoundFit) {
  EXPECT_FALSE(phase_with_events({}, 0).event_cost);
  EXPECT_FALSE(phase_with_events([](int, Sample& sample) { sample.gpu_hertz.min = 0.9e9; }).event_cost);
  EXPECT_FALSE(phase_with_events([](int second, Sample& sample) {
                 sample.work[0].verified *= second / 20 % 2 == 0 ? 0.9 : 1;
               }).event_cost);
  EXPECT_FALSE(phase_with_events([](int second, Sample& sample) {
                 sample.alarm_events["oc2"] = level_between(20 * second, 20 * (second + 1));
               }).event_cost);
}

TEST(EventCost, GivesTheTimeThrottledWhereNoCyclesAreCounted) {
  const PhaseResult phase = phase_with_events({}, 0);
  EXPECT_EQ(phase.throttled_seconds, 599);  // The first batch of events comes in the second sample.
  EXPECT_FALSE(phase.doubts.throttling);
  EXPECT_NEAR(phase.board_limits.at(0).lost_seconds.value(), 30, 1e-6);
  EXPECT_EQ(phase.board_limits.at(0).events_per_second, 100);
}

TEST(EventCost, AMeasuredOneServesOnlyItsOwnKindOfBoard) {
  const RunResult run{.simulated = true, .board = {.module = "A"}, .phases = {phase_with_events()}};
  Board board;
  ASSERT_TRUE(add_measured_costs(board.measured_costs, run_from_json(run_json(run))));
  const auto source_on = [&](const char* module, bool simulated) {
    board.identity = sensors::Identity{.module = module, .simulated = simulated, .event_cost_seconds = {{"oc3", 1e-3}}};
    return conditions_of(board).event_costs.at("oc3").source;
  };
  EXPECT_EQ(source_on("A", true), LossSource::kMeasured);
  EXPECT_EQ(source_on("A", false), LossSource::kUnconfirmed);
  EXPECT_EQ(source_on("B", true), LossSource::kUnconfirmed);
}

}  // namespace
}  // namespace jetwatt
