#pragma once

#include "daemon/analysis/measure/analysis.hpp"
#include "daemon/sampling/recording.hpp"

namespace jetwatt {

// A run of one phase in which jetwatt makes no load: the user's program runs, or a log is read. Like Run, it takes its
// time as an argument.
class ObservedRun {
 public:
  // `start` comes from begin_result().
  ObservedRun(Instant now, RunResult start, const std::string& phase_name, const Board& board,
              std::optional<double> budget_watts, std::optional<double> ambient_celsius, Recording& recording);

  // Returns a sample about once a second.
  std::optional<Sample> advance(Instant now, const Board& board);
  // The last sample.
  Sample cut(Instant now);

  // It gets each sample as soon as that is cut, to add what the board's sensors do not know.
  std::function<void(Sample&)> complete;

  // What a run that is cut off can be rebuilt from, with its samples.
  const RunResult& draft() const { return draft_; }
  RunResult result() const;
  const Sample& whole() const { return whole_; }
  LiveRun live() const;

 private:
  RunResult draft_;
  std::optional<double> budget_watts_;
  Recording::Subscription samples_;
  Analysis analysis_;
  Sample whole_;
  Sample latest_;
};

}  // namespace jetwatt
