#pragma once

// What the trials show without a model: each setting's means, the noise, and whether the program is paced.

#include "daemon/model/search.hpp"

namespace jetwatt::clock_search {

// The scatter between trials that should have measured the same, as shares.
struct Scatter {
  double squares = 0;
  int degrees = 0;

  std::optional<double> noise_ratio() const;
};

struct Setting : SettingFigures {
  bool pinned = false;
  bool at_pace = false;
  // The variance of each mean beyond the usual noise, if the trials disagree by far more than those of other settings.
  double watts_doubt = 0;
  double rate_doubt = 0;

  // Whether its figures follow from its caps.
  bool ordinary() const { return !throttled && !pinned; }
};

// A rate that higher clocks do not raise.
struct Pace {
  double per_second = 0;
  int slack_clocks = 0;  // How many clocks were lowered without a loss. The others were at their highest steps.
  bool certain = false;  // Every clock was.
};

struct Measured {
  std::vector<Setting> settings;
  Scatter watts_scatter;
  Scatter rate_scatter;
  std::optional<Pace> pace;
};

Measured measured_of(const Search& search, const std::vector<Trial>& trials);

// Whether no clock of `low` is above that of `high`.
bool at_most(const ClockCaps& low, const ClockCaps& high);
bool among_steps(const ClockCaps& caps, const ClockSteps& steps);
// For each clock, the step nearest to this share of its highest.
ClockCaps caps_near(const ClockSteps& steps, double share);

}  // namespace jetwatt::clock_search
