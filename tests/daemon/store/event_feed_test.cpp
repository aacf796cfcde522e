#include "daemon/store/event_feed.hpp"

#include <gmock/gmock.h>

#include <filesystem>
#include <random>

#include "daemon/model/run_json.hpp"
#include "daemon/os/log.hpp"
#include "daemon/store/recorder/wear_events.hpp"
#include "tests/daemon/store/mishaps.hpp"
#include "tests/support/recorded_board.hpp"
#include "tests/support/scratch.hpp"
#include "text/input_error.hpp"

namespace jetwatt::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;

class FollowedEvents : public ::testing::Test {
 protected:
  static constexpr double kStart = 1'798'200'000;

  // A power cut, and the next boot. The first two seconds let the recorder read its disk.
  void boot(double timestamp_seconds, bool simulated = true) {
    life.reset();
    life.emplace(settings, BoardTime{"boot" + std::to_string(++boots), 20, timestamp_seconds});
    life->board.identity->simulated = simulated;
    life->run(1);
    life->run(1);
  }
  void hold_volts(double volts, int seconds) {
    life->board.power->rails[0].volts = volts;
    life->run(seconds);
  }
  void sag() {
    hold_volts(4.5, 2);
    hold_volts(5, 20);
  }
  // What one call of `events --after` gives, as "KIND" or "KIND so far". The cursor travels as text.
  std::vector<std::string> news(std::size_t most = 100) {
    RecorderReader reader(settings.state_dir, life->time, std::nullopt, RecorderReader::View::kStill);
    RunReader history(settings);
    EventFeed feed(parse_cursor(cursor), most);
    feed.read_recorder(reader);
    feed.read_runs(history, reader);
    cursor = cursor_text(feed.cursor());
    more = feed.has_more();
    gaps = feed.gaps();
    std::vector<std::string> words;
    for (const auto& item : feed.items()) {
      words.push_back(name(item.event.kind) + (item.event.ongoing ? " so far" : ""));
      given.push_back(item);
    }
    return words;
  }
  std::vector<Event> listed(EventKind kind, double until_seconds = HUGE_VAL) {
    auto events = RecorderReader(settings.state_dir, life->time).events({0, until_seconds}, {}, 10000);
    std::erase_if(events, [&](const Event& event) { return event.kind != kind; });
    return events;
  }
  void remove_database(const std::string& file) const {
    for (const char* suffix : {"", "-wal", "-shm"}) std::filesystem::remove(folder.path() / (file + suffix));
  }
  static std::int64_t begin_run(History& history, double start_seconds) {
    return history.begin_run("soak", start_seconds,
                             run_json({.plan = "soak", .start_timestamp_seconds = start_seconds}));
  }
  static void end_run(History& history, std::int64_t id) {
    history.save_run(id, run_json({.id = id, .plan = "soak", .start_timestamp_seconds = kStart}), true);
  }
  // The state after a week with a sound fan, and one in which it turns a fifth more slowly.
  void plant_worn_fan() const {
    constexpr int kWeekSeconds = 7 * 86400;
    WearWatch watch;
    for (int second = 0; second < 2 * kWeekSeconds; second += 5) {
      const double rpm = (second < kWeekSeconds ? 3000 : 2400) + second % 7;
      watch.add({.seconds = 5, .fan_duty_ratio = 0.5, .fan_rpm = rpm});
    }
    folder.write(StateFolder::wear_file(true), watch.save());
  }

  Scratch folder;
  config::Config settings{.root = folder.path(), .state_dir = folder.path()};
  std::optional<RecordedBoard> life;
  int boots = 0;
  std::string cursor = "start";
  bool more = false;
  std::vector<std::string> gaps;
  std::vector<EventFeed::Item> given;
};

TEST_F(FollowedEvents, AnOngoingEventIsGivenAgainOnlyAtItsEnd) {
  boot(kStart);
  hold_volts(4.6, 1);
  EXPECT_THAT(news(), ElementsAre("under_voltage so far"));
  hold_volts(4.4, 30);
  life->time.timestamp_seconds -= 86400;
  EXPECT_THAT(news(), IsEmpty());
  hold_volts(5, 20);
  EXPECT_THAT(news(), ElementsAre("under_voltage"));
  EXPECT_EQ(given[0].event.id, given[1].event.id);
  EXPECT_THAT(news(), IsEmpty());
  hold_volts(4.6, 1);
  EXPECT_THAT(news(), ElementsAre("under_voltage so far"));
  boot(0);
  EXPECT_THAT(news(), ElementsAre("under_voltage", "restart"));
  EXPECT_THAT(gaps, IsEmpty());
}

TEST_F(FollowedEvents, OneThatIsFoundAfterALaterOneIsNotSkipped) {
  boot(kStart);
  life->board.fan = sensors::Fan{};
  life->board.fan->rpm = 0;
  life->board.fan->pwm_ratio = 1;
  life->run(5);
  hold_volts(4.5, 1);
  EXPECT_THAT(news(), ElementsAre("under_voltage so far"));
  life->run(30);
  EXPECT_THAT(news(), ElementsAre("fan_stall so far"));
  EXPECT_LT(given[1].event.start_seconds, given[0].event.start_seconds);
}

TEST_F(FollowedEvents, EachEndsOnceWhateverTheBootsClocksFullDisksAndLimits) {
  std::mt19937 random(1);
  boot(kStart);
  for (int step = 0; step < 150; ++step) {
    const double jump_seconds = static_cast<double>(random() % 2'000'000) - 1e6;
    const auto mishap = random() % 8;
    if (mishap == 0) boot(random() % 2 == 0 ? 0 : kStart + jump_seconds);
    if (mishap == 1) life->time.timestamp_seconds = kStart + jump_seconds;
    std::optional<FullDisk> full;
    if (mishap == 2) full.emplace();
    life->board.activity->memory_available_bytes = random() % 3 == 0 ? 1e8 : 4e9;
    hold_volts(random() % 2 == 0 ? 4.5 : 5, 1 + static_cast<int>(random() % 30));
    full.reset();
    if (random() % 2 == 0) news(1 + random() % 3);
    // As a follower does that was ended after any line.
    if (random() % 4 == 0 && news().size() > 1) {
      given.pop_back();
      cursor = cursor_text(given.back().cursor);
    }
  }
  life->recorder.stop();
  life->recorder.wait(Seconds(60));
  news(1000);
  std::multiset<std::string> ended;
  std::set<std::string> begun;
  for (const auto& [event, after] : given) {
    EXPECT_FALSE(ended.contains(event.id)) << event.id;
    EXPECT_TRUE(!event.ongoing || begun.insert(event.id).second) << event.id;
    if (!event.ongoing) ended.insert(event.id);
  }
  std::multiset<std::string> all;
  for (const Event& event : RecorderReader(settings.state_dir, life->time).events({-HUGE_VAL, HUGE_VAL}, {}, 10000))
    all.insert(event.id);
  EXPECT_GT(all.size(), 50);
  EXPECT_EQ(ended, all);
}

TEST_F(FollowedEvents, TheLimitLeavesTheRestForTheNextCall) {
  boot(kStart);
  for (int i = 0; i < 3; ++i) sag();
  EXPECT_EQ(news(2).size(), 2);
  EXPECT_TRUE(more);
  EXPECT_EQ(news(2).size(), 1);
  EXPECT_FALSE(more);
}

TEST_F(FollowedEvents, TheAgeLimitIsAGapOnlyIfItOvertakesTheCursor) {
  settings.recorder.retention.seconds = 700;
  boot(kStart);
  sag();
  EXPECT_EQ(news().size(), 1);
  for (int i = 0; i < 4; ++i) {
    life->run(500);
    EXPECT_THAT(news(), IsEmpty());
    EXPECT_THAT(gaps, IsEmpty());
  }
  sag();
  life->run(1400);
  sag();
  EXPECT_EQ(news().size(), 1);
  EXPECT_THAT(gaps, ElementsAre(HasSubstr("no longer reaches back")));
}

TEST_F(FollowedEvents, ANewRecorderIsGivenFromItsStartWithAWarning) {
  for (const int earlier_boots : {0, 2}) {
    for (int i = 0; i <= earlier_boots; ++i) boot(kStart + 1000 * boots);
    life->run(100);
    news();
    life.reset();
    remove_database(StateFolder::kRecorder);
    boot(kStart + 1000 * boots);
    sag();
    EXPECT_THAT(news(), ElementsAre("under_voltage"));
    EXPECT_THAT(gaps, ElementsAre(HasSubstr("another flight recorder")));
  }
}

TEST_F(FollowedEvents, AFileThatIsDeletedUnderTheDaemonRepeatsNoOngoingEvent) {
  boot(kStart);
  hold_volts(4.5, 1);
  EXPECT_THAT(news(), ElementsAre("under_voltage so far"));
  life->run(20);
  remove_database(StateFolder::kRecorder);
  EXPECT_THAT(news(), IsEmpty());
  life->run(20);
  EXPECT_THAT(news(), IsEmpty());
  EXPECT_EQ(gaps.size(), 1);
  hold_volts(5, 20);
  EXPECT_THAT(news(), ElementsAre("under_voltage"));
}

TEST_F(FollowedEvents, RowsOfAnEarlierReleaseAreGivenOnce) {
  boot(kStart);
  sag();
  sag();
  Database(folder.path() / StateFolder::kRecorder)
      .script("UPDATE events SET json = json_remove(json, '$.id', '$.position')");
  boot(kStart + 1000);
  for (const char* kind : {"under_voltage", "under_voltage", "restart"}) EXPECT_THAT(news(1), ElementsAre(kind));
  EXPECT_THAT(news(), IsEmpty());
  EXPECT_EQ(given[0].event.id, "under_voltage-boot1-22000");
}

TEST_F(FollowedEvents, RunsAreGivenAsTheyBeginAndEndInAnyOrder) {
  boot(kStart);
  {
    History slow(settings.state_dir);
    History quick(settings.state_dir);
    const auto first = begin_run(slow, kStart);
    end_run(quick, begin_run(quick, kStart + 1));
    EXPECT_THAT(news(), ElementsAre("run so far", "run"));
    EXPECT_THAT(news(), IsEmpty());
    end_run(slow, first);
    EXPECT_THAT(news(), ElementsAre("run"));
    EXPECT_EQ(given[2].event.id, given[0].event.id);
  }
  remove_database(StateFolder::kHistory);
  History fresh(settings.state_dir);
  for (int i = 0; i < 3; ++i) end_run(fresh, begin_run(fresh, kStart + 100 + i));
  EXPECT_EQ(news().size(), 3);
  EXPECT_THAT(gaps, ElementsAre(HasSubstr("another history")));
}

TEST_F(FollowedEvents, ARunThatWasDeletedBeforeItWasGivenIsAGap) {
  boot(kStart);
  History history(settings.state_dir);
  end_run(history, begin_run(history, kStart));
  EXPECT_EQ(news().size(), 1);
  for (int i = 1; i <= 2; ++i) end_run(history, begin_run(history, kStart + i));
  Database(folder.path() / StateFolder::kHistory).script("DELETE FROM runs WHERE id < 3");
  EXPECT_EQ(news().size(), 1);
  EXPECT_THAT(gaps, ElementsAre(HasSubstr("no longer has all runs")));
  news();
  EXPECT_THAT(gaps, IsEmpty());
}

TEST_F(FollowedEvents, WearWhoseStateWasLostDoesNotEndAsAcknowledged) {
  plant_worn_fan();
  boot(kStart);
  life->run(10);
  folder.write(StateFolder::wear_file(true), "");
  boot(kStart + 1000);
  life->run(10);
  EXPECT_THAT(listed(EventKind::kFanWear).at(0).detail, HasSubstr("was lost"));
}

TEST_F(FollowedEvents, ACursorThatIsCutOrChangedIsRefused) {
  boot(kStart);
  hold_volts(4.5, 1);
  news();
  for (std::size_t i = 0; i < cursor.size(); ++i) {
    EXPECT_THROW(parse_cursor(cursor.substr(0, i)), InputError);
    std::string changed = cursor;
    changed[i] = changed[i] == '1' ? '2' : '1';
    EXPECT_THROW(parse_cursor(changed), InputError);
  }
}

TEST_F(FollowedEvents, WearIsOneEventAcrossRestartsAndTheAgeLimitUntilItIsAcknowledged) {
  settings.recorder.retention.seconds = 100;
  plant_worn_fan();
  boot(kStart);
  life->run(10);
  ASSERT_THAT(news(), ElementsAre("fan_wear so far"));
  const Event found = given[0].event;
  EXPECT_NEAR(found.values.at("before_rpm") / found.values.at("duty_ratio"), 3000 / 0.5, 30);
  EXPECT_NEAR(found.values.at("after_rpm") / found.values.at("duty_ratio"), 2400 / 0.5, 30);
  for (int day = 1; day <= 3; ++day) {
    boot(kStart + 86400 * day);
    EXPECT_THAT(news(), ElementsAre("restart"));
    life->run(700);
    EXPECT_THAT(news(), IsEmpty());
  }
  EXPECT_EQ(life->recorder.health().event_counts.at(EventKind::kFanWear), 0);
  EXPECT_EQ(life->recorder.health().ongoing_events.at(0).id, found.id);
  const auto wear = listed(EventKind::kFanWear, kStart + 100);
  ASSERT_EQ(wear.size(), 1);
  EXPECT_TRUE(wear[0].ongoing);
  EXPECT_EQ(wear[0].start_seconds, found.start_seconds);

  folder.write(StateFolder::kWearAcknowledged, "");
  for (int i = 0; i < 3; ++i) life->run(10);
  EXPECT_THAT(news(), ElementsAre("fan_wear"));
  EXPECT_EQ(given.back().event.id, found.id);
  EXPECT_THAT(given.back().event.detail, HasSubstr("new normal"));
  EXPECT_FALSE(std::filesystem::exists(folder.path() / StateFolder::kWearAcknowledged));
  boot(kStart + 86400 * 4);
  EXPECT_THAT(life->recorder.health().ongoing_events, IsEmpty());
}

TEST_F(FollowedEvents, WearEndsWhenTheFanIsMended) {
  plant_worn_fan();
  WearWatch watch(StateFolder(settings.state_dir).read(StateFolder::wear_file(true)));
  const auto ongoing = wear_changes(watch, {}, 10, false);
  EXPECT_THAT(wear_changes(watch, ongoing, 11, false), IsEmpty());
  for (int second = 0; second < 7 * 86400; second += 5)
    watch.add({.seconds = 5, .fan_duty_ratio = 0.5, .fan_rpm = 3000 + second % 7});
  const Event end = wear_changes(watch, ongoing, 12, false).at(0);
  EXPECT_FALSE(end.ongoing);
  EXPECT_THAT(end.detail, HasSubstr("normal again"));
}

TEST_F(FollowedEvents, ARealBoardHasNothingOfASimulatedOnesWear) {
  plant_worn_fan();
  boot(kStart);
  life->run(10);
  boot(kStart + 1000, false);
  EXPECT_THAT(life->recorder.health().ongoing_events, IsEmpty());
  EXPECT_FALSE(life->recorder.wear().value().fan());
  EXPECT_FALSE(listed(EventKind::kFanWear).at(0).ongoing);
}

TEST_F(FollowedEvents, WhatTheFanHasShownIsSavedAndADamagedStateIsLearnedAgain) {
  folder.write(StateFolder::wear_file(true), "{\"fan\":");
  boot(kStart);
  life->board.fan = sensors::Fan{};
  life->board.fan->pwm_ratio = 0.5;
  int reading = 0;
  life->run(400, 1, [&] { life->board.fan->rpm = 3000 + ++reading % 7; });
  const std::string saved = StateFolder(settings.state_dir).read(StateFolder::wear_file(true));
  EXPECT_NE(WearWatch(saved).save(), WearWatch().save());
}

TEST(EventsInTheLog, AnEntryHasItsFiguresAsFields) {
  const Event event{.kind = EventKind::kUnderVoltage,
                    .start_seconds = 5,
                    .end_seconds = 17,
                    .detail = "the supply sagged",
                    .values = {{"lowest_input_volts", 4.48}, {"last_CPU-therm_celsius", 51}},
                    .id = "under_voltage-a-5000"};
  const EventEntry entry = event_entry(event, true);
  EXPECT_EQ(entry.message, "under_voltage ended: the supply sagged (simulated)");
  EXPECT_THAT(entry.fields, IsSupersetOf({"JETWATT_EVENT_KIND=under_voltage", "JETWATT_EVENT_STATE=ended",
                                          "JETWATT_EVENT_ID=under_voltage-a-5000", "JETWATT_EVENT_SECONDS=12",
                                          "JETWATT_SIMULATED=true", "JETWATT_LOWEST_INPUT_VOLTS=4.48",
                                          "JETWATT_LAST_CPU_THERM_CELSIUS=51"}));
  EXPECT_THAT(event_entry(event, false, 3).fields, Contains("JETWATT_EVENTS_LEFT_OUT=3"));
}

TEST(EventsInTheLog, AFloodIsCountedAndNotLogged) {
  flush_error_stream();
  ::testing::internal::CaptureStderr();
  EventJournal journal;
  for (int i = 0; i <= 100; ++i) {
    Event event{.kind = EventKind::kThermal, .end_seconds = 1, .id = std::to_string(i)};
    for (const bool ongoing : {true, true, false}) {
      event.ongoing = ongoing;
      journal.add(event, false, i < 100 ? i : 1000);
    }
  }
  flush_error_stream(Seconds(60));
  const std::string logged = ::testing::internal::GetCapturedStderr();
  EXPECT_EQ(std::ranges::count(logged, '\n'), 2 * 21);
  EXPECT_THAT(logged, HasSubstr("80 before it were not logged"));
  EXPECT_EQ(journal.counts().at(EventKind::kThermal), 101);
}

}  // namespace
}  // namespace jetwatt::testing
