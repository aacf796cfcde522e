#pragma once

// The user's command in each power mode: which mode is the fastest, and which takes the least energy.

#include "daemon/model/result.hpp"

namespace jetwatt {

// What the modes are ranked by, for each item or else for the whole command. Empty for a mode that failed.
std::optional<double> time_cost(const CurvePoint& point);
std::optional<double> energy_cost(const CurvePoint& point);

// A point for each mode in which the command ran to its end, by rising power. They are ranked by the most numerous
// item that every mode counted: of those `declared` with --count, if there are any.
std::vector<CurvePoint> command_curve_of(const RunResult& run, const Items& declared = {});

// Stores the curve in a run that has ended, with its notes and verdict.
void conclude_command_sweep(RunResult& run, const Items& declared);

}  // namespace jetwatt
