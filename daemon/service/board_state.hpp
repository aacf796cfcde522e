#pragma once

// What `status` and the live page both gather for the view of the board.

#include "daemon/config/config.hpp"
#include "daemon/report/board_view.hpp"

namespace jetwatt {

report::BoardState board_state(Board board, const config::Config& config, std::optional<LiveRun> run,
                               Throttling throttling);
// A mode that was not put back, and blocked scheduled runs. It reads the disk, so it can hang, but it does not throw.
std::vector<Warning> stored_warnings(const config::Config& config, const std::optional<LiveRun>& run);

}  // namespace jetwatt
