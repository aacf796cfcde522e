#pragma once

#include "daemon/run/phase_run.hpp"
#include "daemon/run/power_hold.hpp"

namespace jetwatt {

// A phase of jetwatt's own loads, or of none. Under load, the measured window begins and ends with an iteration.
class LoadPhase final : public PhaseRun {
 public:
  // A hold is in watts by now, and the workers have been started.
  LoadPhase(Instant now, PhasePlan plan, RunContext& context);

  void tick(Instant now) override;
  void on_product(Instant stamp) override;
  void break_off(Instant now) override;
  bool done() const override { return stage_ == Stage::kDone; }
  bool needs_guard() const override { return !plan_.loads.empty(); }
  void report(LiveRun& live) const override;

 private:
  enum class Stage { kSetUp, kSettling, kMeasuring, kDone };

  bool measuring() const { return stage_ == Stage::kMeasuring; }
  void advance(Instant at);
  void cut(Instant at, bool aligned);
  void begin_load(Instant now);
  void steer(Instant now);
  bool stage_over(double elapsed_seconds);
  bool has_cooled();
  void count_stalls(Instant at);

  Stage stage_ = Stage::kSetUp;
  Instant start_;
  Instant stage_start_ = start_;
  bool last_cut_aligned_ = false;
  std::optional<PowerHold> hold_;
  Level idle_gpu_load_;
  std::vector<double> earlier_stalled_seconds_;  // Of each worker, when the load began.
};

}  // namespace jetwatt
