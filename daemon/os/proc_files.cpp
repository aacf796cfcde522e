#include "daemon/os/proc_files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>

#include "text/strings.hpp"

namespace jetwatt {
namespace {

using Words = std::vector<std::string_view>;

double number_in(const Words& words, std::size_t place) {
  return place < words.size() ? static_cast<double>(text::parse_integer(words[place]).value_or(0)) : 0;
}

int integer_in(const Words& words, std::size_t place) {
  constexpr double kLargest = 1 << 30;
  return static_cast<int>(std::clamp(number_in(words, place), -kLargest, kLargest));
}

double seconds_in(const Words& words, std::size_t place) {
  static const auto ticks_per_second = static_cast<double>(sysconf(_SC_CLK_TCK));
  return number_in(words, place) / ticks_per_second;
}

bool lists_cpu(std::string_view controllers) {
  return std::ranges::count(text::split(controllers, ','), "cpu") > 0;
}

struct CpuGroup {
  std::string_view path;
  bool first_version = false;
};

// Where both versions are mounted, a controller that the first has is missing from the second.
CpuGroup cpu_group_in(std::string_view cgroup) {
  CpuGroup group;
  for (const auto line : text::split(cgroup, '\n')) {
    const auto fields = text::split(line, ':');
    if (fields.size() < 3) continue;
    const auto path = line.substr(fields[0].size() + fields[1].size() + 2);
    if (lists_cpu(fields[1])) return {path, true};
    if (fields[1].empty()) group.path = path;
  }
  return group;
}

}  // namespace

Descriptor open_kernel_file(const std::string& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

// A file of several records gives only whole ones, so a read can fall short of the buffer before the end. It then falls
// short by less than a record.
std::string read_kernel_file(const Descriptor& file) {
  constexpr ssize_t kSurelyLastBytes = 1024;
  constexpr std::size_t kLargestFileBytes = 4U << 20U;  // The longest is mountinfo, with about 200 bytes a mount.
  std::string content;
  std::array<char, 4096> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  for (ssize_t bytes = kSurelyLastBytes; file && bytes >= kSurelyLastBytes;) {
    bytes = pread(file.get(), buffer.data(), buffer.size(), static_cast<off_t>(content.size()));
    if (bytes > 0) content.append(buffer.data(), static_cast<std::size_t>(bytes));
    if (content.size() > kLargestFileBytes) return {};
  }
  return content;
}

std::string read_kernel_file(const std::string& path) {
  return read_kernel_file(open_kernel_file(path));
}

std::vector<pid_t> ids_in(const std::string& folder) {
  std::vector<pid_t> ids;
  const std::unique_ptr<DIR, int (*)(DIR*)> entries(opendir(folder.c_str()), closedir);
  if (!entries) return ids;
  while (const dirent* entry = readdir(entries.get())) {
    if (const auto id = text::parse_integer(entry->d_name)) ids.push_back(static_cast<pid_t>(*id));
  }
  return ids;
}

// The name may contain anything, brackets too.
std::optional<TaskStat> parse_task_stat(std::string_view stat) {
  const auto name_start = stat.find('(');
  const auto name_end = stat.rfind(')');
  if (name_end == std::string_view::npos || name_start > name_end) return std::nullopt;
  // The places of the words after the name. Each is three less than its number in proc(5).
  enum Place {
    kState,
    kParent,
    kMajorFaults = 9,
    kUser = 11,
    kSystem,
    kChildrenUser,
    kChildrenSystem,
    kNice = 16,
    kThreads,
    kStart = 19,
    kCore = 36,
    kPolicy = 38
  };
  const Words words = text::words(stat.substr(name_end + 1));
  if (words.size() <= kStart) return std::nullopt;
  constexpr int kNiceOfIdlePolicy = 20;
  const int policy = integer_in(words, kPolicy);
  int nice = integer_in(words, kNice);
  if (policy == SCHED_IDLE) nice = kNiceOfIdlePolicy;
  if (policy == SCHED_FIFO || policy == SCHED_RR) nice = 0;
  return TaskStat{.name = std::string(stat.substr(name_start + 1, name_end - name_start - 1)),
                  .state = words[kState].front(),
                  .parent = integer_in(words, kParent),
                  .major_faults = number_in(words, kMajorFaults),
                  .cpu_seconds = seconds_in(words, kUser) + seconds_in(words, kSystem),
                  .children_cpu_seconds = seconds_in(words, kChildrenUser) + seconds_in(words, kChildrenSystem),
                  .nice = nice,
                  .threads = integer_in(words, kThreads),
                  .start_seconds = seconds_in(words, kStart),
                  .core = integer_in(words, kCore)};
}

std::optional<SchedulerTimes> parse_schedstat(std::string_view schedstat) {
  constexpr double kNanosecond = 1e-9;
  const Words words = text::words(schedstat);
  const double times_run = number_in(words, 2);
  if (times_run <= 0) return std::nullopt;
  return SchedulerTimes{number_in(words, 0) * kNanosecond, number_in(words, 1) * kNanosecond};
}

std::optional<double> value_after(std::string_view key, std::string_view lines) {
  for (const auto line : text::split(lines, '\n')) {
    if (!line.starts_with(key)) continue;
    const Words words = text::words(line);
    if (words.size() > 1 && words[0] == key) return number_in(words, 1);
  }
  return std::nullopt;
}

std::map<int, CoreTimes> parse_core_times(std::string_view stat) {
  enum Place { kUser = 1, kIdle = 4, kIoWait, kSteal = 8 };
  std::map<int, CoreTimes> cores;
  for (const auto line : text::split(stat, '\n')) {
    if (!line.starts_with("cpu") || line.starts_with("cpu ")) continue;
    const Words words = text::words(line.substr(3));
    CoreTimes& core = cores[integer_in(words, 0)];
    core.io_wait_seconds = seconds_in(words, kIoWait);
    core.idle_seconds = seconds_in(words, kIdle) + core.io_wait_seconds;
    for (std::size_t place = kUser; place <= kSteal; ++place) core.all_seconds += seconds_in(words, place);
  }
  return cores;
}

// A container may have only its own group mounted, and a group outside this process's namespace has ".." in its path.
std::vector<std::string> cpu_group_folders(std::string_view cgroup, std::string_view mountinfo) {
  enum Place { kRoot = 3, kMountPoint, kLeastWords = 10 };
  const CpuGroup group = cpu_group_in(cgroup);
  for (const auto line : text::split(mountinfo, '\n')) {
    const Words words = text::words(line);
    if (words.size() < kLeastWords) continue;
    const auto type = words[words.size() - 3];
    if (group.first_version ? type != "cgroup" || !lists_cpu(words.back()) : type != "cgroup2") continue;
    const auto root = words[kRoot] == "/" ? std::string_view() : words[kRoot];
    if (!(std::string(group.path) + '/').starts_with(std::string(root) + '/')) continue;
    std::vector<std::string> folders{std::string(words[kMountPoint])};
    for (const auto part : text::split(group.path.substr(root.size()), '/')) {
      if (part == "..") return {};
      if (!part.empty()) folders.push_back(folders.back() + '/' + std::string(part));
    }
    return folders;
  }
  return {};
}

}  // namespace jetwatt
