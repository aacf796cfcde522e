#include "daemon/settings/clock_caps.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include "daemon/settings/memory_clock.hpp"
#include "files/descriptor.hpp"
#include "sensors/sysfs/devices.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

enum ClockIndex { kCpu, kGpu, kMemory };

constexpr double kKilohertz = 1e3;
constexpr double kSameClockRatio = 1.01;

// Thor's GPU has over a hundred steps. Those that are kept are evenly spaced, and include the ends.
std::vector<double> thinned(const std::vector<double>& steps, double also_hertz) {
  if (steps.size() <= kMostClockSteps) return steps;
  std::set<double> kept;
  constexpr std::size_t kGaps = kMostClockSteps - 2;
  for (std::size_t i = 0; i <= kGaps; ++i) kept.insert(steps[i * (steps.size() - 1) / kGaps]);
  if (std::ranges::binary_search(steps, also_hertz)) kept.insert(also_hertz);
  return {kept.begin(), kept.end()};
}

// The step that a cap allows, or the cap itself if it is under all of them.
double step_within(const std::vector<double>& table, double cap_hertz) {
  const auto above = std::ranges::upper_bound(table, cap_hertz * 1.001);
  return above == table.begin() ? cap_hertz : *(above - 1);
}

}  // namespace

bool is_cap_file(const std::string& path) {
  return path.ends_with("max_freq") || path.ends_with("_cap/emc") || path.ends_with("emc_iso_cap");
}

ClockCapFiles::ClockCapFiles(std::string root) : root_(std::move(root)), modes_(read_mode_file(root_)) {
  find_cpu();
  find_gpu();
  find_memory();
  for (std::size_t i = 0; i < clocks_.size(); ++i) {
    auto& table = clocks_[i].table_hertz;
    if (table.empty()) continue;
    const double floor_hertz = std::min(modes_.lowest_floor_hertz(kClockTypes[i]), table.back());
    std::erase_if(table, [&](double step) { return step * kSameClockRatio < floor_hertz; });
  }
}

std::vector<double> ClockCapFiles::table_in(const std::string& path, double hertz_per_unit) const {
  sensors::Problems ignored;
  std::set<double> steps;
  for (const auto step : sensors::read_frequency_table(files_under(root_), path, ignored))
    steps.insert(static_cast<double>(step) * hertz_per_unit);
  return {steps.begin(), steps.end()};
}

void ClockCapFiles::find_cpu() {
  Clock& cpu = clocks_[kCpu];
  cpu.hertz_per_unit = kKilohertz;
  const auto files = files_under(root_);
  std::set<std::string> clusters;
  const std::string online = read_setting(root_, std::string(sensors::kCpuFolder) + "/online").value_or("");
  for (const auto core : sensors::parse_cores(online)) {
    const std::string folder = fmt::format("{}/cpu{}/", sensors::kCpuFolder, core);
    for (const auto& state : files.list(folder + "cpuidle"))
      pinning_flags_.push_back(fmt::format("{}cpuidle/{}/disable", folder, state));
    const auto cap = file_under_root(root_, folder + "cpufreq/scaling_max_freq");
    if (!cap || !clusters.insert(*cap).second) continue;
    cpu.caps.push_back(folder + "cpufreq/scaling_max_freq");
    cpu.floors.push_back(folder + "cpufreq/scaling_min_freq");
    const auto table = table_in(folder + "cpufreq/scaling_available_frequencies", kKilohertz);
    if (clusters.size() == 1) cpu.table_hertz = table;
    std::erase_if(cpu.table_hertz, [&](double step) { return !std::ranges::binary_search(table, step); });
  }
}

void ClockCapFiles::find_gpu() {
  const std::string folder = sensors::find_gpu_devfreq(files_under(root_).list(sensors::kDevfreqClass));
  if (folder.empty()) return;
  clocks_[kGpu] = {{folder + "/max_freq"}, {folder + "/min_freq"}, 1, table_in(folder + "/available_frequencies", 1)};
  pinning_flags_.push_back(folder + "/device/railgate_enable");
}

// Its floor is one of the settings of memory_clock.hpp.
void ClockCapFiles::find_memory() {
  Clock& memory = clocks_[kMemory];
  const auto cap = sensors::find_emc_cap_hertz(files_under(root_));
  if (!cap) return;
  memory.table_hertz = table_in("/sys/class/devfreq/bwmgr/available_frequencies", 1);
  if (memory.table_hertz.empty())
    memory.table_hertz = table_in("/sys/kernel/debug/bpmp/debug/emc/possible_rates", kKilohertz);
  if (!memory.table_hertz.empty()) memory.caps = {cap->path()};
}

std::optional<double> ClockCapFiles::hertz_in(const Clock& clock, const std::string& path) const {
  const auto value = text::parse_number(read_setting(root_, path).value_or(""));
  return value ? std::optional(*value * clock.hertz_per_unit) : std::nullopt;
}

// A cap of 0 is lifted.
std::optional<double> ClockCapFiles::original_hertz(const Clock& clock) const {
  double lowest = clock.table_hertz.back();
  for (const auto& path : clock.caps) {
    const auto cap = hertz_in(clock, path);
    if (!cap) return std::nullopt;
    if (*cap > 0) lowest = std::min(lowest, step_within(clock.table_hertz, *cap));
  }
  return lowest;
}

bool ClockCapFiles::has_raised_floor(const Clock& clock) const {
  return std::ranges::any_of(clock.floors, [&](const std::string& path) {
    return hertz_in(clock, path) > clock.table_hertz.front() * kSameClockRatio;
  });
}

void ClockCapFiles::require_writable(const Clock& clock, const char* title) const {
  for (const auto& path : clock.caps) {
    const std::string file = file_under_root(root_, path).value_or("");
    if (const Descriptor opened(open(file.c_str(), O_WRONLY | O_CLOEXEC)); opened) continue;
    throw std::runtime_error(fmt::format("the {} clock cannot be set, as {} cannot be written: {}{}", title, path,
                                         std::strerror(errno),
                                         errno == EROFS ? ". Run this on the host, and not in a container" : ""));
  }
}

void ClockCapFiles::describe(const Board& board, bool past_mode, SearchPlan& plan) const {
  if (clocks_[kCpu].table_hertz.empty())
    throw std::runtime_error("the CPU clock cannot be set, as cpufreq lists no frequencies: is this a Jetson?");
  if (clocks_[kGpu].table_hertz.empty()) {
    throw std::runtime_error(fmt::format(
        "the GPU clock cannot be set, as {} has no GPU with a table of frequencies. On a Jetson it appears once the "
        "GPU has been used: run `jetwatt check` first",
        sensors::kDevfreqClass));
  }
  if (clocks_[kMemory].caps.empty()) {
    plan.notes.emplace_back("memory_clock_left_out",
                            "the memory clock cannot be set, as its cap or its table of rates is missing, so it stays "
                            "as it is. Up to JetPack 6 the table needs debugfs at /sys/kernel/debug");
  }
  Search& search = plan.search;
  std::vector<std::string> held_by_mode;
  for (std::size_t i = 0; i < clocks_.size(); ++i) {
    const Clock& clock = clocks_[i];
    const ClockType& type = kClockTypes[i];
    if (clock.caps.empty()) continue;
    require_writable(clock, type.title);
    const auto original = original_hertz(clock);
    if (!original) throw std::runtime_error(fmt::format("the cap on the {} clock cannot be read", type.title));
    search.original.*type.cap = original;
    search.original_pinned = search.original_pinned || has_raised_floor(clock);

    const double highest = std::max(*original, modes_.highest_cap_hertz(type));
    const double present = std::max(*original, modes_.present_cap_hertz(type).value_or(*original));
    auto steps = clock.table_hertz;
    const auto drop_above = [&](double hertz) {
      return std::erase_if(steps,
                           [&](double step) { return step > std::max(hertz * kSameClockRatio, clock.table_hertz[0]); });
    };
    drop_above(highest);
    if (!past_mode && drop_above(present) > 0) held_by_mode.emplace_back(type.title);
    search.steps.*type.steps = thinned(steps, *original);
  }
  const auto* memory = board.clock("emc");
  if (search.original.emc_hertz && memory != nullptr && memory->locked_hertz) search.original_pinned = true;
  if (search.original_pinned) {
    plan.notes.emplace_back("clocks_unpinned",
                            "the clocks were pinned at the start. Every other setting is measured with dynamic clocks, "
                            "and the pinning is put back afterwards");
  }
  if (!held_by_mode.empty()) {
    plan.notes.emplace_back("within_mode",
                            fmt::format("the search stays within this power mode's caps ({}). With --budget it may go "
                                        "above them",
                                        text::join(held_by_mode, ", ")));
  }
}

std::vector<FileSetting> ClockCapFiles::read_limits(const Board& board) const {
  std::vector<FileSetting> limits;
  const auto keep = [&](const std::vector<std::string>& paths, bool needed) {
    for (const auto& path : paths) {
      const auto value = read_setting(root_, path);
      if (text::parse_integer(value.value_or(""))) {
        limits.push_back({path, *value});
      } else if (needed) {
        throw std::runtime_error(path + " cannot be read, so it could not be put back");
      }
    }
  };
  for (const Clock& clock : clocks_) keep(clock.caps, true);
  // While the memory clock is locked, JetPack 6 shows the locked rate in place of the cap.
  const auto* memory = board.clock("emc");
  if (!clocks_[kMemory].caps.empty() && limits.back().path.ends_with("_cap/emc") && memory != nullptr &&
      memory->locked_hertz) {
    if (const auto cap = modes_.present_cap_hertz(kClockTypes[kMemory]))
      limits.back().value = fmt::format("{:.0f}", step_within(clocks_[kMemory].table_hertz, *cap * kSameClockRatio));
  }
  for (const Clock& clock : clocks_) keep(clock.floors, false);
  if (board.clocks_pinned == true) keep(pinning_flags_, false);
  return limits;
}

void ClockCapFiles::unpin(bool after_jetson_clocks) const {
  for (const Clock& clock : clocks_) {
    for (const auto& path : clock.floors) {
      if (clock.table_hertz.empty() || !(hertz_in(clock, path) > clock.table_hertz.front())) continue;
      write_setting(root_, {path, fmt::format("{:.0f}", clock.table_hertz.front() / clock.hertz_per_unit)});
    }
  }
  if (!clocks_[kMemory].caps.empty()) free_memory_clock(root_);
  if (!after_jetson_clocks) return;
  for (const auto& path : pinning_flags_) {
    const FileSetting unpinned{path, unpinned_value(path).value_or("")};
    if (read_setting(root_, path).value_or(unpinned.value) == unpinned.value) continue;
    try {
      write_setting(root_, unpinned);
    } catch (const std::runtime_error&) {
      // A GPU without rail gating refuses it, and then did not have it before jetson_clocks either.
      if (!path.ends_with("railgate_enable")) throw;
    }
  }
}

// The caps that fall come first, so that the board never draws more than at the old setting or the new one.
void ClockCapFiles::write(const ClockCaps& caps) const {
  std::vector<FileSetting> falling;
  std::vector<FileSetting> others;
  for (std::size_t i = 0; i < clocks_.size(); ++i) {
    const auto hertz = caps.*kClockTypes[i].cap;
    if (!hertz) continue;
    const Clock& clock = clocks_[i];
    if (clock.caps.empty())
      throw std::runtime_error(fmt::format("this board has no file that caps the {} clock", kClockTypes[i].title));
    for (const auto& path : clock.caps) {
      const double now_hertz = hertz_in(clock, path).value_or(0);
      (now_hertz <= 0 || *hertz < now_hertz ? falling : others)
          .push_back({path, fmt::format("{:.0f}", *hertz / clock.hertz_per_unit)});
    }
  }
  for (const auto* settings : {&falling, &others}) {
    for (const FileSetting& setting : *settings) write_setting(root_, setting);
  }
}

}  // namespace jetwatt
