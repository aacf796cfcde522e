#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "text/names.hpp"

namespace jetwatt {

// The flight recorder's keys hold these numbers, so a new kind goes last, and there can be at most 16.
JETWATT_ENUM(EventKind, "kind of event", kThermal, kOverCurrent, kUnderVoltage, kPowerCap, kFanStall, kModeChange,
             kClocksChange, kLowMemory, kRun, kRestart, kFanWear, kSupplyWear)

// Something that happened to the board, from its start to its end.
struct Event {
  EventKind kind = EventKind::kRestart;
  // The flight recorder keeps these as seconds since boot. Its reader turns them into Unix time.
  double start_seconds = 0;
  double end_seconds = 0;
  bool ongoing = false;
  std::string detail;
  // The worst readings, such as "lowest_input_volts". Of a restart, the last ones before it.
  std::map<std::string, double> values;

  std::optional<bool> orderly;  // Of a restart.
  std::optional<std::string> reset_reason;
  std::optional<std::int64_t> run;

  std::string id;  // The same from its start to its end, whatever the clock does.

  // Only the flight recorder's file has these two.
  std::int64_t position = 0;                      // It rises in the order in which events were first written.
  std::optional<double> first_timestamp_seconds;  // The start of wear that an earlier life of the daemon found.

  bool is_harmless() const { return kind == EventKind::kRun || kind == EventKind::kModeChange || orderly == true; }
  // Such an event goes on while the daemon is stopped or the board is off.
  bool is_wear() const { return kind == EventKind::kFanWear || kind == EventKind::kSupplyWear; }
};

// Of an event whose start is in seconds since that boot, or of a run.
std::string event_id(const Event& event, const std::string& boot_id);

struct RecorderHealth {
  bool up = true;  // The last commit succeeded, and the disk keeps up.
  double lost_seconds = 0;
  std::optional<Event> restart;  // The one that began this boot.
  double uptime_seconds = 0;
  std::map<EventKind, double> event_counts;  // Of those that began in this life of the recorder.
  std::vector<Event> ongoing_events;
  std::optional<double> sag_seen_seconds;  // Since boot: when the latest sag ended, or now if it lasts.
};

// What `jetwatt events` found.
struct EventList {
  bool simulated = false;
  std::string cursor;
  bool more = false;  // The limit was reached, and the cursor leads to the rest.
  bool gap = false;   // Events after the cursor that was given may be lost.
  std::vector<Event> events;
};

// As the flight recorder stores it.
std::string event_json(const Event& event);
Event event_from_json(std::string_view text);
// What `jetwatt events --json` prints.
std::string events_json(const EventList& list);
EventList events_from_json(std::string_view text);
// A line of `jetwatt events --follow --json`.
std::string followed_event_json(const Event& event, bool simulated, const std::string& cursor);

}  // namespace jetwatt
