#pragma once

#include "daemon/config/config.hpp"

namespace jetwatt {

// Samples and serves until SIGTERM or SIGINT. SIGHUP reloads the configuration.
void run_daemon(const config::Overrides& overrides);

}  // namespace jetwatt
