#pragma once

// The rate and the power at any setting, from a physical model fitted to the settings that did not throttle.

#include "daemon/analysis/search/measured.hpp"
#include "daemon/analysis/search/regression.hpp"

namespace jetwatt::clock_search {

// A natural logarithm and its standard deviation.
struct Estimate {
  double log_mean = 0;
  double deviation = 0;
};

struct Prediction {
  ClockCaps caps;
  Estimate watts;
  Estimate rate;                     // Above a pace, what the program would do without it.
  const Setting* setting = nullptr;  // Its trials, if it has any.
};

class BoardModel {
 public:
  // At least one of the settings must be ordinary. `measured` must outlive the model.
  BoardModel(const ClockSteps& steps, const Measured& measured);

  std::vector<Prediction> predict(const std::vector<ClockCaps>& settings) const;
  // Of a paced program, it is that of the rate which it could reach without the pace.
  ClockShares dependence_at(const ClockCaps& caps) const;
  double watts_noise_ratio() const { return power_.noise_ratio(); }
  double rate_noise_ratio() const { return time_.noise_ratio(); }

 private:
  Eigen::ArrayXXd shares_of(const std::vector<ClockCaps>& settings) const;
  Inputs time_inputs(const std::vector<ClockCaps>& settings) const;
  Inputs power_inputs(const std::vector<ClockCaps>& settings, const Eigen::ArrayXd& log_seconds) const;
  Readings time_readings() const;
  Readings power_readings() const;

  const Measured& measured_;
  ClockCaps top_;
  double least_log_seconds_;  // Of an item, at the pace.
  Regression time_;
  double top_log_seconds_;
  Regression power_;
};

}  // namespace jetwatt::clock_search
