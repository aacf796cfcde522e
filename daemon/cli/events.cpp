// `events` lists a stretch of time or what came after a cursor, or follows. It reads the files, and keeps no connection
// to the daemon.

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "daemon/cli/output.hpp"
#include "daemon/cli/selection.hpp"
#include "daemon/os/log.hpp"
#include "daemon/os/loop.hpp"
#include "daemon/report/event_ranking.hpp"
#include "daemon/report/history.hpp"
#include "daemon/report/words.hpp"
#include "daemon/store/event_feed.hpp"

namespace jetwatt::cli {
namespace {

constexpr auto kStill = RecorderReader::View::kStill;

// Returns the warnings. The recorder's events do not depend on the history.
std::vector<std::string> fill_feed(EventFeed& feed, const config::Config& config, RecorderReader& recorder) {
  std::vector<std::string> warnings;
  feed.read_recorder(recorder);
  try {
    auto history = open_history(config);
    feed.read_runs(history, recorder);
  } catch (const std::exception& error) {
    warnings.push_back(fmt::format("{}; runs are not listed", error.what()));
  }
  warnings.insert(warnings.end(), feed.gaps().begin(), feed.gaps().end());
  return warnings;
}

void warn_if_empty(const RecorderReader& recorder, const config::Config& config) {
  if (!recorder.empty() || recorder.met_damage()) return;
  log(Priority::kWarning,
      fmt::format("the flight recorder in {} is empty: it records only while the daemon runs", config.state_dir));
}

std::vector<Event> events_of(const EventFeed& feed) {
  std::vector<Event> events;
  for (const auto& item : feed.items()) events.push_back(item.event);
  return events;
}

// Without a recording, only the runs tell what the board is.
bool board_is_simulated(const RecorderReader& recorder, const std::vector<Event>& events) {
  if (!recorder.empty() || events.empty()) return recorder.simulated();
  return std::ranges::all_of(events, [](const Event& event) { return event.detail.ends_with(" (simulated)"); });
}

void print_events(const Arguments& arguments, const EventList& list, const std::string& if_none,
                  bool board_was_recorded = true) {
  report::Answer answer = list.events.empty() ? report::Answer{{if_none}, report::Tone::kPlain}
                                              : report::events_answer(list.events, list.simulated);
  if (!board_was_recorded && answer.sentences.size() == 1) {
    answer.sentences.emplace_back("But the board itself was not recorded in that time, as the daemon did not run.");
    answer.tone = report::Tone::kWarning;
  }
  if (arguments.has("--json")) return print(report::answered_events_json(list, answer));
  report::Page tally(terminal());
  if (!list.events.empty()) tally.paragraph(report::events_tally(list.events));
  const std::string listed = report::events_text(list.events, list.simulated && !list.events.empty(), terminal());
  print(report::answer_and_evidence(answer, tally.text() + listed, terminal()));
}

void list_stretch(const Arguments& arguments, const config::Config& config, RecorderReader& recorder) {
  constexpr double kUsualSeconds = 86400;
  const Stretch stretch = stretch_from(arguments, recorder, kUsualSeconds);
  // This feed passes over all that has ended, so its cursor is the present.
  EventFeed present({}, SIZE_MAX, HUGE_VAL);
  present.read_recorder(recorder);
  std::vector<RunResult> runs;
  log_failure(Priority::kWarning, "runs are not listed", [&] {
    auto history = open_history(config);
    present.read_runs(history, recorder);
    runs = history.since(stretch.since_seconds, kMostEvents, recorder);
  });
  // A run may have begun or ended between those two reads.
  EventCursor cursor = present.cursor();
  std::erase_if(runs, [&](const RunResult& run) { return run.id > cursor.run; });
  const double until_seconds = arguments.has("--until") ? stretch.until_seconds : HUGE_VAL;
  const auto events = recorder.events({stretch.since_seconds, until_seconds}, runs, kMostEvents);
  for (const Event& event : events) {
    if (event.run && !event.ongoing) cursor.open_runs.erase(*event.run);
  }
  if (events.size() == kMostEvents) {
    log(Priority::kWarning,
        fmt::format("these are only the newest {} events: choose a shorter stretch, or --after start", kMostEvents));
  }
  const bool recorded = recorder.met_damage() || std::ranges::any_of(recorder.segments(), [&](const Segment& segment) {
                          return segment.boot_timestamp_seconds + segment.start_seconds <= stretch.until_seconds &&
                                 segment.boot_timestamp_seconds + segment.end_seconds >= stretch.since_seconds;
                        });
  print_events(arguments,
               {.simulated = board_is_simulated(recorder, events), .cursor = cursor_text(cursor), .events = events},
               fmt::format("No events from {} to {}.", report::local_timestamp(stretch.since_seconds),
                           report::local_timestamp(stretch.until_seconds)),
               recorded);
}

void list_after(const Arguments& arguments, const config::Config& config, RecorderReader& recorder,
                const EventCursor& cursor) {
  EventFeed feed(cursor, kMostEvents);
  for (const auto& warning : fill_feed(feed, config, recorder)) log(Priority::kWarning, warning);
  EventList list{.cursor = cursor_text(feed.cursor()),
                 .more = feed.has_more(),
                 .gap = !feed.gaps().empty(),
                 .events = events_of(feed)};
  list.simulated = board_is_simulated(recorder, list.events);
  if (list.more)
    log(Priority::kWarning,
        fmt::format("these are the first {} events: go on with --after {}", kMostEvents, list.cursor));
  print_events(arguments, list, "No new events.");
}

// Opens the files anew each second, so it does not matter if the daemon restarts or a file is replaced.
class EventFollower {
 public:
  EventFollower(const config::Config& config, bool json, EventCursor cursor, double since_seconds)
      : config_(config), json_(json), cursor_(std::move(cursor)), since_seconds_(since_seconds), timer_(loop_) {
    // These must end it even while it waits for a reader that has stalled.
    loop_.on_signals(
        {SIGINT, SIGTERM, SIGHUP}, [this](int) { loop_.stop(); }, WaitingCall::kFails);
    loop_.post([this] { look(); });
    timer_.every(Seconds(1), [this] { look(); });
  }

  void run() { loop_.run(); }

 private:
  static bool reader_has_gone() {
    pollfd output{.fd = STDOUT_FILENO};
    return std::ferror(stdout) != 0 || poll(&output, 1, 0) > 0;
  }

  void look() {
    EventFeed feed(cursor_, SIZE_MAX, since_seconds_);
    std::vector<std::string> warnings;
    bool simulated = false;
    try {
      auto recorder = open_committed_recorder(config_, kStill);
      warnings = fill_feed(feed, config_, recorder);
      simulated = board_is_simulated(recorder, events_of(feed));
      since_seconds_ = -HUGE_VAL;
    } catch (const std::runtime_error& error) {
      warnings = {fmt::format("{}; trying again", error.what())};
    }
    for (const auto& warning : warnings) {
      if (std::ranges::count(last_warnings_, warning) == 0) log(Priority::kWarning, warning);
    }
    last_warnings_ = std::move(warnings);
    cursor_ = feed.cursor();
    for (const auto& item : feed.items()) {
      if (reader_has_gone()) break;
      const Event& event = item.event;
      // The last line's cursor is also past the events that were passed over.
      const EventCursor& cursor = &item == &feed.items().back() ? cursor_ : item.cursor;
      print(json_ ? followed_event_json(event, simulated, cursor_text(cursor))
                  : report::events_text({event}, simulated && !std::exchange(said_simulated_, true), terminal()));
    }
    if (reader_has_gone()) loop_.stop();
  }

  const config::Config& config_;
  bool json_;
  EventCursor cursor_;
  double since_seconds_;  // Only the first look passes over earlier events.
  std::vector<std::string> last_warnings_;
  bool said_simulated_ = false;
  Loop loop_;
  Timer timer_;
};

int list_events(const Arguments& arguments) {
  const auto cursor = arguments.get("--after", parse_cursor);
  const bool follow = arguments.has("--follow");
  if (cursor && (arguments.has("--since") || arguments.has("--until")))
    throw InputError("--after gives all that is new: leave out --since and --until");
  if (follow && arguments.has("--until")) throw InputError("--follow has no end: leave out --until");
  const auto config = arguments.history_config();
  std::optional recorder = open_recorder(config, kStill);
  warn_if_empty(*recorder, config);
  if (follow) {
    double since_seconds = cursor ? -HUGE_VAL : recorder->now_seconds();
    if (arguments.has("--since")) since_seconds = stretch_from(arguments, *recorder, 0).since_seconds;
    recorder.reset();
    EventFollower(config, arguments.has("--json"), cursor.value_or(EventCursor{}), since_seconds).run();
  } else if (cursor) {
    list_after(arguments, config, *recorder, *cursor);
  } else {
    list_stretch(arguments, config, *recorder);
  }
  return 0;
}

}  // namespace

Command events_command() {
  auto options = stretch_options();
  options.push_back(
      {"--after", "CURSOR|start",
       "List only what is new since the call whose JSON gave this cursor. `start` lists all that is kept"});
  options.push_back({"--follow", "", "Go on printing events as they begin and end. With --json, one object a line"});
  options.push_back(json_option());
  return {"events",
          "List what happened to the board, by default in the last day: throttling, sags, wear, restarts and runs",
          "jetwatt events --since 7d\n  jetwatt events --follow --json", options, list_events};
}

}  // namespace jetwatt::cli
