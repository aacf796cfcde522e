#include "sensors/sources/sources.hpp"

#include <fmt/core.h>

#include <utility>

#include "sensors/sysfs/devices.hpp"
#include "sensors/sysfs/pacing.hpp"

namespace jetwatt::sensors {
namespace {

struct Clock {
  ClockDomain values;
  double hertz_per_unit = 1;
  Attribute current;
  Attribute floor;
  Attribute cap;

  std::optional<double> hertz(Attribute& attribute, Problems& problems) const {
    const auto value = attribute.number(problems);
    return value ? std::optional(*value * hertz_per_unit) : std::nullopt;
  }

  void read_bounds(Problems& problems) {
    values.min_hertz = hertz(floor, problems);
    values.max_hertz = hertz(cap, problems);
  }
};

// jetson_clocks leaves no marker. It raises the floor of the GPU and of every online core to the cap.
std::optional<bool> all_pinned(const std::vector<ClockDomain>& domains) {
  std::optional<bool> pinned = true;
  for (const auto& domain : domains) {
    if (!domain.min_hertz || !domain.max_hertz) {
      pinned.reset();
    } else if (*domain.min_hertz < *domain.max_hertz) {
      return false;
    }
  }
  return pinned;
}

class ClocksSource final : public Source {
 public:
  explicit ClocksSource(BoardFiles files) : files_(std::move(files)) {}

  bool read(Instant now, Readings& readings) override {
    // An offline core's cpufreq folder still answers while another core of its cluster is online.
    Problems online_problems;
    const std::string online = online_.text(online_problems).value_or("");
    const bool cores_changed = std::exchange(online_cores_, online) != online;
    if (search_.due(now) || cores_changed) find_clocks();
    if (first_cap_changed()) bounds_.timer.expire();
    if (bounds_.due(now, kSoon)) {
      for (Clock& core : cores_) core.read_bounds(bounds_.problems);
    }

    readings.problems = search_.problems;
    append(readings.problems, bounds_.problems);
    search_.failing = false;
    if (!gpu_ && cores_.empty()) {
      search_.failing = jetson_;
      readings.problems.push_back(
          {kCpuFolder, "no cpufreq or GPU devfreq clock, as is usual in a virtual machine", !jetson_});
      return false;
    }
    append(readings.problems, online_problems);

    if (gpu_) {
      gpu_->read_bounds(readings.problems);  // Every time, because thermal throttling moves this cap.
      read_clock(*gpu_, readings);
    }
    for (Clock& core : cores_) read_clock(core, readings);
    if (gpu_) readings.clocks_pinned = all_pinned(readings.clocks);
    read_emc(readings);
    std::erase_if(readings.clocks, [](const ClockDomain& domain) { return !domain.hertz && !domain.max_hertz; });
    return !readings.clocks.empty();
  }

 private:
  // The cores' caps mostly change together, so one of them tells when to read all.
  bool first_cap_changed() {
    if (cores_.empty()) return false;
    Problems reported_with_the_bounds;
    Clock& first = cores_.front();
    return first.hertz(first.cap, reported_with_the_bounds) != first.values.max_hertz;
  }

  void read_clock(Clock& clock, Readings& readings) {
    const auto hertz = clock.hertz(clock.current, readings.problems);
    // Thor's GPU reads 0 while it is off.
    readings.clocks.emplace_back(clock.values).hertz = hertz > 0 ? hertz : std::nullopt;
    search_.failing = search_.failing || clock.current.gone();
  }

  void read_emc(Readings& readings) {
    // "No cap" is 0 on JetPack 5, and nvpmodel writes the largest integer for -1.
    constexpr double kNoCapHertz = 1e11;
    const auto hertz = [&](std::optional<Attribute>& attribute) {
      const auto value = attribute ? attribute->number(readings.problems) : std::nullopt;
      return value > 0 && value < kNoCapHertz ? value : std::nullopt;
    };
    ClockDomain& emc = readings.clocks.emplace_back(
        ClockDomain{.name = "emc", .hertz = hertz(emc_rate_), .max_hertz = hertz(emc_cap_)});
    const bool at_floor = emc.max_hertz && hertz(emc_floor_) >= emc.max_hertz;
    if (at_floor || (emc_lock_ && emc_lock_->number(readings.problems) == 1)) emc.locked_hertz = emc.hertz;
  }

  void find_clocks() {
    search_.problems.clear();
    jetson_ = is_jetson(files_);
    emc_rate_ = find_emc_hertz(files_, jetson_ ? &search_.problems : nullptr);
    emc_cap_ = find_emc_cap_hertz(files_);
    emc_lock_ = first_readable(files_, {"/sys/kernel/debug/bpmp/debug/clk/emc/mrq_rate_locked"});
    emc_floor_ = first_readable(files_, {"/sys/class/devfreq/bwmgr/min_freq"});
    find_gpu();
    find_cores();
    bounds_.timer.expire();
  }

  void find_gpu() {
    gpu_.reset();
    std::string folder = find_gpu_devfreq(search_.entries());
    if (folder.empty()) return;
    folder += '/';
    gpu_ = Clock{.values = {.name = "gpu", .top_hertz = highest(folder + "available_frequencies", 1)},
                 .current = {files_, folder + "cur_freq"},
                 .floor = {files_, folder + "min_freq"},
                 .cap = {files_, folder + "max_freq"}};
  }

  void find_cores() {
    constexpr double kKilohertz = 1e3;
    cores_.clear();
    for (const auto core : parse_cores(online_cores_)) {
      const std::string folder = fmt::format("{}/cpu{}/cpufreq/", kCpuFolder, core);
      if (!files_.version(folder)) continue;
      cores_.push_back({.values = {.name = fmt::format("cpu{}", core),
                                   .top_hertz = highest(folder + "cpuinfo_max_freq", kKilohertz)},
                        .hertz_per_unit = kKilohertz,
                        .current = {files_, folder + "scaling_cur_freq"},
                        .floor = {files_, folder + "scaling_min_freq"},
                        .cap = {files_, folder + "scaling_max_freq"}});
    }
  }

  std::optional<double> highest(const std::string& path, double hertz_per_unit) {
    const auto table = read_frequency_table(files_, path, search_.problems);
    return table.empty() ? std::nullopt : std::optional(static_cast<double>(table.back()) * hertz_per_unit);
  }

  BoardFiles files_;
  DeviceSearch search_{files_, kDevfreqClass};
  bool jetson_ = false;
  std::optional<Clock> gpu_;
  std::optional<Attribute> emc_rate_;
  std::optional<Attribute> emc_cap_;
  // jetson_clocks locks the memory clock in the firmware, or on JetPack 7 raises its floor to its cap.
  std::optional<Attribute> emc_lock_;
  std::optional<Attribute> emc_floor_;

  Attribute online_{files_, std::string(kCpuFolder) + "/online"};
  std::string online_cores_;
  std::vector<Clock> cores_;
  SlowRead bounds_;
};

}  // namespace

std::unique_ptr<Source> make_clocks_source(BoardFiles files) {
  return std::make_unique<ClocksSource>(std::move(files));
}

}  // namespace jetwatt::sensors
