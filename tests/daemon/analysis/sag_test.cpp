#include "daemon/analysis/diagnose/sag.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace jetwatt::testing {
namespace {

class Sags : public ::testing::Test {
 protected:
  // Returns how many seconds were found to be a sag.
  double hold(int seconds, double volts, double watts = 10) {
    double sagged = 0;
    for (int i = 0; i < seconds; ++i) {
      const auto finding = watch.add({.end_seconds = ++now_seconds,
                                      .seconds = 1,
                                      .module_watts = Level::steady(watts, 1),
                                      .input_volts = Level::steady(volts, 1)});
      if (finding.sag) sagged += finding.sag->seconds;
    }
    return sagged;
  }
  void begin_at(double volts) {
    watch = {};
    ASSERT_EQ(hold(100, volts), 0);
  }

  SagWatch watch;
  double now_seconds = 0;
};

TEST_F(Sags, ADeepFallIsOneAtOnceAndEndsWhenItHasBecomeUsual) {
  for (const double volts : {12.0, 19.0, 20.0}) {
    begin_at(volts);
    EXPECT_EQ(hold(1, 0.85 * volts), 1) << volts;
    EXPECT_NEAR(hold(3600, 0.85 * volts), 30, 2) << volts;
  }
}

TEST_F(Sags, ThoseThatTakeMostOfTheTimeDoNotBecomeUsual) {
  for (const auto& [down, up] : {std::pair{12, 8}, {45, 15}, {300, 2}}) {
    begin_at(19);
    for (int i = 0; i < 12; ++i) {
      EXPECT_GE(hold(down, 14), std::min(down, 28)) << down << " s, sag " << i;
      EXPECT_EQ(hold(up, 19), 0);
    }
  }
}

TEST_F(Sags, TheSecondInWhichTheVoltageComesBackIsNoNewOne) {
  begin_at(19);
  hold(100, 14);
  const Level volts{.seconds = 1, .mean = 18.9, .min = 14, .max = 19};
  EXPECT_FALSE(watch.add({.end_seconds = ++now_seconds, .seconds = 1, .input_volts = volts}).sag);
  EXPECT_EQ(hold(5, 19), 0);
  EXPECT_EQ(hold(5, 14), 5);
}

TEST_F(Sags, AFiveVoltSupplyHasAFixedLimit) {
  begin_at(5);
  EXPECT_EQ(hold(100, 4.76), 0);
  EXPECT_EQ(hold(200, 4.74), 200);
}

TEST_F(Sags, ASmallerFallIsOneIfTheLoadMadeItOrTheVoltageComesBack) {
  begin_at(12);
  EXPECT_EQ(hold(3, 10.6, 30), 3);
  begin_at(12);
  EXPECT_EQ(hold(3, 10.6), 0);
  EXPECT_EQ(hold(1, 11.2), 0);
  EXPECT_EQ(hold(1, 12), 5);
  EXPECT_EQ(hold(100, 12), 0);
}

TEST_F(Sags, AnUnpluggedChargerIsNone) {
  for (const auto& [charging, alone] : {std::pair{14.4, 12.6}, {14.6, 13.1}, {16.8, 16.1}, {19.0, 16.6}}) {
    begin_at(charging);
    double sagged = hold(5, charging, 30);
    for (int i = 0; i < 100; ++i) sagged += hold(2, alone, 30) + hold(2, alone, 10);
    EXPECT_EQ(sagged + hold(100, charging), 0) << charging;
  }
}

TEST_F(Sags, ABatteryThatRunsDownUnderStepsOfLoadIsNone) {
  constexpr int kSeconds = 3600;
  constexpr double kOhms = 0.15;
  double sagged = 0;
  double volts = 0;
  for (int second = 0; second < kSeconds; ++second) {
    // Three lithium cells, which lose their last 1.8 V in about three minutes.
    const double open_volts = 12.6 - 1.8 * second / kSeconds - 1.8 * std::exp((second - kSeconds) / 90.0);
    const double watts = second % 47 < 10 ? 30 : 8;
    volts = open_volts - kOhms * watts / open_volts;
    sagged += hold(1, volts, watts);
  }
  EXPECT_LT(volts, 9.1);
  EXPECT_EQ(sagged, 0);
}

TEST_F(Sags, ADeadMonitorAWrongReadingAndASuspensionAreNone) {
  begin_at(19);
  EXPECT_EQ(hold(20, 0) + hold(1, 32.7) + hold(20, 19), 0);
  now_seconds += 36000;
  EXPECT_EQ(hold(100, 14), 0);
}

}  // namespace
}  // namespace jetwatt::testing
