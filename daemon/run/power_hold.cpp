#include "daemon/run/power_hold.hpp"

#include <cmath>
#include <utility>

namespace jetwatt {
namespace {

constexpr double kSettledSeconds = 2;
constexpr double kSettledRatio = 0.02;
// A counter is noisy over so short a time, and what is left of the error will be made up for.
constexpr double kSettledRatioWithCounter = 0.04;
constexpr double kGainSeconds = 10;
constexpr double kDampingRatio = 0.5;
constexpr double kLongestSettlingSeconds = 30;

}  // namespace

PowerHold::PowerHold(Instant now, const Setting& setting)
    : setting_(setting), last_(now), duty_(std::clamp(setting.first_duty, kLeastDuty, 1.0)), lagged_duty_(duty_) {
  // A rest that was read just after another load is too high, and would make the loop too eager.
  setting_.rest_watts = std::min(setting.rest_watts, 0.8 * setting.target_watts);
}

double PowerHold::gain_watts(double watts) const {
  return std::max(watts - setting_.rest_watts, 0.1 * setting_.target_watts) / std::max(lagged_duty_, 0.05);
}

// What to draw beyond the target.
double PowerHold::make_up_watts(Reading reading) {
  constexpr double kMakeUpSeconds = 2;
  constexpr double kMostMakeUpRatio = 0.03;
  // What a long stall lost is not made up for.
  constexpr double kMostMissingSeconds = 0.5;
  if (!keeps_mean_) return 0;
  const double target = setting_.target_watts;
  missing_joules_ = std::clamp(missing_joules_ + (target - reading.watts) * reading.seconds,
                               -kMostMissingSeconds * target, kMostMissingSeconds * target);
  // Iterations that are far apart slow the controller, and this must stay slower.
  const double seconds = kMakeUpSeconds + 2 * period_seconds();
  return std::clamp(missing_joules_ / seconds, -kMostMakeUpRatio * target, kMostMakeUpRatio * target);
}

void PowerHold::remember(Reading reading, double span_seconds) {
  recent_.push_back(reading);
  recent_seconds_ += reading.seconds;
  for (; recent_seconds_ - recent_.front().seconds >= span_seconds; recent_.pop_front())
    recent_seconds_ -= recent_.front().seconds;
}

double PowerHold::recent_watts() const {
  double joules = 0;
  for (const auto& reading : recent_) joules += reading.seconds * reading.watts;
  return recent_.empty() ? 0 : joules / recent_seconds_;
}

void PowerHold::observe(Instant now, std::optional<double> watts) {
  if (now <= last_) return;
  const double seconds = std::min((now - std::exchange(last_, now)).count(), 1.0);
  elapsed_seconds_ += seconds;
  if (!watts) return;
  lagged_duty_ += (duty_ - lagged_duty_) * (1 - std::exp(-seconds / (setting_.lag_seconds + 0.1)));
  remember({seconds, *watts}, std::max(closed_at_seconds_ ? kSettledSeconds : 0.5, 2 * period_seconds()));

  const double target = setting_.target_watts;
  // A gain that followed each swing of the power would weigh the errors unequally, and shift the mean.
  gain_watts_ += (gain_watts(recent_watts()) - gain_watts_) * (closed_at_seconds_ ? seconds / kGainSeconds : 1);
  if (closed_at_seconds_) {
    const double response_seconds = 3 * (setting_.lag_seconds + 0.1) + std::min(period_seconds(), 5.0);
    const double error = (target + make_up_watts({seconds, *watts}) - *watts) / gain_watts_;
    duty_ += error * seconds / response_seconds;
    // A governor turns a steady duty into a moving clock, which an integral alone would chase round for ever.
    // Iterations that are far apart ripple the readings too much to act on.
    damping_ = kDampingRatio * error * std::max(0.0, 1 - period_seconds());
  } else if (elapsed_seconds_ >= 3 * setting_.lag_seconds + std::max(0.6, 3 * period_seconds())) {
    closed_at_seconds_ = elapsed_seconds_;
    duty_ += (target - recent_watts()) / gain_watts_;
    // The readings trail that step, and must not be corrected a second time.
    last_ += Seconds(2.5 * setting_.lag_seconds);
    lagged_duty_ = std::clamp(duty_, kLeastDuty, 1.0);
    recent_.clear();
    recent_seconds_ = 0;
  }
  duty_ = std::clamp(duty_, kLeastDuty, 1.0);
  pinned_seconds_ = duty_ == 1 || duty_ == kLeastDuty ? pinned_seconds_ + seconds : 0;
}

std::optional<OutOfReach> PowerHold::out_of_reach() const {
  if (pinned_seconds_ < kSettledSeconds || std::abs(recent_watts() / setting_.target_watts - 1) <= kSettledRatio)
    return std::nullopt;
  return duty_ == 1 ? OutOfReach::kAbove : OutOfReach::kBelow;
}

bool PowerHold::settled() const {
  if (elapsed_seconds_ >= kLongestSettlingSeconds + 20 * setting_.product_seconds || out_of_reach()) return true;
  return closed_at_seconds_ && elapsed_seconds_ >= *closed_at_seconds_ + kSettledSeconds &&
         std::abs(recent_watts() / setting_.target_watts - 1) <=
             (has_counter_ ? kSettledRatioWithCounter : kSettledRatio);
}

}  // namespace jetwatt
