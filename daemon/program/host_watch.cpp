#include "daemon/program/host_watch.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <utility>

#include "text/strings.hpp"

namespace jetwatt {
namespace {

// Each job waits for at least its period, and for long enough to use no more than its share of a core.
struct Schedule {
  Seconds period;
  double most_cores;

  Seconds wait_after(Seconds cost) const {
    constexpr double kMostPeriods = 8;
    return std::clamp(cost / most_cores, period, kMostPeriods * period);
  }
};
constexpr Schedule kReadings{Seconds(0.5), 0.0015};
constexpr Schedule kStateSamples{Seconds(0.1), 0.0005};
constexpr Schedule kSearchesForRival{Seconds(1.9), 0.0005};

// A thread that is queued for this much of the time is short of cores.
constexpr double kLeastQueuedRatio = 0.1;

Seconds own_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

// The kernel's answer allows for the cpuset, and leaves out cores that are offline.
std::set<int> cores_of(pid_t task) {
  std::set<int> cores;
  cpu_set_t mask{};
  if (sched_getaffinity(task, sizeof mask, &mask) != 0) return cores;
  for (int core = 0, count = CPU_COUNT(&mask); std::ssize(cores) < count; ++core) {
    if (CPU_ISSET(core, &mask)) cores.insert(core);
  }
  return cores;
}

// Threads may be confined to different cores. Those of the threads that queue matter most, and then the busy ones'.
std::set<int> allowed_cores(const std::vector<ThreadUse>& busiest_first) {
  constexpr double kLeastBusyRatio = 0.1;
  std::set<int> of_queued;
  std::set<int> of_busy;
  for (const ThreadUse& thread : busiest_first) {
    if (!of_busy.empty() && (thread.background || thread.busy_ratio() < kLeastBusyRatio)) continue;
    const auto cores = cores_of(thread.tid.value_or(thread.pid));
    of_busy.insert(cores.begin(), cores.end());
    if (thread.queued_ratio >= 2 * kLeastQueuedRatio) of_queued.insert(cores.begin(), cores.end());
  }
  return of_queued.empty() ? of_busy : of_queued;
}

// Only the cores for which the kernel has counted any time.
std::map<int, CoreTimes> times_between(const std::map<int, CoreTimes>& earlier, const std::map<int, CoreTimes>& later) {
  std::map<int, CoreTimes> between;
  for (const auto& [core, times] : later) {
    const auto before = earlier.find(core);
    if (before == earlier.end() || times.all_seconds <= before->second.all_seconds) continue;
    between[core] = {times.idle_seconds - before->second.idle_seconds,
                     times.io_wait_seconds - before->second.io_wait_seconds};
  }
  return between;
}

void share_out_cores(const std::set<int>& cores, const std::map<int, CoreTimes>& times,
                     const std::map<int, double>& running_by_core, HostReading& reading) {
  if (cores.empty()) return;
  const auto allowed = static_cast<double>(cores.size());
  reading.allowed_cores = allowed;
  double idle = 0;
  double own = 0;
  for (const int core : cores) {
    if (!times.contains(core)) return;
    idle += times.at(core).idle_seconds / reading.seconds;
    if (running_by_core.contains(core)) own += running_by_core.at(core);
  }
  reading.idle_cores = std::clamp(idle, 0.0, allowed);
  reading.other_cores = std::max(allowed - *reading.idle_cores - own, 0.0);
}

}  // namespace

// It reads the machine's own /proc even with --root, because the program runs on this machine.
HostWatch::HostWatch(Loop& loop, Handlers handlers)
    : handlers_(std::move(handlers)),
      threads_("/proc", handlers_.list_processes()),
      core_times_(parse_core_times(read_kernel_file("/proc/stat"))),
      reading_timer_(loop),
      sampling_timer_(loop) {
  reading_timer_.after(kReadings.period, [this] { read(); });
  sample_states_after(kStateSamples.period);
}

// At random moments, so that the samples do not keep step with a camera.
void HostWatch::sample_states_after(Seconds mean_wait) {
  if (!threads_.has_busy_threads()) return;
  sampling_timer_.after(mean_wait * std::uniform_real_distribution(0.5, 1.5)(random_), [this] {
    const Seconds before = own_cpu_time();
    threads_.sample_states();
    sample_states_after(kStateSamples.wait_after(own_cpu_time() - before));
  });
}

void HostWatch::read() {
  constexpr double kLeastRivalCores = 0.2;
  const Seconds cpu_time_before = own_cpu_time();
  const auto pids = handlers_.list_processes();
  const auto times_before = std::exchange(core_times_, parse_core_times(read_kernel_file("/proc/stat")));
  const auto core_times = times_between(times_before, core_times_);
  const Instant at = now();
  const double seconds = (at - std::exchange(read_at_, at)).count();
  double io_wait_cores = 0;
  for (const auto& [core, times] : core_times) io_wait_cores += times.io_wait_seconds / seconds;
  auto read_threads = threads_.read(pids, seconds, io_wait_cores);
  if (!threads_.has_processes()) {
    sampling_timer_.cancel();
    return handlers_.on_all_exited();
  }

  HostReading reading{std::move(read_threads.use), at.time_since_epoch().count(), seconds};
  list_busiest(reading.threads);
  const auto cores = reading.threads.empty() ? cores_of(pids.front()) : allowed_cores(reading.threads);
  share_out_cores(cores, core_times, read_threads.running_by_core, reading);
  read_quota(reading);
  reading.swap_in_bytes_per_second = swapped_in_bytes(read_threads.swapped_major_faults) / seconds;
  const Seconds wait = kReadings.wait_after(own_cpu_time() - cpu_time_before);
  const bool lacks_cores = reading.queued_cores ? *reading.queued_cores >= kLeastQueuedRatio
                                                : reading.idle_cores.value_or(1) < kLeastQueuedRatio;
  if (lacks_cores && reading.other_cores >= kLeastRivalCores) reading.rival = find_rival(pids, cores, at);
  reading_timer_.after(wait, [this] { read(); });
  sample_states_after(kStateSamples.period);
  handlers_.on_reading(reading);
}

// The process that has used the most time since the last search, of those that may run on these cores.
std::optional<std::string> HostWatch::find_rival(const std::vector<pid_t>& own, const std::set<int>& cores,
                                                 Instant at) {
  constexpr double kLeastSeconds = 0.2;
  if (at < next_search_for_rival_) return std::nullopt;
  const Seconds cpu_time_before = own_cpu_time();
  const auto earlier = std::exchange(others_cpu_seconds_, {});
  std::optional<std::string> rival;
  double most_seconds = kLeastSeconds;
  for (const pid_t pid : ids_in("/proc")) {
    if (std::ranges::find(own, pid) != own.end()) continue;
    const auto stat = parse_task_stat(read_kernel_file(fmt::format("/proc/{}/stat", pid)));
    if (!stat) continue;
    others_cpu_seconds_[pid] = stat->cpu_seconds;
    if (earlier.empty()) continue;
    const double used_seconds = stat->cpu_seconds - (earlier.contains(pid) ? earlier.at(pid) : 0);
    if (used_seconds < most_seconds ||
        std::ranges::none_of(cores_of(pid), [&](int core) { return cores.contains(core); }))
      continue;
    most_seconds = used_seconds;
    rival = fmt::format("{} (process {})", text::printable(stat->name), pid);
  }
  next_search_for_rival_ = at + kSearchesForRival.wait_after(own_cpu_time() - cpu_time_before);
  return rival;
}

// The busiest thread's group counts. A program may move to another, as when it starts a container.
void HostWatch::read_quota(HostReading& reading) {
  if (!reading.threads.empty()) {
    const ThreadUse& busiest = reading.threads.front();
    const std::string cgroup =
        read_kernel_file(fmt::format("/proc/{}/task/{}/cgroup", busiest.pid, busiest.tid.value_or(busiest.pid)));
    if (!cgroup.empty() && std::exchange(cgroup_, cgroup) != cgroup)
      group_folders_ = cpu_group_folders(cgroup, read_kernel_file("/proc/self/mountinfo"));
  }
  quota_.read(group_folders_, reading.seconds, reading);
}

// The kernel counts the pages from swap only for the whole board. The program gets its share of the major faults.
double HostWatch::swapped_in_bytes(double major_faults) {
  const auto before = std::exchange(board_faults_, std::nullopt);
  if (major_faults <= 0) return 0;
  const std::string vmstat = read_kernel_file("/proc/vmstat");
  const auto count = [&](const char* key) { return value_after(key, vmstat).value_or(0); };
  board_faults_ = {count("pgmajfault"), count("pswpin") + count("zswpin")};
  if (!before) return 0;
  const double share = major_faults / std::max(board_faults_->major - before->major, major_faults);
  return share * (board_faults_->swapped_in_pages - before->swapped_in_pages) * static_cast<double>(getpagesize());
}

}  // namespace jetwatt
