#pragma once

#include "daemon/model/result.hpp"
#include "daemon/model/sample.hpp"

namespace jetwatt {

// Says which of a measured phase's quantities cannot be trusted, and withdraws the figures that rest on them.
// `readings` is its reviewed samples merged.
void add_doubts(PhaseResult& phase, const Sample& readings, const BoardSummary& board);

}  // namespace jetwatt
