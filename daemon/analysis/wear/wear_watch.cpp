#include "daemon/analysis/wear/wear_watch.hpp"

#include <algorithm>

#include "text/json_fields.hpp"

namespace jetwatt {

JETWATT_JSON(LastingChange, FIELD(comparisons), FIELD(figures), FIELD(better_periods), FIELD(worn))
JETWATT_JSON(FanTrend::Band, field("n", value.weight), field("mean", value.rpm_per_duty))
JETWATT_JSON(FanTrend::State, FIELD(reference), FIELD(period), FIELD(period_seconds), FIELD(learned_periods),
             FIELD(duty_ratio), FIELD(before_rpm), FIELD(change))
JETWATT_JSON(SupplyTrend::Source, FIELD(volts), FIELD(used_at_seconds), FIELD(period_start_seconds), FIELD(step_ohms),
             FIELD(step_amperes), FIELD(low_ohms), FIELD(middle_ohms), FIELD(high_ohms), FIELD(change))
JETWATT_JSON(SupplyTrend::State, FIELD(seconds), FIELD(sources))

WearWatch::WearWatch(std::string_view saved) {
  try {
    const Json json = parse_json(saved);
    json.at("fan").get_to(fan_.state);
    json.at("supply").get_to(supply_.state);
  } catch (const Json::exception& error) {
    throw std::runtime_error(std::string("the saved state of wear is damaged: ") + error.what());
  }
  if (!fan_.state.valid() || !supply_.state.valid()) {
    throw std::runtime_error("the saved state of wear is damaged: its figures do not fit together");
  }
  saved_worn_ = worn_parts();
}

void WearWatch::add(const Sample& sample, const Board& board) {
  WearReading reading{.seconds = sample.seconds};
  if (sample.dead_rails.empty() && sample.starved_inputs.empty() && !sample.frozen_watts) {
    reading.input_volts = sample.input_volts.known_mean();
    reading.input_amperes = sample.input_amperes.known_mean();
  }
  if (board.fan) {
    reading.fan_duty_ratio = board.fan->pwm_ratio;
    reading.fan_rpm = board.fan->rpm;
  }
  add(reading);
}

void WearWatch::add(const WearReading& reading) {
  // A longer sample spans a stall or a suspension, and must not stand for hours of evidence.
  constexpr double kLongestSampleSeconds = 10;
  if (!(reading.seconds > 0 && reading.seconds <= kLongestSampleSeconds)) return;
  const bool has_fan = reading.fan_duty_ratio && reading.fan_rpm;
  const bool has_supply = reading.input_volts && reading.input_amperes;
  if (has_fan || has_supply) seconds_ += reading.seconds;
  // A missing reading counts as an impossible one, which no block or step spans.
  fan_.add(reading.fan_duty_ratio.value_or(0), reading.fan_rpm.value_or(0), reading.seconds);
  supply_.add(reading.input_volts.value_or(0), reading.input_amperes.value_or(0), reading.seconds);
}

void WearWatch::accept() {
  fan_ = {};
  supply_ = {};
  accepted_ = true;
}

bool WearWatch::worth_saving() const {
  // A power cut then loses a few minutes of a short session, and at most a quarter of a long one.
  constexpr double kLeastSaveSeconds = 360;
  constexpr double kMostSaveSeconds = 3600;
  const double interval = std::clamp(saved_at_seconds_ / 3, kLeastSaveSeconds, kMostSaveSeconds);
  return accepted_ || worn_parts() != saved_worn_ || seconds_ - saved_at_seconds_ >= interval;
}

std::string WearWatch::save() {
  saved_at_seconds_ = seconds_;
  saved_worn_ = worn_parts();
  accepted_ = false;
  return dump({{"fan", fan_.state}, {"supply", supply_.state}});
}

}  // namespace jetwatt
