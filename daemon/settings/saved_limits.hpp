#pragma once

#include "daemon/config/config.hpp"
#include "daemon/settings/saved_mode.hpp"

namespace jetwatt {

// Writes saved limits back, without waiting for them to take effect. Throws std::runtime_error.
void write_back_limits(const std::string& root, const SavedMode& saved);

// The same, but it verifies them, and goes on after a file that fails. Returns what the board is back in.
std::string restore_limits(const config::Config& config, const SavedMode& saved);

}  // namespace jetwatt
