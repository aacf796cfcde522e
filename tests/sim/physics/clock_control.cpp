#include "tests/sim/physics/clock_control.hpp"

#include <algorithm>
#include <cmath>

namespace jetwatt::sim {
namespace {

// Orin's table, but for its last entry.
constexpr double kStepHertz = 102e6;

constexpr double kZonePollSeconds = 1;
constexpr double kDemandSeconds = 0.1;
constexpr double kWantedLoad = 0.7;

}  // namespace

ClockControl::ClockControl(const Parameters& parameters)
    : range_(limits_of(parameters).gpu),
      governor_most_hertz_(parameters.gpu.governor_most_hertz),
      throttle_celsius_(parameters.heat.throttle_celsius) {
  choose();
}

void ClockControl::set_range(const ClockRange& range) {
  range_ = range;
  choose();
}

void ClockControl::step(double seconds, double busy_ratio, double junction_celsius) {
  demand_hertz_ += (busy_ratio * clock_.hertz - demand_hertz_) * -std::expm1(-seconds / kDemandSeconds);
  since_poll_seconds_ += seconds;
  if (since_poll_seconds_ >= kZonePollSeconds) cool(junction_celsius);
  choose();
}

// As the kernel's step_wise policy: a step down while the zone is over its trip and rising, and back once it is under.
void ClockControl::cool(double junction_celsius) {
  if (junction_celsius < throttle_celsius_) {
    clock_.cooling_state = std::max(clock_.cooling_state - 1, 0);
  } else if (junction_celsius > polled_celsius_ && clock_.max_hertz > kGpuFloorHertz) {
    ++clock_.cooling_state;
  }
  polled_celsius_ = junction_celsius;
  since_poll_seconds_ = 0;
}

void ClockControl::choose() {
  const double cooled_hertz = (std::ceil(range_.cap_hertz / kStepHertz) - clock_.cooling_state) * kStepHertz;
  clock_.max_hertz = std::min(range_.cap_hertz, std::max(cooled_hertz, kGpuFloorHertz));
  clock_.min_hertz = std::min(range_.floor_hertz, clock_.max_hertz);
  const double wanted = std::ceil(demand_hertz_ / kWantedLoad / kStepHertz) * kStepHertz;
  clock_.hertz = std::clamp(std::min(wanted, governor_most_hertz_), clock_.min_hertz, clock_.max_hertz);
}

}  // namespace jetwatt::sim
