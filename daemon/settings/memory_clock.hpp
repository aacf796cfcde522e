#pragma once

// The settings of the memory clock (EMC) on JetPack 5, 6 and 7. `jetson_clocks --store` keeps at most its flags, and
// never its cap or the rate that it is locked at. A call that writes throws std::runtime_error if it fails.

#include "daemon/settings/setting_files.hpp"

namespace jetwatt {

// Those that this board has, in the order in which they must be written.
std::vector<FileSetting> read_memory_clock(const std::string& root);

// The rate's file does, even if the firmware has overridden the rate since. So it is written whatever it reads.
bool shows_what_was_asked(const std::string& path);
void restore_memory_clock(const std::string& root, const std::vector<FileSetting>& saved);

// Lets the clock follow the load again, within its cap.
void free_memory_clock(const std::string& root);

}  // namespace jetwatt
