#include "tests/sim/virtual/virtual_sensors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tests/sim/physics/boards.hpp"

namespace jetwatt::sim {
namespace {

constexpr std::uint64_t kPassesPerState = 5;

sensors::Power rail_tree_of(const Parameters& parameters) {
  const double limit = parameters.protection.limit_amperes;
  if (parameters.module == Module::kAgxOrin) {
    return {.rails = {{"VDD_GPU_SOC"}, {"VDD_CPU_CV"}, {"VIN_SYS_5V0"}, {"VDDQ_VDD2_1V8AO", "VIN_SYS_5V0"}},
            .limits = {{.rail = "VDD_GPU_SOC+VDD_CPU_CV", .instant_amperes = limit}},
            .module_rails = {"VDD_GPU_SOC", "VDD_CPU_CV", "VIN_SYS_5V0"},
            .lag_seconds = parameters.monitor.filter_seconds};
  }
  return {.rails = {{"VDD_IN"}, {"VDD_CPU_GPU_CV", "VDD_IN"}, {"VDD_SOC", "VDD_IN"}},
          .limits = {{"VDD_IN", limit, limit}},
          .module_rails = {"VDD_IN"},
          .input_rail = "VDD_IN",
          .lag_seconds = parameters.monitor.filter_seconds};
}

sensors::PowerMode declaration_of(const PowerMode& mode) {
  return {.id = mode.id, .name = mode.name, .watts = mode.watts, .gpu_gating_mask = mode.tpc_mask};
}

}  // namespace

VirtualSensors::VirtualSensors(const Parameters& parameters, PowerSensor sensor)
    : parameters_(parameters), sensor_(sensor) {
  const bool agx = parameters.module == Module::kAgxOrin;
  const auto modes = modes_of(parameters.module);
  board_.identity =
      sensors::Identity{.model = name(parameters.module),
                        .simulated = true,
                        .under_voltage_alarm = agx ? "" : "oc1",
                        .datasheet_sms = modes.front().sms,
                        .datasheet_gpu_hertz = modes.front().gpu_hertz,
                        .datasheet_memory_bytes_per_second = modes.front().memory_bytes_per_second,
                        .advertised = sensors::Advertised{agx ? 275e12 : 67e12, agx ? 105e12 : 0, "int8"}};
  for (const PowerMode& mode : modes) board_.declared_modes.push_back(declaration_of(mode));
  std::sort(board_.declared_modes.begin(), board_.declared_modes.end(),
            [](const auto& a, const auto& b) { return a.id < b.id; });
  board_.power = sensor == PowerSensor::kRails ? rail_tree_of(parameters) : sensors::Power{.lag_seconds = 0.5};
}

void VirtualSensors::pass(Machine& machine) {
  const Sensed sensed = machine.sense();
  if (sensor_ == PowerSensor::kRails) {
    read_rails(sensed);
  } else {
    read_nvml(machine.now_seconds(), sensed);
  }
  if (passes_++ % kPassesPerState != 0) return;
  read_state(sensed);
  read_cores(sensed);
  read_clocks(sensed, machine.limits());
  read_mode(sensed, machine.mode());
}

void VirtualSensors::read_rails(const Sensed& sensed) {
  auto& power = *board_.power;
  double top_watts = 0;
  double inner_watts = 0;
  for (std::size_t i = 0; i < power.rails.size(); ++i) {
    power.rails[i].volts = sensed.rails[i].volts;
    power.rails[i].amperes = sensed.rails[i].amperes;
    power.rails[i].watts = sensed.rails[i].watts();
    (power.rails[i].parent.empty() ? top_watts : inner_watts) += sensed.rails[i].watts();
  }
  power.module_watts = top_watts;
  if (power.input_rail.empty()) return;
  power.unmetered_watts = top_watts - inner_watts;
  power.current_limit_watts = parameters_.protection.limit_amperes * sensed.rails[0].volts;
}

void VirtualSensors::read_nvml(double seconds, const Sensed& sensed) {
  auto& power = *board_.power;
  power.rails = {nvml.read(seconds, sensed.input_joules, draw_of(parameters_, {}).input_watts)};
  power.module_watts = power.rails.front().watts;
}

void VirtualSensors::read_state(const Sensed& sensed) {
  const double trip = parameters_.heat.throttle_celsius;
  board_.zones = {{"cpu", sensed.cpu_celsius, trip, 104.5},
                  {"gpu", sensed.gpu_celsius, trip, 104.5},
                  {"tj", sensed.junction_celsius(), trip, 104.5}};
  board_.coolers = {{"devfreq-17000000.gpu", sensed.gpu_clock.cooling_state, true},
                    {"hot-surface-alert", sensed.junction_celsius() >= 70 ? 1 : 0, false}};
  if (parameters_.heat.has_fan) board_.fan = sensors::Fan{sensed.fan_ratio, sensed.fan_rpm};
  board_.overcurrent_events = {
      {"oc1", sensed.alarm_events[0]}, {"oc2", sensed.alarm_events[1]}, {"oc3", sensed.alarm_events[2]}};
  board_.activity = sensors::Activity{.gpu_ratio = sensed.gpu_load_ratio};
  if (parameters_.monitor.read_as_root) board_.activity->emc_ratio = sensed.emc_load_ratio;
}

void VirtualSensors::read_cores(const Sensed& sensed) {
  const auto last = std::exchange(last_state_, sensed);
  if (!last || sensed.uptime_seconds <= last->uptime_seconds) return;
  double sum_ratio = 0;
  double busiest_ratio = 0;
  int online_cores = 0;
  for (std::size_t core = 0; core < sensed.core_clocks.size(); ++core) {
    if (!sensed.core_clocks[core].online) continue;
    const double ratio = (sensed.core_busy_seconds[core] - last->core_busy_seconds[core]) /
                         (sensed.uptime_seconds - last->uptime_seconds);
    sum_ratio += ratio;
    busiest_ratio = std::max(busiest_ratio, ratio);
    ++online_cores;
  }
  board_.activity->cpu_ratio = sum_ratio / online_cores;
  board_.activity->busiest_core_ratio = busiest_ratio;
}

void VirtualSensors::read_clocks(const Sensed& sensed, const ClockLimits& limits) {
  const PowerMode fastest = modes_of(parameters_.module).front();
  const GpuClock& gpu = sensed.gpu_clock;
  board_.clocks = {{"gpu", gpu.hertz, gpu.min_hertz, gpu.max_hertz, fastest.gpu_hertz}};
  for (std::size_t core = 0; core < sensed.core_clocks.size(); ++core) {
    const CoreClock& cpu = sensed.core_clocks[core];
    if (!cpu.online) continue;
    board_.clocks.push_back({fmt::format("cpu{}", core), cpu.hertz, cpu.min_hertz, cpu.max_hertz, fastest.cpu_hertz});
  }
  board_.clocks_pinned = std::all_of(board_.clocks.begin(), board_.clocks.end(),
                                     [](const auto& clock) { return clock.min_hertz >= clock.max_hertz; });
  // While the memory clock is fixed, the file of its cap shows that rate.
  board_.clocks.push_back({.name = "emc", .max_hertz = limits.emc_fixed_hertz.value_or(limits.emc_cap_hertz)});
  if (parameters_.monitor.read_as_root) board_.clocks.back().hertz = sensed.emc_hertz;
}

void VirtualSensors::read_mode(const Sensed& sensed, const PowerMode& mode) {
  sensors::PowerMode& shown = board_.mode.emplace(declaration_of(mode));
  shown.checked = true;
  shown.gpu_cap_hertz = mode.gpu_hertz;
  shown.cpu_cap_hertz = mode.cpu_hertz;
  shown.memory_cap_hertz = mode.memory_hertz;
  const auto compare = [&](const char* clock, double cap_hertz, double declared_hertz) {
    if (cap_hertz == declared_hertz) return;
    shown.mismatches.push_back({fmt::format("the {} is capped at {:.0f} MHz, but mode {} declares {:.0f} MHz", clock,
                                            cap_hertz / 1e6, mode.name, declared_hertz / 1e6),
                                fmt::format("run `sudo nvpmodel -m {}`", mode.id), cap_hertz < declared_hertz});
  };
  compare("CPU", sensed.core_clocks.front().max_hertz, mode.cpu_hertz);
  compare("GPU", sensed.gpu_clock.max_hertz, mode.gpu_hertz);
  const std::size_t others = shown.mismatches.size();
  compare("memory clock (EMC)", board_.clock("emc")->max_hertz.value_or(0), mode.memory_hertz);
  if (shown.mismatches.size() == others) return;
  shown.mismatches.back().of_memory = true;
  shown.mismatches.back().lower_cap = false;
}

}  // namespace jetwatt::sim
