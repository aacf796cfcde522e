#pragma once

// How long the steps took that the user's program timed, and how long it went without a count.

#include <map>
#include <string>

#include "daemon/model/durations.hpp"

namespace jetwatt {

// The member names are JSON keys.
struct TimerResult {
  double count = 0;
  double mean_seconds = 0;
  double p50_seconds = 0;
  double p99_seconds = 0;
  double max_seconds = 0;
  double stalled_seconds = 0;  // For which none came at the end, if that is unlike its pauses. This is not in JSON.
};

struct TimerFigure {
  const char* key;
  const char* title;
  double TimerResult::*seconds;
};

inline constexpr TimerFigure kTimerFigures[] = {{"mean_seconds", "mean", &TimerResult::mean_seconds},
                                                {"p50_seconds", "median", &TimerResult::p50_seconds},
                                                {"p99_seconds", "99th percentile", &TimerResult::p99_seconds},
                                                {"max_seconds", "maximum", &TimerResult::max_seconds}};

// The timers and gaps of some span of time.
struct Latency {
  Timers timers;
  std::map<std::string, double> longest_gap_seconds;  // By item, of the gaps that ended in the span.

  void add_gap(const std::string& item, double seconds);
};

using TimerResults = std::map<std::string, TimerResult>;  // By name.

TimerResults results_of(const Timers& timers);

}  // namespace jetwatt
