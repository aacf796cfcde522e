#include "daemon/report/event_ranking.hpp"

#include <gmock/gmock.h>

#include "daemon/report/words.hpp"
#include "daemon/store/recorder/recorder_reader.hpp"

namespace jetwatt::report {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr double kNight = 1798156800;

Event sag_to(double volts, double at_seconds) {
  return {EventKind::kUnderVoltage,
          kNight + at_seconds,
          kNight + at_seconds + 12,
          false,
          "the supply sagged from 5.00 V; input down to ...",
          {{"lowest_input_volts", volts}}};
}

Event run_ending_in(Verdict verdict, std::int64_t id) {
  RunResult run{.plan = "nightly"};
  run.id = id;
  run.verdict = verdict;
  run.start_timestamp_seconds = kNight + 1000 + static_cast<double>(id);
  return run_event(run);
}

std::vector<Event> followed_by_a_hundred_runs(std::vector<Event> events) {
  for (int id = 100; id < 200; ++id) events.push_back(run_ending_in(Verdict::kPass, id));
  return events;
}

TEST(EventRanking, TheDeepestSagOutranksAHundredRoutineEvents) {
  const auto events = followed_by_a_hundred_runs({sag_to(4.7, 0), sag_to(4.48, 100), sag_to(4.6, 200)});
  EXPECT_THAT(events_answer(events, false).sentences,
              ElementsAre("What mattered most came at " + local_timestamp(kNight + 100) +
                              ": the supply sagged from 5.00 V (for 12 s, input down to 4.48 V).",
                          "To look closer, run `jetwatt show --since @1798156840 --until @1798156972`."));
  EXPECT_EQ(events_tally(events), "103 events: 3 under_voltage, 100 run.");
}

TEST(EventRanking, OnlyAnUncleanRestartOutranksASag) {
  Event restart{EventKind::kRestart, kNight + 12, kNight + 500, false,
                "the board restarted without a shutdown: a watchdog reset it (simulated)"};
  for (const std::optional<bool> orderly : {std::optional(true), std::optional<bool>()}) {
    restart.orderly = orderly;
    EXPECT_THAT(events_answer({sag_to(4.48, 0), restart}, false).sentences[0], HasSubstr("sagged"));
  }
  restart.orderly = false;
  EXPECT_THAT(events_answer({sag_to(4.48, 0), restart}, false).sentences,
              ElementsAre(HasSubstr(": the board restarted without a shutdown, and a watchdog reset it (simulated)."),
                          HasSubstr("--since @1798156752 --until @1798156813`")));
}

TEST(EventRanking, ARunIsRoutineUnlessItFailedOrWasCutOff) {
  EXPECT_THAT(events_answer(followed_by_a_hundred_runs({}), true).sentences,
              ElementsAre("No fault was recorded on the simulated board: all 100 events are routine."));
  for (const Verdict verdict : {Verdict::kFail, Verdict::kInterrupted}) {
    EXPECT_THAT(events_answer(followed_by_a_hundred_runs({run_ending_in(verdict, 7)}), false).sentences,
                ElementsAre(HasSubstr(": run 7 did not pass."), HasSubstr("`jetwatt show 7`")));
  }
}

TEST(EventRanking, AnOngoingEventHasNoEnd) {
  const Event heat{EventKind::kThermal,
                   kNight,
                   kNight + 90,
                   true,
                   "heat throttled the clocks; zone gpu",
                   {{"highest_celsius", 99.5}, {"lost_ratio", 0.25}}};
  EXPECT_THAT(events_answer({heat}, false).sentences,
              ElementsAre("What matters most has gone on since " + local_timestamp(kNight) +
                              ": heat throttled the clocks (for 90 s, up to 99.5 °C, an estimated 25 % of that time "
                              "lost).",
                          "To look closer, run `jetwatt show --since @1798156740`."));
}

TEST(EventRanking, AShortListKeepsTheGravestAndTheNewestOfEachKind) {
  const auto events = followed_by_a_hundred_runs({sag_to(4.4, 0), sag_to(4.7, 100), sag_to(4.6, 200)});
  std::vector<double> starts;
  for (const Event& event : some_of_each_kind(events, 2)) starts.push_back(event.start_seconds - kNight);
  EXPECT_THAT(starts, ElementsAre(0, 200, 1198, 1199));
}

}  // namespace
}  // namespace jetwatt::report
