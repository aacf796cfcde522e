#pragma once

#include <array>
#include <random>
#include <vector>

#include "tests/sim/physics/clock_control.hpp"
#include "tests/sim/physics/draw.hpp"

namespace jetwatt::sim {

struct Rail {
  double volts = 0;
  double amperes = 0;

  double watts() const { return volts * amperes; }
};

// What cpufreq shows.
struct CoreClock {
  bool online = true;
  double hertz = 0;
  double min_hertz = 0;
  double max_hertz = 0;
};

// What the board's sensors show.
struct Sensed {
  // Orin Nano: the input, then the core and SoC rails inside it. AGX Orin: GPU and SoC, CPU, 5 V, and DRAM inside that.
  std::array<Rail, 4> rails;
  double input_joules = 0;
  double gpu_celsius = 0;
  double cpu_celsius = 0;
  double soc_celsius = 0;
  double fan_ratio = 0;
  double fan_rpm = 0;
  double gpu_load_ratio = 0;
  double emc_load_ratio = 0;
  std::vector<double> core_busy_seconds;  // Of each CPU core, since the start.
  double uptime_seconds = 0;
  GpuClock gpu_clock;
  std::vector<CoreClock> core_clocks;
  double emc_hertz = 0;
  std::array<double, 3> alarm_events{};  // OC1 to OC3.

  double junction_celsius() const;
};

// Supply, rails, heat and the sensors on them. It starts as a board that has long been idle.
class Plant {
 public:
  explicit Plant(const Parameters& parameters);

  // Stable for a step of any length, and accurate up to about a second.
  void step(double seconds, const Activity& activity);
  void set_memory_hertz(double hertz) { parameters_.memory.set_hertz(hertz); }
  // Draws new noise.
  Sensed sense();
  double junction_celsius() const { return exact_.junction_celsius(); }

 private:
  Parameters parameters_;
  Sensed exact_;
  double sink_celsius_;
  std::mt19937_64 random_;
};

}  // namespace jetwatt::sim
