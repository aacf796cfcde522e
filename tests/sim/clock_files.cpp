#include "tests/sim/clock_files.hpp"

#include <algorithm>
#include <cmath>

#include "tests/sim/clock_paths.hpp"
#include "text/strings.hpp"

namespace jetwatt::sim {
namespace {

constexpr std::size_t kCoresPerCluster = 4;
constexpr double kKilohertz = 1e3;

std::string whole_number(double value) {
  return std::to_string(std::llround(value));
}

std::string in_kilohertz(const FrequencyTable& table) {
  std::vector<std::string> steps;
  steps.reserve(table.steps.size());
  for (const double hertz : table.steps) steps.push_back(whole_number(hertz / kKilohertz));
  return text::join(steps, " ");
}

// As the kernel lists them: "0-3,5".
std::string core_list(const Sensed& sensed, bool online) {
  const auto& cores = sensed.core_clocks;
  std::vector<std::string> ranges;
  for (std::size_t first = 0; first < cores.size(); ++first) {
    if (cores[first].online != online) continue;
    std::size_t last = first;
    while (last + 1 < cores.size() && cores[last + 1].online == online) ++last;
    ranges.push_back(last == first ? std::to_string(first) : fmt::format("{}-{}", first, last));
    first = last;
  }
  return text::join(ranges, ",");
}

}  // namespace

ClockFiles::ClockFiles(const Parameters& parameters, const std::filesystem::path& root, Machine& machine)
    : tree_(root), machine_(machine), emc_locked_(parameters.memory.pinned), emc_asked_hertz_(machine.emc_hertz()) {
  add_cores(parameters);
  add_gpu(parameters);
  add_emc();
}

void ClockFiles::add(const std::string& path, Value value, Change change) {
  const std::filesystem::path file = tree_.root() / path;
  std::filesystem::create_directories(file.parent_path());
  entries_.push_back({std::filesystem::weakly_canonical(file), SettingFile(file), std::move(value), std::move(change)});
}

void ClockFiles::add_flag(const std::string& path, const std::string& value) {
  tree_.put("", path, value);
  flags_.insert(std::filesystem::canonical(tree_.root() / path));
}

void ClockFiles::add_cores(const Parameters& parameters) {
  const std::size_t cores = machine_.limits().cores.size();
  for (std::size_t first = 0; first < cores; first += kCoresPerCluster) {
    add_cluster(first, std::min(first + kCoresPerCluster, cores), cpu_frequencies(parameters.module));
  }
  add(paths::kCpus + "/online", [](const Sensed& now) { return core_list(now, true); });
  add(paths::kCpus + "/offline", [](const Sensed& now) { return core_list(now, false); });
  for (std::size_t core = 0; core < cores; ++core) {
    add(
        paths::core(core) + "/online", [core](const Sensed& now) { return now.core_clocks[core].online ? "1" : "0"; },
        [core](ClockLimits& limits, double online) {
          limits.cores[core].online = online != 0;
          return limits.cores.front().online;
        });
    for (std::size_t state = 0; state < paths::kIdleStates.size(); ++state) {
      add_flag(paths::idle_switch(core, state), parameters.cpu.pinned ? "1" : "0");
    }
  }
}

// The cores of a cluster share one policy, which their own folders link to.
void ClockFiles::add_cluster(std::size_t first, std::size_t end, const FrequencyTable& table) {
  const std::string policy = fmt::format("{}/cpufreq/policy{}", paths::kCpus, first);
  std::vector<std::string> members;
  for (std::size_t core = first; core < end; ++core) {
    members.push_back(std::to_string(core));
    std::filesystem::remove_all(tree_.root() / paths::core(core) / "cpufreq");
    tree_.link(paths::core(core) + "/cpufreq", policy);
  }
  tree_.put(policy, "related_cpus", text::join(members, " "));
  tree_.put(policy, "scaling_available_frequencies", in_kilohertz(table));
  tree_.put(policy, "cpuinfo_min_freq", whole_number(table.steps.front() / kKilohertz));
  tree_.put(policy, "cpuinfo_max_freq", whole_number(table.steps.back() / kKilohertz));
  tree_.put(policy, "scaling_governor", "schedutil");

  const auto shown = [first](double CoreClock::*hertz) {
    return [=](const Sensed& now) { return whole_number(now.core_clocks[first].*hertz / kKilohertz); };
  };
  add(policy + "/scaling_cur_freq", shown(&CoreClock::hertz));
  add(policy + "/scaling_min_freq", shown(&CoreClock::min_hertz), [=](ClockLimits& limits, double kilohertz) {
    const double hertz = table.round_up(kilohertz * kKilohertz);
    for (std::size_t core = first; core < end; ++core) limits.cores[core].range.floor_hertz = hertz;
    return true;
  });
  add(policy + "/scaling_max_freq", shown(&CoreClock::max_hertz), [=](ClockLimits& limits, double kilohertz) {
    const double hertz = table.round_down(kilohertz * kKilohertz);
    for (std::size_t core = first; core < end; ++core) limits.cores[core].range.cap_hertz = hertz;
    return true;
  });
}

void ClockFiles::add_gpu(const Parameters& parameters) {
  const FrequencyTable table = gpu_frequencies(parameters.module);
  const auto shown = [](double GpuClock::*hertz) {
    return [=](const Sensed& now) { return whole_number(now.gpu_clock.*hertz); };
  };
  add(paths::kGpuClock + "/cur_freq", shown(&GpuClock::hertz));
  add(paths::kGpuClock + "/min_freq", shown(&GpuClock::min_hertz), [table](ClockLimits& limits, double hertz) {
    limits.gpu.floor_hertz = table.round_up(hertz);
    return true;
  });
  add(paths::kGpuClock + "/max_freq", shown(&GpuClock::max_hertz), [table](ClockLimits& limits, double hertz) {
    limits.gpu.cap_hertz = hertz == 0 ? table.steps.back() : table.round_down(hertz);
    return true;
  });
  add_flag(paths::kGpu + "/railgate_enable", parameters.gpu.pinned ? "0" : "1");
  add_flag(paths::kGpu + "/tpc_pg_mask", std::to_string(machine_.mode().tpc_mask));
  add_flag(paths::kGpu + "/power/control", "auto");
}

// The firmware's bandwidth manager sets the clock, within the cap, until it is halted. The clock then stays where it
// is. A rate is taken only under the lock, and shows at once, but is in force only if the manager is halted too.
void ClockFiles::add_emc() {
  const FrequencyTable table = emc_frequencies();
  tree_.put(paths::kFirmware + "/emc", "possible_rates", in_kilohertz(table) + " (kHz)");
  tree_.put(paths::kEmcClock, "min_rate", whole_number(table.steps.front()));
  tree_.put(paths::kEmcClock, "max_rate", whole_number(table.steps.back()));
  add(
      paths::kEmcCap,
      [this](const Sensed&) { return whole_number(emc_locked_ ? emc_asked_hertz_ : machine_.limits().emc_cap_hertz); },
      [table](ClockLimits& limits, double hertz) {
        limits.emc_cap_hertz = hertz == 0 ? table.steps.back() : table.round_up(hertz);
        return true;
      });
  add(
      paths::kEmcLock, [this](const Sensed&) { return emc_locked_ ? "1" : "0"; },
      [this](ClockLimits&, double locked) {
        if (!emc_locked_) emc_asked_hertz_ = machine_.emc_hertz();
        emc_locked_ = locked != 0;
        return true;
      });
  add(
      paths::kEmcHalt, [this](const Sensed&) { return machine_.limits().emc_fixed_hertz ? "1" : "0"; },
      [this](ClockLimits& limits, double halted) {
        limits.emc_fixed_hertz = halted != 0 ? std::optional(machine_.emc_hertz()) : std::nullopt;
        return true;
      });
  add(
      paths::kEmcClock + "/rate",
      [this](const Sensed& now) { return whole_number(emc_locked_ ? emc_asked_hertz_ : now.emc_hertz); },
      [this, table](ClockLimits& limits, double hertz) {
        if (!emc_locked_) return true;
        emc_asked_hertz_ = table.round_up(hertz);
        if (limits.emc_fixed_hertz) limits.emc_fixed_hertz = emc_asked_hertz_;
        return true;
      });
}

bool ClockFiles::apply(const Entry& entry, const std::string& value) {
  const auto number = text::parse_integer(value);
  ClockLimits limits = machine_.limits();
  if (!entry.change || !number || *number < 0 || !entry.change(limits, static_cast<double>(*number))) return false;
  machine_.set_limits(limits);
  return true;
}

// Writes that are found together are applied in the order of the entries, which is the one that the memory clock needs.
// The files are read in the other order, so that no write is found without those that came before it.
bool ClockFiles::look_for_writes() {
  std::list<std::pair<const Entry*, std::string>> writes;
  for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
    if (const auto value = entry->file.take_write()) writes.emplace_front(&*entry, *value);
  }
  for (const auto& [entry, value] : writes) apply(*entry, value);
  return !writes.empty();
}

void ClockFiles::take_writes() {
  constexpr double kLookSeconds = 0.02;
  if (machine_.now_seconds() < looked_seconds_ + kLookSeconds) return;
  looked_seconds_ = machine_.now_seconds();
  writes_arriving_ = look_for_writes();
}

int ClockFiles::write(const std::string& path, const std::string& value) {
  std::error_code error;
  const std::filesystem::path file = std::filesystem::canonical(tree_.root() / path, error);
  if (error) return error.value();
  if (flags_.contains(file)) {
    tree_.put("", file, value);
    return 0;
  }
  const auto entry =
      std::find_if(entries_.begin(), entries_.end(), [&](const Entry& each) { return each.path == file; });
  if (entry == entries_.end() || !entry->change) return EACCES;
  look_for_writes();
  const bool accepted = apply(*entry, value);
  writes_arriving_ = false;
  show(machine_.sense());
  return accepted ? 0 : EINVAL;
}

// A program that has just written one limit is likely to write the next, and the board must not write over it.
void ClockFiles::show(const Sensed& sensed) {
  for (Entry& entry : entries_) {
    if (!entry.change || !writes_arriving_) entry.file.show(entry.value(sensed));
  }
}

}  // namespace jetwatt::sim
