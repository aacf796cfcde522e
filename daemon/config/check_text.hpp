#pragma once

// Checks as people write them, in a plan or on the command line. Each function throws InputError.

#include <string>
#include <string_view>

#include "daemon/model/check.hpp"

namespace jetwatt::config {

// "frame"
std::string parse_item_name(std::string_view typed);

// "max_power" or "min_per_second.frame", and its limit. The check covers no phase yet.
Check parse_check(std::string_view title, std::string_view limit);
// "max_power=15W"
Check parse_check_option(std::string_view typed);

}  // namespace jetwatt::config
