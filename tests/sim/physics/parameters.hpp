#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include "text/names.hpp"

namespace jetwatt::sim {

enum class Module { kOrinNanoSuper, kAgxOrin };

inline Names<Module> names_of(Module) {
  return {"board", {{Module::kOrinNanoSuper, "orin-nano-super"}, {Module::kAgxOrin, "agx-orin"}}};
}

enum class Fault {
  kNone,
  kOverCurrent,
  kSupplySag,
  kFanStall,
  kModeNotApplied,
  kContention,
  kSlowKernel,
  kWrongResult,
  kGpuHang
};

inline Names<Fault> names_of(Fault) {
  using enum Fault;
  return {"fault",
          {{kNone, "none"},
           {kOverCurrent, "over-current"},
           {kSupplySag, "supply-sag"},
           {kFanStall, "fan-stall"},
           {kModeNotApplied, "mode-not-applied"},
           {kContention, "contention"},
           {kSlowKernel, "slow-kernel"},
           {kWrongResult, "wrong-result"},
           {kGpuHang, "gpu-hang"}}};
}

// A program of the user's that works the GPU as hard as a tuned GEMM does, and that jetwatt knows nothing of.
enum class Application { kNone, kSteady, kOnAndOff };

inline Names<Application> names_of(Application) {
  using enum Application;
  return {"application", {{kNone, "none"}, {kSteady, "steady"}, {kOnAndOff, "on-and-off"}}};
}

inline constexpr double kTopMemoryHertz = 3199e6;

// The defaults are a healthy Orin Nano Super in MAXN_SUPER with pinned clocks. Idle, and with the over-current fault,
// it is fitted to two published states:
//
//                  VDD_IN   VDD_CPU_GPU_CV   VDD_SOC   GPU
//   idle           6.2 W    1.6 W            2.3 W
//   fp16 8192^3    24.4 W   11.7 W           5.8 W     about 10.5 TFLOPS
//
// How power divides between clock, data and precision, and every thermal constant, is plausible rather than measured.
struct Parameters {
  Module module = Module::kOrinNanoSuper;
  std::size_t declared_mode = 0;  // In modes_of(). The limits in force are those below.

  struct Gpu {
    int architecture = 87;
    int sms = 8;
    double hertz = 1.02e9;  // The cap.
    bool pinned = true;
    double governor_most_hertz = std::numeric_limits<double>::infinity();
    double measured_ratio = 0.997;  // Of the set clock: its oscillator follows the voltage down.
    double volts_at_rest = 0.55;
    double volts_per_gigahertz = 0.4;
    double farads_per_sm = 1.65e-9;   // Switched in each cycle by fp16 on normal data at the full rate.
    double stalled_activity = 0.3;    // The part of that which a waiting SM switches.
    double kernel_efficiency = 0.61;  // Of the best algorithm.
    double bf16_kernel_ratio = 1;
    double jitter_ratio = 0;  // Of the time of a batch.
    double mma_efficiency = 0.98;
    double launch_seconds = 20e-6;
  } gpu;

  struct Cpu {
    int cores = 6;           // Online.
    double hertz = 1.728e9;  // The cap.
    bool pinned = true;
    double volts = 0.95;  // At `hertz`.
    double volts_per_gigahertz = 0.17;
    double farads_per_core = 0.55e-9;
    double operations_per_cycle = 11;  // Of one core, as achieved.

    void set_hertz(double new_hertz) {
      volts += volts_per_gigahertz * (new_hertz - hertz) / 1e9;
      hertz = new_hertz;
    }
  } cpu;

  struct Memory {
    double free_bytes = 6.0e9;
    double cache_bytes = 2.1e6;
    double hertz = kTopMemoryHertz;  // The cap.
    bool pinned = true;
    double bytes_per_second = 102e9;  // At `hertz`.
    double copy_efficiency = 0.7;
    double staging_bytes_per_second = 8e9;  // Of the CPU's extra copy of pageable memory.

    void set_hertz(double new_hertz) {
      bytes_per_second *= new_hertz / hertz;
      hertz = new_hertz;
    }
  } memory;

  struct Power {
    double core_idle_watts = 1.59;
    double soc_idle_watts = 2.35;  // At the highest memory clock.
    // The part of that which falls with the cube of the clock. Fitted to one report of 0.96 W less at 2133 MHz.
    double soc_clock_watts = 1.36;
    double soc_joules_per_byte = 43.6e-12;
    double dram_joules_per_byte = 37.3e-12;
    double unmetered_idle_watts = 1.8;
    double regulator_loss_ratio = 0.12;
    double supply_volts = 5.08;
    double supply_ohms = 0.016;
  } power;

  struct Protection {
    double limit_amperes = 4.984;
    double least_volts = 4.5;
    double crest_ratio = 1.021;             // The current's peaks, which raise the alarms, over its mean.
    double harmless_events_per_second = 5;  // Spikes under load that raise OC3, and are too brief to cost cycles.
  } protection;

  // Another program. It has a fixed amount of work, and gets at most every other turn on the GPU.
  struct Rival {
    double busy_ratio = 0;
    double after_seconds = 0;
  } rival;

  struct Monitor {
    double filter_seconds = 0.43;
    double step_volts = 0.008;
    double step_amperes = 0.008;
    double noise_amperes = 0.003;
    double gpu_load_seconds = 0.1;
    bool read_as_root = false;  // Only root sees the memory controller's load.
  } monitor;

  struct Heat {
    double ambient_celsius = 25;
    std::optional<double> start_celsius;  // Of the heat sink, if it is still warm from earlier work.
    double throttle_celsius = 99;
    double sink_joules_per_kelvin = 24;
    double still_watts_per_kelvin = 0.2;
    bool has_fan = true;
    double fan_watts_per_kelvin = 0.75;  // At full speed.
    double die_seconds = 1.5;
    double die_kelvin_per_watt = 0.25;      // Of all on-chip power.
    double hot_spot_kelvin_per_watt = 0.6;  // Of a unit's own.
    double fan_start_celsius = 35;
    double fan_full_celsius = 97;
    double fan_seconds = 2;
    double fan_full_rpm = 5700;
    double fan_speed_ratio = 1;  // Of what its drive asks for.
  } heat;

  Application application = Application::kNone;
  double application_turn_seconds = 20;  // On for so long, then off for as long.

  Fault fault = Fault::kNone;
  double fault_after_seconds = 3;  // Of each load's own busy time.
  std::uint64_t seed = 1;
};

}  // namespace jetwatt::sim
