#pragma once

#include <string_view>

#include "sensors/readings.hpp"

namespace jetwatt::sensors {

struct LogStamp {
  // How much of a date there is, from the least to the most.
  enum class Kind {
    kUptime,  // Seconds since some start.
    kClock,   // A time of day, perhaps with a month and a day. Only differences mean anything.
    kLocal,   // Since 1970, in an unknown time zone.
    kUtc,     // Since 1970.
  };

  double seconds = 0;
  Kind kind = Kind::kLocal;
  bool fine = false;  // It has a fraction of a second.
};

struct LogStamps {
  std::optional<LogStamp> own;    // tegrastats' "04-19-2026 01:31:54".
  std::optional<LogStamp> outer;  // Added by journald, ts, a logger or a container runtime when the line reached it.
};

// The stamps anywhere in `prefix`, which is in capitals. Of several outer ones it takes the one that tells the most.
LogStamps find_stamps(std::string_view prefix);

constexpr std::size_t kLongestTegrastatsLine = 4096;
constexpr std::size_t kMostTegrastatsNames = 64;  // Of rails, and of zones.

struct TegrastatsLine {
  LogStamps stamps;
  std::vector<Rail> rails;  // In the line's order, with names and watts only.
  std::vector<Zone> zones;
  Activity activity;
  std::optional<double> gpu_hertz;
  std::optional<double> cpu_hertz;  // Of the fastest core.
  std::optional<double> emc_hertz;
};

// One line of any generation's tegrastats, after any prefix. Empty if it contains no reading. Any bytes are safe.
std::optional<TegrastatsLine> parse_tegrastats_line(std::string_view line);

}  // namespace jetwatt::sensors
