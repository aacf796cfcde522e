#include "daemon/report/event_ranking.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "daemon/report/words.hpp"

namespace jetwatt::report {
namespace {

// The gravest first: what stopped the board, what can stop it, what slows it, and what its owner should know.
constexpr EventKind kKindsByGravity[] = {EventKind::kRestart,  EventKind::kUnderVoltage, EventKind::kFanStall,
                                         EventKind::kThermal,  EventKind::kLowMemory,    EventKind::kSupplyWear,
                                         EventKind::kFanWear,  EventKind::kRun,          EventKind::kOverCurrent,
                                         EventKind::kPowerCap, EventKind::kClocksChange, EventKind::kModeChange};

std::optional<double> event_value(const Event& event, const char* key) {
  const auto found = event.values.find(key);
  return found != event.values.end() ? std::optional(found->second) : std::nullopt;
}

// The detail of a run is "run 3 (nightly): FAIL: ...".
bool is_failed_run(const Event& event) {
  const auto has_verdict = [&](Verdict verdict) {
    return event.detail.find("): " + name(verdict)) != std::string::npos;
  };
  return event.kind == EventKind::kRun &&
         (has_verdict(Verdict::kFail) || has_verdict(Verdict::kInterrupted) || event_value(event, "exit_status"));
}

// The greater is the graver. Within a kind, that is the lowest voltage, the most time lost, the longest, the newest.
auto gravity(const Event& event) {
  // A restart that may have been orderly is no more than a change of the board's settings.
  const bool open_restart = event.kind == EventKind::kRestart && !event.orderly.has_value();
  const auto* place = std::ranges::find(kKindsByGravity, open_restart ? EventKind::kModeChange : event.kind);
  const double seconds = event.kind == EventKind::kRun ? 0 : event.end_seconds - event.start_seconds;
  return std::tuple(!is_routine(event), std::end(kKindsByGravity) - place,
                    -event_value(event, "lowest_input_volts").value_or(HUGE_VAL),
                    seconds * event_value(event, "lost_ratio").value_or(0), seconds, event.start_seconds);
}

// The detail's first clause, and the figures that tell how bad it was.
std::string event_in_brief(const Event& event) {
  if (const auto status = event_value(event, "exit_status"); status && event.run)
    return fmt::format("the command of run {} failed with exit status {:.0f}", *event.run, *status);
  if (event.run) return fmt::format("run {} did not pass", *event.run);
  std::string words = event.detail.substr(0, event.detail.find(';'));
  if (const auto colon = words.find(": "); colon != std::string::npos) words.replace(colon, 2, ", and ");

  std::vector<std::string> figures;
  const double seconds = event.end_seconds - event.start_seconds;
  if (event.kind != EventKind::kRestart && seconds > 0) figures.push_back("for " + duration(seconds));
  if (const auto volts = event_value(event, "lowest_input_volts"))
    figures.push_back(fmt::format("input down to {:.2f} V", *volts));
  if (const auto hottest = event_value(event, "highest_celsius"); hottest && event.kind != EventKind::kRestart)
    figures.push_back("up to " + celsius(hottest));
  if (const auto lost = event_value(event, "lost_ratio"))
    figures.push_back("an estimated " + percent(lost) + " of that time lost");
  for (const char* mark : {"time estimated", "simulated"}) {
    const std::string in_detail = fmt::format(" ({})", mark);
    if (event.detail.find(in_detail) == std::string::npos) continue;
    words.erase(std::min(words.find(in_detail), words.size()));
    figures.emplace_back(mark);
  }
  return figures.empty() ? words : fmt::format("{} ({})", words, text::join(figures, ", "));
}

// Unix seconds need no quotes and no time zone, and keep the command on one line.
std::string closer_look_command(const Event& event) {
  constexpr double kMarginSeconds = 60;
  if (event.run) return fmt::format("jetwatt show {}", *event.run);
  std::string since = fmt::format("jetwatt show --since @{:.0f}", std::max(event.start_seconds - kMarginSeconds, 0.0));
  if (event.ongoing) return since;
  // The cause of a restart lies before it.
  const double end = event.kind == EventKind::kRestart ? event.start_seconds + 1 : event.end_seconds + kMarginSeconds;
  return fmt::format("{} --until @{:.0f}", since, std::ceil(end));
}

}  // namespace

bool is_routine(const Event& event) {
  return event.is_harmless() && !is_failed_run(event);
}

Answer events_answer(const std::vector<Event>& events, bool simulated) {
  const Event& gravest = *std::ranges::max_element(events, {}, gravity);
  const bool run_is_simulated = gravest.run && !is_routine(gravest) && gravest.detail.ends_with(" (simulated)");
  const char* where = simulated || run_is_simulated ? " on the simulated board" : "";
  if (is_routine(gravest)) {
    const std::string all = events.size() == 1 ? "the only event is" : fmt::format("all {} events are", events.size());
    return {{fmt::format("No fault was recorded{}: {} routine.", where, all)}, Tone::kGood};
  }
  const std::string when = local_timestamp(gravest.start_seconds);
  const std::string lead = gravest.ongoing ? fmt::format("What matters most{} has gone on since {}", where, when)
                                           : fmt::format("What mattered most{} came at {}", where, when);
  return {{fmt::format("{}: {}.", lead, event_in_brief(gravest)),
           fmt::format("To look closer, run `{}`.", closer_look_command(gravest))},
          Tone::kWarning};
}

std::optional<Note> gravest_event_note(std::vector<Event> events) {
  std::erase_if(events, [](const Event& event) {
    using enum EventKind;
    return is_routine(event) || event.kind == kThermal || event.kind == kOverCurrent || event.kind == kPowerCap;
  });
  if (events.empty()) return std::nullopt;
  const Event& gravest = *std::ranges::max_element(events, {}, gravity);
  return Note("gravest_event",
              fmt::format("at {}, {}", local_timestamp(gravest.start_seconds), event_in_brief(gravest)));
}

std::string events_tally(const std::vector<Event>& events) {
  auto gravest = some_of_each_kind(events, 1);
  std::ranges::sort(gravest, std::greater(), gravity);
  std::vector<std::string> counts;
  counts.reserve(gravest.size());
  for (const Event& event : gravest)
    counts.push_back(fmt::format("{} {}", std::ranges::count(events, event.kind, &Event::kind), name(event.kind)));
  return fmt::format("{} event{}: {}.", events.size(), events.size() == 1 ? "" : "s", text::join(counts, ", "));
}

std::vector<Event> some_of_each_kind(const std::vector<Event>& events, std::size_t most) {
  std::map<EventKind, const Event*> gravest;
  for (const Event& event : events) {
    const Event*& known = gravest[event.kind];
    if (known == nullptr || gravity(event) > gravity(*known)) known = &event;
  }
  std::map<EventKind, std::size_t> others;
  std::vector<Event> chosen;
  for (auto event = events.rbegin(); event != events.rend(); ++event) {
    if (&*event == gravest[event->kind] || ++others[event->kind] < most) chosen.push_back(*event);
  }
  std::ranges::reverse(chosen);
  return chosen;
}

}  // namespace jetwatt::report
