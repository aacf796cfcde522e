#pragma once

// How each setting stands against the goal, and which is the answer so far.

#include "daemon/analysis/search/board_model.hpp"

namespace jetwatt::clock_search {

constexpr int kLeastConfirmingTrials = 2;

// How far inside a limit the model has to put a setting, if it knows its figure to this standard deviation.
double safe_margin(double deviation);

// How far a setting is inside one limit, as a difference of logarithms.
struct Margin {
  Estimate estimate;
  double measured = 0;  // By its own trials, if it has any.
  double noise_ratio = 0;
  double doubt = 0;
  // The limit is just under a pace, so the trials cannot be inside it by more than the noise.
  bool by_allowance = false;

  // What `measured` has to be after this many trials.
  double needed(int trials) const;
};

struct Standing : Prediction {
  std::optional<Margin> margins[2];  // For the budget and for the rate.
  Estimate merit;                    // The more the better: the rate, or the inverse of the power.
  double merit_noise_ratio = 0;

  int trials() const { return setting ? setting->trials : 0; }
  // The least of the margins by its own trials, which is negative if it broke a limit.
  double measured_margin() const;
  // The least of the margins by the model, in standard deviations.
  double sureness() const;
  bool safe() const;
  bool confirmed() const { return safe() && trials() >= kLeastConfirmingTrials; }
};

std::vector<Standing> standings_of(const Search& search, const Measured& measured, const BoardModel& model,
                                   const std::vector<ClockCaps>& settings);
// Those of the measured settings that could be the answer, if they are within the limits.
std::vector<Standing> contenders_of(const Search& search, const Measured& measured, const BoardModel& model);
// The one of most merit among those that pass the test, or null.
const Standing* best_of(const std::vector<Standing>& standings, bool (Standing::*test)() const);

}  // namespace jetwatt::clock_search
