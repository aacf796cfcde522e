#include "daemon/analysis/diagnose/throttling.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "daemon/analysis/diagnose/board_limits.hpp"
#include "daemon/analysis/diagnose/discrete_gpu.hpp"

namespace jetwatt {
namespace {

// The least and the most that an event is known to cost on any board: Thor's oc3 and oc2.
constexpr double kCheapestEventSeconds = 0.2e-3;
constexpr double kDearestEventSeconds = 2.5e-3;

struct AlarmTally {
  double seconds = 0;
  double events = 0;
  double unpriced_events = 0;
  std::optional<double> lost_seconds;  // To the events whose cost is known.
  std::optional<LossSource> source;    // Of the alarm that cost the most.
};

std::optional<AlarmTally> tally_alarms(const Sample& window, const Conditions& conditions, bool under_voltage) {
  const Level& all = under_voltage ? window.under_voltage_events : window.over_current_events;
  if (!all) return std::nullopt;
  // A short window can contain a whole batch of events.
  AlarmTally tally{.seconds = std::max(all.seconds, kCounterBatchSeconds)};
  // Samples of earlier releases have only the sum over the alarms.
  if (window.alarm_events.empty()) tally.events = tally.unpriced_events = all.rise();
  double greatest_loss = -1;
  for (const auto& [alarm, count] : window.alarm_events) {
    if (!count || (alarm == conditions.under_voltage_alarm) != under_voltage) continue;
    tally.events += count.rise();
    const auto cost = conditions.event_costs.find(alarm);
    if (cost == conditions.event_costs.end()) {
      tally.unpriced_events += count.rise();
      continue;
    }
    const double loss = count.rise() * cost->second.seconds;
    tally.lost_seconds = tally.lost_seconds.value_or(0) + loss;
    if (loss > greatest_loss) tally.source = cost->second.source;
    greatest_loss = std::max(greatest_loss, loss);
  }
  return tally;
}

std::optional<Throttle> estimate_alarms(const Sample& window, const Conditions& conditions, Limiter cause) {
  const bool under_voltage = cause == Limiter::kUnderVoltage;
  const auto tally = tally_alarms(window, conditions, under_voltage);
  if (!tally) return std::nullopt;
  const auto& [seconds, events, unpriced_events, lost_seconds, source] = *tally;
  Throttle throttle{.lost_seconds = lost_seconds, .events_per_second = events / seconds, .source = source};
  if (throttle.lost_seconds) throttle.lost_seconds = std::min(*throttle.lost_seconds, seconds);
  const double least_ratio = throttle.lost_seconds.value_or(0) / seconds;
  const double open_ratio = unpriced_events * kDearestEventSeconds / seconds;
  if (throttle.lost_seconds && open_ratio < kThrottledRatio) throttle.lost_ratio = least_ratio;
  throttle.active = least_ratio >= kThrottledRatio || (under_voltage && events > 0);
  throttle.undecided = !throttle.active && least_ratio + open_ratio >= kThrottledRatio;
  return throttle;
}

// The share of the time lost to a clock under the allowed one, by a cause that acted for `acting_ratio` of it.
std::optional<double> clock_loss(const Level& hertz, std::optional<double> allowed, const Level& busy,
                                 double acting_ratio) {
  if (!hertz || allowed.value_or(0) <= 0) return std::nullopt;
  if (hertz.min >= *allowed * (1 - kClockTolerance)) return 0;
  if (!busy) return std::nullopt;
  return std::clamp(1 - hertz.mean / *allowed, 0.0, acting_ratio * (1 - hertz.min / *allowed)) * busy.mean;
}

// A cap that the clock stays under anyway costs nothing.
std::optional<double> cap_loss(const Level& cap, const Level& hertz, std::optional<double> allowed, const Level& busy,
                               double acting_ratio) {
  if (cap && hertz && hertz.max < cap.min * (1 - kClockTolerance)) return 0;
  return clock_loss(cap, allowed, busy, acting_ratio);
}

Throttle clock_throttle(std::optional<double> lost_ratio, double seconds) {
  if (!lost_ratio) return {.undecided = true};
  return {.active = *lost_ratio >= kThrottledRatio,
          .lost_ratio = lost_ratio,
          .lost_seconds = *lost_ratio * seconds,
          .source = LossSource::kClocks};
}

// The greater of the GPU's and the CPU's loss.
std::optional<double> heat_loss(const Sample& window, const Conditions& conditions) {
  const double hot = window.thermally_throttled.mean;
  if (hot <= 0) return 0;
  auto gpu = cap_loss(window.gpu_cap_hertz, window.gpu_hertz, conditions.allowed_gpu_hertz, window.gpu_load_ratio, hot);
  // A discrete GPU lowers its clock and leaves the cap alone.
  if (gpu.value_or(0) <= 0 && (is_of_discrete_gpu(window) || window.gpu_load_ratio.mean >= kBusyGpuRatio) &&
      hot >= window.power_capped.mean) {
    gpu = clock_loss(window.gpu_hertz, conditions.allowed_gpu_hertz, window.gpu_load_ratio, hot);
  }
  const auto cpu =
      cap_loss(window.cpu_cap_hertz, window.cpu_hertz, conditions.allowed_cpu_hertz, window.busiest_core_ratio, hot);
  const auto greater = std::max(gpu, cpu);
  const bool complete = (gpu || !window.gpu_hertz) && (cpu || !window.cpu_hertz);
  return complete || greater >= kThrottledRatio ? greater : std::nullopt;
}

std::optional<double> power_cap_loss(const Sample& window, const Conditions& conditions) {
  const double capped = window.power_capped.mean;
  // One low clock is not counted twice.
  if (capped <= window.thermally_throttled.mean) return 0;
  return clock_loss(window.gpu_hertz, conditions.allowed_gpu_hertz, window.gpu_load_ratio, capped);
}

// Only what the estimate reads, so that a window is cheap to merge.
Sample throttling_part(const Sample& sample) {
  Sample part{.seconds = sample.seconds, .alarm_events = sample.alarm_events};
  for (const auto level : {&Sample::over_current_events, &Sample::under_voltage_events, &Sample::gpu_hertz,
                           &Sample::gpu_cap_hertz, &Sample::gpu_load_ratio, &Sample::cpu_hertz, &Sample::cpu_cap_hertz,
                           &Sample::busiest_core_ratio, &Sample::thermally_throttled, &Sample::power_capped}) {
    part.*level = sample.*level;
  }
  return part;
}

bool is_quiet(const Throttle& throttle) {
  return !throttle.undecided && throttle.lost_ratio.value_or(0) <= 0 && throttle.events_per_second.value_or(0) <= 0;
}

}  // namespace

Throttling estimate_throttling(const Sample& window, const Conditions& conditions) {
  Throttling throttling;
  for (const Limiter cause : {Limiter::kOverCurrent, Limiter::kUnderVoltage}) {
    if (const auto throttle = estimate_alarms(window, conditions, cause)) throttling[cause] = *throttle;
  }
  if (const Level& hot = window.thermally_throttled)
    throttling[Limiter::kThermal] = clock_throttle(heat_loss(window, conditions), hot.seconds);
  if (const Level& capped = window.power_capped)
    throttling[Limiter::kPowerCap] = clock_throttle(power_cap_loss(window, conditions), capped.seconds);
  return throttling;
}

EventLoss over_current_loss(const Sample& window, const Conditions& conditions) {
  const auto tally = tally_alarms(window, conditions, false);
  if (!tally) return {};
  const auto ratio_at = [&](double event_seconds) {
    return std::min((tally->lost_seconds.value_or(0) + tally->unpriced_events * event_seconds) / tally->seconds, 1.0);
  };
  return {ratio_at(kCheapestEventSeconds), ratio_at(kDearestEventSeconds)};
}

bool is_burst_of_unknown_cost(const Throttle& alarms, const Sample& latest) {
  constexpr double kShortestSeconds = 2;
  const double latest_per_second = latest.over_current_events.rise() / std::max(latest.seconds, kShortestSeconds);
  return !alarms.lost_ratio &&
         std::max(alarms.events_per_second.value_or(0), latest_per_second) > kThrottledRatio / kCheapestEventSeconds;
}

std::optional<Throttle> estimate_governor(const Sample& window) {
  const Level& cap = window.gpu_cap_hertz;
  if (!window.gpu_hertz || window.gpu_hertz.mean >= cap.mean * (1 - kClockTolerance) ||
      window.gpu_load_ratio.mean < kBusyGpuRatio || cause_of_low_clock(window, cap.max) != Limiter::kGovernor) {
    return std::nullopt;
  }
  return clock_throttle(clock_loss(window.gpu_hertz, cap.mean, window.gpu_load_ratio, 1), window.gpu_hertz.seconds);
}

std::string describe_loss(std::optional<double> lost_ratio, std::optional<LossSource> source) {
  if (!lost_ratio || !source) return "";
  if (source == LossSource::kCounted)
    return fmt::format("{:.1f} % of the working part, by the GPU's counted cycles", *lost_ratio * 100);
  const char* basis = source == LossSource::kClocks      ? "the clocks"
                      : source == LossSource::kMeasured  ? "the cost of an event that a soak measured on this board"
                      : source == LossSource::kPublished ? "the published cost of an event"
                                                         : "the published, unconfirmed cost of an event";
  return fmt::format("an estimated {:.1f} % of the time, from {}", *lost_ratio * 100, basis);
}

void ThrottleWatch::add(const Sample& sample, Conditions conditions) {
  // The window contains five batches of events, give or take one. A cause that is active stays so down to this share.
  constexpr double kWindowSeconds = 10;
  constexpr double kStillThrottledRatio = 0.65 * kThrottledRatio;

  if (sample.thermally_throttled.max <= 0) {
    cool_ = conditions;
  } else if (cool_.power_mode == conditions.power_mode) {
    if (cool_.allowed_gpu_hertz) conditions.allowed_gpu_hertz = cool_.allowed_gpu_hertz;
    if (cool_.allowed_cpu_hertz) conditions.allowed_cpu_hertz = cool_.allowed_cpu_hertz;
  }
  counts_.correct(recent_.emplace_front(throttling_part(sample)));
  for (const auto& [cause, throttle] : estimate_throttling(recent_.front(), conditions)) {
    if (throttle.lost_seconds) lost_seconds_[cause] += *throttle.lost_seconds;
  }

  // A cause has ended once it has shown nothing for two batches.
  Sample window;
  std::size_t used = 0;
  const auto estimate_over = [&](double seconds) {
    while (used < recent_.size() && window.seconds < seconds - 0.05) window.merge(recent_[used++]);
    return estimate_throttling(window, conditions);
  };
  Throttling latest = estimate_over(kBlockSeconds);
  const Throttling longer = estimate_over(kWindowSeconds);
  recent_.resize(used);

  for (auto& [cause, throttle] : latest) {
    if (!is_quiet(throttle)) throttle = longer.at(cause);
    const auto before = throttling_.find(cause);
    if (before != throttling_.end() && before->second.active && throttle.lost_ratio >= kStillThrottledRatio) {
      throttle.active = true;
      throttle.undecided = false;
    }
    const auto total = lost_seconds_.find(cause);
    throttle.lost_seconds = total != lost_seconds_.end() ? std::optional(total->second) : std::nullopt;
  }
  throttling_ = std::move(latest);
}

}  // namespace jetwatt
