#include "tests/sim/physics/boards.hpp"

#include <fmt/core.h>

#include "text/input_error.hpp"

namespace jetwatt::sim {

std::vector<PowerMode> modes_of(Module module) {
  if (module == Module::kAgxOrin) {
    return {{0, "MAXN", 16, 1300.5e6, 204.8e9, 3199e6, 12, 2201.6e6, 0},
            {3, "MODE_50W", 16, 816e6, 204.8e9, 3199e6, 12, 1497.6e6, 0, 50},
            {2, "MODE_30W", 8, 612e6, 204.8e9, 3199e6, 8, 1728e6, 240, 30},
            {1, "MODE_15W", 6, 408e6, 136.5e9, 2133e6, 4, 1113.6e6, 248, 15}};
  }
  return {{2, "MAXN_SUPER", 8, 1020e6, 102e9, 3199e6, 6, 1728e6, 240},
          {1, "25W", 8, 918e6, 102e9, 3199e6, 6, 1344e6, 240, 25},
          {0, "15W", 8, 612e6, 68e9, 2133e6, 6, 1497.6e6, 240, 15},
          {3, "7W", 4, 408e6, 68e9, 2133e6, 4, 960e6, 252, 7}};
}

std::size_t mode_index(Module module, int id) {
  const auto modes = modes_of(module);
  for (std::size_t index = 0; index < modes.size(); ++index) {
    if (modes[index].id == id) return index;
  }
  throw InputError(fmt::format("the simulated {} has no mode {}. Use 0 to {}", name(module), id, modes.size() - 1));
}

void apply_mode(Parameters& parameters, const PowerMode& mode) {
  parameters.gpu.sms = mode.sms;
  parameters.gpu.hertz = mode.gpu_hertz;
  parameters.memory.bytes_per_second = mode.memory_bytes_per_second;
  parameters.memory.hertz = mode.memory_hertz;
  parameters.cpu.cores = mode.cores;
  parameters.cpu.set_hertz(mode.cpu_hertz);
}

Parameters healthy_board(Module module) {
  Parameters board{.module = module};
  apply_mode(board, modes_of(module).front());
  if (module == Module::kOrinNanoSuper) return board;
  // Fitted to one report of about 40 W for the GPU in MAXN.
  board.gpu.farads_per_sm = 1.9e-9;
  board.cpu.volts = 0.95;
  board.memory.free_bytes = 56e9;
  board.memory.cache_bytes = 4.2e6;
  board.power.soc_idle_watts = 4;
  board.power.unmetered_idle_watts = 4;
  board.power.supply_volts = 20;
  board.power.supply_ohms = 0.04;
  board.protection.limit_amperes = 3.25;
  board.protection.least_volts = 0;
  board.monitor.step_amperes = 0.02;
  board.heat.sink_joules_per_kelvin = 70;
  board.heat.still_watts_per_kelvin = 0.5;
  board.heat.fan_watts_per_kelvin = 2.2;
  board.heat.die_kelvin_per_watt = 0.08;
  board.heat.hot_spot_kelvin_per_watt = 0.15;
  return board;
}

void unpin_clocks(Parameters& parameters) {
  parameters.cpu.pinned = parameters.gpu.pinned = parameters.memory.pinned = false;
}

void remove_fan(Parameters& parameters) {
  parameters.heat.has_fan = false;
  parameters.heat.still_watts_per_kelvin *= 1.8;
  parameters.heat.sink_joules_per_kelvin *= 8;
}

void add_fault(Parameters& parameters, Fault fault) {
  const bool agx = parameters.module == Module::kAgxOrin;
  parameters.fault = fault;
  switch (fault) {
    case Fault::kOverCurrent:
      if (agx) {
        parameters.protection.limit_amperes = 2.25;  // The 45 W of the 32 GB module.
      } else {
        // A hungrier chip and a better kernel: 24.4 W in, 10.5 TFLOPS tuned and 8 by default.
        parameters.gpu.farads_per_sm = 1.92e-9;
        parameters.gpu.kernel_efficiency = 0.75;
      }
      break;
    case Fault::kSupplySag:
      parameters.power.supply_ohms = agx ? 0.8 : 0.135;
      break;
    case Fault::kFanStall:
      parameters.heat.fan_speed_ratio = 0;
      parameters.heat.start_celsius = 90;
      break;
    case Fault::kModeNotApplied:
      parameters.gpu.hertz = 612e6;
      break;
    case Fault::kContention:
      parameters.rival.busy_ratio = 0.35;
      break;
    case Fault::kSlowKernel:
      parameters.gpu.kernel_efficiency = 0.3;
      break;
    case Fault::kNone:
    case Fault::kWrongResult:
    case Fault::kGpuHang:
      break;
  }
}

}  // namespace jetwatt::sim
