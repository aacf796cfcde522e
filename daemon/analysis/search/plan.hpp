#pragma once

// A search of the clocks as a plan for the run: it turns each phase into a trial, and plans the next one.

#include "daemon/model/board.hpp"
#include "daemon/model/result.hpp"

namespace jetwatt {

// Its first phase has no work, and only shows that each clock takes a cap.
Plan search_plan(SearchPlan search);

// Takes in the last phase, and plans the next trial or ends the plan. Returns why the search cannot go on.
std::optional<Note> plan_next_trial(Plan& plan, RunResult& run);

// Judges a search that has ended against its goal.
void conclude_search(RunResult& run, const Plan& plan, const Board& board);

}  // namespace jetwatt
