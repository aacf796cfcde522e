#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "daemon/analysis/wear/wear_watch.hpp"

namespace jetwatt {
namespace {

constexpr double kHoursToLearnWear = 84;
constexpr double kHoursToFindWear = 68;

// A load that alternates each minute, and a fan whose speed is in proportion to its duty. A sample lasts five seconds,
// so that weeks are quick.
struct WearingBoard {
  static constexpr int kSampleSeconds = 5;

  double volts = 12;
  double ohms = 0.1;
  double step_amperes = 1;
  double duty = 0.5;
  double full_rpm = 5000;
  void (*disturb)(WearReading&, WearingBoard&) = nullptr;
  WearWatch watch;
  int seconds = 0;
  int changes = 0;  // Of either `worn`, as seen each hour.
  std::minstd_rand random{7};

  double noise(double most) { return most * (2.0 * static_cast<double>(random()) / std::minstd_rand::max() - 1); }
  bool fan_worn() const { return watch.fan().value_or(FanWear{}).worn; }
  bool supply_worn() const { return watch.supply().value_or(SupplyWear{}).worn; }
  FanWear fan() const { return watch.fan().value_or(FanWear{}); }
  SupplyWear supply() const { return watch.supply().value_or(SupplyWear{}); }

  WearReading read() {
    seconds += kSampleSeconds;
    const double amperes = 0.5 + (seconds / 60 % 2 == 0 ? 0 : step_amperes);
    WearReading reading{kSampleSeconds, 0.008 * std::round((volts - ohms * amperes + noise(0.005)) / 0.008), amperes,
                        duty, full_rpm * duty * (1 + noise(0.01))};
    if (disturb != nullptr) disturb(reading, *this);
    return reading;
  }

  void run(double hours) {
    for (int hour = 0; hour < hours; ++hour) {
      const std::pair before(fan_worn(), supply_worn());
      for (int sample = 0; sample < 3600 / kSampleSeconds; ++sample) watch.add(read());
      changes += (before.first != fan_worn() ? 1 : 0) + (before.second != supply_worn() ? 1 : 0);
    }
  }

  static WearingBoard learned() {
    WearingBoard board;
    board.run(kHoursToLearnWear);
    return board;
  }

  static WearingBoard worn() {
    WearingBoard board = learned();
    board.ohms = 0.25;
    board.full_rpm = 3500;
    board.run(kHoursToFindWear);
    return board;
  }
};

TEST(WearWatch, HasNoFindingUntilItHasLearned) {
  WearingBoard board;
  board.run(70);
  EXPECT_FALSE(board.watch.fan());
  EXPECT_FALSE(board.watch.supply());
  board.run(10);
  EXPECT_NEAR(board.fan().now_rpm, 2500, 60);
  EXPECT_NEAR(board.supply().now_ohms, 0.1, 0.01);
  EXPECT_EQ(board.changes, 0);
}

TEST(WearWatch, FindsASuddenChangeWithTheFiguresBeforeAndAfter) {
  const auto board = WearingBoard::worn();
  EXPECT_TRUE(board.fan_worn());
  EXPECT_NEAR(board.fan().duty_ratio, 0.5, 0.01);
  EXPECT_NEAR(board.fan().before_rpm, 2500, 60);
  EXPECT_NEAR(board.fan().now_rpm, 1750, 40);
  EXPECT_TRUE(board.supply_worn());
  EXPECT_NEAR(board.supply().volts, 12, 0.1);
  EXPECT_NEAR(board.supply().before_ohms, 0.1, 0.01);
  EXPECT_NEAR(board.supply().now_ohms, 0.25, 0.01);
}

TEST(WearWatch, FindsAFanThatNeedsADutyNeverSeenForTheSameSpeed) {
  auto board = WearingBoard::learned();
  board.run(2);
  board.full_rpm = 3200;
  board.duty = 2500 / board.full_rpm;
  board.run(kHoursToFindWear);
  EXPECT_TRUE(board.fan_worn());
  board.run(200);
  EXPECT_EQ(board.changes, 1);
  board.full_rpm = 4600;
  board.duty = 2500 / board.full_rpm;
  board.run(kHoursToFindWear);
  EXPECT_FALSE(board.fan_worn());
}

TEST(WearWatch, AWornFanStaysWornAtAHigherDutyNeverSeen) {
  auto board = WearingBoard::worn();
  board.duty = 0.95;
  board.run(200);
  EXPECT_TRUE(board.fan_worn());
  EXPECT_NEAR(board.fan().before_rpm, 4750, 150);
}

TEST(WearWatch, ItsReferenceDoesNotFollowASlowDriftInAClosedLoop) {
  auto board = WearingBoard::learned();
  for (int day = 0; day < 90; ++day) {
    board.ohms += 0.001;
    board.full_rpm -= 18;
    board.duty = 2500 / board.full_rpm;
    board.run(24);
  }
  EXPECT_TRUE(board.fan_worn());
  EXPECT_TRUE(board.supply_worn());
  EXPECT_NEAR(board.supply().before_ohms, 0.1, 0.01);
  EXPECT_EQ(board.changes, 2);
}

TEST(WearWatch, AFindingHoldsAtItsThresholdAndEndsWhenThePartIsMended) {
  auto board = WearingBoard::worn();
  for (int spell = 0; spell < 4; ++spell) {
    board.full_rpm = spell % 2 == 0 ? 4350 : 4150;
    board.ohms = spell % 2 == 0 ? 0.15 : 0.18;
    board.run(80);
  }
  EXPECT_EQ(board.changes, 2);
  board.full_rpm = 4900;
  board.ohms = 0.11;
  board.run(kHoursToFindWear);
  EXPECT_FALSE(board.fan_worn());
  EXPECT_FALSE(board.supply_worn());
}

TEST(WearWatch, AFaultThatLowersTheVoltageMuchIsNotTakenForAnotherSupply) {
  WearingBoard board{.volts = 5};
  board.run(kHoursToLearnWear);
  board.ohms = 1.3;
  board.run(kHoursToFindWear);
  EXPECT_TRUE(board.supply_worn());
}

TEST(WearWatch, ASupplyOfAnotherVoltageEndsTheFinding) {
  auto board = WearingBoard::worn();
  board.volts = 19;
  board.run(8 * 24);
  EXPECT_FALSE(board.supply_worn());
  EXPECT_NEAR(board.supply().volts, 19, 0.2);
}

TEST(WearWatch, ABetterPartBecomesTheReferenceOnlyAfterWeeks) {
  for (const int better_days : {7, 21}) {
    auto board = WearingBoard::learned();
    board.ohms = 0.03;
    board.full_rpm = 6500;
    board.run(24 * better_days);
    board.ohms = 0.1;
    board.full_rpm = 5000;
    board.run(kHoursToFindWear);
    EXPECT_EQ(board.fan_worn(), better_days == 21);
    EXPECT_EQ(board.supply_worn(), better_days == 21);
  }
}

TEST(WearWatch, AcceptTakesThePresentAsNormal) {
  auto board = WearingBoard::worn();
  board.watch.save();
  board.watch.accept();
  EXPECT_TRUE(board.watch.worth_saving());
  EXPECT_FALSE(board.watch.fan());
  board.run(kHoursToLearnWear + kHoursToFindWear);
  EXPECT_FALSE(board.fan_worn() || board.supply_worn());
  EXPECT_NEAR(board.supply().before_ohms, 0.25, 0.01);
  EXPECT_NEAR(board.fan().before_rpm, 1750, 40);
}

TEST(WearWatch, ADayOnAPoorSupplyOrWithABlockedFanIsNoFinding) {
  auto board = WearingBoard::learned();
  board.ohms = 0.5;
  board.full_rpm = 2000;
  board.run(24);
  board.ohms = 0.1;
  board.full_rpm = 5000;
  board.run(kHoursToFindWear);
  EXPECT_EQ(board.changes, 0);
}

TEST(WearWatch, ADockAndABatteryAreEachComparedWithThemselves) {
  for (const double dock_volts : {12.0, 19.0}) {
    WearingBoard board;
    for (const int battery_hours : {8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 200}) {
      board.volts = dock_volts;
      board.ohms = 0.05;
      board.run(8);
      board.volts = 12;
      board.ohms = 0.2;
      board.run(battery_hours);
    }
    EXPECT_EQ(board.changes, 0) << dock_volts;
    board.ohms = 0.4;
    board.run(kHoursToFindWear);
    EXPECT_TRUE(board.supply_worn()) << dock_volts;
  }
}

// Each either begins after the reference is learned, or ends then.
TEST(WearWatch, ChangesThatAreNotWearRaiseNoFinding) {
  using Disturb = void (*)(WearReading&, WearingBoard&);
  const std::pair<const char*, Disturb> cases[] = {
      {"summer",
       [](WearReading& reading, WearingBoard&) {
         reading.input_volts = reading.input_volts.value_or(0) - 0.025 * reading.input_amperes.value_or(0);
         reading.fan_duty_ratio = 0.95;
         reading.fan_rpm = reading.fan_rpm.value_or(0) * 1.5;
       }},
      {"battery runs down",
       [](WearReading& reading, WearingBoard& board) {
         reading.input_volts = reading.input_volts.value_or(0) - board.seconds % 10800 * 1e-4;
       }},
      {"motors", [](WearReading& reading,
                    WearingBoard& board) { reading.input_volts = reading.input_volts.value_or(0) + board.noise(0.4); }},
      {"wild readings",
       [](WearReading& reading, WearingBoard& board) {
         if (board.random() % 20 == 0) reading = {reading.seconds, 3, 30, reading.fan_duty_ratio, 60000};
       }},
      {"constant load, noisy current",
       [](WearReading& reading, WearingBoard& board) {
         reading.input_volts = 12 + board.noise(0.005);
         reading.input_amperes = 1 + board.noise(0.6);
       }},
      {"frozen",
       [](WearReading& reading, WearingBoard&) {
         reading.input_volts = 12;
         reading.fan_rpm = 1000;
       }},
      {"dead or stalled",
       [](WearReading& reading, WearingBoard&) {
         reading = {reading.seconds, 0, 0, 0.5, 0};
       }},
      {"not a number",
       [](WearReading& reading, WearingBoard&) {
         reading = {reading.seconds, NAN, NAN, NAN, NAN};
       }},
      {"fan never reaches its speed",
       [](WearReading& reading, WearingBoard& board) {
         reading.fan_duty_ratio = board.seconds % 40 < 20 ? 0.3 : 0.5;
         reading.fan_rpm = 1800 + board.noise(50);
       }},
  };
  for (const auto& [name, disturb] : cases) {
    for (const bool first : {false, true}) {
      WearingBoard board;
      board.disturb = first ? disturb : nullptr;
      board.run(kHoursToLearnWear);
      board.disturb = first ? nullptr : disturb;
      board.run(kHoursToLearnWear);
      EXPECT_EQ(board.changes, 0) << name << (first ? " at first" : " later");
    }
  }
}

TEST(WearWatch, ARobotWhosePlugIsPulledEvery20MinutesLearnsAndFinds) {
  WearingBoard board;
  std::string saved = board.watch.save();
  for (int session = 0; session < 600; ++session) {
    if (session == 320) {
      EXPECT_TRUE(board.watch.fan() && board.watch.supply());
      EXPECT_FALSE(board.fan_worn() || board.supply_worn());
      board.ohms = 0.25;
      board.full_rpm = 3500;
    }
    for (int sample = 0; sample < 1200 / WearingBoard::kSampleSeconds; ++sample) {
      board.watch.add(board.read());
      if (board.watch.worth_saving()) saved = board.watch.save();
    }
    board.watch = WearWatch(saved);
  }
  EXPECT_TRUE(board.fan_worn());
  EXPECT_TRUE(board.supply_worn());
}

TEST(WearWatch, AFindingIsWorthSavingAtOnceAndOutlivesARestart) {
  auto board = WearingBoard::learned();
  board.full_rpm = 3000;
  int saves = 0;
  for (int sample = 0; sample < 100000 && !board.fan_worn(); ++sample) {
    if (board.watch.worth_saving()) saves += board.watch.save().empty() ? 0 : 1;
    board.watch.add(board.read());
  }
  EXPECT_LE(saves, kHoursToFindWear);
  EXPECT_TRUE(board.watch.worth_saving());
  const std::string saved = board.watch.save();
  board.watch = WearWatch(saved);
  EXPECT_TRUE(board.fan_worn());
  EXPECT_FALSE(board.watch.worth_saving());
  EXPECT_EQ(board.watch.save(), saved);
}

TEST(WearWatch, ItsSavedTextStaysSmallAtEveryDutyAndVoltage) {
  WearingBoard board;
  board.disturb = [](WearReading&, WearingBoard& self) {
    self.duty = 0.2 + self.seconds / 240 % 53 / 65.0;
    self.volts = 5 + self.seconds / 3600 % 5 * 4;
  };
  board.run(1000);
  EXPECT_LT(board.watch.save().size(), 10000U);
  EXPECT_EQ(board.changes, 0);
}

TEST(WearWatch, AHugeNumberInAListOrAKeyIsRefused) {
  for (const char* text : {R"({"fan":{"change":{"comparisons":[1e38],"figures":[1]}},"supply":{}})",
                           R"({"fan":{"reference":[[1e38,{"n":5,"mean":1}]]},"supply":{}})"}) {
    EXPECT_THAT([&] { WearWatch{text}; },
                ::testing::ThrowsMessage<std::runtime_error>(::testing::HasSubstr("out of range")));
  }
}

TEST(WearWatch, ADamagedTextThrows) {
  const std::string saved = WearingBoard::learned().watch.save();
  EXPECT_THROW(WearWatch{saved.substr(0, saved.size() / 2)}, std::runtime_error);
  for (const char* text :
       {"", "{}", "[]", R"({"fan":{"period":3},"supply":{}})", R"({"fan":{"change":{"figures":[1]}},"supply":{}})",
        R"({"fan":{"reference":[[99,{"n":5,"mean":1}]]},"supply":{}})",
        R"({"fan":{},"supply":{"sources":[{"volts":5,"middle_ohms":[1]}]}})"}) {
    EXPECT_THROW(WearWatch{text}, std::runtime_error) << text;
  }
}

TEST(WearWatch, ReadsTheSampleAndTheBoardAndSkipsWhatIsMissingOrInDoubt) {
  for (const bool sound : {true, false}) {
    WearingBoard source;
    Board board;
    auto& fan = board.fan.emplace();
    Sample sample;
    sample.seconds = WearingBoard::kSampleSeconds;
    if (!sound) sample.frozen_watts = Level::steady(5, sample.seconds);
    while (source.seconds < kHoursToLearnWear * 3600) {
      const WearReading reading = source.read();
      sample.input_volts = Level::steady(reading.input_volts, sample.seconds);
      sample.input_amperes = Level::steady(reading.input_amperes, sample.seconds);
      fan.pwm_ratio = reading.fan_duty_ratio;
      if (sound) fan.rpm = reading.fan_rpm;
      source.watch.add(sample, board);
    }
    EXPECT_EQ(source.watch.fan().has_value(), sound);
    EXPECT_EQ(source.watch.supply().has_value(), sound);
    EXPECT_EQ(source.watch.worth_saving(), sound);
  }
}

}  // namespace
}  // namespace jetwatt
