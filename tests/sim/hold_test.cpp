#include <fmt/core.h>
#include <gmock/gmock.h>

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
