#pragma once

#include <filesystem>

#include "tests/sim/physics/parameters.hpp"

namespace jetwatt::sim {

// Puts nvpmodel, its files and jetson_clocks into a board's tree. The two are scripts that start `tools_program`,
// because jetwatt runs no program through a link that leaves the root.
void install_mode_tools(const Parameters& parameters, const std::filesystem::path& root,
                        const std::filesystem::path& tools_program);

}  // namespace jetwatt::sim
