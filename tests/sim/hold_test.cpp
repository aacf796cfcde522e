#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>

#include "tests/sim/physics/boards.hpp"
#include "tests/sim/virtual/plans.hpp"
#include "tests/sim/virtual/virtual_host.hpp"

namespace jetwatt::sim {
namespace {

// Not a real card: 120 W at rest, held to 700 W, with products of 1.7 ms.
Parameters discrete_gpu() {
  return {
      .gpu{.sms = 132, .hertz = 1.98e9, .volts_per_gigahertz = 0.25, .farads_per_sm = 2e-9, .kernel_efficiency = 0.95},
      .memory{.free_bytes = 80e9, .bytes_per_second = 4.8e12},
      .power{.core_idle_watts = 60,
             .soc_idle_watts = 30,
             .soc_joules_per_byte = 10e-12,
             .dram_joules_per_byte = 20e-12,
             .unmetered_idle_watts = 30,
             .regulator_loss_ratio = 0,
             .supply_volts = 12,
             .supply_ohms = 1e-6},
      .protection{.limit_amperes = 700 / 12.0, .least_volts = 0, .crest_ratio = 1},
      .heat{.sink_joules_per_kelvin = 500,
            .still_watts_per_kelvin = 20,
            .die_kelvin_per_watt = 0.01,
            .hot_spot_kelvin_per_watt = 0.01}};
}
const workloads::Load kDiscreteLoad{.shape{7168, 7168, 7168}};

void expect_held(const Parameters& board, const workloads::Load& load, double watts,
                 PowerSensor sensor = PowerSensor::kRails) {
  SCOPED_TRACE(fmt::format("{} W", watts));
  const RunResult run = VirtualHost(board, sensor).run(soak_plan(60, load, Hold{watts}));
  const PhaseResult& phase = run.phases.at(0);
  const HoldResult& hold = phase.hold.value();
  fmt::print("{} W: settled in {:.1f} s, mean {:+.2f} %, {:.0f} % of windows\n", watts, hold.settle_seconds.value(),
             100 * hold.error_ratio.value(), 100 * hold.in_band_ratio.value());
  EXPECT_EQ(run.verdict, Verdict::kPass);
  EXPECT_EQ(phase.limiter, Limiter::kPaced);
  EXPECT_LE(hold.settle_seconds, 10);
  EXPECT_NEAR(*hold.error_ratio, 0, 0.02);
  EXPECT_GE(hold.in_band_ratio, 0.95);
  EXPECT_EQ(hold.out_of_reach, std::nullopt);
}

TEST(SimulatedHold, KeepsOrinOnTargetWithProductsOf110Milliseconds) {
  for (const double watts : {7.5, 8.0, 10.0, 12.0, 15.0, 18.0, 22.0}) expect_held({}, {}, watts);
}

TEST(SimulatedHold, KeepsOnTargetUnderAGovernorACurrentLimitAndOnAgx) {
  Parameters limited;
  add_fault(limited, Fault::kOverCurrent);
  for (const double watts : {10, 12, 14, 20}) {
    expect_held({.gpu{.pinned = false}}, {}, watts);
    expect_held(limited, {}, watts);
    expect_held(healthy_board(Module::kAgxOrin), {}, 2.5 * watts);
  }
}

TEST(SimulatedHold, KeepsACpuLoadOnTarget) {
  const workloads::Load load{
      .device = workloads::Device::kCpu, .precision = workloads::Precision::kFp32, .shape{1024, 1024, 1024}};
  for (const double watts : {7, 9, 11}) expect_held({}, load, watts);
}

TEST(SimulatedHold, AllowsForASensorThatAveragesASecond) {
  const PhaseResult full =
      VirtualHost(discrete_gpu(), PowerSensor::kNvml).run(soak_plan(5, kDiscreteLoad)).phases.at(0);
  EXPECT_NEAR(full.module_power_watts.mean.value(), 700, 1);
  EXPECT_NEAR(full.seconds / static_cast<double>(full.products), 1.7e-3, 0.1e-3);
  for (const double watts : {250, 400, 550}) expect_held(discrete_gpu(), kDiscreteLoad, watts, PowerSensor::kNvml);
}

// Each is worse than on an H100, whose steps drift by under 25 parts in a million.
VirtualNvml::Flaws harsh_nvml(unsigned seed) {
  return {.seed = seed,
          .bias_ratio = seed % 2 == 0 ? 0.02 : -0.02,
          .reading_swing_ratio = 0.08,
          .step_swing_ratio = 0.12,
          .step_seconds = 0.1 + 0.0001 / (1 + seed % 12),
          .jitter_seconds = 0.015,
          .curve_exponent = seed % 4 < 2 ? 0.7 : 1.4,
          .drift_ratio_per_second = 0.002};
}

// Ratios of the target.
struct CountedHold {
  double counted;
  double reported;
  double settle_seconds;
  double worst_window;
};

CountedHold hold_by_counter(const VirtualNvml::Flaws& flaws, double watts) {
  VirtualHost host(discrete_gpu(), PowerSensor::kNvml);
  host.nvml().flaws = flaws;
  const double origin = host.now().time_since_epoch().count();
  const RunResult run = host.run(soak_plan(15, kDiscreteLoad, Hold{watts}));
  const PhaseResult& phase = run.phases.at(0);
  EXPECT_EQ(run.verdict, Verdict::kPass);
  EXPECT_EQ(phase.limiter, Limiter::kPaced);
  const double start = origin + phase.start_seconds;
  CountedHold hold{host.nvml().counted_watts(start, start + phase.seconds) / watts,
                   phase.module_energy_joules.value() / phase.seconds / watts, phase.hold->settle_seconds.value(), 0};
  for (int tenths = 0; tenths <= 100; ++tenths) {
    const double from = start + tenths / 10.0;
    hold.worst_window = std::max(hold.worst_window, std::abs(host.nvml().counted_watts(from, from + 5) / watts - 1));
  }
  return hold;
}

TEST(SimulatedHold, FollowsTheEnergyCounterWhereTheReadingsAreOff) {
  constexpr unsigned kSeeds = 100;
  for (const double watts : {250, 400, 550}) {
    double squares = 0;
    double reported_squares = 0;
    CountedHold worst{};
    for (unsigned seed = 0; seed < kSeeds; ++seed) {
      const CountedHold hold = hold_by_counter(harsh_nvml(seed), watts);
      squares += std::pow(hold.counted - 1, 2);
      reported_squares += std::pow(hold.reported - hold.counted, 2);
      worst = {std::max(worst.counted, std::abs(hold.counted - 1)),
               std::max(worst.reported, std::abs(hold.reported - hold.counted)),
               std::max(worst.settle_seconds, hold.settle_seconds), std::max(worst.worst_window, hold.worst_window)};
    }
    fmt::print(
        "{} W: mean {:.2f} % rms, worst {:.2f} %; result {:.2f} % rms, worst {:.2f} %; "
        "worst window {:.1f} %, settling {:.1f} s\n",
        watts, 100 * std::sqrt(squares / kSeeds), 100 * worst.counted, 100 * std::sqrt(reported_squares / kSeeds),
        100 * worst.reported, 100 * worst.worst_window, worst.settle_seconds);
    EXPECT_LT(worst.counted, 0.01);
    EXPECT_LT(std::sqrt(reported_squares / kSeeds), 0.005);
    EXPECT_LT(worst.settle_seconds, 10);
    EXPECT_LT(worst.worst_window, 0.05);
  }
}

TEST(SimulatedHold, FallsBackOnTheReadingsWhileTheCounterDoesNotWork) {
  using Joules = std::optional<double>;
  const auto counted_with = [](std::function<Joules(double, double)> counter) {
    return hold_by_counter({.bias_ratio = -0.02, .reading_swing_ratio = 0.03, .counter = std::move(counter)}, 400)
        .counted;
  };
  EXPECT_NEAR(counted_with({}), 1, 0.002);
  EXPECT_NEAR(counted_with([](double, double) { return Joules(); }), 1.02, 0.005);
  EXPECT_NEAR(counted_with([](double, double) { return Joules(5); }), 1.02, 0.005);
  // It fails, stops or is reset in the middle of the window.
  EXPECT_NEAR(counted_with([](double at, double joules) { return at < 12 ? Joules(joules) : Joules(); }), 1.01, 0.008);
  EXPECT_NEAR(counted_with([last = 0.0](double at, double joules) mutable { return last = at < 12 ? joules : last; }),
              1.01, 0.008);
  EXPECT_NEAR(counted_with([](double at, double joules) { return at < 12 ? joules : joules - 1e6; }), 1, 0.004);
}

TEST(SimulatedHold, ReportsATargetOutOfReach) {
  for (const auto& [watts, side] : {std::pair(30.0, "above"), {5.0, "below"}}) {
    const RunResult run = VirtualHost({}).run(soak_plan(20, {}, Hold{watts}));
    EXPECT_EQ(run.verdict, Verdict::kInconclusive) << side;
    EXPECT_EQ(name(run.phases.at(0).hold->out_of_reach.value()), side);
    EXPECT_THAT(words_of(run.reasons), ::testing::Contains(::testing::HasSubstr("out of reach")));
  }
}

}  // namespace
}  // namespace jetwatt::sim
