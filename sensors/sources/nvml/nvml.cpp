#include "sensors/sources/sources.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "sensors/counted_power.hpp"
#include "sensors/rail_tree.hpp"
#include "sensors/sources/engines/formats.hpp"
#include "sensors/sources/nvml/gpu_sleep.hpp"
#include "sensors/sources/nvml/library.hpp"
#include "sensors/sysfs/devices.hpp"
#include "sensors/sysfs/pacing.hpp"
#include "text/strings.hpp"

namespace jetwatt::sensors {
namespace {

// On Hopper the power reading is the mean of the last second.
constexpr double kLagSeconds = 0.5;
// The energy counter takes milliseconds to read, so it is read once a second. This is just under that, so that a read
// that comes a little early still counts.
constexpr std::chrono::milliseconds kEnergyPeriod{950};
// A run reads the source ten times a second, and then gets each of the counter's 100 ms steps.
constexpr std::chrono::milliseconds kLongestFastPeriod{150};
constexpr std::chrono::milliseconds kFastEnergyPeriod{50};
// The driver also raises its flags far from any limit, so each counts only while a reading is this near to its limit.
constexpr double kNearPowerLimitRatio = 0.95;
constexpr double kNearLimitCelsius = 5;
// The driver averages the load over up to a second.
constexpr std::chrono::milliseconds kUsePeriod{950};

template <class Number>
std::optional<double> scaled(std::optional<Number> value, double multiplier, double divisor = 1) {
  return value ? std::optional(static_cast<double>(*value) * multiplier / divisor) : std::nullopt;
}

using Processes = std::vector<nvml::ProcessInfo>;

struct ProcessList {
  const nvml::Function<nvml::Device, unsigned*, nvml::ProcessInfo*>& list;
  const char* name = list.name;

  nvml::Result operator()(nvml::Device device, Processes* processes) const {
    constexpr unsigned kMostProcesses = 512;  // With more, NVML fails for lack of room.
    unsigned length = kMostProcesses;
    processes->resize(length);
    const nvml::Result result = list(device, &length, processes->data());
    processes->resize(std::min(length, kMostProcesses));
    return result;
  }
};

struct FieldReader {
  const nvml::Function<nvml::Device, int, nvml::FieldValue*>& fields;
  const char* name = fields.name;

  nvml::Result operator()(nvml::Device device, unsigned field, unsigned* value) const {
    nvml::FieldValue answer{.field = field};
    const nvml::Result result = fields(device, 1, &answer);
    *value = answer.value;
    return result != nvml::kSuccess ? result : answer.result;
  }
};

class Gpu {
  using Question = std::pair<std::string_view, int>;  // A call, and its selector or 0.

 public:
  // Without a `device`, it is listed but has no values.
  Gpu(const nvml::Library& library, unsigned index, nvml::Device device)
      : library_(library),
        device_(device),
        use_{.index = static_cast<int>(index)},
        rail_(fmt::format("GPU{}", index)),
        domain_(index == 0 ? "gpu" : fmt::format("gpu{}", index)) {
    std::array<char, nvml::kNameBytes + 1> name{};
    if (device != nullptr && library.name(device, name.data(), nvml::kNameBytes) == nvml::kSuccess) {
      use_.name = text::printable(name.data());
    }
  }

  const std::optional<double>& limit_watts() const { return limit_watts_; }

  void read_limits(Problems& problems) {
    limit_watts_ = scaled(ask<unsigned>(library_.limit_milliwatts, problems), 1, 1e3);
    slowdown_celsius_ = scaled(ask<unsigned>(library_.threshold_celsius, problems, nvml::kThresholdSlowdown), 1);
    max_hertz_ = scaled(ask<unsigned>(library_.max_megahertz, problems, nvml::kClockSm), 1e6);
  }

  Rail read_rail(Instant now, std::optional<double> joules, Problems& problems) {
    driver_watts_ = scaled(ask<unsigned>(library_.milliwatts, problems), 1, 1e3);
    Rail rail{.name = rail_, .watts = driver_watts_, .joules = joules};
    counted_.correct(now, rail);
    return rail;
  }

  std::optional<double> read_joules(Problems& problems) {
    return scaled(ask<unsigned long long>(library_.millijoules, problems), 1, 1e3);
  }

  void read_use(Problems& problems) {
    const auto utilization = ask<nvml::Utilization>(library_.utilization, problems);
    use_.load_ratio = utilization ? std::optional(utilization->gpu_percent / 100.0) : std::nullopt;
    processes_ = ask<Processes>(ProcessList{library_.processes}, problems);
    use_.compute_processes = processes_ ? std::optional(static_cast<int>(processes_->size())) : std::nullopt;
    if (!processes_) return;
    // A process that both computes and draws is in both lists, with all of its memory in each.
    for (const auto& drawing :
         ask<Processes>(ProcessList{library_.graphics_processes}, problems).value_or(Processes{})) {
      if (std::ranges::count(*processes_, drawing.pid, &nvml::ProcessInfo::pid) == 0) processes_->push_back(drawing);
    }
  }

  const std::optional<Processes>& processes() const { return processes_; }

  const DiscreteGpu& use() const { return use_; }

  void read_state(Readings& readings) {
    const auto celsius = scaled(ask<unsigned>(library_.celsius, readings.problems, nvml::kTemperatureGpu), 1);
    if (celsius) readings.zones.push_back({domain_, *celsius, slowdown_celsius_});
    if (const auto hertz = scaled(ask<unsigned>(library_.megahertz, readings.problems, nvml::kClockSm), 1e6)) {
      readings.clocks.push_back({.name = domain_, .hertz = hertz, .max_hertz = max_hertz_, .top_hertz = max_hertz_});
    }
    DiscreteGpu gpu = use_;
    if (const auto reasons = ask<unsigned long long>(library_.reasons, readings.problems)) {
      gpu.power_capped = (*reasons & nvml::kSwPowerCap) != 0 && may_be_at_power_limit();
      gpu.thermally_slowed = ((*reasons & nvml::kHwThermalSlowdown) != 0 && may_be_near(celsius, slowdown_celsius_)) ||
                             ((*reasons & nvml::kSwThermalSlowdown) != 0 && may_be_over_operating_limit(celsius));
      gpu.power_brake = (*reasons & nvml::kHwPowerBrakeSlowdown) != 0;
    }
    readings.gpus.push_back(std::move(gpu));
  }

  bool meters_power() const { return !unsupported_.contains({library_.milliwatts.name, 0}); }

 private:
  // Without a reading or its limit, the driver's flag is all there is.
  bool may_be_at_power_limit() const {
    return !driver_watts_ || !limit_watts_ || *driver_watts_ >= kNearPowerLimitRatio * *limit_watts_;
  }

  static bool may_be_near(std::optional<double> celsius, std::optional<double> limit_celsius) {
    return !celsius || !limit_celsius || *celsius >= *limit_celsius - kNearLimitCelsius;
  }

  // The driver slows the GPU at the lowest of its limits, and at the memory's where that has one.
  bool may_be_over_operating_limit(std::optional<double> celsius) {
    std::optional<double> lowest = slowdown_celsius_;
    for (const int threshold : {nvml::kThresholdGpuMax, nvml::kThresholdAcousticCurrent}) {
      const auto limit = celsius_if_given(library_.threshold_celsius, threshold);
      if (limit && (!lowest || limit < lowest)) lowest = limit;
    }
    if (may_be_near(celsius, lowest)) return true;
    const auto memory_limit = celsius_if_given(library_.threshold_celsius, nvml::kThresholdMemoryMax);
    const auto memory = celsius_if_given(FieldReader{library_.fields}, nvml::kFieldMemoryTemperature);
    return memory_limit && memory && may_be_near(memory, memory_limit);
  }

  // For the temperatures that many GPUs lack, and then refuse or give as 0.
  template <class Function, class Selector>
  std::optional<double> celsius_if_given(const Function& function, Selector selector) {
    Problems ignored;
    const auto celsius = scaled(ask<unsigned>(function, ignored, selector), 1);
    return celsius > 0 ? celsius : std::nullopt;
  }

  // "Not supported" is no failure, and is not asked again.
  template <class Value, class Function, class... Selector>
  std::optional<Value> ask(const Function& function, Problems& problems, Selector... selector) {
    const Question question{function.name, (0 + ... + selector)};
    if (device_ == nullptr || unsupported_.contains(question)) return std::nullopt;
    Value value{};
    const nvml::Result result = function(device_, selector..., &value);
    if (result == nvml::kSuccess) return value;
    if (result == nvml::kNotSupported || result == nvml::kFunctionNotFound) {
      unsupported_.insert(question);
    } else {
      problems.push_back(library_.failure(fmt::format("{}({})", function.name, rail_), result));
    }
    return std::nullopt;
  }

  const nvml::Library& library_;
  nvml::Device device_;
  DiscreteGpu use_;
  std::optional<Processes> processes_;
  std::string rail_;
  std::string domain_;
  std::set<Question> unsupported_;
  CountedPower counted_;
  std::optional<double> driver_watts_;
  std::optional<double> limit_watts_;
  std::optional<double> slowdown_celsius_;
  std::optional<double> max_hertz_;
};

class NvmlSource final : public Source {
 public:
  NvmlSource(BoardFiles files, std::string path) : files_(std::move(files)), path_(std::move(path)) {}

  bool read(Instant now, Readings& readings) override {
    if (!std::exchange(identified_, true)) identify_board();
    if (supports_nothing_) return false;
    // One claim covers every call: when one hangs in the driver, the next would too.
    const ReadWatch::Claim claim(files_.watch(), path_);
    if (!claim) {
      readings.problems.push_back(failed_read(path_, kStillPending));
      return false;
    }
    const auto state = jetson_ ? sleep_.check(now) : GpuSleep::State::kMayAsk;
    if (state == GpuSleep::State::kSuspended) {
      // Not even NVML's start-up may run now, so the name is known only once the GPU has been awake.
      readings.gpus.push_back({.name = gpus_.empty() ? "" : gpus_.front().use().name, .load_ratio = 0.0});
      use_.timer.expire();
      return true;
    }
    const bool may_ask = state == GpuSleep::State::kMayAsk;
    if (may_ask && !up_ && retry_.due(now, gpus_.empty() ? kRarely : kSoon)) find_gpus();
    readings.problems = retry_.problems;
    if (gpus_.empty()) return false;

    if (may_ask && use_.due(now, kUsePeriod)) {
      for (Gpu& gpu : gpus_) gpu.read_use(use_.problems);
      memory_ = memory_of_processes();
      sleep_.note_reading(now, gpus_.front().use().load_ratio > 0);
    }
    append(readings.problems, use_.problems);
    if (jetson_) {
      // The GPU's power is only a part of the module's, and must not stand in for rails that are down.
      for (const Gpu& gpu : gpus_) readings.gpus.push_back(gpu.use());
    } else {
      read_power(now, readings);
      for (Gpu& gpu : gpus_) gpu.read_state(readings);
    }
    const auto has_watts = [](const Rail& rail) { return rail.watts.has_value(); };
    const auto has_load = [](const Gpu& gpu) { return gpu.use().load_ratio.has_value(); };
    up_ = (readings.power && std::ranges::any_of(readings.power->rails, has_watts)) || !readings.zones.empty() ||
          !readings.clocks.empty() || std::ranges::any_of(gpus_, has_load);
    if (up_) {
      readings.gpu_memory = memory_;
      return true;
    }

    readings.gpus.clear();
    // Orin: the library loads, names the GPU, and answers every question with "not supported".
    supports_nothing_ = readings.problems.empty();
    if (supports_nothing_) unload();
    return false;
  }

 private:
  // A GPU with a `load` file is nvgpu's, for which NVML has no values. Starting the library would only wake it.
  void identify_board() {
    jetson_ = is_jetson(files_);
    const std::string devfreq = find_gpu_devfreq(files_.list(kDevfreqClass));
    supports_nothing_ = jetson_ && !devfreq.empty() && files_.version(devfreq + "/device/load");
  }

  // The sum stands for the memory in use, which Thor does not give for the whole GPU.
  std::optional<GpuMemory> memory_of_processes() const {
    std::vector<GpuProcess> entries;
    std::optional<double> sum = 0;
    for (const Gpu& gpu : gpus_) {
      const auto& listed = gpu.processes();
      if (!listed) return std::nullopt;
      for (const auto& process : *listed) {
        const FileText name = files_.read(fmt::format("/proc/{}/comm", process.pid));
        GpuProcess& entry = entries.emplace_back(GpuProcess{process.pid, text::printable(text::trim(name.bytes))});
        if (process.bytes != nvml::kValueNotAvailable) entry.bytes = static_cast<double>(process.bytes);
        sum = sum && entry.bytes ? std::optional(*sum + *entry.bytes) : std::nullopt;
      }
    }
    return GpuMemory{sum, sum_by_process(std::move(entries))};
  }

  void unload() {
    gpus_.clear();
    library_.reset();
  }

  void find_gpus() {
    unload();
    limits_.timer.expire();
    use_.timer.expire();
    library_ = nvml::Library::open(path_, retry_.problems);
    if (!library_) return;
    unsigned count = 0;
    if (const auto result = library_->count(&count); result != nvml::kSuccess) {
      retry_.problems.push_back(library_->failure(library_->count.name, result));
      count = 0;
    } else if (count == 0) {
      retry_.problems.push_back({library_->count.name, "no GPU; check with nvidia-smi"});
    }
    for (unsigned index = 0; index < count; ++index) {
      nvml::Device device = nullptr;
      const nvml::Result result = library_->device(index, &device);
      if (result != nvml::kSuccess) {
        retry_.problems.push_back(library_->failure(fmt::format("{}({})", library_->device.name, index), result));
        device = nullptr;
      }
      // The count includes GPUs that a container or a scheduler hides. They are left out of the total.
      if (result != nvml::kNoPermission) gpus_.emplace_back(*library_, index, device);
    }
    // The GPU's name shows that this is a Jetson even where a container hides the board's files.
    for (const Gpu& gpu : gpus_) {
      const std::string& name = gpu.use().name;
      jetson_ = jetson_ || name.ends_with("(nvgpu)") || name.ends_with(" Thor");
    }
    if (gpus_.empty()) unload();
  }

  void read_power(Instant now, Readings& readings) {
    if (limits_.due(now, kSoon)) {
      for (Gpu& gpu : gpus_) gpu.read_limits(limits_.problems);
    }
    append(readings.problems, limits_.problems);

    const bool fast = now - std::exchange(last_power_read_, now) <= kLongestFastPeriod;
    const bool with_energy = energy_.due(now, fast ? kFastEnergyPeriod : kEnergyPeriod);
    Power power{.driver_limit_watts = 0, .lag_seconds = kLagSeconds};
    RailTree tree;
    for (Gpu& gpu : gpus_) {
      const auto joules = with_energy ? gpu.read_joules(energy_.problems) : std::nullopt;
      power.rails.push_back(gpu.read_rail(now, joules, readings.problems));
      tree.module_rails.push_back(power.rails.back().name);
      const auto limit = gpu.limit_watts();
      power.driver_limit_watts =
          power.driver_limit_watts && limit ? std::optional(*power.driver_limit_watts + *limit) : std::nullopt;
    }
    append(readings.problems, energy_.problems);
    if (std::ranges::none_of(gpus_, &Gpu::meters_power)) return;
    apply_rail_tree(tree, power);
    readings.power = std::move(power);
  }

  BoardFiles files_;
  std::string path_;
  std::unique_ptr<nvml::Library> library_;
  std::vector<Gpu> gpus_;
  std::optional<GpuMemory> memory_;
  GpuSleep sleep_{files_};
  bool identified_ = false;
  bool jetson_ = false;
  bool up_ = false;
  bool supports_nothing_ = false;
  SlowRead retry_;
  SlowRead limits_;
  SlowRead use_;
  SlowRead energy_;
  Instant last_power_read_;
};

}  // namespace

std::unique_ptr<Source> make_nvml_source(BoardFiles files, std::string library) {
  return std::make_unique<NvmlSource>(std::move(files), std::move(library));
}

}  // namespace jetwatt::sensors
