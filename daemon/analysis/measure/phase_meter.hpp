#pragma once

#include "daemon/analysis/diagnose/limiter.hpp"
#include "daemon/analysis/measure/item_meter.hpp"
#include "daemon/analysis/measure/spike_meter.hpp"
#include "daemon/analysis/measure/stall_watch.hpp"
#include "daemon/analysis/measure/steadiness.hpp"
#include "daemon/analysis/measure/supply.hpp"
#include "daemon/analysis/measure/thermal.hpp"
#include "daemon/model/result.hpp"
#include "daemon/model/sample.hpp"

namespace jetwatt {

// Fills in the figures and the limiter of `phase`, which describes the loads, from one short window of sound samples.
void measure(PhaseResult& phase, const Sample& window);

// The part of Analysis that turns a phase's reviewed samples into its figures, in constant memory.
class PhaseMeter {
 public:
  // In both, `phase` describes the loads.
  void add(const Sample& sample, const PhaseResult& phase);
  PhaseResult result(PhaseResult phase, const ItemScope& scope = {}) const;
  const ThermalTrace& trace() const { return trace_; }
  // The measured samples merged, or all of them if the phase ended before its window began.
  Sample readings() const;

 private:
  // The highest value of a quantity so far, and the start of the first sample that had it.
  struct Peak {
    double value = 0;
    std::optional<double> at_seconds;

    void add(const Level& level, const Sample& sample);
  };

  std::optional<double> start_seconds_;  // Of the first measured sample. There may be gaps after it.
  Sample everything_;
  Sample window_;     // The measured samples up to the last iteration's end.
  Sample unaligned_;  // Those after it.
  // The end of the window whose losses are not yet attributed. A short rest joins the
  // block before it.
  Sample full_block_;
  Sample block_;
  std::vector<LostTime> lost_times_;  // One for each load.
  EventCostMeter event_cost_;
  HoldBand band_;
  SagMeter sag_;
  ItemMeter items_;
  SpikeMeter spikes_;
  StallWatch stalls_;
  ThermalTrace trace_;
  Peak peak_watts_;
  Peak peak_celsius_;
};

}  // namespace jetwatt
