#pragma once

// The table of modules in config/boards.yaml.

#include <string>
#include <string_view>
#include <vector>

#include "sensors/rail_tree.hpp"
#include "sensors/readings.hpp"

namespace jetwatt::sensors {

struct Module {
  Identity identity;  // The part of it that every board with this module has in common.
  std::vector<std::string> compatible;
  RailTree tree;
  std::vector<std::string> monitors;  // I2C addresses.
};

// By the content of the device tree's `compatible` file. Null if the module is not in the table.
const Module* find_module(std::string_view compatible);

// For a board that is not known: of the trees whose module rails are all among `names`, the one that explains the
// most of them. Without one, an empty tree, which gives no total.
const RailTree& find_rail_tree(const std::vector<std::string>& names);

// Applies the table to rails known only by name, such as those of a log.
Power power_from_rails(std::vector<Rail> rails);

}  // namespace jetwatt::sensors
