#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "text/names.hpp"

namespace jetwatt {

JETWATT_ENUM(EventKind, "kind of event", kThermal, kOverCurrent, kUnderVoltage, kPowerCap, kFanStall, kModeChange,
             kClocksChange, kLowMemory, kRun, kRestart)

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
};

struct RecorderHealth {
  bool up = true;  // The last commit succeeded, and the disk keeps up.
  double lost_seconds = 0;
  std::optional<Event> restart;  // The one that began this boot.
  double uptime_seconds = 0;
};

std::string event_json(const Event& event);
Event event_from_json(std::string_view text);
// What `jetwatt events --json` prints.
std::string events_json(const std::vector<Event>& events, bool simulated);

}  // namespace jetwatt
