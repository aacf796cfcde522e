#pragma once

// The one rule that tells a stalled program from one that pauses or exits. Answers, checks and plans all use it.

#include <algorithm>

namespace jetwatt {

// Counts reach jetwatt in batches, so a shorter silence shows nothing.
inline constexpr double kShortestSilenceSeconds = 1;

// A time in which the user's program counted nothing, sent no timer, or did no work.
struct Silence {
  double seconds = 0;
  double longest_gap_seconds = 0;  // The program's longest pause while it worked.
  double worked_seconds = 0;       // Given for a command, which needs longer to save the results of longer work.
  bool may_be_exit = false;

  bool is_stall() const {
    constexpr double kGapsInAStall = 2;
    constexpr double kLongestSavingRatio = 0.1;
    constexpr double kLongestExitSeconds = 5;
    return seconds > std::max({kShortestSilenceSeconds + kGapsInAStall * longest_gap_seconds,
                               kLongestSavingRatio * worked_seconds, may_be_exit ? kLongestExitSeconds : 0});
  }
};

}  // namespace jetwatt
