#pragma once

#include "daemon/run/ongoing_program_phase.hpp"

namespace jetwatt {

// A trial of a search, with a program that counts its items. The window begins and ends with a count.
class CountingPhase final : public OngoingProgramPhase {
 public:
  CountingPhase(Instant now, PhasePlan plan, RunContext& context)
      : OngoingProgramPhase(now, std::move(plan), context) {}

  void tick(Instant now) override;
  void conclude() override;
  void report(LiveRun& live) const override;

 private:
  // What has been counted of one name in this phase.
  struct Counted {
    Instant first;
    double items = 0;
    int counts = 0;
  };

  std::optional<std::string>& item() const { return context_.plan.search->item; }
  void on_counts(Instant at, const Tally& tally) override;
  bool has_settled(Instant at, const Counted& counted) const;
  void choose_item(Instant at);
  bool has_trials() const { return context_.result.search && !context_.result.search->trials.empty(); }
  bool first_counts_have_paused(Instant now) const;
  Seconds longest_silence() const;
  void watch_silence(Instant now);

  Instant last_count_ = start_;  // Of the item.
  std::map<std::string, Counted> counted_;
  double window_items_ = 0;
  bool warned_of_silence_ = false;
};

}  // namespace jetwatt
