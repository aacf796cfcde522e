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
  void doubt_work();

  // The command's start-up lasts until each counter and timer that a check names has come so many times more.
  std::map<std::string, int> awaited_;
  std::optional<Instant> heard_since_;
  Sample window_;
};

}  // namespace jetwatt
