#pragma once

#include <deque>
#include <functional>
#include <random>
#include <vector>

#include "sensors/counted_power.hpp"

namespace jetwatt::sim {

// A discrete GPU's power reading, which is the mean of the last second, and its energy counter, which moves in steps.
// Without flaws, both are exact.
class VirtualNvml {
 public:
  struct Flaws {
    unsigned seed = 0;
    double bias_ratio = 0;           // Of the reading.
    double reading_swing_ratio = 0;  // Aliasing moves the reading this far each way, every few seconds.
    double step_swing_ratio = 0;     // The same for the energy of one step, about once a second.
    double step_seconds = 0.1;
    double jitter_seconds = 0;  // A step comes up to this much early or late.
    double curve_exponent = 1;  // Bends the power above idle, so that it is not linear in the load.
    double drift_ratio_per_second = 0;
    // What a read of the counter gives, by the seconds since the first.
    std::function<std::optional<double>(double seconds, double joules)> counter;
  } flaws;

  struct Step {
    double seconds;
    double joules;
  };

  // Call ten times a second, with the energy that the board has drawn. The rail is as the daemon's source gives it.
  sensors::Rail read(double seconds, double joules, double idle_watts);
  // As a program finds it that times the counter's steps.
  double counted_watts(double from_seconds, double to_seconds) const;

 private:
  double uniform(double least, double most) { return std::uniform_real_distribution(least, most)(random_); }

  std::minstd_rand random_;
  Step first_{};
  Step last_{};
  std::deque<double> watts_;  // Of each pass of the last second.
  std::vector<Step> steps_;
  double next_step_seconds_ = 0;
  double late_seconds_ = 0;  // Of the next step.
  double reading_angle_ = 0;
  double step_angle_ = 0;
  sensors::CountedPower counted_;
};

}  // namespace jetwatt::sim
