#pragma once

// Plays a search of the clocks in virtual time, on a board whose true figures are known.

#include <cmath>
#include <functional>
#include <numbers>
#include <random>

#include "daemon/analysis/search/search.hpp"

namespace jetwatt::replay {

struct Truth {
  double watts = 0;
  double per_second = 0;
  bool throttled = false;
};

using Board = std::function<Truth(const NextTrial&)>;

// Gaussian noise that is the same with every standard library.
class Noise {
 public:
  Noise(double ratio, unsigned seed) : ratio_(ratio), random_(seed) {}

  double on(double value) {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return value * std::max(1 + ratio_ * radius * std::cos(2 * std::numbers::pi * uniform()), kLeastFactor);
  }

  double uniform() { return (static_cast<double>(random_()) + 1) / (std::mt19937::max() + 2.0); }

 private:
  static constexpr double kLeastFactor = 0.01;

  double ratio_;
  std::mt19937 random_;
};

inline Trial measure(const Board& board, const NextTrial& next, Noise& noise) {
  const Truth truth = board(next);
  return {next.caps, noise.on(truth.watts), noise.on(truth.per_second), truth.throttled, next.original};
}

inline std::vector<Trial> play(const Search& search, const Board& board, Noise noise, std::vector<Trial> trials = {}) {
  while (const auto next = next_trial(search, trials)) trials.push_back(measure(board, *next, noise));
  return trials;
}

inline std::vector<ClockCaps> every_setting(const ClockSteps& steps) {
  std::vector<ClockCaps> settings(1);
  for (const ClockType& clock : kClockTypes) {
    std::vector<ClockCaps> longer;
    for (const double hertz : steps.*clock.steps) {
      for (ClockCaps caps : settings) {
        caps.*clock.cap = hertz;
        longer.push_back(caps);
      }
    }
    if (!longer.empty()) settings = std::move(longer);
  }
  return settings;
}

}  // namespace jetwatt::replay
