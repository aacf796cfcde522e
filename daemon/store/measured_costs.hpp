#pragma once

// The costs of an event that soaks have measured. They have a small file in the state folder, so that they outlast the
// retention of their runs, and so that `status` need not search the history.

#include "daemon/model/result.hpp"

namespace jetwatt {

// None if the file is missing or unreadable. It waits for the disk.
MeasuredCosts read_measured_costs(const std::string& state_dir);
// The same, but none if the disk is slow to answer.
MeasuredCosts read_measured_costs_quickly(const std::string& state_dir);

// Puts the run's fits in place of earlier ones. False if it has none.
bool add_measured_costs(MeasuredCosts& costs, const RunResult& run);
// Adds them to the file. A failure is only logged.
void save_measured_costs(const std::string& state_dir, const RunResult& run);

}  // namespace jetwatt
