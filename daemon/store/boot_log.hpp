#pragma once

#include <optional>
#include <string>

namespace jetwatt {

// Whether the system's log of boots, /var/log/wtmp, shows that the boot of this moment ended in an orderly shutdown.
// Empty if the log does not show its end.
std::optional<bool> shut_down_orderly_after(const std::string& root, double timestamp_seconds);

}  // namespace jetwatt
