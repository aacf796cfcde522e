#pragma once

// JetPack's two programs, for the simulated board. Each takes its arguments, and returns its exit status.

#include <vector>

#include "tests/sim/tools/board_access.hpp"

namespace jetwatt::sim {

int nvpmodel(const BoardAccess& board, const std::vector<std::string>& arguments);
int jetson_clocks(const BoardAccess& board, const std::vector<std::string>& arguments);

}  // namespace jetwatt::sim
