#include <gmock/gmock.h>

#include <cmath>
#include <functional>
#include <random>

#include "daemon/analysis/measure/supply.hpp"
#include "daemon/analysis/measure/thermal.hpp"

namespace jetwatt::testing {
namespace {

Level one_second(double value) {
  return {1, value, value, value};
}

ThermalResult traced(int seconds, const std::function<double(double)>& celsius_at) {
  std::mt19937 random(seconds);
  std::normal_distribution<double> noise(0, 0.1);
  ThermalTrace trace;
  for (int second = 0; second < seconds; ++second) {
    trace.add({.seconds = 1,
               .module_watts = one_second(20),
               .zone_celsius = {{"tj", one_second(celsius_at(second + 0.5) + noise(random))}}});
  }
  return trace.result({.throttle_celsius = 99, .ambient_celsius = 25}).value();
}

double toward_110(double seconds) {
  return 110 - 60 * std::exp(-seconds / 600);
}

TEST(Thermal, ProjectsFromOneAndAHalfTimeConstants) {
  const auto thermal = traced(900, toward_110);
  EXPECT_FALSE(thermal.plateau);
  EXPECT_NEAR(*thermal.time_constant_seconds, 600, 20);
  // The likeliest value allows for a slower mass that does not show yet.
  EXPECT_NEAR(*thermal.final_celsius, 112, 2);
  EXPECT_NEAR(*thermal.final_low_celsius, 108, 2);
  EXPECT_GT(*thermal.final_high_celsius, 110);
  const double true_seconds_to_throttle = 600 * std::log(60.0 / 11);
  EXPECT_NEAR(*thermal.seconds_to_throttle, true_seconds_to_throttle - 25, 25);
  EXPECT_NEAR(*thermal.highest_ambient_celsius, 99 - (*thermal.final_high_celsius - 25), 1e-9);
}

TEST(Thermal, RefusesWhatTheDataCannotSupport) {
  for (const auto& thermal : {traced(200, toward_110), traced(600, [](double t) { return 50 + t / 60; })}) {
    EXPECT_FALSE(thermal.plateau);
    EXPECT_TRUE(thermal.refusal);
    EXPECT_EQ(thermal.final_celsius, std::nullopt);
    EXPECT_EQ(thermal.highest_ambient_celsius, std::nullopt);
  }
}

TEST(Thermal, AllowsForAnEnclosureThatHasHardlyBegunToWarm) {
  const auto thermal = traced(600, [](double t) { return 110 - 20 * std::exp(-t / 60) - 40 * std::exp(-t / 3000); });
  EXPECT_FALSE(thermal.plateau);
  EXPECT_LT(thermal.final_low_celsius.value(), 110);
  EXPECT_GT(thermal.final_high_celsius.value(), 110);
}

TEST(Thermal, ASlowCreepIsNoPlateau) {
  EXPECT_FALSE(traced(1200, [](double t) { return 60 + t * 0.08 / 60; }).plateau);
  EXPECT_TRUE(traced(1200, [](double) { return 60; }).plateau);
}

SupplyResult supplied(double ohms, double step_amperes) {
  SupplyMeter meter;
  for (int second = 0; second < 60; ++second) {
    const double amperes = 1.2 + step_amperes * (second / 5 % 2);
    meter.add({.seconds = 1,
               .input_volts = one_second(std::round((5.1 - ohms * amperes) / 0.008) * 0.008),
               .input_amperes = one_second(amperes)});
  }
  return meter.result().value();
}

TEST(Supply, ResistanceIsTheSlopeOfVoltageAgainstCurrent) {
  EXPECT_NEAR(*supplied(0.1, 3.5).ohms, 0.1, 0.003);
  EXPECT_NEAR(*supplied(0.1, 3.5).ohms_error, 0.004 / 3.5, 1e-6);
  EXPECT_NEAR(*supplied(0.1, 3.5).open_circuit_volts, 5.1, 0.01);
  EXPECT_THAT(*supplied(0.1, 0.1).refusal, ::testing::HasSubstr("hardly varied"));
  EXPECT_THAT(*supplied(0.002, 3.5).refusal, ::testing::HasSubstr("too little"));
}

}  // namespace
}  // namespace jetwatt::testing
