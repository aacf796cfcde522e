#pragma once

#include <algorithm>
#include <deque>
#include <optional>

#include "daemon/model/diagnosis.hpp"
#include "daemon/model/time.hpp"

namespace jetwatt {

// Finds the share of the time that a load may run so that the mean power is a target.
//
// Power is close to rest + gain x duty, seen through the sensor's lag. A first duty is kept until the sensor has caught
// up, which measures the gain. From there a PI controller, scaled by that gain, removes what is left.
class PowerHold {
 public:
  static constexpr double kLeastDuty = 0.01;

  struct Setting {
    double target_watts = 0;
    double rest_watts = 0;  // The least that the board has been seen to draw.
    double lag_seconds = 0;
    double product_seconds = 0;
    double first_duty = 0.5;
  };

  PowerHold(Instant now, const Setting& setting);

  // Without a reading, the duty stays.
  void observe(Instant now, std::optional<double> watts);
  // The readings add up to an energy counter.
  void note_counter() { has_counter_ = true; }
  // With a counter, what is drawn over or under the target is made up for from the first call on.
  void keep_mean() { keeps_mean_ = has_counter_; }
  double duty() const { return std::clamp(duty_ + damping_, kLeastDuty, 1.0); }
  // The power has been on target for a while, or the duty has long been at an end of its range.
  bool settled() const;
  std::optional<OutOfReach> out_of_reach() const;

 private:
  struct Reading {
    double seconds;
    double watts;
  };

  double period_seconds() const { return setting_.product_seconds / duty_; }
  double gain_watts(double watts) const;
  double make_up_watts(Reading reading);
  void remember(Reading reading, double span_seconds);
  double recent_watts() const;

  Setting setting_;
  Instant last_;
  double duty_;
  double lagged_duty_;
  double gain_watts_ = 0;
  double damping_ = 0;  // Added to the duty.
  double elapsed_seconds_ = 0;
  std::optional<double> closed_at_seconds_;  // When the loop was closed.
  double pinned_seconds_ = 0;
  bool has_counter_ = false;
  bool keeps_mean_ = false;
  double missing_joules_ = 0;
  std::deque<Reading> recent_;
  double recent_seconds_ = 0;
};

}  // namespace jetwatt
