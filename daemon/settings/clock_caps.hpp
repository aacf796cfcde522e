#pragma once

#include "daemon/model/plan.hpp"

namespace jetwatt {

// Writes the caps that are given to the board under `root`. Only a reading shows whether they took effect. Throws
// std::runtime_error, naming the clock or the file.
void write_clock_caps(const std::string& root, const ClockCaps& caps);

}  // namespace jetwatt
