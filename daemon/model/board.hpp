#pragma once

#include <map>

#include "sensors/readings.hpp"

namespace jetwatt {

struct SourceHealth {
  std::string name;
  bool up = false;
  bool was_up = false;
  std::uint64_t errors = 0;
  std::vector<sensors::Problem> problems;
};

// The board now: the readings of every source that is fresh, and totals since sampling began.
struct Board : sensors::Readings {
  std::vector<SourceHealth> sources;
  std::map<std::string, double> rail_joules;
  std::optional<double> module_joules;
  std::optional<double> module_peak_watts;

  bool simulated() const { return identity && identity->simulated; }
  std::optional<double> module_watts() const { return power ? power->module_watts : std::nullopt; }
  const sensors::Rail* rail(const std::string& name) const;
  const sensors::ClockDomain* clock(const std::string& name) const;
  const sensors::Zone* hottest_zone() const;
  std::optional<double> gpu_load_ratio() const;
  // How long that may go on showing a load that has ended.
  double gpu_load_lag_seconds() const;
  // Unknown without a cooling device or a driver that says.
  std::optional<bool> thermal_throttled() const;
  // Those that thermal throttling does not explain.
  std::vector<sensors::ModeMismatch> mode_mismatches() const;
  std::optional<bool> mode_applied() const;
};

}  // namespace jetwatt
