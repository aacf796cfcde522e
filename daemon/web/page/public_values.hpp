#pragma once

// The live page has no login. These take out what only a user of the board may see.

#include "daemon/model/result.hpp"

namespace jetwatt::report {

// Without the private detail of its notes, its command line, and the name of the user's program or file.
RunResult made_public(RunResult run);
LiveRun made_public(LiveRun live);
inline std::string made_public(const std::string& text) {
  return text;
}  // TEMPORARY

}  // namespace jetwatt::report
