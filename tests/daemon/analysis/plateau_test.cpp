// The range of the final temperature, on boards whose truth is known.

#include <gmock/gmock.h>

#include <cmath>
#include <functional>
#include <random>

#include "daemon/analysis/measure/thermal.hpp"

namespace jetwatt::testing {
namespace {

using ::testing::HasSubstr;

// Masses that follow the load, on top of 35 °C and 5 W at rest. The whole load is 10 W more.
struct WarmingBoard {
  struct Mass {
    double constant_seconds = 0;
    double rise_celsius = 0;
    double share = 0;  // Of its rise, at first.
  };

  std::vector<Mass> masses;
  std::function<double(int)> load = [](int) { return 1.0; };
  std::function<double(int)> offset_celsius = [](int) { return 0.0; };
  std::optional<double> ambient_celsius = 25;
  std::optional<double> fan_rpm;
  double fan_rpm_per_second = 0;  // By which it speeds up.
  bool reads_power = true;
  unsigned seed = 1;

  double final_celsius() const {
    double celsius = 35;
    for (const Mass& mass : masses) celsius += mass.rise_celsius;
    return celsius;
  }

  // After so many seconds, or at the first plateau of those that a run looks for.
  ThermalResult after(int seconds, bool until_settled = false) const {
    std::mt19937 random(seed);
    std::normal_distribution<double> noise(0, 0.1);
    const Conditions conditions{.throttle_celsius = 99, .ambient_celsius = ambient_celsius};
    ThermalTrace trace;
    auto state = masses;
    for (int second = 1; second <= seconds; ++second) {
      double celsius = 35 + offset_celsius(second) + noise(random);
      for (Mass& mass : state) {
        mass.share += (load(second) - mass.share) * -std::expm1(-1 / mass.constant_seconds);
        celsius += mass.share * mass.rise_celsius;
      }
      trace.add({.end_seconds = static_cast<double>(second),
                 .seconds = 1,
                 .module_watts = reads_power ? Level::steady(5 + 10 * load(second), 1) : Level{},
                 .zone_celsius = {{"tj", Level::steady(celsius, 1)}},
                 .fan_rpm = fan_rpm ? Level::steady(*fan_rpm + fan_rpm_per_second * second, 1) : Level{}});
      if (until_settled && second % 60 == 0 && trace.result(conditions).value().plateau) break;
    }
    return trace.result(conditions).value();
  }
};

MATCHER_P(HoldsCelsius, celsius, "") {
  *result_listener << arg.final_low_celsius.value_or(NAN) << " to " << arg.final_high_celsius.value_or(NAN) << " "
                   << arg.refusal.value_or("");
  return !arg.refusal && arg.final_low_celsius && arg.final_low_celsius <= celsius &&
         celsius <= arg.final_high_celsius && arg.final_low_celsius <= arg.final_celsius &&
         arg.final_celsius <= arg.final_high_celsius;
}

MATCHER_P(HasNoRangeBecause, words, "") {
  *result_listener << arg.refusal.value_or("no refusal");
  return ::testing::Value(arg.refusal.value_or(""), HasSubstr(words)) && !arg.plateau && !arg.final_celsius &&
         !arg.final_low_celsius && !arg.final_high_celsius && !arg.highest_ambient_celsius && !arg.celsius_per_watt;
}

double range_width(const ThermalResult& thermal) {
  return thermal.final_high_celsius.value() - thermal.final_low_celsius.value();
}

TEST(Plateau, AWellCooledBoardIsHeldFromThreeMinutesAndNarrowlyFromTen) {
  WarmingBoard board{.masses = {{2, 1}, {50, 7}, {280, 3}}, .fan_rpm = 3000};
  for (const bool reads_power : {true, false}) {
    board.reads_power = reads_power;
    for (const int seconds : {180, 240, 300, 450, 600, 900, 3600}) {
      const auto thermal = board.after(seconds);
      ASSERT_THAT(thermal, HoldsCelsius(46)) << seconds;
      EXPECT_LT(range_width(thermal), seconds >= 600 ? 2.5 : HUGE_VAL) << seconds;
      EXPECT_EQ(thermal.watts.has_value(), reads_power);
    }
  }
}

TEST(Plateau, ASlowBoardIsHeldOrRefused) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> share;
  int ranges = 0;
  for (unsigned seed = 0; seed < 12; ++seed) {
    const double rise = 20 + 40 * share(random);
    const double first = seed % 3 == 0 ? 1 : share(random);
    const WarmingBoard board{.masses = {{300 * std::pow(12, share(random)), rise * first},
                                        {300 * std::pow(12, share(random)), rise * (1 - first)}},
                             .seed = seed};
    for (const int seconds : {180, 600, 1500, 3600}) {
      const auto thermal = board.after(seconds);
      EXPECT_THAT(thermal, ::testing::AnyOf(HoldsCelsius(board.final_celsius()), HasNoRangeBecause("for longer")))
          << seed << " at " << seconds;
      ranges += thermal.final_celsius ? 1 : 0;
    }
  }
  EXPECT_GE(ranges, 20);
}

TEST(Plateau, AnEnclosureBehindAQuickHeatSinkIsAllowedFor) {
  const WarmingBoard board{.masses = {{60, 25}, {3000, 8}}, .fan_rpm = 3000};
  for (const int seconds : {180, 600, 1800}) EXPECT_THAT(board.after(seconds), HoldsCelsius(68)) << seconds;
  const auto settled = board.after(3 * 3600, true);
  EXPECT_TRUE(settled.plateau);
  EXPECT_THAT(settled, HoldsCelsius(68));
  EXPECT_LT(range_width(settled), 3.5);
}

TEST(Plateau, ALevelTemperatureUnderAFanThatSpeedsUpIsNone) {
  WarmingBoard board{.masses = {{30, 20}}, .fan_rpm = 3000, .fan_rpm_per_second = 0.3};
  EXPECT_THAT(board.after(900), HasNoRangeBecause("the fan is still speeding up"));
  board.fan_rpm_per_second = 0;
  EXPECT_THAT(board.after(900), HoldsCelsius(55));
}

TEST(Plateau, TheHighEndCoversABurstThatComesSeldom) {
  WarmingBoard board{.masses = {{60, 10}}};
  board.load = [](int second) { return second >= 900 && second < 1020 ? 2.0 : 1.0; };
  EXPECT_GE(board.after(2500).final_high_celsius.value_or(0), 53.5);
}

TEST(Plateau, AWarmStartIsNotTakenForGoodCooling) {
  WarmingBoard board{.masses = {{60, 6, 0.5}, {3000, 19, 0.8}}};
  EXPECT_THAT(board.after(600), HoldsCelsius(60));
  board.fan_rpm = 0;
  EXPECT_THAT(board.after(600), HoldsCelsius(60));
  board.fan_rpm = 3000;
  board.ambient_celsius = 10;
  EXPECT_THAT(board.after(600), HoldsCelsius(60));
}

TEST(Plateau, AReachedOneHasARangeForItsWander) {
  const WarmingBoard steady{.masses = {{40, 10}}, .fan_rpm = 3000};
  WarmingBoard wandering = steady;
  wandering.offset_celsius = [](int second) { return 0.5 * std::sin(second / 40.0); };
  EXPECT_TRUE(steady.after(1800).plateau);
  EXPECT_THAT(range_width(steady.after(1800)), ::testing::AllOf(::testing::Ge(0.6), ::testing::Lt(1)));
  EXPECT_NEAR(steady.after(1800).time_constant_seconds.value(), 40, 4);
  EXPECT_THAT(wandering.after(1800), ::testing::AllOf(HoldsCelsius(44.5), HoldsCelsius(45.5)));
}

TEST(Plateau, MarginsAreOfTheHighEnd) {
  const auto thermal = WarmingBoard{.masses = {{600, 60}}}.after(900);
  ASSERT_THAT(thermal, HoldsCelsius(95));
  ASSERT_LT(thermal.final_celsius, 99);
  ASSERT_GT(thermal.final_high_celsius, 99);
  const double rise = *thermal.final_high_celsius - 25;
  EXPECT_NEAR(thermal.watts.value(), 15, 1e-9);
  EXPECT_NEAR(thermal.highest_ambient_celsius.value(), 99 - rise, 1e-9);
  EXPECT_NEAR(thermal.celsius_per_watt.value(), rise / 15, 1e-9);
  EXPECT_THAT(thermal.seconds_to_throttle.value(), ::testing::AllOf(::testing::Gt(900), ::testing::Lt(4 * 3600)));
  const WarmingBoard cooler{.masses = {{600, 30}}};
  EXPECT_EQ(cooler.after(1800).seconds_to_throttle, std::nullopt);
}

TEST(Plateau, AProgramsStartUpIsLeftOut) {
  const WarmingBoard board{.masses = {{2, 3}, {60, 9}}, .load = [](int second) { return second < 55 ? 0.1 : 1; }};
  for (const int seconds : {180, 300, 600}) {
    EXPECT_THAT(board.after(seconds), HoldsCelsius(47)) << seconds;
    EXPECT_NEAR(board.after(seconds).watts.value(), 15, 1e-9);
  }
}

TEST(Plateau, TheHighEndCoversThePeaksOfBursts) {
  for (const int turn_seconds : {3, 20, 60}) {
    const WarmingBoard board{.masses = {{1, 8}, {300, 20}},
                             .load = [=](int second) { return second / turn_seconds % 2 == 0 ? 1.5 : 0.5; }};
    const double peak = 63 + 4 + 10 * std::tanh(turn_seconds / 600.0);
    const auto thermal = board.after(2400);
    EXPECT_THAT(thermal, ::testing::AllOf(HoldsCelsius(63), HoldsCelsius(peak))) << turn_seconds;
    EXPECT_LT(thermal.final_high_celsius, peak + 5) << turn_seconds;
  }
}

TEST(Plateau, AChangeOfPowerIsRefusedUntilItLiesWellBehind) {
  for (const double later : {0.4, 1.8}) {
    const WarmingBoard board{.masses = {{2, 3}, {120, 22}},
                             .load = [=](int second) { return second < 900 ? 1 : later; }};
    EXPECT_THAT(board.after(1200), HasNoRangeBecause("the power changed"));
    EXPECT_THAT(board.after(2100), HoldsCelsius(35 + 25 * later));
    EXPECT_NEAR(board.after(2100).watts.value(), 5 + 10 * later, 0.2);
  }
}

TEST(Plateau, ASmallRiseOfPowerRaisesTheHighEnd) {
  const WarmingBoard board{.masses = {{2, 4}, {600, 36}}, .load = [](int second) { return second < 2400 ? 1 : 1.15; }};
  for (const int seconds : {2800, 3000, 3600}) EXPECT_THAT(board.after(seconds), HoldsCelsius(81)) << seconds;
}

TEST(Plateau, AFanThatChangesItsSpeedIsHeldOrRefused) {
  for (const double step : {-6.0, -2.0, 2.0, 6.0}) {
    const WarmingBoard board{
        .masses = {{80, 25}},
        .offset_celsius = [=](int second) { return step * -std::expm1(-std::max(second - 600, 0) / 60.0); },
        .fan_rpm = 3000};
    for (const int seconds : {780, 900, 1200}) {
      EXPECT_THAT(board.after(seconds), ::testing::AnyOf(HoldsCelsius(60 + step), HasNoRangeBecause("for longer")))
          << step << " at " << seconds;
    }
    EXPECT_THAT(board.after(1800), HoldsCelsius(60 + step)) << step;
  }
}

TEST(Plateau, ABoardThatCoolsHasNoRangeUntilItIsLevel) {
  const WarmingBoard board{.masses = {{300, 20, 2}}};
  EXPECT_THAT(board.after(400), HasNoRangeBecause("still cooling"));
  const auto settled = board.after(3600, true);
  EXPECT_TRUE(settled.plateau);
  EXPECT_THAT(settled, HoldsCelsius(55));
}

TEST(Plateau, NothingBoundsAShortOrSteepStart) {
  EXPECT_THAT(WarmingBoard{}.after(100), HasNoRangeBecause("shorter than 2 min"));
  const WarmingBoard steep{.masses = {{120, 60}}};
  EXPECT_THAT(steep.after(180), HasNoRangeBecause("do not show yet"));
  const WarmingBoard slow{.masses = {{1800, 40}}};
  EXPECT_THAT(slow.after(300), HasNoRangeBecause("has not begun to level off"));
}

TEST(Plateau, AnErraticTemperatureHasNoRange) {
  const WarmingBoard board{.masses = {{60, 20}}, .offset_celsius = [](int second) { return second / 100 % 2 * 5.0; }};
  EXPECT_THAT(board.after(1200), HasNoRangeBecause("irregularly"));
}

}  // namespace
}  // namespace jetwatt::testing
