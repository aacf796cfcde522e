#pragma once

// How long a command that ran to its exit worked, and what it drew then, even if that was too short for the sensors.

#include "daemon/model/result.hpp"
#include "daemon/model/sample.hpp"

namespace jetwatt {

struct CommandWork {
  double seconds = 0;
  double watts = 0;
  bool estimated = false;  // From the highest reading, as the power sensor could not follow the work.
};

// Empty if the power is unknown.
std::optional<CommandWork> work_of_command(const PhaseResult& phase, double power_lag_seconds);

// The supply's alarms are counted late, and a start-up thins them out. So this judges those of `window`, which goes on
// after the exit, against the time of the work alone.
void add_late_supply_limits(PhaseResult& phase, const Sample& window, double work_seconds);

}  // namespace jetwatt
