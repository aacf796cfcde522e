#include "daemon/store/recorder/event_journal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "daemon/os/log.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

// The journal takes only capitals, digits and '_' in a name, and a zone's name may have others.
std::string journal_field(const std::string& key, const std::string& value) {
  std::string field_name = "JETWATT_" + text::upper(key);
  std::ranges::replace_if(
      field_name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return field_name + '=' + text::printable(value);
}

}  // namespace

EventEntry event_entry(const Event& event, bool simulated, int left_out) {
  const char* const state = event.ongoing ? "began" : "ended";
  const bool is_instant = !event.ongoing && event.end_seconds == event.start_seconds;
  EventEntry entry{fmt::format("{}{}: {}{}", name(event.kind), is_instant ? "" : std::string(" ") + state, event.detail,
                               simulated ? " (simulated)" : "")};
  const auto add = [&](const std::string& key, const auto& value) {
    entry.fields.push_back(journal_field(key, fmt::format("{}", value)));
  };
  add("event_kind", name(event.kind));
  add("event_state", state);
  add("event_id", event.id);
  add("simulated", simulated);
  if (!event.ongoing && !is_instant && !event.first_timestamp_seconds)
    add("event_seconds", fmt::format("{:.0f}", event.end_seconds - event.start_seconds));
  if (event.orderly.has_value()) add("orderly", *event.orderly);
  if (event.reset_reason) add("reset_reason", *event.reset_reason);
  if (event.run) add("run", *event.run);
  for (const auto& [key, value] : event.values) add(key, fmt::format("{:.10g}", value));
  if (left_out > 0) {
    add("events_left_out", left_out);
    entry.message += fmt::format("; {} before it were not logged, and `jetwatt events` lists them", left_out);
  }
  return entry;
}

void log_event(const Event& event, bool simulated, int left_out) {
  auto entry = event_entry(event, simulated, left_out);
  log_with_fields(event.is_harmless() ? Priority::kInfo : Priority::kWarning, entry.message, std::move(entry.fields));
}

void EventJournal::add(const Event& event, bool simulated, double uptime_seconds) {
  OfKind& kind = kinds_[event.kind];
  const bool is_new = !kind.ongoing || kind.ongoing->id != event.id;
  kind.ongoing = event.ongoing ? std::optional(event) : std::nullopt;
  kind.end_seconds = event.end_seconds;
  if (!is_new) {
    if (!event.ongoing && kind.left_out == 0) log_event(event, simulated);
    return;
  }
  ++kind.count;
  const double elapsed_seconds = uptime_seconds - std::exchange(kind.allowance_at_seconds, uptime_seconds);
  kind.allowance = std::min(kind.allowance + elapsed_seconds / kSecondsForEachFurtherEvent, kMostEventsInARow);
  if (kind.allowance < 1) {
    ++kind.left_out;
    return;
  }
  --kind.allowance;
  log_event(event, simulated, std::exchange(kind.left_out, 0));
}

void EventJournal::stop(bool simulated, double uptime_seconds) {
  for (Event& event : ongoing()) {
    if (event.is_wear()) continue;
    event.ongoing = false;
    event.end_seconds = uptime_seconds;
    add(event, simulated, uptime_seconds);
  }
}

std::map<EventKind, double> EventJournal::counts() const {
  std::map<EventKind, double> all;
  for (const EventKind kind : all_of<EventKind>()) {
    if (kind == EventKind::kRun || kind == EventKind::kRestart) continue;
    all[kind] = kinds_.contains(kind) ? kinds_.at(kind).count : 0;
  }
  return all;
}

std::optional<double> EventJournal::last_seen_seconds(EventKind kind, double uptime_seconds) const {
  if (!kinds_.contains(kind)) return std::nullopt;
  return kinds_.at(kind).ongoing ? uptime_seconds : kinds_.at(kind).end_seconds;
}

std::vector<Event> EventJournal::ongoing() const {
  std::vector<Event> events;
  for (const auto& [kind, state] : kinds_) {
    if (state.ongoing) events.push_back(*state.ongoing);
  }
  return events;
}

}  // namespace jetwatt
