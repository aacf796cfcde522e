#pragma once

#include "daemon/model/board.hpp"
#include "daemon/model/plan.hpp"
#include "daemon/model/result.hpp"

namespace jetwatt {

// Idle, the full load, then `points` holds from the highest down. An end that is not given is measured.
Plan curve_plan(const std::vector<workloads::Load>& loads, double seconds, int points, const CurveRange& range);

// Sets the target and name of a curve's next hold from the phases so far. Returns why it cannot, if it cannot.
std::optional<Note> aim_curve_hold(Plan& plan, const RunResult& run);

// The budget that the user gave. A mode's or a driver's own does not limit the choice of the best point.
std::optional<double> given_budget_watts(const RunResult& run);
// Whether the point may be named the best: no budget was given, or its power is known to be within it.
bool fits_budget(const RunResult& run, const CurvePoint& point);
// For a curve whose points that did work all lie above the budget.
CheckResult nothing_fits_budget(const RunResult& run, const CurvePoint& lowest);

// The phases that settled, by rising power.
std::vector<LoadPoint> curve_of(const RunResult& run);

// Stores the curve in a run that has ended, with what follows from it.
void conclude_curve(RunResult& run);

// Why the board's present mode and clocks could not be put back and verified, if they could not.
std::optional<std::string> mode_sweep_obstacle(const Board& board);

// The same phase in each declared mode. The board has no obstacle.
Plan mode_sweep_plan(const Board& board, const PhasePlan& work, bool pinned);

// How the board differs from having this mode in force, if it does. Without `pinned`, any clocks will do.
std::optional<std::string> mode_shortfall(const Board& board, int id, std::optional<bool> pinned);

// The user's command in each power mode: which mode is the fastest, and which takes the least energy.

// What the modes are ranked by, for each item or else for the whole command. Empty for a mode that failed.
std::optional<double> time_cost(const CommandPoint& point);
std::optional<double> energy_cost(const CommandPoint& point);

// A point for each mode in which the command ran to its end, by rising power. They are ranked by the most numerous
// item that every mode counted: of those `declared` with --count, if there are any.
std::vector<CommandPoint> command_curve_of(const RunResult& run, const Items& declared = {});
// Why no point of that curve is the best, although they have an energy.
std::optional<std::string> doubt_about_least_energy(const RunResult& run, const std::vector<CommandPoint>& curve);

// Leaves the warm-up out of the phases to come, once a phase has got past it.
std::optional<Note> warm_up_only_once(Plan& plan, const RunResult& run);

// Stores the curve in a run that has ended, with its notes and checks.
void conclude_command_sweep(RunResult& run, const Plan& plan, const Board& board);

}  // namespace jetwatt
