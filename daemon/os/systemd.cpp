#include "daemon/os/systemd.hpp"

#include <fmt/core.h>
#include <systemd/sd-daemon.h>

#include "text/strings.hpp"

namespace jetwatt {

ServiceManager::ServiceManager(Loop& loop, std::function<std::string()> status)
    : status_(std::move(status)), watchdog_(loop) {
  std::uint64_t microseconds = 0;
  if (sd_watchdog_enabled(0, &microseconds) > 0)
    watchdog_.every(Seconds(static_cast<double>(microseconds) * 1e-6) / 3, [this] { notify("WATCHDOG=1"); });
}

void ServiceManager::notify(const std::string& state) const {
  // A line break in the status would start another assignment.
  sd_notify(0, fmt::format("{}\nSTATUS={}", state, text::printable(status_())).c_str());
}

}  // namespace jetwatt
