#pragma once

#include "daemon/run/ongoing_program_phase.hpp"

namespace jetwatt {

// A phase of a plan, with the user's command in place of its load. The window lasts for the phase's time, or until the
// temperature settles. A command that exits before that ends the run, which then cannot pass.
class TimedProgramPhase final : public OngoingProgramPhase {
 public:
  TimedProgramPhase(Instant now, PhasePlan plan, RunContext& context);

  void tick(Instant now) override;
  void conclude() override;
  void report(LiveRun& live) const override;

 private:
  void on_counts(Instant at, const Tally& tally) override;
  // Empty while the command is still starting up.
  std::optional<Instant> ready_since(Instant now) const;
  bool stage_over(Instant now);
  void doubt_silence(Instant now);

  bool awaits_count_;  // A check needs the command's counts or timers, so the first of them ends its start-up.
  std::optional<Instant> first_count_;
  Instant last_count_;
  Seconds longest_gap_{0};
  Sample window_;
};

}  // namespace jetwatt
