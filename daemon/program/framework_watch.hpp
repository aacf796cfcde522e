#pragma once

#include <sys/types.h>

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "daemon/model/program_protocol.hpp"
#include "daemon/os/loop.hpp"

namespace jetwatt {

// Those whose libraries are in the first 20,000 lines of a file like /proc/PID/maps.
std::set<Framework> frameworks_in(const std::string& maps_file);

// Notes the frameworks that the user's program loads. It looks often at first, and then seldom.
class FrameworkWatch {
 public:
  using ListProcesses = std::function<std::vector<pid_t>()>;

  // Without `processes`, it looks once, at all that use the GPU.
  FrameworkWatch(Loop& loop, ListProcesses processes);

  std::vector<Framework> seen() const { return {seen_.begin(), seen_.end()}; }

 private:
  void look_after(Seconds wait);

  ListProcesses processes_;
  std::set<Framework> seen_;
  Timer timer_;
};

}  // namespace jetwatt
