#pragma once

#include "daemon/run/phase_run.hpp"
#include "daemon/sampling/item_sampler.hpp"

namespace jetwatt {

// A phase of a program that runs on into the next phase. It starts the program unless that is running, and ends early
// if the program exits. The run ends the program.
class OngoingProgramPhase : public PhaseRun {
 public:
  void on_program(Instant at, const ProgramEvent& event) override;
  void break_off(Instant now) override;
  bool done() const override { return stage_ == Stage::kDone; }
  bool needs_guard() const override { return true; }
  void conclude() override;

 protected:
  enum class Stage { kSettling, kMeasuring, kEnding, kDone };
  // A program's first items are slow, and a name that it counts once or twice is no measure of its work.
  static constexpr int kFirstCounts = 3;

  OngoingProgramPhase(Instant now, PhasePlan plan, RunContext& context);
  // `items_` has the tally by now.
  virtual void on_counts(Instant at, const Tally& tally) = 0;
  // Returns the sample with its findings.
  Sample cut(Instant at);
  // From settling to measuring, or from there to the end. A sample must have been cut `at`.
  void enter_next_stage(Instant at);

  Stage stage_ = Stage::kSettling;
  bool starts_program_;
  Instant start_;
  std::optional<Instant> running_since_;  // Within this phase.
  Instant window_start_;
  std::optional<int> exit_status_;
  std::optional<double> idle_watts_;
  ItemSampler items_;
};

}  // namespace jetwatt
