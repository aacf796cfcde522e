#pragma once

// The files in which the board keeps its settings. Paths are the board's own, and `root` is put before them.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sensors/sysfs/board_files.hpp"

namespace jetwatt {

struct FileSetting {
  std::string path;
  std::string value;
};

// For reading the board as its sensors do.
sensors::BoardFiles files_under(const std::string& root);

// The file that `path` leads to. Empty if there is none, or if a link leads out of the root: that file would belong to
// another board than the one that is read.
std::optional<std::string> file_under_root(const std::string& root, const std::string& path);

// Empty if it cannot be read.
std::optional<std::string> read_setting(const std::string& root, const std::string& path);
// Only a reading shows whether it took effect. Throws std::runtime_error, naming the file.
void write_setting(const std::string& root, const FileSetting& setting);

// Names the first file that does not have its value, if any.
std::optional<std::string> first_difference(const std::string& root, const std::vector<FileSetting>& settings);

// The value that a file has without jetson_clocks, if that changes it. The kernel raises a floor of 0 to the lowest
// clock.
std::optional<std::string> unpinned_value(std::string_view path);

// As `jetson_clocks --store` writes them: a line of "path:value" for each.
std::vector<FileSetting> parse_settings(std::string_view lines);
std::string settings_text(const std::vector<FileSetting>& settings);

}  // namespace jetwatt
