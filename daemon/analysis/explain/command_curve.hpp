#pragma once

// The user's command in each power mode: which mode is the fastest, and which takes the least energy.

#include "daemon/model/result.hpp"

namespace jetwatt {

// What the modes are ranked by, for each item or else for the whole command. Empty for a mode that failed.
std::optional<double> time_cost(const CommandPoint& point);
std::optional<double> energy_cost(const CommandPoint& point);

// A point for each mode in which the command ran to its end, by rising power. They are ranked by the most numerous
// item that every mode counted: of those `declared` with --count, if there are any.
std::vector<CommandPoint> command_curve_of(const RunResult& run, const Items& declared = {});

// Leaves the warm-up out of the phases to come, once a phase has got past it.
std::optional<Note> warm_up_only_once(Plan& plan, const RunResult& run);

// Stores the curve in a run that has ended, with its notes and checks.
void conclude_command_sweep(RunResult& run, const Plan& plan, const Board& board);

}  // namespace jetwatt
