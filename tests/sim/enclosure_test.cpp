// Two enclosures whose cooling is known, compared after hours of virtual time.

#include <gmock/gmock.h>

#include "daemon/analysis/judge/comparison.hpp"
#include "tests/sim/physics/boards.hpp"
#include "tests/sim/virtual/virtual_host.hpp"

namespace jetwatt::sim {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

RunResult soaked_enclosure(double sink_kelvin_per_watt, double ambient_celsius, const RunSettings& settings = {}) {
  Parameters board = healthy_board(Module::kOrinNanoSuper);
  board.heat.ambient_celsius = ambient_celsius;
  board.heat.still_watts_per_kelvin = 1 / sink_kelvin_per_watt;
  board.heat.fan_watts_per_kelvin = 0;
  const Plan plan{.name = "enclosure",
                  .phases = {{.name = "rest", .seconds = 10},
                             {.name = "heat", .seconds = 1800, .loads = {{}}, .until = Until::kSettled},
                             {.name = "cool down", .seconds = 20}},
                  .ambient_celsius = ambient_celsius};
  return VirtualHost(board).run(plan, settings);
}

TEST(Enclosures, TheirResistancesDifferByWhatWasPlantedWhateverTheAmbient) {
  const Comparison comparison = compare(soaked_enclosure(1.0, 20), soaked_enclosure(1.5, 40));
  const DesignFigures& a = comparison.first_design;
  const DesignFigures& b = comparison.second_design;
  EXPECT_NEAR(difference_between(a.celsius_per_watt, b.celsius_per_watt).value(), 0.5, 0.08);
  EXPECT_NEAR(*a.highest_ambient_celsius.value + *a.rise_celsius.value, 99, 1e-9);
  EXPECT_EQ(a.seconds_to_throttle.certainty, Certainty::kNever);
  EXPECT_THAT(comparison.differences.of_test, ElementsAre("ambient: 20.0 °C against 40.0 °C"));
}

TEST(Enclosures, OneThatTripsTheGuardGivesTrueBoundsAndItsPhases) {
  const RunResult whole = soaked_enclosure(2.0, 25);
  const DesignFigures truth = design_figures(whole);
  const RunResult cut = soaked_enclosure(2.0, 25, {.guard = {.celsius = 25 + 0.8 * truth.rise_celsius.value.value()}});
  ASSERT_EQ(cut.verdict, Verdict::kFail);

  const Comparison comparison = compare(whole, cut);
  ASSERT_EQ(comparison.phases.size(), 2U);
  EXPECT_EQ(comparison.heated_phase, "heat");
  EXPECT_THAT(comparison.differences.of_phases, ElementsAre(HasSubstr("only the first run has \"cool down\"")));
  EXPECT_THAT(comparison.differences.of_test, Contains(HasSubstr("ended early")));
  const DesignFigures& bounds = comparison.second_design;
  EXPECT_GT(bounds.rise_celsius.value.value(), 0.75 * *truth.rise_celsius.value);
  EXPECT_LT(*bounds.rise_celsius.value, *truth.rise_celsius.value + 1);
  EXPECT_LT(bounds.celsius_per_watt.value.value(), *truth.celsius_per_watt.value + 0.05);
  EXPECT_GT(bounds.highest_ambient_celsius.value.value(), *truth.highest_ambient_celsius.value - 1);
}

TEST(Enclosures, ABoardWithoutAFanSettlesInsideItsRange) {
  Parameters board = healthy_board(Module::kOrinNanoSuper);
  remove_fan(board);
  board.heat.ambient_celsius = 0;
  const auto heated = [](const Parameters& parameters, double seconds) {
    const Plan plan{.name = "enclosure",
                    .phases = {{.name = "heat", .seconds = seconds, .loads = {{}}, .until = Until::kSettled}},
                    .ambient_celsius = parameters.heat.ambient_celsius};
    return VirtualHost(parameters).run(plan).phases.at(0).thermal.value();
  };
  // Heat capacity sets how soon the final temperature comes, and not how high it is.
  Parameters light = board;
  light.heat.sink_joules_per_kelvin /= 50;
  const double truth = heated(light, 300).last_celsius;

  const ThermalResult settled = heated(board, 3 * 3600);
  EXPECT_TRUE(settled.plateau);
  EXPECT_LE(settled.final_low_celsius.value(), truth);
  EXPECT_GE(settled.final_high_celsius.value(), truth);
  EXPECT_LT(*settled.final_high_celsius, truth + 3);

  const ThermalResult early = heated(board, 900);
  EXPECT_FALSE(early.plateau);
  EXPECT_LE(early.final_low_celsius.value(), truth);
  EXPECT_GE(early.final_high_celsius.value(), truth);
}

}  // namespace
}  // namespace jetwatt::sim
