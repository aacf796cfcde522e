#include <gmock/gmock.h>

#include <cmath>
#include <filesystem>
#include <random>

#include "daemon/model/run_json.hpp"
#include "tests/support/recorded_board.hpp"
#include "tests/support/scratch.hpp"

namespace jetwatt::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class FlightRecording : public ::testing::Test {
 protected:
  static constexpr double kNoon = 1'798'200'000;

  std::vector<Event> events(const BoardTime& now) const {
    RecorderReader reader(settings.state_dir, now);
    return reader.events({0, reader.now_seconds()}, {}, 100);
  }
  std::vector<std::string> kinds(const BoardTime& now) const {
    std::vector<std::string> names;
    for (const Event& event : events(now)) names.push_back(name(event.kind));
    return names;
  }
  Sample whole(const BoardTime& now, Stretch stretch, double most_samples = HUGE_VAL, int* count = nullptr) const {
    Sample sum;
    RecorderReader(settings.state_dir, now).for_each_sample(stretch, most_samples, [&](const Sample& sample) {
      EXPECT_GT(sample.end_seconds, sum.end_seconds);
      sum.merge(sample);
      if (count != nullptr) ++*count;
    });
    return sum;
  }
  // What the next boot says of one that `end` ended.
  Event restart_after(const std::function<void(RecordedBoard&)>& end, const std::string& reset_reason) {
    const std::string boot = std::to_string(++boots);
    {
      RecordedBoard before(settings, {boot + "a", 20, kNoon + 1000.0 * boots});
      before.run(19);
      end(before);
      before.recorder.wait(Seconds(60));
    }
    RecordedBoard after(settings, {boot + "b", 20, kNoon + 1000.0 * boots + 100});
    after.board.identity->reset_reason = reset_reason;
    after.run(1);
    return after.recorder.health().restart.value();
  }

  Scratch folder;
  config::Config settings{.root = folder.path(), .state_dir = folder.path()};
  int boots = 0;
};

TEST_F(FlightRecording, EveryTierGivesTheSameTimeEnergyAndExtremes) {
  RecordedBoard life(settings, {"a", 20, kNoon});
  life.run(700);
  life.board.power->module_watts = 46;
  life.run(1);
  life.board.power->module_watts = 10;
  life.run(1300);
  life.recorder.commit();
  life.recorder.wait(Seconds(60));
  for (const auto& [most, expected] : {std::pair{5000, 1900}, {100, 190}, {5, 100}}) {
    int count = 0;
    const Sample sum = whole(life.time, {kNoon + 50, kNoon + 1950}, most, &count);
    EXPECT_NEAR(sum.seconds, 1900, 1e-3) << most;
    EXPECT_NEAR(sum.module_watts.mean * sum.seconds, 19036, 1);
    EXPECT_EQ(sum.module_watts.max, 46);
    EXPECT_LE(count, expected);
  }
}

TEST_F(FlightRecording, APowerCutLosesAtMostTenSecondsAndNoSag) {
  std::mt19937 random(1);
  for (int cut = 0; cut < 40; ++cut) {
    const double start = kNoon + 100.0 * cut;
    const int seconds = 1 + static_cast<int>(random() % 40);
    const int sagging = cut % 2 == 0 ? 0 : 1 + static_cast<int>(random() % 5);
    RecordedBoard life(settings, {std::to_string(cut), 20, start});
    life.run(seconds);
    life.run(sagging, 1, [&] { life.board.overcurrent_events["oc1"] += 3, life.board.power->rails[0].volts = 4.5; });
    const double lost = seconds + sagging - whole(life.time, {start, start + 99}).seconds;
    EXPECT_LE(lost, sagging > 0 ? 1e-3 : 8.001) << cut;
  }
}

TEST_F(FlightRecording, HeatAndLowMemoryAreCommittedAtOnceButNotForEver) {
  RecordedBoard life(settings, {"a", 20, kNoon});
  life.run(3);
  life.board.zones[0].celsius = 97;
  life.run(1);
  EXPECT_THAT(kinds(life.time), ElementsAre("thermal"));
  life.board.activity->memory_available_bytes = 1e8;
  life.run(1);
  EXPECT_THAT(kinds(life.time), ElementsAre("thermal", "low_memory"));
  life.run(5);
  EXPECT_NEAR(whole(life.time, {kNoon, kNoon + 99}).seconds, 5, 1e-3);
}

TEST_F(FlightRecording, AnEpisodeIsOneEventWithItsWorstValues) {
  RecordedBoard life(settings, {"a", 20, kNoon});
  life.run(5);
  for (const double volts : {4.7, 5.0, 5.0, 4.48, 5.0, 4.6, 5.0}) {
    life.board.power->rails[0].volts = volts;
    life.run(2);
  }
  life.run(30);
  life.throttling[Limiter::kOverCurrent] = {.active = true, .lost_ratio = 0.15};
  life.run(100, 1, [&] { life.board.overcurrent_events["oc3"] += 280; });
  const auto found = events(life.time);
  ASSERT_THAT(kinds(life.time), ElementsAre("under_voltage", "over_current"));
  EXPECT_EQ(found[0].start_seconds, kNoon + 5);
  EXPECT_EQ(found[0].end_seconds, kNoon + 17);
  EXPECT_EQ(found[0].values.at("lowest_input_volts"), 4.48);
  EXPECT_FALSE(found[0].ongoing);
  EXPECT_TRUE(found[1].ongoing);
  EXPECT_THAT(found[1].detail, HasSubstr("an estimated 15.0 % of the time lost"));
}

TEST_F(FlightRecording, ADeadMonitorIsNoSag) {
  RecordedBoard life(settings, {"a", 20, kNoon});
  life.board.power->rails[0].volts = 0;
  life.run(20);
  EXPECT_THAT(kinds(life.time), ElementsAre());
}

TEST_F(FlightRecording, ASagOfANineteenVoltSupplyIsCommittedAtOnceAndExplainsARestart) {
  {
    RecordedBoard life(settings, {"a", 20, kNoon});
    life.board.power->rails[0].volts = 19;
    life.run(75);
    life.board.power->rails[0].volts = 16;
    life.run(1);
    EXPECT_EQ(events(life.time).at(0).detail,
              "the supply sagged from 19.00 V; input down to 16.00 V; up to 2.00 A; 0 alarms");
    life.run(12);
    EXPECT_NEAR(whole(life.time, {kNoon, kNoon + 99}).seconds, 88, 1e-3);
  }
  RecordedBoard next(settings, {"b", 20, kNoon + 200});
  next.run(1);
  EXPECT_THAT(events(next.time).back().detail, HasSubstr("brown-out is likely"));
}

TEST_F(FlightRecording, AlarmsOfUnknownCostAreAnEventOnlyInABurst) {
  RecordedBoard life(settings, {"a", 20, kNoon});
  life.throttling[Limiter::kOverCurrent] = {.events_per_second = 40, .undecided = true};
  life.run(20);
  EXPECT_THAT(kinds(life.time), ElementsAre());
  life.throttling[Limiter::kOverCurrent].events_per_second = 60;
  life.run(20);
  ASSERT_THAT(kinds(life.time), ElementsAre("over_current"));
  EXPECT_THAT(events(life.time)[0].detail, HasSubstr("cost is unknown"));
}

TEST_F(FlightRecording, AShortBurstOfUnknownCostIsAnEventWithAllItsAlarms) {
  RecordedBoard life(settings, {"a", 20, kNoon});
  life.run(20);
  int reading = 0;  // The counter advances in the middle of each second.
  life.run(4, 2, [&] { life.board.overcurrent_events["oc3"] += reading++ % 2 * 70; });
  life.run(20);
  ASSERT_THAT(kinds(life.time), ElementsAre("over_current"));
  EXPECT_EQ(events(life.time)[0].values.at("alarms"), 280);
}

TEST_F(FlightRecording, TheLossOfPinnedClocksLastsUntilTheyArePinnedAgain) {
  RecordedBoard life(settings, {"a", 20, kNoon});
  for (const auto& [pinned, seconds] : {std::pair{true, 10}, {false, 1}, {true, 9}, {false, 300}, {true, 20}}) {
    life.board.clocks_pinned = pinned;
    life.run(seconds);
  }
  ASSERT_THAT(kinds(life.time), ElementsAre("clocks_change"));
  EXPECT_EQ(events(life.time)[0].start_seconds, kNoon + 20);
  EXPECT_EQ(events(life.time)[0].end_seconds, kNoon + 320);
  life.recorder.stop();
  RecordedBoard next(settings, {"b", 20, kNoon + 400});
  next.board.clocks_pinned = false;
  next.run(1);
  EXPECT_THAT(events(next.time).back().detail, HasSubstr("no longer pinned"));
}

TEST_F(FlightRecording, ARestartIsABrownOutOnlyOnEvidence) {
  const auto pull_the_plug = [](RecordedBoard&) {};
  const Event plug = restart_after(pull_the_plug, "SYS_RESET_N");
  EXPECT_EQ(plug.orderly, false);
  EXPECT_EQ(plug.reset_reason, "SYS_RESET_N");
  EXPECT_EQ(plug.values.at("last_gpu_celsius"), 60);
  EXPECT_THAT(plug.detail, Not(HasSubstr("brown-out")));
  EXPECT_THAT(restart_after(pull_the_plug, "BCCPLEXWDT").detail, HasSubstr("watchdog"));
  EXPECT_THAT(restart_after(pull_the_plug, "VMON").detail, HasSubstr("suspect the supply"));
  EXPECT_EQ(restart_after([](RecordedBoard& life) { life.recorder.stop(); }, "MAINSWRST").orderly, true);
  const Event sag = restart_after(
      [](RecordedBoard& life) { life.run(1, 1, [&] { life.board.power->rails[0].volts = 4.4; }); }, "SYS_RESET_N");
  EXPECT_THAT(sag.detail, HasSubstr("brown-out is likely"));
  EXPECT_NEAR(sag.values.at("last_input_volts"), 4.4, 1e-6);
}

TEST_F(FlightRecording, ABootIn1970MovesToItsTrueTimeWhenTheClockSteps) {
  RecordedBoard(settings, {"a", 20, kNoon}).run(100);
  RecordedBoard life(settings, {"b", 20, 20});
  life.board.power->module_watts = 30;
  life.run(100);
  // Until then it follows the boot before, and "the last minute" is still its own.
  const double present = RecorderReader(settings.state_dir, life.time).now_seconds();
  EXPECT_NEAR(present, kNoon + 200, 1e-3);
  EXPECT_EQ(whole(life.time, {present - 60, present}).module_watts.min, 30);
  life.time.timestamp_seconds = kNoon + 5100;
  life.run(9);
  const BoardTime later{"c", 20, kNoon + 9000};
  EXPECT_NEAR(whole(later, {kNoon + 5000, kNoon + 5100}).seconds, 100, 1e-3);
  EXPECT_NEAR(events(later).at(0).start_seconds, kNoon + 100, 1e-3);
  EXPECT_NEAR(events(later).at(0).end_seconds, kNoon + 5000, 1e-3);
}

TEST_F(FlightRecording, AClockYearsAheadDeletesNothingAndMisplacesNothingElse) {
  RecordedBoard(settings, {"a", 20, kNoon}).run(100);
  RecordedBoard(settings, {"b", 20, kNoon + 3e8}).run(100);
  RecordedBoard life(settings, {"c", 20, kNoon + 1000});
  life.run(100);
  EXPECT_NEAR(whole(life.time, {kNoon, kNoon + 1100}).seconds, 300, 1e-3);
  EXPECT_NEAR(whole(life.time, {kNoon + 1000, kNoon + 1100}).seconds, 100, 1e-3);
}

TEST_F(FlightRecording, AlarmsAddUpAcrossBoots) {
  for (const int boot : {0, 1}) {
    RecordedBoard life(settings, {std::to_string(boot), 20, kNoon + 200.0 * boot});
    life.board.overcurrent_events["oc3"] = boot == 0 ? 5000 : 0;
    life.run(100, 2, [&] { ++life.board.overcurrent_events["oc3"]; });
  }
  EXPECT_EQ(whole({"2", 20, kNoon + 400}, {kNoon, kNoon + 400}).over_current_events.rise(), 200);
}

TEST_F(FlightRecording, AStretchHasTheSettingOfItsOwnTimeAtEveryTier) {
  RecordedBoard life(settings, {"a", 20, kNoon});
  for (const bool fast : {true, false, true}) {
    life.board.mode.emplace().name = fast ? "25W" : "15W";
    life.board.mode->gpu_cap_hertz = fast ? 918e6 : 612e6;
    life.board.mode->watts = fast ? 25 : 15;
    life.board.clocks_pinned = fast;
    life.board.fan.emplace().profile = fast ? "cool" : "quiet";
    life.run(130);
  }
  for (const double most_samples : {5000.0, 1.0}) {
    RecorderReader reader(settings.state_dir, life.time, life.recorder.uncommitted());
    const RunResult slow = reader.as_run({kNoon + 130, kNoon + 260}, nullptr, most_samples);
    EXPECT_EQ(slow.board.power_mode, "15W");
    EXPECT_EQ(slow.board.clocks_pinned, false);
    EXPECT_EQ(slow.board.fan_profile, "quiet");
    EXPECT_EQ(slow.phases.at(0).conditions.allowed_gpu_hertz, 612e6);
    EXPECT_THAT(words_of(slow.notes), ElementsAre());

    const RunResult all = reader.as_run({kNoon, kNoon + 390}, nullptr, most_samples);
    EXPECT_FALSE(all.board.power_mode || all.board.clocks_pinned.has_value() || all.board.fan_profile);
    EXPECT_FALSE(all.phases.at(0).conditions.power_mode || all.phases.at(0).conditions.allowed_gpu_hertz);
    EXPECT_FALSE(all.phases.at(0).budget);
    EXPECT_THAT(words_of(all.notes), ElementsAre(HasSubstr("15W for 130 s, 25W for 260 s")));
  }
}

TEST_F(FlightRecording, AStretchQuotesTheCapOfItsOwnTime) {
  RecordedBoard life(settings, {"a", 20, kNoon});
  for (const char* cap : {"capped at 816 MHz", "capped at 408 MHz"}) {
    life.board.mode = sensors::PowerMode{.name = "25W", .checked = true, .mismatches = {{cap, "apply it"}}};
    life.run(30);
  }
  RecorderReader reader(settings.state_dir, life.time, life.recorder.uncommitted());
  EXPECT_EQ(reader.as_run({kNoon + 40, kNoon + 60}).phases.at(0).conditions.mode_mismatch,
            "capped at 408 MHz: apply it");
}

TEST_F(FlightRecording, AStretchOfWhichOnlyMinutesAreLeftIsWidenedToThem) {
  RecordedBoard life(settings, {"a", 20, kNoon});
  life.run(300);
  Database(settings.state_dir + "/recorder.db").execute("DELETE FROM tier0");
  const RunResult run = RecorderReader(settings.state_dir, life.time).as_run({kNoon + 100, kNoon + 130});
  const PhaseResult& phase = run.phases.at(0);
  EXPECT_NEAR(phase.seconds, 120, 1e-3);
  EXPECT_NEAR(phase.start_seconds, -40, 1e-3);
  EXPECT_NEAR(run.seconds, 80, 1e-3);
  EXPECT_EQ(run.notes.at(0).code, "stretch_widened");
}

// As 0.2.0 wrote them: samples without findings, only the last mode, and no lock against a second daemon.
TEST_F(FlightRecording, ReleasedSegmentsCountNoTimeTwiceAndNameNoLaterMode) {
  RunResult last{.kind = RunKind::kRecording, .board = {.power_mode = "15W"}, .phases = {PhaseResult{}}};
  last.phases[0].conditions.power_mode = "15W";
  for (const int start : {20, 30}) {
    RecorderBatch batch{.segment = {.boot_id = "a",
                                    .boot_timestamp_seconds = kNoon,
                                    .first_boot_timestamp_seconds = kNoon,
                                    .start_seconds = 1.0 * start,
                                    .end_seconds = 80,
                                    .description = run_json(last)},
                        .events = {{.kind = EventKind::kModeChange, .start_seconds = 50, .end_seconds = 50}}};
    for (int end = start + 1; end <= 80; ++end) {
      batch.samples[0].push_back({.end_seconds = 1.0 * end,
                                  .seconds = 1,
                                  .measured = true,
                                  .aligned = true,
                                  .module_watts = Level::steady(10, 1)});
    }
    RecorderFile(settings.state_dir).commit(batch);
  }
  RecorderReader reader(settings.state_dir, {"a", 100, kNoon + 100});
  const RunResult before = reader.as_run({kNoon + 25, kNoon + 45});
  EXPECT_NEAR(before.phases.at(0).module_energy_joules.value(), 200, 1e-3);
  EXPECT_EQ(before.board.power_mode, std::nullopt);
  EXPECT_EQ(reader.as_run({kNoon + 55, kNoon + 75}).board.power_mode, "15W");
}

TEST_F(FlightRecording, WhatASimulatedBoardDidKeepsItsMark) {
  {
    RecordedBoard simulated(settings, {"a", 30, kNoon + 10});
    simulated.board.power->rails[0].volts = 4.5;
    simulated.run(5);
  }
  RecordedBoard real(settings, {"a", 120, kNoon + 100});
  real.board.identity->simulated = false;
  real.board.power->rails[0].volts = 4.5;
  real.run(5);
  ASSERT_THAT(kinds(real.time), ElementsAre("under_voltage", "under_voltage"));
  EXPECT_THAT(events(real.time)[0].detail, HasSubstr("simulated"));
  EXPECT_THAT(events(real.time)[1].detail, Not(HasSubstr("simulated")));
  RecorderReader reader(settings.state_dir, real.time);
  EXPECT_TRUE(reader.as_run({kNoon, kNoon + 105}).simulated);
  EXPECT_FALSE(reader.as_run({kNoon + 100, kNoon + 105}).simulated);
}

TEST_F(FlightRecording, WhatIsPastItsAgeGoes) {
  settings.recorder.retention.seconds = 1000;
  RecordedBoard life(settings, {"a", 20, kNoon});
  life.run(3100);
  const Sample kept = whole(life.time, {kNoon, kNoon + 3100});
  EXPECT_GE(kept.seconds, 1000);
  EXPECT_LE(kept.seconds, 1700);
}

TEST_F(FlightRecording, OverItsSizeDetailGoesBeforeAge) {
  settings.recorder.retention.bytes = 1e6;
  std::mt19937 random(1);
  RecordedBoard life(settings, {"a", 20, kNoon});
  for (int i = 0; i < 20; ++i) life.board.zones.push_back({.name = std::to_string(i)});
  life.run(12601, 1, [&] {
    for (auto& zone : life.board.zones) zone.celsius = 20 + static_cast<double>(random() % 5000) / 100;
  });
  std::uintmax_t bytes = 0;
  for (const auto& file : std::filesystem::directory_iterator(settings.state_dir)) bytes += file.file_size();
  EXPECT_LE(bytes, 1'000'000U);
  int count = 0;
  EXPECT_NEAR(whole(life.time, {kNoon, kNoon + 12601}, HUGE_VAL, &count).seconds, 12601, 1e-2);
  EXPECT_GT(count, 3600);
  EXPECT_LT(count, 10000);
}

TEST_F(FlightRecording, AFileThatIsNoDatabaseIsSetAside) {
  folder.write("recorder.db", std::string(5000, 'x'));
  RecordedBoard life(settings, {"a", 20, kNoon});
  EXPECT_THAT(kinds(life.time), ElementsAre());
  life.run(10);
  EXPECT_TRUE(life.recorder.health().up);
  EXPECT_NEAR(whole(life.time, {kNoon, kNoon + 10}).seconds, 10, 1e-3);
  EXPECT_EQ(std::filesystem::file_size(settings.state_dir + "/recorder-damaged.db"), 5000U);
}

}  // namespace
}  // namespace jetwatt::testing
