#pragma once

// A search of the clocks: what `jetwatt optimize` asks, measures and finds. Member names are JSON keys.

#include <optional>
#include <string>
#include <vector>

namespace jetwatt {

// Each is a value from its clock's table. One that is empty stays as it is.
struct ClockCaps {
  std::optional<double> cpu_hertz;
  std::optional<double> gpu_hertz;
  std::optional<double> emc_hertz;

  bool operator==(const ClockCaps&) const = default;
};

// The caps that may be tried, in rising order. A clock that cannot be set has none.
struct ClockSteps {
  std::vector<double> cpu_hertz;
  std::vector<double> gpu_hertz;
  std::vector<double> emc_hertz;
};

// For each clock, the share of an item's time that goes with it. At 0.8, 10 % more of that clock gives 8 % more items.
struct ClockShares {
  std::optional<double> cpu_ratio;
  std::optional<double> gpu_ratio;
  std::optional<double> emc_ratio;
};

struct ClockType {
  const char* title;
  const char* domain;  // How its readings' names begin.
  std::optional<double> ClockCaps::*cap;
  std::vector<double> ClockSteps::*steps;
  std::optional<double> ClockShares::*share;
};

inline constexpr ClockType kClockTypes[] = {
    {"CPU", "cpu", &ClockCaps::cpu_hertz, &ClockSteps::cpu_hertz, &ClockShares::cpu_ratio},
    {"GPU", "gpu", &ClockCaps::gpu_hertz, &ClockSteps::gpu_hertz, &ClockShares::gpu_ratio},
    {"memory", "emc", &ClockCaps::emc_hertz, &ClockSteps::emc_hertz, &ClockShares::emc_ratio},
};

// With a rate, the least power that keeps it. Otherwise the highest rate. In either case the answer is within any
// budget, and does not throttle.
struct SearchGoal {
  std::optional<double> budget_watts;
  std::optional<double> per_second;
};

constexpr int kFewestTrials = 3;
constexpr int kMostTrials = 100;
constexpr std::size_t kMostClockSteps = 32;

struct Search {
  SearchGoal goal;
  ClockSteps steps;
  ClockCaps original;            // In force before the search. It has a cap for each clock that has steps.
  bool original_pinned = false;  // By jetson_clocks. Every other setting has dynamic clocks.
  int most_trials = 20;
};

// One measurement of one setting. Both figures are above 0.
struct Trial : ClockCaps {
  double watts = 0;
  double per_second = 0;
  bool throttled = false;
  bool original = false;  // The board was as it had been before the search.
  std::string phase;
};

// A setting, with the means of its trials.
struct SettingFigures : ClockCaps {
  double watts = 0;
  double per_second = 0;
  int trials = 0;  // With none, the figures are the model's estimate.
  bool throttled = false;
};

// What follows from the trials so far.
struct SearchFindings {
  std::optional<SettingFigures> optimum;   // Always measured, and within the goal's limits.
  bool confirmed = false;                  // It was repeated, and is inside them by more than the noise.
  std::optional<SettingFigures> nearest;   // Without an optimum, the measured setting that misses them least.
  std::optional<SettingFigures> original;  // Empty if it was neither measured nor can be estimated.
  ClockShares dependence;                  // Estimated, at the optimum or the nearest. Empty until the trials show it.
  // The standard deviation from one trial of a setting to the next, as a share. Empty until one has been repeated.
  std::optional<double> watts_noise_ratio;
  std::optional<double> rate_noise_ratio;
  std::optional<double> paced_per_second;  // The program does no more at any clocks, as behind a camera.
};

}  // namespace jetwatt
