#pragma once

#include "daemon/model/board.hpp"
#include "daemon/model/result.hpp"
#include "daemon/model/sample.hpp"

namespace jetwatt {

// Adds rate, efficiency and share of peak to a run of `exec` whose phase was measured over `window`, with a note on
// anything that looks wrong. The GPU is known only from the board's files: a CUDA context would disturb the command.
void rate_command(RunResult& run, const ProgramPlan& plan, const Sample& window, const Board& board);

}  // namespace jetwatt
