#pragma once

#include <cstddef>
#include <vector>

#include "daemon/analysis/measure/ranked_value.hpp"

namespace jetwatt {

// A part is compared with its reference once in each period of sampled time.
inline constexpr double kWearPeriodSeconds = 4 * 3600;
inline constexpr std::size_t kWearLearningPeriods = 18;

// Decides from the latest periods whether a change has lasted. One period, or one day, decides nothing.
struct LastingChange {
  enum Comparison { kBetter, kNormal, kUnclear, kWorse };

  void add(Comparison comparison, double figure);
  double median_figure() const { return ranked_value(figures, 0.5); }
  // The part has been better for so long that it is the new normal.
  bool improved() const;
  bool valid() const;

  std::vector<int> comparisons;  // Of the latest periods, oldest first.
  std::vector<double> figures;   // One for each of those.
  double better_periods = 0;
  bool worn = false;
};

// Tells a frozen sensor from a live one, whose last digit moves now and then.
class FreezeCheck {
 public:
  bool is_live(double value, double seconds) {
    constexpr double kFrozenAfterSeconds = 3600;
    live_seconds_ = last_ != 0 && value != last_ ? kFrozenAfterSeconds : live_seconds_ - seconds;
    last_ = value;
    return live_seconds_ > 0;
  }

 private:
  double last_ = 0;
  double live_seconds_ = 0;
};

}  // namespace jetwatt
