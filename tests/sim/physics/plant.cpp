#include "tests/sim/physics/plant.hpp"

#include <algorithm>
#include <cmath>

namespace jetwatt::sim {
namespace {

// The exact first-order response to a target that holds for the whole step.
void approach(double& value, double target, double seconds, double time_constant_seconds) {
  value = target + (value - target) * std::exp(-seconds / time_constant_seconds);
}

std::array<Rail, 4> rails_of(const Parameters& parameters, const Activity& activity, const Draw& draw) {
  const auto rail = [](double volts, double watts) { return Rail{volts, watts / volts}; };
  const double volts = draw.input_volts;
  if (parameters.module != Module::kAgxOrin) {
    return {rail(volts, draw.input_watts), rail(volts, draw.core_watts), rail(volts, draw.soc_watts), {}};
  }
  const auto& power = parameters.power;
  const double cpu_watts = (power.core_idle_watts / 2 + activity.cpu_watts) * (1 + power.regulator_loss_ratio);
  return {rail(volts, draw.limited_watts - cpu_watts), rail(volts, cpu_watts),
          rail(5, draw.input_watts - draw.limited_watts), rail(5, power.unmetered_idle_watts / 4 + draw.dram_watts)};
}

}  // namespace

double Sensed::junction_celsius() const {
  return std::max({gpu_celsius, cpu_celsius, soc_celsius});
}

Plant::Plant(const Parameters& parameters)
    : parameters_(parameters), sink_celsius_(parameters.heat.ambient_celsius), random_(parameters.seed) {
  const double idle_step_seconds = parameters.heat.has_fan ? 10 : 100;
  for (int i = 0; i < 200; ++i) step(idle_step_seconds, {});
  if (!parameters.heat.start_celsius) return;
  for (int i = 0; i < 10; ++i) {
    sink_celsius_ = *parameters.heat.start_celsius;
    step(1, {});
  }
}

void Plant::step(double seconds, const Activity& activity) {
  const Draw draw = draw_of(parameters_, activity);
  const auto& monitor = parameters_.monitor;
  const auto rails = rails_of(parameters_, activity, draw);
  for (std::size_t i = 0; i < rails.size(); ++i) {
    approach(exact_.rails[i].volts, rails[i].volts, seconds, monitor.filter_seconds);
    approach(exact_.rails[i].amperes, rails[i].amperes, seconds, monitor.filter_seconds);
  }
  exact_.input_joules += draw.input_watts * seconds;
  approach(exact_.emc_load_ratio, draw.traffic_ratio, seconds, monitor.gpu_load_seconds);
  approach(exact_.gpu_load_ratio, activity.gpu_busy_ratio, seconds, monitor.gpu_load_seconds);

  const auto& heat = parameters_.heat;
  const double watts_per_kelvin =
      heat.still_watts_per_kelvin + heat.fan_watts_per_kelvin * exact_.fan_rpm / heat.fan_full_rpm;
  approach(sink_celsius_, heat.ambient_celsius + draw.input_watts / watts_per_kelvin, seconds,
           heat.sink_joules_per_kelvin / watts_per_kelvin);
  const double die_celsius = sink_celsius_ + heat.die_kelvin_per_watt * (draw.core_watts + draw.soc_watts);
  const auto warm = [&](double& celsius, double own_watts) {
    approach(celsius, die_celsius + heat.hot_spot_kelvin_per_watt * own_watts, seconds, heat.die_seconds);
  };
  warm(exact_.gpu_celsius, activity.gpu_watts);
  warm(exact_.cpu_celsius, activity.cpu_watts);
  warm(exact_.soc_celsius, 0);

  if (!heat.has_fan) return;
  const double demand =
      (exact_.junction_celsius() - heat.fan_start_celsius) / (heat.fan_full_celsius - heat.fan_start_celsius);
  approach(exact_.fan_ratio, std::clamp(demand, 0.0, 1.0), seconds, heat.fan_seconds);
  exact_.fan_rpm = exact_.fan_ratio * heat.fan_speed_ratio * heat.fan_full_rpm;
}

Sensed Plant::sense() {
  const auto& monitor = parameters_.monitor;
  std::normal_distribution<double> noise;
  Sensed sensed = exact_;
  for (Rail& rail : sensed.rails) {
    const double amperes = rail.amperes + monitor.noise_amperes * noise(random_);
    rail.amperes = std::round(amperes / monitor.step_amperes) * monitor.step_amperes;
    rail.volts = std::round(rail.volts / monitor.step_volts) * monitor.step_volts;
  }
  return sensed;
}

}  // namespace jetwatt::sim
