#include <cmath>

#include "daemon/program/cpu_quota.hpp"
#include "daemon/program/framework_watch.hpp"
#include "daemon/program/thread_reader.hpp"
#include "sensors/sources/sources.hpp"
#include "tests/fuzz/fuzz.hpp"
#include "tests/support/scratch.hpp"
#include "text/strings.hpp"

namespace jetwatt::testing {
namespace {

constexpr const char* kFiles[] = {"proc/7/stat",
                                  "proc/7/status",
                                  "proc/7/maps",
                                  "proc/7/task/7/stat",
                                  "proc/7/task/7/schedstat",
                                  "proc/7/task/7/io",
                                  "proc/stat",
                                  "proc/meminfo",
                                  "proc/vmstat",
                                  "group/cpu.max",
                                  "group/cpu.stat",
                                  "group/cpu.cfs_quota_us",
                                  "group/cpu.cfs_period_us"};

bool is_ratio(std::optional<double> value) {
  return !value || (*value >= 0 && *value <= 1);
}

}  // namespace

// Form feeds part the input into the contents of kFiles: of all of them, and then of all again a second later.
void fuzz(std::string_view input) {
  static const Scratch root;
  const std::string folder = root.path();
  const auto contents = text::split(input, '\f');
  std::size_t next = 0;
  const auto write_files = [&] {
    for (const char* file : kFiles) root.write(file, std::string(next < contents.size() ? contents[next++] : ""));
  };

  write_files();
  frameworks_in(folder + "/proc/7/maps");
  ThreadReader threads(folder + "/proc", {7});
  CpuQuotaReader quota;
  HostUse use;
  quota.read({folder + "/group"}, 1, use);
  const auto activity = sensors::make_activity_source({folder, std::make_shared<sensors::ReadWatch>()});
  sensors::Readings readings;
  activity->read({}, readings);

  write_files();
  threads.sample_states();
  use = threads.read({7}, 1, 0.5).use;
  for (const ThreadUse& thread : use.threads) {
    require(text::printable(thread.name) == thread.name, "a thread's name is printable");
    require(is_ratio(thread.queued_ratio) && is_ratio(thread.disk_ratio), "a thread's waits are shares of the time");
  }
  quota.read({folder + "/group"}, 1, use);
  require(is_ratio(use.quota_throttled_ratio) && std::isfinite(use.quota_cores.value_or(0)), "a quota is finite");
  activity->read(std::chrono::steady_clock::time_point(std::chrono::seconds(1)), readings);
  if (readings.activity) require(is_ratio(readings.activity->cpu_ratio), "the CPU's load is a ratio");
}

}  // namespace jetwatt::testing
