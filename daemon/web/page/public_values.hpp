#pragma once

// The daemon's port has no login, so whatever a page shows passes through here first. Command lines, the names of
// programs and of imported files, and paths are removed. The names of plans and of their phases stay.

#include <string>

#include "daemon/model/result.hpp"

namespace jetwatt::report {

// A message, such as a note or an error.
std::string made_public(std::string message);
RunResult made_public(const RunResult& run);
LiveRun made_public(LiveRun live);

}  // namespace jetwatt::report
