#pragma once

#include <chrono>
#include <deque>

#include "sensors/readings.hpp"

namespace jetwatt::sensors {

// Scales one rail's power readings so that they add up to its energy counter. The source of the rail calls it.
//
// Under a pulsed load NVML's readings alias, and can stay 2 % off for many seconds. Its counter keeps the total, but
// moves in steps, so a difference over one second can be 10 % off. The readings therefore give the power's shape, and
// the counter its level.
class CountedPower {
 public:
  using Instant = std::chrono::steady_clock::time_point;

  // `rail` needs `joules` several times a second. Without that, or a counter that works, its power stays as it was
  // read.
  void correct(Instant now, Rail& rail);

 private:
  struct Read {
    Instant at;
    double joules = 0;
    double watts = 0;
  };

  void compare(const Read& read);
  bool is_miscount(double right_scale, double swing_ratio) const;
  void start_again();

  std::deque<Read> reads_;  // Of the last second.
  Read last_step_;          // The first read that had the counter's present value.
  Instant corrected_at_;
  double scale_ = 1;
};

}  // namespace jetwatt::sensors
