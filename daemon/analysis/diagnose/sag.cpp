#include "daemon/analysis/diagnose/sag.hpp"

#include <algorithm>
#include <vector>

#include "daemon/analysis/diagnose/warnings.hpp"
#include "daemon/analysis/measure/ranked_value.hpp"

namespace jetwatt {
namespace {

constexpr double kDeadMonitorVolts = 1;
// A battery that runs down, and a step of load through its resistance, stay within this share of the usual level.
constexpr double kLeastFallRatio = 0.10;
// A 12 V lead-acid battery falls by 12.5 % when its charger is unplugged, and lithium cells by less.
constexpr double kDeepFallRatio = 0.14;
constexpr double kRecoveredFallRatio = 0.05;
// By then the lower level is the usual one.
constexpr double kLongestDipSeconds = SagWatch::kMemorySeconds / 2;

}  // namespace

bool is_low_input(double volts) {
  return volts > kDeadMonitorVolts && volts < kLeastInputVolts;
}

std::optional<double> SagWatch::usual_volts() const {
  constexpr std::size_t kLeastReadings = 3;  // So that one wrong reading is not the median.
  if (recent_.size() < kLeastReadings) return std::nullopt;
  std::vector<double> volts;
  volts.reserve(recent_.size());
  for (const Reading& reading : recent_) volts.push_back(reading.volts);
  return ranked_value(std::move(volts), 0.5);
}

bool SagWatch::draws_more_than_lately(const Sample& sample) const {
  constexpr double kHeavierLoadRatio = 1.1;
  const double held_watts = std::ranges::max(recent_, {}, &Reading::held_watts).held_watts;
  return held_watts > 0 && sample.module_watts.max > kHeavierLoadRatio * held_watts;
}

void SagWatch::follow_dip(const Sample& sample, Finding& finding) {
  if (!dip_) return;
  dip_->window.merge(sample);
  const bool recovered = sample.input_volts.min >= dip_->from_volts * (1 - kRecoveredFallRatio);
  if (recovered || finding.sag) {
    finding.sag = dip_->window;
    finding.usual_volts = dip_->from_volts;
  }
  if (finding.sag || dip_->window.seconds > kLongestDipSeconds) dip_.reset();
}

// A voltage that comes back shows that the sag was no new level. Otherwise frequent sags would become the usual one.
void SagWatch::restore_level(const Sample& sample) {
  if (!volts_before_sag_ || sample.input_volts.min < *volts_before_sag_ * (1 - kRecoveredFallRatio)) return;
  for (Reading& reading : recent_) {
    if (reading.volts < *volts_before_sag_ * (1 - kLeastFallRatio)) reading.volts = *volts_before_sag_;
  }
  volts_before_sag_.reset();
}

SagWatch::Finding SagWatch::add(const Sample& sample) {
  while (!recent_.empty() && recent_.front().end_seconds < sample.end_seconds - kMemorySeconds) recent_.pop_front();
  if (recent_.empty()) dip_.reset();
  restore_level(sample);
  Finding finding{.usual_volts = usual_volts()};
  const Level& volts = sample.input_volts;
  const bool is_read = volts && volts.min > kDeadMonitorVolts;
  const double fall_ratio = is_read && finding.usual_volts ? 1 - volts.min / *finding.usual_volts : 0;
  const bool fell = fall_ratio >= kLeastFallRatio;
  const bool fell_under_load = fell && !dip_ && draws_more_than_lately(sample);
  const bool was_sagging = sagging_;
  sagging_ = sample.under_voltage_events.rise() > 0 || is_low_input(volts.min) || fall_ratio >= kDeepFallRatio ||
             fell_under_load || (fell && sagging_);
  if (fell && sagging_ && !was_sagging) volts_before_sag_ = finding.usual_volts;
  finding.fallen = fell || sagging_;
  if (sagging_) finding.sag = sample;
  if (!is_read) return finding;

  if (fell && !sagging_ && !dip_) dip_ = Dip{.from_volts = finding.usual_volts.value_or(0)};
  follow_dip(sample, finding);
  recent_.push_back({sample.end_seconds, volts.mean, fell ? 0 : sample.module_watts.max});
  return finding;
}

}  // namespace jetwatt
