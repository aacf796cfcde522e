#pragma once

#include <deque>

#include "daemon/analysis/measure/analysis.hpp"
#include "daemon/analysis/measure/supply.hpp"
#include "daemon/run/host.hpp"
#include "daemon/run/power_hold.hpp"
#include "daemon/run/worker_state.hpp"
#include "daemon/sampling/recording.hpp"

namespace jetwatt {

// What the phases of a run share.
struct RunContext {
  RunHost& host;
  Recording::Subscription samples;
  Board board;
  std::optional<Budget> budget;
  std::vector<WorkerState> workers;
  // The highest of each domain in this run. Thermal throttling lowers the cap, which is a loss and not a lower peak.
  std::map<std::string, double> clock_caps_hertz;
  std::optional<double> idle_gpu_load_ratio;
  std::optional<double> least_watts;
  std::optional<double> ambient_celsius;
  std::optional<double> start_celsius;  // Of the hottest zone.
  SupplyMeter supply;
  Analysis analysis;
  double duty = 1;  // As the workers were last told.

  void pace(Instant now, double new_duty);
};

// One phase: set-up, settling, then the measured window. Under load, that window begins and ends with an iteration.
class PhaseRun {
 public:
  // A hold is in watts by now.
  PhaseRun(Instant now, std::size_t index, PhasePlan plan, RunContext& context);

  // Call when time has passed or a worker is ready.
  void tick(Instant now);
  // Call when the phase's first load has finished an iteration.
  void on_product(Instant stamp);
  // Records what is left of a phase that ends early.
  void break_off(Instant now);

  bool measuring() const { return stage_ == Stage::kMeasuring; }
  bool done() const { return stage_ == Stage::kDone; }
  PhaseResult result() const;
  void report(LiveRun& live) const;

 private:
  enum class Stage { kSetUp, kSettling, kMeasuring, kDone };

  void advance(Instant at);
  void cut(Instant at, bool aligned);
  void describe();
  void begin_load(Instant now);
  void steer(Instant now);
  bool stage_over(double elapsed_seconds);
  bool reached_goal(double elapsed_seconds);
  bool has_cooled();
  void count_stalls(Instant at);

  std::size_t index_;
  PhasePlan plan_;
  RunContext& context_;
  Stage stage_ = Stage::kSetUp;
  Instant start_;
  Instant stage_start_ = start_;
  bool last_cut_aligned_ = false;
  PhaseResult description_;
  std::optional<PowerHold> hold_;
  Level idle_gpu_load_;
  std::vector<double> earlier_stalled_seconds_;  // Of each worker, when the load began.
  double next_look_seconds_ = 0;
  // Where the temperature is heading, for report(). The fit is slow, so one serves for several seconds.
  mutable std::optional<ThermalResult> projection_;
  mutable double next_projection_seconds_ = 0;
  std::deque<Sample> recent_;  // Each begins and ends with an iteration.
  std::optional<Sample> unaligned_;
};

}  // namespace jetwatt
