#pragma once

// What the checks in check.cpp observe of the user's program: its counters and timers, and how long it worked.

#include "daemon/model/check.hpp"

namespace jetwatt {

CheckType::Observed item_rate(const CheckType::Subject& of);
CheckType::Observed item_energy(const CheckType::Subject& of);
CheckType::Observed item_gap(const CheckType::Subject& of);
CheckType::Observed timer_p99(const CheckType::Subject& of);

// The time that the energy above the lowest power would take at the highest. Empty unless the power rose clearly.
std::optional<double> seconds_at_highest_power(const PhaseResult& phase);
// Both are set if a command's work was too short for the power sensor, whose readings trail it. Without an item, the
// energy is the whole command's.
std::optional<std::string> doubt_about_power(const RunResult& run, const PhaseResult& phase);
std::optional<std::string> doubt_about_energy(const RunResult& run, const PhaseResult& phase,
                                              const std::optional<std::string>& item);

}  // namespace jetwatt
