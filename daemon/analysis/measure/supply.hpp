#pragma once

#include "daemon/analysis/measure/line_fit.hpp"
#include "daemon/model/result.hpp"
#include "daemon/model/sample.hpp"

namespace jetwatt {

// The resistance of the supply, its cable and the carrier, from how the input's voltage falls as its current rises.
// Both pass through the same filter, so samples from a transient lie on the same line.
class SupplyMeter {
 public:
  void add(const Sample& sample);
  // Empty on a board without an input rail.
  std::optional<SupplyResult> result() const;

 private:
  LineFit fit_;
  Level amperes_;
  bool impossible_ = false;
};

// Measures what one event of an alarm costs, from how a GEMM's rate falls as the events become more frequent.
class EventCostMeter {
 public:
  // `part` follows the last one, and begins and ends with an iteration.
  void add(const Sample& part);
  // Nothing unless the fit is sound.
  std::optional<EventCostFit> result(const PhaseResult& phase) const;

 private:
  Sample block_;
  std::optional<double> hertz_;  // Of the blocks in the fit.
  LineFit rate_by_events_;
  std::map<std::string, double> events_;  // By alarm.
};

}  // namespace jetwatt
