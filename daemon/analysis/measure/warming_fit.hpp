#pragma once

// Fits a temperature with a sum of exponentials, one for each mass that warms or cools, and finds the lowest and the
// highest final temperature among the sums that fit about as well as the best one.
// docs/how-it-works/final-temperature.md has the reasons.

#include <span>
#include <vector>

#include "daemon/model/sample.hpp"

namespace jetwatt {

struct ThermalPoint {
  double seconds = 0;  // Of its middle, since the trace began.
  Level celsius;
  Level watts;
  Level fan_rpm;
};

using ThermalPoints = std::span<const ThermalPoint>;

// The temperature at a steady power.
struct WarmingCurve {
  struct Mass {
    double constant_seconds = 0;
    double rise_celsius = 0;  // From start_seconds on. Negative for a mass that cools.
  };

  double start_seconds = 0;
  double final_celsius = 0;
  std::vector<Mass> masses;

  double celsius_at(double seconds) const;
};

struct WarmingFit {
  WarmingCurve lowest;
  WarmingCurve highest;
  // Among the sums with no slower a mass than the trace calls for: the best one, and the middle of their range.
  WarmingCurve best;
  double likeliest_celsius = 0;
  double residual_celsius = 0;  // The least root mean square that any of the sums leaves.
};

Level watts_over(ThermalPoints points);

// `fitted` is the end of `trace`, and has at least three points. Of what precedes it, only the power counts.
// `slowest_seconds` is the longest time constant that a mass may have.
WarmingFit fit_warming(ThermalPoints trace, ThermalPoints fitted, double slowest_seconds);

}  // namespace jetwatt
