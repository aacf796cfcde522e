#pragma once

#include "daemon/run/phase_run.hpp"
#include "daemon/sampling/item_sampler.hpp"

namespace jetwatt {

// A phase of a program that counts its items, and runs on into the next phase. The window begins and ends with a count.
// It starts the program unless that is running, and ends early if the program exits. The run ends the program.
class CountingPhase final : public PhaseRun {
 public:
  CountingPhase(Instant now, PhasePlan plan, RunContext& context);

  void tick(Instant now) override;
  void on_program(Instant at, const ProgramEvent& event) override;
  void break_off(Instant now) override;
  bool done() const override { return stage_ == Stage::kDone; }
  bool needs_guard() const override { return true; }
  void conclude() override;
  void report(LiveRun& live) const override;

 private:
  enum class Stage { kSettling, kMeasuring, kEnding, kDone };
  // What has been counted of one name in this phase.
  struct Counted {
    Instant first;
    double items = 0;
    int counts = 0;
  };

  std::optional<std::string>& item() const { return context_.plan.search->item; }
  void on_counts(Instant at, const Tally& tally);
  bool has_settled(Instant at, const Counted& counted) const;
  void choose_item(Instant at);
  bool has_trials() const { return context_.result.search && !context_.result.search->trials.empty(); }
  bool first_counts_have_paused(Instant now) const;
  Seconds longest_silence() const;
  void watch_silence(Instant now);
  void cut(Instant at);

  Stage stage_ = Stage::kSettling;
  bool starts_program_;
  Instant start_;
  Instant window_start_;
  Instant last_count_ = start_;  // Of the item.
  std::map<std::string, Counted> counted_;
  double window_items_ = 0;
  bool warned_of_silence_ = false;
  std::optional<int> exit_status_;
  ItemSampler items_;
};

}  // namespace jetwatt
