#pragma once

#include <chrono>
#include <deque>
#include <optional>

#include "sensors/readings.hpp"

namespace jetwatt::sensors {

// Corrects one rail's power readings so that they add up to its energy counter. The source of the rail calls it.
//
// Under a pulsed load NVML's readings alias: they swing by a tenth and more, and their mean can stay 2 % off for many
// seconds. Its counter keeps the total, but moves in steps, so a difference over one second can be 10 % off. The
// counter therefore gives the power, and the readings its bounds.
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

  void remember(const Read& read);
  // Over the last second. Empty until there is one, and if the readings show that it cannot be right.
  std::optional<double> counted_watts() const;

  std::deque<Read> reads_;  // Of the last few seconds in which the counter worked.
  Read last_step_;          // The first read that had the counter's present value.
  double offset_watts_ = 0;
};

}  // namespace jetwatt::sensors
