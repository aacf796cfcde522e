#pragma once

// Writes the files that a Jetson shows under /sys, /proc, /etc and /var, for use as a root folder. The layouts are
// those of real boards; the readings are test values, not dumps.

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace jetwatt::testing {

// Stand for reads that fail. A fault-injecting file system turns them into that errno; elsewhere they are unparsable.
inline constexpr const char* kTryAgain = "!errno 11";
inline constexpr const char* kNoData = "!errno 61";

struct Channel {
  std::string label;  // No label file if empty.
  int millivolts = 0;
  int milliamperes = 0;
};

struct Trip {
  std::string type;
  int millidegrees = 0;
};

struct Frequencies {
  std::int64_t min = 0;
  std::int64_t now = 0;
  std::int64_t max = 0;
};

struct Mode {
  std::string name;
  std::int64_t gpu_cap_hertz = -1;
  std::int64_t cpu_cap_kilohertz = -1;
  int tpc_mask = 0;
};

// Every folder, given or returned, is relative to the root. Failures throw std::system_error.
class BoardTree {
 public:
  explicit BoardTree(std::filesystem::path root) : root_(std::move(root)) {}
  const std::filesystem::path& root() const { return root_; }

  // These write in place, so that a descriptor kept open sees the new value, as in sysfs. `put` adds a newline.
  void put(const std::string& folder, const std::string& file, const std::string& value) const;
  void put(const std::string& folder, const std::string& file, std::int64_t value) const;
  void put_bytes(const std::string& folder, const std::string& file, const std::string& bytes) const;
  void link(const std::string& name, const std::string& target) const;

  // `compatible` entries are written as given, vendor included.
  void identity(const std::string& model, const std::vector<std::string>& compatible, int release,
                const std::string& revision) const;
  // With swap of half the total, of which 200 MiB are used.
  void meminfo(std::int64_t total_kibibytes, std::int64_t available_kibibytes) const;
  // Adds "jetwatt,simulated" to the compatible list.
  void mark_simulated() const;

  std::string hwmon(const std::string& device, const std::string& name);
  std::string i2c(const std::string& driver, const std::string& address);
  // An empty channel is a disabled one. No limit is set.
  std::string ina3221(const std::string& address, int shunt_microohms,
                      const std::array<std::optional<Channel>, 3>& channels);
  // Takes a hwmon device away, as unbinding its driver does.
  void remove_hwmon(const std::string& folder) const;
  std::string zone(const std::string& type, const std::string& temp, const std::vector<Trip>& trips = {});
  std::string cooler(const std::string& type, int state = 0, int max_state = 1);
  std::string devfreq(const std::string& device, const std::string& name, const std::vector<std::int64_t>& table,
                      Frequencies hertz) const;
  // Returns the device's folder, for `devfreq`.
  std::string gpu_device(const std::string& name, int load_permille, int tpc_mask, bool railgate) const;
  // Returns the cpufreq folders of the online cores.
  std::vector<std::string> cpus(int count, int online, Frequencies kilohertz, std::int64_t top_kilohertz) const;
  std::string overcurrent(const std::array<int, 3>& counts, const std::string& file = "event_cnt");
  // Suspended engines, by their platform devices: "15340000.vic". Those that have a devfreq clock on JetPack 6 get one.
  void engines(const std::vector<std::string>& devices) const;
  // Sets an engine's state and its time awake.
  void engine_state(const std::string& device, const std::string& state, std::int64_t active_milliseconds) const;
  // What only root can read on JetPack 6: each engine's load, all at 0, the DLA's and PVA's clocks, and a desktop's
  // GPU memory.
  void engine_debugfs() const;
  // A mode's id is its index.
  void nvpmodel(const std::string& gpu_clock, const std::vector<Mode>& modes, int active) const;

 private:
  std::filesystem::path root_;
  int hwmons_ = 0;
  int zones_ = 0;
  int coolers_ = 0;
};

// A whole board, with the folders that hold its live values. Empty where the board has no such thing.
struct Board : BoardTree {
  using BoardTree::BoardTree;

  std::string rails;                           // The first INA3221: inN_input, currN_input.
  std::string dram_rail;                       // The second INA3221: in2_input, curr2_input.
  std::string input_monitor;                   // The INA238: power1_input, power1_max.
  std::map<std::string, std::string> zones;    // By short name, such as "gpu": temp.
  std::string gpu_clock;                       // cur_freq, min_freq, max_freq.
  std::string gpu;                             // load, tpc_pg_mask, railgate_enable.
  std::vector<std::string> cpu_clocks;         // scaling_cur_freq, scaling_min_freq, scaling_max_freq.
  std::string fan_pwm;                         // pwm1.
  std::string fan_tachometer;                  // rpm.
  std::string overcurrent_counters;            // ocN_event_cnt, or ocN_irq_cnt on Xavier.
  std::map<std::string, std::string> coolers;  // By type: cur_state.

  // Takes away the fan's drive, its tachometer, its cooling device and nvfancontrol's file.
  void remove_fan();
};

// JetPack 6.2, MAXN_SUPER, clocks pinned, under GEMM load: 24.4 W in, 11.7 W and 5.8 W on the rails inside it.
// `simulated` adds "jetwatt,simulated" to the device tree's compatible list.
Board orin_nano_super(const std::filesystem::path& root, bool simulated = false);
// JetPack 6, MODE_30W: no input rail, a DRAM rail inside another, disabled channels, cores offline.
Board agx_orin(const std::filesystem::path& root);
// JetPack 5: other zone names, a placeholder PMIC zone, a sensor that is off, other over-current files.
Board xavier_nx(const std::filesystem::path& root);
// JetPack 7: an INA238 in microwatts that also covers the carrier, two GPU clocks, no load file.
Board thor(const std::filesystem::path& root);

}  // namespace jetwatt::testing
