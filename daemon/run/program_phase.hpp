#pragma once

#include "daemon/analysis/measure/host_meter.hpp"
#include "daemon/analysis/measure/pace_meter.hpp"
#include "daemon/analysis/measure/program_meter.hpp"
#include "daemon/analysis/measure/trace_meter.hpp"
#include "daemon/analysis/measure/working_power.hpp"
#include "daemon/run/phase_run.hpp"
#include "daemon/sampling/item_sampler.hpp"

namespace jetwatt {

// A phase of the user's program: the board rests, and then the window lasts from the program's start to its exit.
// A warm-up goes through the same stages once before, unmeasured.
class ProgramPhase final : public PhaseRun {
 public:
  ProgramPhase(PhasePlan plan, RunContext& context);

  void tick(Instant now) override;
  void on_program(Instant at, const ProgramEvent& event) override;
  bool stop_program() override;
  void break_off(Instant now) override;
  bool done() const override { return stage_ == Stage::kDone; }
  bool needs_guard() const override { return stage_ < Stage::kEnding; }
  void conclude() override;
  void report(LiveRun& live) const override;

 private:
  enum class Stage { kPreparing, kResting, kStarting, kRunning, kEnding, kAwaitingAlarms, kDone };
  struct FoundWork {
    std::optional<GpuResult> gpu;
    std::vector<WorkingSpan> spans;  // Since the window began.
  };

  void on(Instant at, const workloads::CounterReport& report);
  void on(Instant at, const workloads::TraceReport& report);
  void on(Instant at, const ProgramReady&);
  void on(Instant /*at*/, const ProgramNotStarted&) {}  // It ends the run.
  void on(Instant at, const ProgramStarted&);
  void on(Instant at, const Tally& counted);
  void on(Instant at, const HostReading& reading);
  void on(Instant at, const ProgramExited&);
  void on(Instant at, const ProgramEnded& ended);

  void enter(Stage stage, Instant at);
  void ask_to_stop();
  Sample cut(Instant at);
  void complete_and_record(Sample sample);

  // In program_phase_result.cpp.
  void describe_command(CommandResult& command, bool completed) const;
  // The working part follows from the GPU's load, or else from the program's threads, or else from its counts.
  FoundWork find_work(WorkingSpan counted) const;
  // Measures the working part that `work` found, and returns its samples merged, or else all of them.
  Sample working_window(PhaseResult& phase, GpuResult& work) const;
  // `working` is since the window began, and empty if there is no working part.
  void measure_program(PhaseResult& phase, const std::vector<WorkingSpan>& working) const;
  void note_counters(const PhaseResult& phase, const std::optional<GpuResult>& work) const;
  void diagnose(PhaseResult& phase) const;
  void scope_items(bool completed);
  void note_dropped_counts(const PhaseResult& phase) const;

  Stage stage_ = Stage::kPreparing;
  Instant stage_start_;
  bool warming_up_;
  std::optional<Instant> window_start_;
  bool stop_asked_ = false;
  Seconds stopping_{0};
  Instant last_tick_;
  std::optional<Sample> last_sample_;  // It waits for the counters' last report.
  std::optional<ProgramEnded> ended_;
  Sample window_;
  std::optional<Sample> after_exit_;  // While the alarms were awaited.
  Instant thawed_;                    // When jetwatt last came back from a suspension.
  std::optional<double> idle_watts_;
  std::optional<Recording::Subscription> rest_;  // The readings that may give the idle power.
  ItemSampler items_;
  WorkingSamples working_;
  workloads::CounterReport heard_;  // The hardware, any failure, and the last readings before the window.
  ProgramMeter counters_;
  TraceMeter trace_;
  HostMeter host_;
  PaceMeter pace_;
};

}  // namespace jetwatt
