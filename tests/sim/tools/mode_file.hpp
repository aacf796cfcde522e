#pragma once

// nvpmodel.conf, read as strictly as nvpmodel reads it. jetwatt's own reader forgives more, and is not used here, so
// that a file which jetwatt writes is judged by other code.

#include <string>
#include <string_view>
#include <vector>

namespace jetwatt::sim {

struct ModeLine {
  std::string parameter;
  std::string argument;
  std::string path;
  std::string value;  // As it is written to the path: a clock's -1 is the largest integer.
};

struct DeclaredMode {
  int id = 0;
  std::string name;
  std::vector<ModeLine> lines;
};

// Throws std::runtime_error, which names the first wrong line.
std::vector<DeclaredMode> parse_mode_file(std::string_view content);

}  // namespace jetwatt::sim
