#pragma once

// The live page has no login. These take out what only a user of the board may see.

#include "daemon/report/board_view.hpp"

namespace jetwatt::page {

// Without the private detail of its notes, its command line, and the name of the user's program or file.
RunResult made_public(RunResult run);
// Likewise, and without the private detail of its warnings and the names of the GPU's processes.
report::BoardState made_public(report::BoardState state);

}  // namespace jetwatt::page
