#include "tests/sim/physics/draw.hpp"

#include <algorithm>
#include <cmath>

namespace jetwatt::sim {

Draw draw_of(const Parameters& parameters, const Activity& activity) {
  const auto& power = parameters.power;
  const double traffic = std::min(activity.memory_bytes_per_second, parameters.memory.bytes_per_second);
  const double saved_watts = power.soc_clock_watts * (1 - std::pow(parameters.memory.hertz / kTopMemoryHertz, 3));
  Draw draw{.core_watts = power.core_idle_watts + activity.gpu_watts + activity.cpu_watts,
            .soc_watts = power.soc_idle_watts - saved_watts + power.soc_joules_per_byte * traffic,
            .dram_watts = power.dram_joules_per_byte * traffic,
            .traffic_ratio = traffic / parameters.memory.bytes_per_second};
  const double regulated_watts = (draw.core_watts + draw.soc_watts) * (1 + power.regulator_loss_ratio);
  draw.input_watts = regulated_watts + power.unmetered_idle_watts + draw.dram_watts;
  draw.limited_watts = parameters.module == Module::kAgxOrin ? regulated_watts : draw.input_watts;
  // The regulators draw constant power, so a sagging input raises the current: V = V0 - R P / V.
  const double discriminant = power.supply_volts * power.supply_volts - 4 * power.supply_ohms * draw.input_watts;
  draw.input_volts = (power.supply_volts + std::sqrt(std::max(discriminant, 0.0))) / 2;
  return draw;
}

}  // namespace jetwatt::sim
