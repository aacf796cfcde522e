#include "tests/sim/physics/clock_limits.hpp"

#include <algorithm>

#include "tests/sim/physics/boards.hpp"

namespace jetwatt::sim {
namespace {

FrequencyTable evenly_spaced(double first_hertz, double step_hertz, double top_hertz) {
  FrequencyTable table;
  for (int i = 0; first_hertz + i * step_hertz < top_hertz; ++i) table.steps.push_back(first_hertz + i * step_hertz);
  table.steps.push_back(top_hertz);
  return table;
}

}  // namespace

ClockLimits limits_of(const Parameters& parameters) {
  const auto& cpu = parameters.cpu;
  const auto& gpu = parameters.gpu;
  ClockLimits limits{.gpu = {gpu.pinned ? gpu.hertz : kGpuFloorHertz, gpu.hertz},
                     .emc_cap_hertz = parameters.memory.hertz};
  if (parameters.memory.pinned) limits.emc_fixed_hertz = parameters.memory.hertz;
  for (int core = 0; core < std::max(cpu.cores, modes_of(parameters.module).front().cores); ++core) {
    limits.cores.push_back({core < cpu.cores, {cpu.pinned ? cpu.hertz : kCpuFloorHertz, cpu.hertz}});
  }
  return limits;
}

double FrequencyTable::round_down(double hertz) const {
  const auto above = std::upper_bound(steps.begin(), steps.end(), hertz);
  return above == steps.begin() ? steps.front() : *(above - 1);
}

double FrequencyTable::round_up(double hertz) const {
  const auto step = std::lower_bound(steps.begin(), steps.end(), hertz);
  return step == steps.end() ? steps.back() : *step;
}

FrequencyTable cpu_frequencies(Module module) {
  return evenly_spaced(115.2e6, 76.8e6, modes_of(module).front().cpu_hertz);
}

FrequencyTable gpu_frequencies(Module module) {
  return evenly_spaced(kGpuFloorHertz, 102e6, modes_of(module).front().gpu_hertz);
}

FrequencyTable emc_frequencies() {
  return {{204e6, 665.6e6, 2133e6, kTopMemoryHertz}};
}

}  // namespace jetwatt::sim
