#pragma once

// The files of /proc and of control groups, as proc(5) describes them.

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "files/descriptor.hpp"

namespace jetwatt {

// Each is empty if the file cannot be read, as when its process has gone. So is a file of more than 4 MiB.
Descriptor open_kernel_file(const std::string& path);
std::string read_kernel_file(const Descriptor& file);
std::string read_kernel_file(const std::string& path);

// The ids of the processes or threads in a folder.
std::vector<pid_t> ids_in(const std::string& folder);

// Of a process or of a thread.
struct TaskStat {
  std::string name;
  char state = 0;
  pid_t parent = 0;
  double major_faults = 0;
  double cpu_seconds = 0;
  double children_cpu_seconds = 0;  // Of those that it has waited for.
  int nice = 0;                     // The policy SCHED_IDLE counts as 20, and the real-time ones as 0.
  int threads = 0;
  double start_seconds = 0;  // Since the boot.
  int core = 0;              // On which it last ran.

  // A process whose first thread has ended shows as a zombie while its other threads run.
  bool has_exited() const { return state == 'Z' && threads <= 1; }
};
std::optional<TaskStat> parse_task_stat(std::string_view stat);

struct SchedulerTimes {
  double running_seconds = 0;
  double queued_seconds = 0;
};
// Empty for the zeros of a kernel that does not count.
std::optional<SchedulerTimes> parse_schedstat(std::string_view schedstat);

// The number after `key` at the start of a line, as in "read_bytes: 4096".
std::optional<double> value_after(std::string_view key, std::string_view lines);

struct CoreTimes {
  double idle_seconds = 0;  // It includes the next.
  double io_wait_seconds = 0;
  double all_seconds = 0;
};
// By core, from /proc/stat.
std::map<int, CoreTimes> parse_core_times(std::string_view stat);

// The folders of the control group that holds a process's CPU quota, and of those above it, as far as they are mounted.
std::vector<std::string> cpu_group_folders(std::string_view cgroup, std::string_view mountinfo);

}  // namespace jetwatt
