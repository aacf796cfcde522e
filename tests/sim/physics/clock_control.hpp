#pragma once

#include "tests/sim/physics/clock_limits.hpp"

namespace jetwatt::sim {

// What devfreq and its cooling device show.
struct GpuClock {
  double hertz = 0;
  double min_hertz = 0;
  double max_hertz = 0;
  int cooling_state = 0;

  bool operator==(const GpuClock&) const = default;
};

// The software that sets the GPU's clock: the governor, under a cap that heat lowers.
class ClockControl {
 public:
  static constexpr double kGovernorSeconds = 0.025;

  explicit ClockControl(const Parameters& parameters);

  void set_range(const ClockRange& range);
  void step(double seconds, double busy_ratio, double junction_celsius);
  const GpuClock& clock() const { return clock_; }

 private:
  void cool(double junction_celsius);
  void choose();

  ClockRange range_;
  double governor_most_hertz_;
  double throttle_celsius_;
  GpuClock clock_;
  double demand_hertz_ = 0;
  double since_poll_seconds_ = 0;
  double polled_celsius_ = 0;
};

}  // namespace jetwatt::sim
