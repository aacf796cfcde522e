#pragma once

#include <deque>

#include "daemon/analysis/measure/analysis.hpp"
#include "daemon/analysis/measure/supply.hpp"
#include "daemon/analysis/run_types.hpp"
#include "daemon/run/host.hpp"
#include "daemon/run/worker_state.hpp"
#include "daemon/sampling/recording.hpp"

namespace jetwatt {

// What the phases of a run share.
struct RunContext {
  RunHost& host;
  Recording& recording;
  Recording::Subscription samples;
  Plan plan;
  RunResult result;
  // A run that only watches begins with the start of the program. Nothing of it is stored before that.
  bool begun = true;
  Board board;
  std::optional<Budget> budget;
  std::vector<WorkerState> workers;
  // The highest of each domain in this run. Thermal throttling lowers the cap, which is a loss and not a lower peak.
  std::map<std::string, double> clock_caps_hertz;
  std::optional<double> idle_gpu_load_ratio;
  std::optional<double> least_watts;
  std::optional<double> start_celsius;  // Of the hottest zone.
  SupplyMeter supply;
  Analysis analysis;
  double duty = 1;  // As the workers were last told.
  // The readings do not show the phase's caps yet, so its settling goes on.
  bool awaits_caps = false;
  bool program_runs_on = false;  // An OngoingProgramPhase has started the user's program, and it has not ended.
  StallWatch command_stalls;     // Of a plan's command, since its start-up.

  const RunType& type() const { return type_of(plan.kind); }
  void pace(Instant now, double new_duty);
  // Leaves out a note that is there already, or is past a limit.
  void add_note(const Note& note);
};

// One phase: set-up, settling, then the measured window. This part records and measures it, whatever the work.
class PhaseRun {
 public:
  virtual ~PhaseRun() = default;

  // Call when time has passed or a worker is ready.
  virtual void tick(Instant now) = 0;
  // Call when the phase's first load has finished an iteration.
  virtual void on_product(Instant /*stamp*/) {}
  virtual void on_program(Instant /*at*/, const ProgramEvent& /*event*/) {}
  // Asks the user's program to end, and goes on until it has. False if it is not running.
  virtual bool stop_program() { return false; }
  // Records what is left of a phase that ends early.
  virtual void break_off(Instant now) = 0;
  virtual bool done() const = 0;
  // Whether heat is a reason to end the run now.
  virtual bool needs_guard() const = 0;

  PhaseResult result() const;
  // Adds the phase to the run's result.
  virtual void conclude() { context_.result.phases.push_back(result()); }
  virtual void report(LiveRun& live) const;

 protected:
  static constexpr Seconds kSample{1};
  // A sample waits this long for an iteration or a count to end with, and is then cut anyway, so that a power cut loses
  // little.
  static constexpr Seconds kLongestSample{1.4};

  PhaseRun(PhasePlan plan, RunContext& context);
  void describe();
  // Returns the sample with its findings.
  Sample record(Sample sample);
  // Whether a phase that lasts until the temperature settles is over. `elapsed_seconds` are those of the window.
  bool reached_plateau(double elapsed_seconds);

  PhasePlan plan_;
  RunContext& context_;
  PhaseResult description_;
  ItemScope item_scope_;

 private:
  // Where the temperature is heading, for report(). The fit is slow, so one serves for several seconds.
  mutable std::optional<ThermalResult> projection_;
  mutable double next_projection_seconds_ = 0;
  double next_look_seconds_ = 0;  // For a plateau.
  double measured_seconds_ = 0;
  std::deque<Sample> recent_;  // Each begins and ends with an iteration.
  std::optional<Sample> unaligned_;
};

}  // namespace jetwatt
