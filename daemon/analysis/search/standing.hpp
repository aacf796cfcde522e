#pragma once

// How each setting stands against the goal, and which is the answer so far.

#include "daemon/analysis/search/board_model.hpp"

namespace jetwatt::clock_search {

// A setting is safe if the model puts it this many standard deviations inside each limit, and the mean of its own
// trials is this many standard errors inside.
constexpr double kSafeDeviations = 2.3;
constexpr double kSafeStandardErrors = 1;
constexpr int kLeastConfirmingTrials = 2;

// How far a setting is inside one limit, as a difference of logarithms.
struct Margin {
  Estimate estimate;
  double measured = 0;  // By its own trials, if it has any.
  double noise_ratio = 0;
  double doubt = 0;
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

// The rate that a setting has to keep. It is a little under the goal if that is the program's pace.
std::optional<double> least_per_second(const Search& search, const Measured& measured);

std::vector<Standing> standings_of(const Search& search, const Measured& measured, const BoardModel& model,
                                   const std::vector<ClockCaps>& settings);
// Those of the measured settings that could be the answer, if they are within the limits.
std::vector<Standing> contenders_of(const Search& search, const Measured& measured, const BoardModel& model);
// The one of most merit among those that pass the test, or null.
const Standing* best_of(const std::vector<Standing>& standings, bool (Standing::*test)() const);

}  // namespace jetwatt::clock_search
