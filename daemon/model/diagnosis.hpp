#pragma once

// Why a load ran at the rate that it did. The member names are JSON keys.

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "daemon/model/event_cost.hpp"
#include "sensors/readings.hpp"
#include "text/names.hpp"

namespace jetwatt {

enum class Limiter {
  kModeCap,
  kPowerCap,
  kOverCurrent,
  kUnderVoltage,
  kThermal,
  kGovernor,
  kContention,
  kPaced,
  kMemory,
  kKernel,
  kNone,
  kUnknown,
  kHost,
  kSmallKernels,
  kCudaCores,
  kDroop,
  kMemoryClock,
  kSwap,
  kGpuUnused,
  kCopies
};

inline constexpr const char* kCoolingRemedy = "check the fan, heat sink and air flow, or choose a lower power mode";
inline constexpr const char* kSupplyRemedy = "use a stronger supply, or a shorter and thicker cable";

struct LimiterType {
  Limiter limiter;
  const char* name;
  const char* cause;  // For a sentence: "12 % is lost to ...".
  const char* remedy = nullptr;
  // It comes and goes during a run and takes time from any kernel, so it is named before the mode and the kernel.
  bool outranks_kernel = false;
  bool protects = false;           // The hardware or its driver cuts the clock to protect itself.
  const char* throttle = nullptr;  // For people. With it, the limiter's time counts as throttled.
};

// In the order of Limiter.
inline constexpr LimiterType kLimiterTypes[] = {
    {Limiter::kModeCap, "mode_cap", "the power mode",
     "choose a faster power mode with `sudo nvpmodel -m ID`, if the supply and cooling allow"},
    {Limiter::kPowerCap, "power_cap", "the GPU's power limit",
     "the GPU is at its power limit: only work that switches less, or a higher limit, runs faster", true, true},
    {Limiter::kOverCurrent, "over_current", "over-current throttling",
     "the module is at its current limit: lighten the load on the CPU and memory, or take a mode with a lower clock "
     "for steady speed",
     true, true, "over-current"},
    {Limiter::kUnderVoltage, "under_voltage", "under-voltage throttling", kSupplyRemedy, true, true, "under-voltage"},
    {Limiter::kThermal, "thermal", "heat", kCoolingRemedy, true, true, "heat"},
    {Limiter::kGovernor, "governor", "the governor's low GPU clock",
     "the driver chose a lower clock; on a Jetson, pin it with `sudo jetson_clocks`", true},
    {Limiter::kContention, "contention", "other programs", "stop the other programs that use the GPU or the memory",
     true},
    {Limiter::kPaced, "paced", "the pacing of the work"},
    {Limiter::kMemory, "memory", "waits for memory",
     "use a narrower precision or a shape that reuses more data, and a mode with the full memory clock"},
    {Limiter::kKernel, "kernel", "the kernel's own inefficiency",
     "try --tune full and --size auto; `jetwatt explain` tells the kernel from its data supply"},
    {Limiter::kNone, "none", "small losses"},
    {Limiter::kUnknown, "unknown", "an unknown cause", nullptr, true},
    {Limiter::kHost, "host", "waits for the CPU or for input",
     "the GPU waits for the CPU or for input: prepare the next input while the GPU works"},
    {Limiter::kSmallKernels, "small_kernels", "too little work in each launch",
     "give each launch more work: use a larger size or batch"},
    {Limiter::kCudaCores, "cuda_cores", "work outside the tensor cores",
     "use fp16, bf16 or int8, which run on the tensor cores"},
    {Limiter::kDroop, "droop", "a dip in the GPU's voltage",
     "the GPU's clock slows by itself when its voltage dips under load: check the supply and its cable, or take a "
     "lower clock for steady speed",
     true},
    {Limiter::kMemoryClock, "memory_clock", "a low memory clock",
     "set the power mode again with `sudo nvpmodel -m ID`; if the memory clock stays low, it is locked until a reboot"},
    {Limiter::kSwap, "swap", "swapping",
     "the RAM is too small for the work: use a smaller model or batch, or stop other programs and the desktop"},
    {Limiter::kGpuUnused, "gpu_unused", "an unused GPU",
     "the program works on the CPU: if it should use the GPU, check that its framework was built with CUDA for this "
     "JetPack"},
    {Limiter::kCopies, "copies", "copies",
     "copy less: keep data on the GPU between steps, and use pinned host memory, which a Jetson's GPU can read without "
     "a copy"},
};

constexpr const LimiterType& type_of(Limiter limiter) {
  return kLimiterTypes[static_cast<std::size_t>(limiter)];
}

inline Names<Limiter> names_of(Limiter) {
  Names<Limiter> names{"limiter", {}};
  for (const auto& type : kLimiterTypes) names.entries.emplace_back(type.limiter, type.name);
  return names;
}

// What a diagnosis needs beside the samples.
struct Conditions {
  std::optional<int> datasheet_sms;
  std::optional<double> datasheet_hertz;
  std::optional<double> datasheet_bytes_per_second;
  std::optional<sensors::Advertised> advertised;
  std::optional<double> idle_gpu_load_ratio;  // When the run last had no load of its own.
  std::optional<std::string> mode_mismatch;   // With its remedy.
  std::optional<double> throttle_celsius;     // The lowest of the chip's zones.
  std::optional<double> ambient_celsius;      // As the user gave it.
  bool paced = false;
  std::optional<std::string> power_mode;
  std::optional<bool> clocks_pinned;
  // The highest clocks that the power mode allows, whatever heat does to the caps.
  std::optional<double> allowed_gpu_hertz;
  std::optional<double> allowed_cpu_hertz;
  std::optional<double> allowed_memory_hertz;
  std::optional<double> memory_cap_hertz;  // The most that the memory clock can reach, by its cap or its lock.
  std::optional<double> datasheet_memory_hertz;
  std::optional<double> super_gpu_hertz;                // As in sensors::Identity.
  std::map<std::string, double> zone_throttle_celsius;  // By zone. Runs of earlier releases have none.
  std::optional<std::string> under_voltage_alarm;
  std::map<std::string, EventCost> event_costs;  // By alarm.
};

// From the datasheet's rate to the achieved one. The factors multiply out exactly.
struct Gap {
  double datasheet_ops_per_second = 0;  // Without a datasheet, the peak in this mode.
  double mode = 1;                      // Active SMs and the clock's cap.
  std::optional<double> clock;          // Counted against the cap. If it is unknown, `kernel` includes it.
  double busy = 1;
  double kernel = 1;  // The kernel, its data supply and its verification.
  // The two factors of `kernel`, where hardware counters tell them apart.
  std::optional<double> sms;     // The share of the SMs in use while the GPU was busy.
  std::optional<double> tensor;  // The share of those SMs' cycles in which the tensor cores were in use.
};

// One thing that held the board back, whatever ran on it.
struct BoardLimit {
  Limiter cause = Limiter::kUnknown;
  std::vector<std::string> evidence;
  std::optional<std::string> remedy;
  // Estimates, which are empty where the cost is unknown.
  std::optional<double> lost_seconds;
  std::optional<double> lost_ratio;
  std::optional<LossSource> source;
  std::optional<double> events_per_second;
};

struct Diagnosis {
  std::vector<std::string> evidence;  // Public, like the text of a note: it names no program, thread or kernel.
  std::optional<std::string> remedy;
  // By limiter. With the time that the work would take at the datasheet's rate, they add up to the window.
  std::map<std::string, double> lost_seconds;
  std::map<std::string, std::string> remedies;  // By limiter, for each that cost 3 % of the time or more.
};

// A conclusion that `explain` draws from its experiments.
struct Finding {
  std::string topic;       // Such as "precision" or "data".
  std::string conclusion;  // One word, for scripts; "unknown" if an experiment is missing.
  std::string text;
};

// One action, and what it alone gained on this board.
struct Advice {
  std::string text;
  double gain_ratio = 1;
  std::string topic;                 // "precision", "layout", "blocks", "shape", "mode" or "clocks"
  std::optional<std::string> phase;  // The experiment that showed it. Empty if an earlier run did.
};

// One step from the advertised figure down to the datasheet's dense rate.
struct AdvertisedStep {
  std::string name;  // "advertised", "gpu", "dense" or "precision"
  std::string precision;
  bool sparse = false;
  double factor = 1;
  double ops_per_second = 0;  // What is left after this step.
  bool claimed = false;       // The user's figure is this one.
};

struct Explanation {
  std::optional<double> claimed_ops_per_second;
  std::vector<AdvertisedStep> advertised;  // Ends where the gap begins. Empty unless it was asked about.
  std::vector<Finding> findings;
  std::vector<Advice> advice;  // The greatest gain first.
};

// A power target is above what the full load draws, or below what the lightest does.
JETWATT_ENUM(OutOfReach, "side", kAbove, kBelow)

// One phase of a curve. The member names are JSON keys.
struct CurvePoint {
  std::string phase;
  std::optional<double> watts;
  bool best = false;  // It took the least energy for its work.
};

// Of jetwatt's own load.
struct LoadPoint : CurvePoint {
  std::optional<double> target_watts;  // Of a hold.
  std::optional<double> ops_per_second;
  std::optional<double> ops_per_joule;
  std::optional<double> marginal_ops_per_joule;  // Operations a second gained for each watt over the point below.
  std::optional<OutOfReach> out_of_reach;        // Such a point is no part of the line.
};

// Of the user's command.
struct CommandPoint : CurvePoint {
  std::optional<double> seconds;
  std::optional<double> joules;
  std::optional<double> throttled_seconds;
  std::optional<std::string> item;  // The count that the modes are ranked by, such as "frame".
  std::optional<double> items_per_second;
  std::optional<double> joules_each;
  bool failed = false;  // Such a point has no figures.
  bool fastest = false;
};

// In JSON a point has the keys of both kinds, and those of the other kind are null or false.
using Curve = std::variant<std::vector<LoadPoint>, std::vector<CommandPoint>>;

// Empty for a curve of the other kind.
template <class Point>
std::vector<Point> points_in(const Curve& curve) {
  const auto* points = std::get_if<std::vector<Point>>(&curve);
  return points != nullptr ? *points : std::vector<Point>{};
}

// One cause of throttling over the last few seconds, whoever makes the load.
struct Throttle {
  bool active = false;                      // It costs 1 % of the time or more.
  std::optional<double> lost_ratio;         // An estimate. Empty where the cost is unknown.
  std::optional<double> lost_seconds;       // The same, added up since the daemon started.
  std::optional<double> events_per_second;  // Of a cause that has alarms.
  std::optional<LossSource> source;         // Of the estimate.
  bool undecided = false;                   // It acts at an unknown cost, so `active` is false but might be true.

  std::optional<bool> throttled() const { return undecided ? std::nullopt : std::optional(active); }
};

// By cause. One that this board cannot show is left out.
using Throttling = std::map<Limiter, Throttle>;

}  // namespace jetwatt
