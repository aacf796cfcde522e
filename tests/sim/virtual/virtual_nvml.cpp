#include "tests/sim/virtual/virtual_nvml.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace jetwatt::sim {

sensors::Rail VirtualNvml::read(double seconds, double joules, double idle_watts) {
  constexpr std::size_t kPassesPerMean = 10;
  constexpr double kUnbentWatts = 580;  // Above idle.
  if (steps_.empty()) {
    first_ = last_ = {seconds, joules};
    steps_.push_back({seconds, 1e6});
    watts_.assign(kPassesPerMean, idle_watts);
    return {.name = "GPU0", .watts = idle_watts};
  }
  if (next_step_seconds_ == 0) {
    random_.seed(std::mt19937(flaws.seed)());
    next_step_seconds_ = first_.seconds + uniform(0, flaws.step_seconds);
    reading_angle_ = uniform(0, 7);
  }
  const double load_watts = std::max((joules - last_.joules) / (seconds - last_.seconds) - idle_watts, 0.0);
  const double watts = idle_watts + kUnbentWatts * std::pow(load_watts / kUnbentWatts, flaws.curve_exponent) *
                                        (1 + flaws.drift_ratio_per_second * (seconds - first_.seconds));
  last_ = {seconds, joules};
  watts_.pop_front();
  watts_.push_back(watts);

  while (next_step_seconds_ + late_seconds_ <= seconds) {
    step_angle_ += uniform(0.2, 1.2);
    const double added = watts * flaws.step_seconds * (1 + flaws.step_swing_ratio * std::sin(step_angle_));
    steps_.push_back({next_step_seconds_ + late_seconds_, steps_.back().joules + added});
    next_step_seconds_ += flaws.step_seconds;
    late_seconds_ = flaws.jitter_seconds * uniform(-1, 1);
  }
  reading_angle_ += uniform(0, 0.5);
  const double error_ratio = flaws.bias_ratio + flaws.reading_swing_ratio * std::sin(reading_angle_);
  sensors::Rail rail{.name = "GPU0",
                     .watts = std::reduce(watts_.begin(), watts_.end()) / kPassesPerMean * (1 + error_ratio),
                     .joules = steps_.back().joules};
  if (flaws.counter) rail.joules = flaws.counter(seconds - first_.seconds, steps_.back().joules);
  const auto now = std::chrono::round<std::chrono::nanoseconds>(std::chrono::duration<double>(seconds));
  counted_.correct(sensors::CountedPower::Instant(now), rail);
  return rail;
}

double VirtualNvml::counted_watts(double from_seconds, double to_seconds) const {
  const Step first = *std::ranges::lower_bound(steps_, from_seconds, {}, &Step::seconds);
  const Step last = *std::prev(std::ranges::upper_bound(steps_, to_seconds, {}, &Step::seconds));
  return (last.joules - first.joules) / (last.seconds - first.seconds);
}

}  // namespace jetwatt::sim
