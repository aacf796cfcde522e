// Which of a program's counts shows its rhythm, and what the others say of it.

#include "daemon/analysis/measure/pace_meter.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <random>

namespace jetwatt {
namespace {

struct CountingProgram {
  PaceMeter meter;
  std::mt19937 random;

  double between(double least, double most) {
    return least + (most - least) * (static_cast<double>(random()) / 4294967296.0);
  }

  void count(const char* item, double at_seconds, double items = 1) {
    Tally counted{{{item, items}}};
    counted.stamp({at_seconds});
    meter.add(counted, 0);
  }

  // Calls `done` for each frame, 4 to 6 ms after it came.
  void camera(double rate, double seconds, const std::function<void(double at)>& done) {
    for (int frame = 0; frame < rate * seconds; ++frame) done(frame / rate + between(0.004, 0.006));
  }

  void camera(const char* item, double rate, double seconds) {
    camera(rate, seconds, [&](double at) { count(item, at); });
  }

  void loop(const char* item, double least_seconds, double most_seconds) {
    for (double at = 0; (at += between(least_seconds, most_seconds)) < 9;) count(item, at);
  }

  Rhythm rhythm() const { return meter.result({0, 9}, 9).value(); }
};

TEST(PaceMeter, AStageThatDropsFramesRunsFreeHoweverItsTimeVaries) {
  for (const auto& [least, most] : {std::pair{0.052, 0.0522}, {0.041, 0.063}, {0.03, 0.074}, {0.1, 0.108}}) {
    CountingProgram program;
    program.camera("captured", 30, 9);
    program.loop("inferred", least, most);
    const Rhythm rhythm = program.rhythm();
    EXPECT_EQ(rhythm.item, "captured");
    EXPECT_EQ(rhythm.free_item, "inferred") << least;
    EXPECT_NEAR(rhythm.free_per_second.value_or(0), 2 / (least + most), 0.7);
  }
}

TEST(PaceMeter, AMainLoopRunsFreeBesideASlowerSensor) {
  CountingProgram program;
  program.camera("imu", 10, 9);
  program.loop("frame", 0.04, 0.068);
  EXPECT_EQ(program.rhythm().free_item, "frame");
}

TEST(PaceMeter, CountsThatAreSeldomRandomOrOnTheirOwnClockDoNotRunFree) {
  CountingProgram program;
  program.camera("front", 30, 9);
  program.camera("rear", 25, 9);
  program.loop("status", 0.3, 0.31);
  for (double at = 0; (at -= 0.06 * std::log(program.between(1e-9, 1))) < 9;) program.count("request", at);
  const Rhythm rhythm = program.rhythm();
  EXPECT_EQ(rhythm.item, "front");
  EXPECT_EQ(rhythm.missed_ratio, 0);
  EXPECT_EQ(rhythm.free_item, std::nullopt);
}

TEST(PaceMeter, WhatIsCountedWithSomeFramesMissesNoneAndDoesNotStall) {
  for (const double share : {0.4, 0.7, 0.95}) {
    CountingProgram program;
    program.camera(30, 9, [&](double at) {
      program.count("frame", at);
      if (program.between(0, 1) < share) program.count("person", at + 1e-4);
      if (at < 5 && program.between(0, 1) < share) program.count("car", at - 1e-4);
    });
    const Rhythm rhythm = program.rhythm();
    EXPECT_EQ(rhythm.item, "frame") << share;
    EXPECT_EQ(rhythm.missed_ratio + rhythm.stalled_seconds, 0);
    EXPECT_EQ(rhythm.free_item, std::nullopt);
  }
}

TEST(PaceMeter, ALaterStageThatLosesFramesMissesThem) {
  CountingProgram program;
  int frame = 0;
  program.camera(30, 9, [&](double at) {
    program.count("captured", at);
    if (++frame % 5 != 0) program.count("inferred", at + 0.02);
  });
  EXPECT_EQ(program.rhythm().item, "inferred");
  EXPECT_NEAR(program.rhythm().missed_ratio, 0.2, 0.01);
}

TEST(PaceMeter, SumsThatAreSentOnATimerShowNoRhythm) {
  CountingProgram summed;
  CountingProgram batched;
  summed.camera(10, 9, [&](double at) { summed.count("frame", at, summed.between(0, 1) < 0.75 ? 2 : 1); });
  batched.camera(10, 9, [&](double at) { batched.count("frame", at, at < 8.9 ? 4 : 3); });
  EXPECT_FALSE(summed.meter.result({0, 9}, 9));
  EXPECT_NEAR(batched.rhythm().per_second, 10, 0.05);
}

TEST(PaceMeter, CountsThatStopAreAStallUnlessTheProgramIsExiting) {
  CountingProgram program;
  program.camera("frame", 30, 4);
  EXPECT_NEAR(program.meter.result({0, 7}, 7).value().stalled_seconds, 3, 0.1);
  EXPECT_NEAR(program.meter.result({0, 4}, 10).value().stalled_seconds, 6, 0.1);
  EXPECT_EQ(program.meter.result({0, 4}, 7).value().stalled_seconds, 0);
}

TEST(PaceMeter, AnExitMayTakeATenthOfTheWorkAsItMayInACheck) {
  CountingProgram program;
  program.camera("frame", 30, 80);
  EXPECT_EQ(program.meter.result({0, 80}, 87).value().stalled_seconds, 0);
  EXPECT_NEAR(program.meter.result({0, 80}, 89).value().stalled_seconds, 9, 0.1);
}

TEST(PaceMeter, OneCameraThatStopsIsNamed) {
  CountingProgram program;
  program.camera("front", 30, 9);
  program.camera("rear", 25, 5);
  EXPECT_EQ(program.rhythm().item, "rear");
  EXPECT_NEAR(program.rhythm().stalled_seconds, 4, 0.1);
  CountingProgram with_one_trigger;
  with_one_trigger.camera(30, 9, [&](double at) {
    with_one_trigger.count("left", at);
    if (at < 5) with_one_trigger.count("right", at + 1e-4);
  });
  EXPECT_EQ(with_one_trigger.rhythm().item, "right");
}

}  // namespace
}  // namespace jetwatt
