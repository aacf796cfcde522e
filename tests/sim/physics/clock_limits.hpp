#pragma once

// What software has asked of the clocks, and the frequencies that it can ask for.

#include <optional>
#include <vector>

#include "tests/sim/physics/parameters.hpp"

namespace jetwatt::sim {

// Where the floor is above the cap, the cap wins.
struct ClockRange {
  double floor_hertz = 0;
  double cap_hertz = 0;

  bool pinned() const { return floor_hertz >= cap_hertz; }
};

struct CoreLimits {
  bool online = true;
  ClockRange range;
};

struct ClockLimits {
  std::vector<CoreLimits> cores;  // All of the module's. The first is online.
  ClockRange gpu;
  double emc_cap_hertz = 0;
  std::optional<double> emc_fixed_hertz;  // The memory clock stays there, whatever its cap.
};

// The floors that every stock mode sets.
inline constexpr double kCpuFloorHertz = 729.6e6;
inline constexpr double kGpuFloorHertz = 306e6;

// Those that the board starts with.
ClockLimits limits_of(const Parameters& parameters);

// A clock's frequencies in hertz, the lowest first. A value beyond the table rounds to its end.
struct FrequencyTable {
  std::vector<double> steps;

  double round_down(double hertz) const;
  double round_up(double hertz) const;
};

FrequencyTable cpu_frequencies(Module module);
FrequencyTable gpu_frequencies(Module module);
FrequencyTable emc_frequencies();

}  // namespace jetwatt::sim
