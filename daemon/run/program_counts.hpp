#pragma once

#include "daemon/analysis/measure/item_cost.hpp"
#include "daemon/sampling/recording.hpp"

namespace jetwatt {

// The items that the user's program counts in one phase, and the idle power that their energy is set against.
class ProgramCounts {
 public:
  // `recording` must outlive this. `idle_watts` stands unless the board is found at rest before the start.
  ProgramCounts(Recording& recording, Instant now, std::optional<double> idle_watts)
      : idle_watts_(idle_watts), readings_(recording, now) {}

  // From the first call until the start, the readings may give the idle power.
  void read_rest(Instant now) {
    if (!std::exchange(settled_, true)) readings_.cut(now);
  }
  void start(Instant at);
  void add(const Tally& counted) { tally_.add(counted); }
  // For what has just been added, if its names are to be measured from their first count to their last.
  void extend_spans(const Tally& counted, Instant at);
  // Gives a measured sample its items and its idle power.
  void fill(Sample& sample);

  const Tally& tally() const { return tally_; }
  // Each name from its first count to its last, and each of `declared` over all of the phase.
  std::map<std::string, CountResult> results(const PhaseResult& phase, const Items& declared) const;

 private:
  std::optional<double> idle_watts_;
  Tally tally_;
  Tally sampled_;
  Recording::Subscription readings_;
  bool settled_ = false;
  Sample so_far_;  // Only its length and its power.
  CountedSpans spans_;
};

}  // namespace jetwatt
