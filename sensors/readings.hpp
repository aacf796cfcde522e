#pragma once

// What the sources report, as plain values in base units. Anything unknown is empty or left out, never zero.
// Every string is printable UTF-8, and names are unique within their list.

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jetwatt::sensors {

// The item of a list that has this name, or null.
template <class Item>
const Item* find_named(const std::vector<Item>& items, std::string_view name) {
  const auto found = std::ranges::find(items, name, &Item::name);
  return found == items.end() ? nullptr : &*found;
}

struct Rail {
  std::string name;
  std::string parent;  // The rail that already contains this one; empty at the top of the tree.
  std::optional<double> volts;
  std::optional<double> amperes;
  std::optional<double> watts;
  std::optional<double> joules;  // The driver's own energy counter, where there is one.
};

struct CurrentLimit {
  std::string rail;  // A limit on a sum of rails is named "A+B".
  std::optional<double> average_amperes;
  std::optional<double> instant_amperes;
};

// The limits of a monitor that watches more than current, as the INA238 does. Past one, it raises its alarm.
struct RailLimit {
  std::string rail;
  std::optional<double> watts;
  std::optional<double> min_volts;
  std::optional<double> max_volts;
};

// How far the rails' readings trail the load, with the averaging that a Jetson sets at boot. It is assumed where the
// setting is not known, since too long a wait for readings to settle is safer than too short a one.
constexpr double kJetsonLagSeconds = 0.43;

struct Power {
  std::vector<Rail> rails;  // A rail that could not be read is listed without values.
  std::vector<CurrentLimit> limits;
  std::vector<RailLimit> rail_limits;
  std::vector<std::string> module_rails;  // The rails that add up to the module's power.
  std::string input_rail;                 // The one rail that feeds the whole module, if there is one.
  std::optional<double> module_watts;
  std::optional<double> unmetered_watts;
  std::optional<double> current_limit_watts;  // The input rail's average limit times its voltage.
  std::optional<double> driver_limit_watts;   // NVML's enforced limit, summed over the GPUs.
  double lag_seconds = 0;                     // How far the readings trail the load, as a time constant.
};

// JetPack 5 gives -256 C for a sensor whose power domain is off; the kernel's own mark is -274 C.
constexpr double kColdestRealCelsius = -100;

struct Zone {
  std::string name;  // "gpu" for both GPU-therm and gpu-thermal.
  double celsius = 0;
  std::optional<double> throttle_celsius;  // The highest passive trip, or NVML's slowdown temperature.
  std::optional<double> critical_celsius;  // The critical trip. Not set by NVML.
};

// Whether a zone measures the processor or its module. Wi-Fi cards, disks and carrier boards have zones too.
inline bool is_chip_zone(std::string_view name) {
  // Tegra's, a discrete GPU's and a PC's.
  constexpr std::string_view kStarts[] = {"cpu", "gpu",  "cv",   "soc",    "tj",     "aux",    "ao",
                                          "pll", "bcpu", "mcpu", "tdiode", "tboard", "x86_pkg"};
  // The Nano's "thermal-fan-est" is a mean of its zones.
  return name.starts_with("thermal-fan") || name == "thermal" ||
         std::ranges::any_of(kStarts, [&](std::string_view start) { return name.starts_with(start); });
}

struct ClockDomain {
  std::string name;  // gpu, gpu1, emc, cpu0...
  std::optional<double> hertz;
  std::optional<double> min_hertz;
  std::optional<double> max_hertz;     // The cap in force.
  std::optional<double> top_hertz;     // The last entry of the frequency table.
  std::optional<double> locked_hertz;  // Of a memory clock that is held at one rate, whatever the demand.
};

// Mode files, drivers and datasheets name one rate of the memory clock with different last digits.
constexpr double kSameMemoryClockRatio = 1.01;

// A way in which the live limits differ from those that the power mode declares.
struct ModeMismatch {
  std::string what;        // "the GPU is capped at 1020 MHz, but mode 25W declares 918 MHz"
  std::string remedy;      // "run `sudo nvpmodel -m 1`"
  bool lower_cap = false;  // The live cap is the lower one, which thermal throttling can also cause.
  bool of_memory = false;
};

struct PowerMode {
  int id = 0;
  std::string name;
  std::optional<double> watts;                  // From the name, which is only a label.
  std::optional<std::int64_t> gpu_gating_mask;  // Each set bit gates a part of the GPU.
  bool checked = false;                         // At least one declared limit could be compared with the live one.
  std::vector<ModeMismatch> mismatches;
  // The highest clocks that it allows, where they could be checked.
  std::optional<double> gpu_cap_hertz;
  std::optional<double> cpu_cap_hertz;
  std::optional<double> memory_cap_hertz;
};

struct Cooler {
  std::string name;
  int state = 0;
  bool throttles = false;  // It slows the CPU or GPU, or reports that: not a fan, nor the hot-surface notice.
};

struct Fan {
  std::optional<double> pwm_ratio;
  std::optional<double> rpm;
  std::string profile;  // The one that nvfancontrol is set to: "quiet". Empty if unknown.
};

struct Core {
  int index = 0;
  bool online = false;
  std::optional<double> load_ratio;  // Since the last read.
};

// Ratios are time busy, which is not work done.
struct Activity {
  std::optional<double> gpu_ratio;
  std::optional<double> cpu_ratio;           // Of all online cores, since the last read.
  std::optional<double> busiest_core_ratio;  // Of the core that was busiest since the last read.
  std::optional<double> emc_ratio;
  std::optional<double> memory_available_bytes;
  std::optional<double> memory_total_bytes;
  std::optional<double> swap_used_bytes;
  std::optional<double> swap_total_bytes;
  std::optional<double> swapped_bytes_per_second;  // In and out, since the last read.
  std::optional<double> nvmap_bytes;               // The GPU's memory, where the kernel lists it in /proc/meminfo.
  std::vector<Core> cores;                         // Those numbered below kMostListedCores.
};

constexpr int kMostListedCores = 64;

// An accelerator beside the GPU.
struct Engine {
  std::string name;  // dla0, pva0, nvenc, nvdec, nvjpg0, vic, ofa...
  bool active = false;
  // Since boot. Awake is not busy: an engine stays on for a while after its work.
  std::optional<double> active_seconds;
  std::optional<double> hertz;  // Only while it is active.
  std::optional<double> load_ratio;
};

struct GpuProcess {
  std::int64_t pid = 0;
  std::string name;  // The process chose it. It is for `status` alone: never a label, a file or the live page.
  std::optional<double> bytes;
};

struct GpuMemory {
  std::optional<double> used_bytes;
  std::vector<GpuProcess> processes;  // Largest first.
};

// A discrete GPU, as NVML sees it.
struct DiscreteGpu {
  int index = 0;  // NVML's order, which is the PCI bus order.
  std::string name;
  std::optional<bool> power_capped;
  std::optional<bool> thermally_slowed;
  std::optional<bool> power_brake;
  std::optional<double> load_ratio;
  std::optional<int> compute_processes;
};

// NVIDIA's headline figure for a module. It counts the zeros that 2:4 sparsity skips.
struct Advertised {
  double ops_per_second = 0;
  double dla_ops_per_second = 0;  // The part of it that is not the GPU's.
  std::string precision;          // "int8" or "fp4"
};

struct Identity {
  std::string model;
  std::string module;  // "Orin Nano 8GB Super"; empty if the board is not in the table.
  std::string l4t;
  std::string boot_id;
  std::string reset_reason;         // Why the chip last started, in the words of its PMC: "SYS_RESET_N".
  bool simulated = false;           // The device tree is compatible with "jetwatt,simulated".
  std::string under_voltage_alarm;  // The key in `overcurrent_events` that counts drops of the input voltage.
  // From the module's datasheet. A power mode may allow less.
  std::optional<int> datasheet_sms;
  std::optional<double> datasheet_gpu_hertz;
  std::optional<double> datasheet_memory_bytes_per_second;
  std::optional<double> datasheet_memory_hertz;
  // The GPU's top clock in the Super modes, of a module that has them on this release but was flashed without them.
  std::optional<double> super_gpu_hertz;
  std::optional<Advertised> advertised;
  std::map<std::string, double> event_cost_seconds;  // The time that one event costs, by alarm, where it is published.
  bool event_costs_confirmed = false;
};

// Something that a source looked for and could not read.
struct Problem {
  std::string what;     // A path as on the board, without the root, or an NVML call.
  std::string reason;   // With the remedy, where there is one.
  bool normal = false;  // A healthy machine has it too: a sensor that is powered down, or that this model lacks.
};

using Problems = std::vector<Problem>;

// One source fills the members that are its own. The daemon joins the fresh ones into a view of the board.
struct Readings {
  std::optional<Identity> identity;
  std::optional<Power> power;
  std::vector<Zone> zones;
  std::vector<ClockDomain> clocks;
  std::optional<bool> clocks_pinned;
  std::optional<PowerMode> mode;
  std::vector<PowerMode> declared_modes;  // All of nvpmodel.conf's, unchecked, even if none is set.
  std::vector<DiscreteGpu> gpus;
  std::vector<Cooler> coolers;
  std::optional<Fan> fan;
  std::map<std::string, double> overcurrent_events;  // Since boot, by alarm: "oc1"...
  std::optional<Activity> activity;
  std::vector<Engine> engines;
  std::optional<GpuMemory> gpu_memory;
  std::vector<Problem> problems;  // All that exist now, not only the new ones.
};

}  // namespace jetwatt::sensors
