// After a run that ended in a restart of the board, no scheduled run starts until a person has acknowledged it.
#pragma once

#include "daemon/analysis/diagnose/warnings.hpp"
#include "daemon/config/config.hpp"

namespace jetwatt {

// These throw if the history or the list of restarts cannot be used.

// Changes nothing.
std::optional<Warning> restart_block(const config::Config& config);
// The same, but it also notes the restart in a file, so that the block stays when the run is deleted from the history.
std::optional<Warning> record_restart_block(const config::Config& config);
// Lifts the block, and returns the runs that caused it.
std::vector<std::int64_t> acknowledge_restarts(const config::Config& config);

}  // namespace jetwatt
