#pragma once

// The phrases of a search that its progress, its verdict and its report share.

#include "daemon/model/result.hpp"

namespace jetwatt {

// "CPU 1190, GPU 612, memory 2133 MHz"
std::string caps_words(const ClockCaps& caps);
// "41.2 frame/s", "7.90 TFLOP/s", or "12.3 s a run" for a command that counts nothing.
std::string rate_words(const RunResult& run, double per_second);
// "41.2 frame/s at 13.90 W"
std::string figures_words(const RunResult& run, double per_second, double watts);
// What a setting must do: "stays within 15 W without throttling".
std::string limit_words(const RunResult& run);
// The last trial, and the time that is left.
std::string trial_progress(const RunResult& run, int most_trials, double seconds_left);
// "about 3 min left"
std::string time_left_words(double seconds);

}  // namespace jetwatt
