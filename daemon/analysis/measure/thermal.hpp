#pragma once

#include <vector>

#include "daemon/analysis/measure/warming_fit.hpp"
#include "daemon/model/headroom.hpp"
#include "daemon/model/result.hpp"
#include "daemon/model/sample.hpp"

namespace jetwatt {

// Follows the chip's hottest zone through a phase, in bounded memory, and gives a range for where it was
// heading. docs/how-it-works/final-temperature.md has the method and its limits.
class ThermalTrace {
 public:
  void add(const Sample& sample);
  // Empty for a phase too short to show a trend.
  std::optional<ThermalResult> result(const Conditions& conditions) const;

 private:
  std::vector<ThermalPoint> points_;
  ThermalPoint open_;
  double point_seconds_ = 1;
  double seconds_ = 0;
  double start_seconds_ = 0;  // Since the window began. The trace starts again after a gap in the samples.
  std::optional<double> last_end_seconds_;
  bool fan_turns_ = false;
  CelsiusByZone last_zones_;
  std::optional<double> first_throttled_seconds_;
};

}  // namespace jetwatt
