#pragma once

// What the checks in check.cpp observe of the user's program: its counters and timers, and how long it worked.

#include "daemon/model/check.hpp"

namespace jetwatt {

CheckType::Observed item_rate(const CheckType::Subject& of);
CheckType::Observed item_energy(const CheckType::Subject& of);
CheckType::Observed item_gap(const CheckType::Subject& of);
CheckType::Observed timer_p99(const CheckType::Subject& of);

// The phase without a program's start-up and long pauses.
double working_seconds(const PhaseResult& phase);
// The doubt about the power of a command whose work took only `seconds`, since the readings trail it.
std::optional<std::string> too_short_for_power_sensor(const CheckType::Subject& of, double seconds);

}  // namespace jetwatt
