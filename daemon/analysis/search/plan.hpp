#pragma once

// A search of the clocks as a plan for the run: it turns each phase into a trial, and plans the next one.

#include "daemon/model/board.hpp"
#include "daemon/model/result.hpp"

namespace jetwatt {

// Makes the phase of a trial one in which the command runs to its exit.
void run_once_for_each_trial(PhasePlan& trial, bool warms_up);

// Its first phase has no work, and only shows that each clock takes a cap.
Plan search_plan(SearchPlan search);

// Takes in the last phase, and plans the next trial or ends the plan. Returns why the search cannot go on.
std::optional<Note> plan_next_trial(Plan& plan, RunResult& run);

// Judges a search that has ended against its goal.
void conclude_search(RunResult& run, const Plan& plan, const Board& board);

}  // namespace jetwatt
