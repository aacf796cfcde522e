#include "daemon/analysis/wear/fan_trend.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace jetwatt {
namespace {

// Of the reference's speed at the same duty.
constexpr double kWornFanSpeed = 0.85;
constexpr double kNormalFanSpeed = 0.90;
constexpr double kBetterFanSpeed = 1.15;

// Below these, a fan may stand, or start and stop.
constexpr double kLeastRunningDuty = 0.2;
constexpr double kLeastRunningRpm = 200;

constexpr double kSteadyDutyRange = 0.03;
constexpr double kSteadySpeedSpread = 0.2;

constexpr int kDutyBands = 64;
constexpr double kLeastBandSeconds = 60;
constexpr double kLeastPeriodsInBand = 3;
constexpr double kLeastKnownDutySeconds = 300;

// Between these duties, a sound fan's speed is taken to rise at least as the square root of its duty. Outside them it
// may be flat.
constexpr double kRisingFromDuty = 0.35;
constexpr double kRisingToDuty = 0.8;

double duty_of_band(int band) {
  return (band + 0.5) / kDutyBands;
}

void add_to_band(FanTrend::Band& band, double rpm_per_duty, double weight) {
  band.weight += weight;
  band.rpm_per_duty += (rpm_per_duty - band.rpm_per_duty) * weight / band.weight;
}

// The reference's speed in a band. Where it has none, the least that follows from a lower duty, or else 0.
double least_sound_rpm(const FanTrend::Curve& reference, int wanted) {
  const auto rising = [](int band) { return std::clamp(duty_of_band(band), kRisingFromDuty, kRisingToDuty); };
  double rpm = 0;
  for (const auto& [band, known] : reference) {
    if (band > wanted || known.weight < kLeastPeriodsInBand) continue;
    rpm = known.rpm_per_duty * duty_of_band(band) * std::sqrt(rising(wanted) / rising(band));
  }
  return rpm;
}

LastingChange::Comparison compare_fan_speed(double speed_ratio) {
  if (speed_ratio < kWornFanSpeed) return LastingChange::kWorse;
  if (speed_ratio < kNormalFanSpeed) return LastingChange::kUnclear;
  return speed_ratio < kBetterFanSpeed ? LastingChange::kNormal : LastingChange::kBetter;
}

}  // namespace

void FanTrend::add(double duty_ratio, double rpm, double seconds) {
  const bool running = duty_ratio >= kLeastRunningDuty && duty_ratio <= 1 && rpm >= kLeastRunningRpm;
  if (!running || !std::isfinite(rpm) || !freeze_.is_live(rpm, seconds)) {
    filled_ = 0;
    block_seconds_ = last_duty_ratio_ = 0;
    return;
  }
  duties_[filled_] = duty_ratio;
  speeds_[filled_] = rpm;
  block_seconds_ += seconds;
  if (++filled_ < kBlockSamples) return;
  end_block();
  filled_ = 0;
  block_seconds_ = 0;
}

// A block counts if the duty held since the block before, so that the speed has followed it.
void FanTrend::end_block() {
  const double duty = duties_[kBlockSamples / 2];
  const auto [least, most] = std::ranges::minmax(duties_);
  const double before = std::exchange(last_duty_ratio_, duty);
  if (std::max(most, before) - std::min(least, before) > kSteadyDutyRange) return;
  std::ranges::sort(speeds_);
  const double rpm = speeds_[kBlockSamples / 2];
  if (speeds_[kBlockSamples * 3 / 4] - speeds_[kBlockSamples / 4] > kSteadySpeedSpread * rpm) return;
  const int band = std::min(static_cast<int>(duty * kDutyBands), kDutyBands - 1);
  add_to_band(state.period[band], rpm / duty, block_seconds_);
  state.period_seconds += block_seconds_;
  if (state.period_seconds >= kWearPeriodSeconds) end_period();
}

void FanTrend::end_period() {
  const bool learning = state.learned_periods < kWearLearningPeriods;
  const double speed_ratio = learning ? 1 : compare_period();
  if (learning) ++state.learned_periods;
  for (const auto& [band, now] : state.period) {
    if (now.weight < kLeastBandSeconds) continue;
    // A band's first period is left out: a fault in the middle of it may be what moved the duty there.
    const auto [known, is_new] = state.reference.try_emplace(band);
    if (is_new || known->second.weight >= kWearLearningPeriods) continue;
    // The wear so far is taken out, so that the reference does not follow it.
    add_to_band(known->second, now.rpm_per_duty / speed_ratio, 1);
  }
  state.period.clear();
  state.period_seconds = 0;
  if (state.change.improved()) state = {};
}

// Returns the period's speed as a share of the reference.
double FanTrend::compare_period() {
  Curve compared;
  double seconds = 0;
  double ratio_seconds = 0;
  for (const auto& [band, now] : state.period) {
    const auto known = state.reference.find(band);
    if (known == state.reference.end() || known->second.weight < kLeastPeriodsInBand) continue;
    compared[band] = now;
    seconds += now.weight;
    ratio_seconds += now.weight * now.rpm_per_duty / known->second.rpm_per_duty;
  }
  const bool at_known_duty = seconds >= kLeastKnownDutySeconds;
  const auto [band, usual] = *std::ranges::max_element(at_known_duty ? compared : state.period, {},
                                                       [](const auto& entry) { return entry.second.weight; });
  const double duty = duty_of_band(band);
  const double rpm = usual.rpm_per_duty * duty;
  double ratio = at_known_duty ? ratio_seconds / seconds : rpm / std::max(rpm, least_sound_rpm(state.reference, band));
  // Mending a fan never raises its duty, so a higher one that is new leaves the wear as it was.
  if (!at_known_duty && duty >= state.duty_ratio - kSteadyDutyRange && !state.change.figures.empty()) {
    ratio = std::min(ratio, state.change.figures.back());
  }
  state.duty_ratio = duty;
  state.before_rpm = rpm / ratio;
  state.change.add(compare_fan_speed(ratio), ratio);
  return ratio;
}

std::optional<FanWear> FanTrend::finding() const {
  if (state.change.figures.empty()) return std::nullopt;
  return FanWear{state.duty_ratio, state.before_rpm, state.before_rpm * state.change.median_figure(),
                 state.change.worn};
}

bool FanTrend::State::valid() const {
  const auto sound = [](const Curve::value_type& entry) {
    const auto& [band, mean] = entry;
    return band >= 0 && band < kDutyBands && (mean.weight == 0 || (mean.weight > 0 && mean.rpm_per_duty > 0));
  };
  return change.valid() && std::ranges::all_of(reference, sound) && std::ranges::all_of(period, sound);
}

}  // namespace jetwatt
