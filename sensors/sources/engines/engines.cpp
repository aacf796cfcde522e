#include "sensors/sources/sources.hpp"

#include <fmt/core.h>

#include "sensors/sources/engines/formats.hpp"
#include "sensors/sysfs/devices.hpp"
#include "sensors/sysfs/pacing.hpp"

namespace jetwatt::sensors {
namespace {

constexpr const char* kDebugfs = "/sys/kernel/debug";

// Reads one engine. Its state and its time awake are the kernel's own bookkeeping, and reach no hardware. Every other
// file is opened and read only just after the state was `active`: the PVA's load powers the engine up, the others' come
// from its registers, and devfreq goes on giving the last clock of a suspended engine.
class EngineReader {
 public:
  // `files` must outlive it.
  EngineReader(const BoardFiles& files, const EngineDevice& engine)
      : files_(files),
        name_(engine.name),
        state_(files, fmt::format("{}/{}/power/runtime_status", kPlatformDevices, engine.device)),
        active_milliseconds_(files, fmt::format("{}/{}/power/runtime_active_time", kPlatformDevices, engine.device)) {
    const std::string devfreq = fmt::format("{}/{}/cur_freq", kDevfreqClass, engine.device);
    if (engine.kind == "dla") {
      clock_ = first_present({fmt::format("{}/clk/{}_core/clk_rate", kDebugfs, name_)});
      load_ = first_present({fmt::format("{}/nv{}/firmware/utilization_rate", kDebugfs, name_)});
      parse_load_ = parse_dla_load;
    } else if (engine.kind == "pva") {
      const std::string vector_clock = fmt::format("{}/clk/{}_vps", kDebugfs, name_);
      clock_ = first_present({vector_clock + "/clk_rate", vector_clock + "0/clk_rate"});
      // Switching the statistics on would change a setting.
      if (files.read(fmt::format("{}/{}/stats_enabled", kDebugfs, name_)).bytes.starts_with('Y'))
        load_ = first_present({fmt::format("{}/{}/vpu_stats", kDebugfs, name_)});
      parse_load_ = parse_pva_load;
    } else {
      const std::string in_driver = engine.index == 0 ? engine.kind : engine.kind + std::to_string(engine.index);
      clock_ = first_present({devfreq, fmt::format("{}/clk/{}/clk_rate", kDebugfs, in_driver)});
      load_ = first_present({fmt::format("{}/tegra-host1x/actmon/{}/module0/usage", kDebugfs, in_driver),
                             fmt::format("{}/{}/actmon_avg_norm", kDebugfs, in_driver)});
    }
  }

  std::optional<Engine> read(Instant now, Problems& problems) {
    const auto state = state_.text(problems);
    // An engine without a driver is "unsupported".
    if (!state || state == "unsupported") return std::nullopt;
    if (state != "active" && state != "suspended" && state != "suspending" && state != "resuming") {
      problems.push_back(unexpected_text(state_.path(), *state, "active or suspended"));
      return std::nullopt;
    }
    Engine engine{.name = name_, .active = state == "active"};
    if (load_) engine.load_ratio = engine.active ? read_load(*load_, now, problems) : 0;
    if (const auto hertz = engine.active && clock_ ? clock_->number(problems) : std::nullopt; hertz > 0)
      engine.hertz = hertz;
    engine.active_seconds = active_milliseconds_.number(problems, 1e3);
    if (!engine.active) pace_.expire();
    return engine;
  }

  bool gone() const { return state_.gone(); }

 private:
  // Looks without reading.
  std::optional<Attribute> first_present(std::initializer_list<std::string> paths) const {
    for (const auto& path : paths) {
      if (files_.version(path)) return Attribute(files_, path);
    }
    return std::nullopt;
  }

  std::optional<double> read_load(Attribute& file, Instant now, Problems& problems) {
    if (!load_ratio_ || pace_.due(now)) {
      const auto text = file.text(problems);
      load_ratio_ = text ? parse_load_(*text) : std::nullopt;
      if (text && !load_ratio_) problems.push_back(unexpected_text(file.path(), *text, "a load"));
      pace_.note_reading(now, load_ratio_ > 0);
    }
    return load_ratio_;
  }

  const BoardFiles& files_;
  std::string name_;
  Attribute state_;
  Attribute active_milliseconds_;
  std::optional<Attribute> clock_;
  std::optional<Attribute> load_;
  std::optional<double> (*parse_load_)(std::string_view) = parse_actmon_load;
  std::optional<double> load_ratio_;
  // A read of the load can restart the 500 ms after which an idle engine is suspended.
  IdleGpuPace pace_{std::chrono::seconds(1), std::chrono::seconds(0)};
};

class EnginesSource final : public Source {
 public:
  explicit EnginesSource(BoardFiles files) : files_(std::move(files)) {}

  bool read(Instant now, Readings& readings) override {
    // The folder has hundreds of entries, which the device tree fixes at boot.
    if (search_.due(now, lost_one_ ? kSoon : kRarely)) find();
    lost_one_ = false;
    for (EngineReader& reader : engines_) {
      if (auto engine = reader.read(now, readings.problems)) readings.engines.push_back(std::move(*engine));
      lost_one_ = lost_one_ || reader.gone();
    }
    // The driver walks every buffer under a lock that allocations need too.
    if (uses_nvmap_ && clients_.due(now, std::chrono::seconds(5))) read_clients();
    append(readings.problems, clients_.problems);
    readings.gpu_memory = gpu_memory_;
    return !readings.engines.empty() || gpu_memory_;
  }

 private:
  void find() {
    engines_.clear();
    for (const auto& engine : engines_among(files_.list(kPlatformDevices))) engines_.emplace_back(files_, engine);
    // Thor's GPU takes its memory elsewhere, so nvmap would say that none is used.
    uses_nvmap_ = is_jetson(files_) && !find_gpu_devfreq(files_.list(kDevfreqClass)).ends_with("gpu-gpc-0");
    if (!uses_nvmap_) gpu_memory_.reset();
  }

  void read_clients() {
    const FileText table = files_.read(kNvmapClientsFile);
    gpu_memory_ = parse_nvmap_clients(table.bytes);
    if (gpu_memory_ || table.error == ENOENT) return;
    // Its text is not quoted, because problems are logged and it names processes.
    clients_.problems.push_back(
        table.error != 0
            ? failed_read(kNvmapClientsFile, table.error)
            : Problem{kNvmapClientsFile, fmt::format("is not a table of at most {} clients", kMostNvmapRows - 1)});
  }

  BoardFiles files_;
  Timer search_;
  bool lost_one_ = false;
  std::vector<EngineReader> engines_;
  bool uses_nvmap_ = false;
  SlowRead clients_;
  std::optional<GpuMemory> gpu_memory_;
};

}  // namespace

std::unique_ptr<Source> make_engines_source(BoardFiles files) {
  return std::make_unique<EnginesSource>(std::move(files));
}

}  // namespace jetwatt::sensors
