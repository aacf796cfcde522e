#include "daemon/analysis/diagnose/board_limits.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/analysis/diagnose/throttling.hpp"
#include "daemon/analysis/diagnose/warnings.hpp"

namespace jetwatt {
namespace {

using enum Limiter;

bool input_is_low(const Sample& window) {
  return window.input_volts && window.input_volts.min < kLeastInputVolts;
}

}  // namespace

Limiter cause_of_low_clock(const Sample& block, double cap_hertz) {
  const double hot = block.thermally_throttled.mean;
  const double capped = block.power_capped.mean;
  if (hot > 0 || capped > 0) return hot >= capped ? kThermal : kPowerCap;
  if (block.gpu_cap_hertz && block.gpu_cap_hertz.min < cap_hertz * (1 - kClockTolerance)) {
    // Heat and a change of mode both lower the cap, and only a cooling device tells them apart.
    return block.thermally_throttled ? kModeCap : kUnknown;
  }
  return kGovernor;
}

Limiter cause_of_lost_cycles(const Sample& block, double cap_hertz) {
  const bool over_current = block.over_current_events.rise() > 0;
  // The over-current alarm fires harmlessly on many boards, so it does not outweigh a sag.
  if (block.under_voltage_events.rise() > 0 && (input_is_low(block) || !over_current)) return kUnderVoltage;

  if (!block.under_voltage_events && input_is_low(block)) return kUnderVoltage;
  if (!block.over_current_events && block.current_ratio.max >= kNearLimitRatio) return kOverCurrent;
  // The reported clock is sampled twice a second, and misses part of a loss that comes and goes.
  const Limiter visible = cause_of_low_clock(block, cap_hertz);
  const bool dipped = block.gpu_hertz && block.gpu_hertz.min < cap_hertz * (1 - kClockTolerance);
  return visible != kGovernor || dipped ? visible : kDroop;
}

void add_board_evidence(std::vector<std::string>& evidence, Limiter cause, const Sample& window) {
  if (cause == kOverCurrent && window.current_ratio.max >= kNearLimitRatio)
    evidence.push_back(fmt::format("the current reached {:.0f} % of its limit", window.current_ratio.max * 100));
  if (cause == kUnderVoltage && window.input_volts && (input_is_low(window) || window.under_voltage_events.rise() > 0))
    evidence.push_back(fmt::format("the input fell to {:.2f} V", window.input_volts.min));
  if (const double share = window.power_capped.mean; cause == kPowerCap && share > 0)
    evidence.push_back(fmt::format("the driver held its power limit {:.0f} % of the time", share * 100));
  if (cause != kThermal || window.thermally_throttled.mean <= 0) return;
  double hottest = 0;
  for (const auto& [zone, level] : window.zone_celsius) hottest = std::max(hottest, level.max);
  evidence.push_back(fmt::format("heat throttled {:.0f} % of the time, at up to {:.1f} °C",
                                 window.thermally_throttled.mean * 100, hottest));
  if (window.fan_rpm && window.fan_rpm.max == 0) evidence.emplace_back("the fan stood still");
}

std::optional<std::string> sign_of_supply_limit(Limiter cause, const Sample& window) {
  if (const double events = window.under_voltage_events.rise(); cause == kUnderVoltage && events > 0)
    return fmt::format("{:.0f} under-voltage alarms were raised", events);
  if (const double events = window.over_current_events.rise(); cause == kOverCurrent && events > 0)
    return fmt::format("{:.0f} over-current alarms were raised in {:.0f} s", events, window.seconds);
  std::vector<std::string> readings;
  add_board_evidence(readings, cause, window);
  return readings.empty() ? std::nullopt : std::optional(readings.front());
}

std::vector<BoardLimit> diagnose_board(const Sample& window, const Conditions& conditions) {
  // Where the cost is unknown: an event costs up to 2.5 ms, so fewer than this stay within the clock's tolerance.
  constexpr double kHarmlessEventsPerSecond = 10;
  Throttling throttling = estimate_throttling(window, conditions);
  const auto governor = estimate_governor(window);
  if (governor) throttling[kGovernor] = *governor;
  std::vector<BoardLimit> limits;
  const auto add = [&](Limiter cause, std::vector<std::string> evidence = {}) {
    add_board_evidence(evidence, cause, window);
    if (evidence.empty()) return;
    auto& limit = limits.emplace_back(BoardLimit{cause, std::move(evidence), remedy_for(cause, conditions)});
    const Throttle& throttle = throttling[cause];
    limit.events_per_second = throttle.events_per_second;
    if (!throttle.lost_ratio) return;
    limit.lost_seconds = throttle.lost_seconds;
    limit.lost_ratio = throttle.lost_ratio;
    limit.source = throttle.source;
  };
  // Where an alarm cannot be read, the voltage or the current stands in for it.
  if (!window.under_voltage_events) add(kUnderVoltage);
  if (window.under_voltage_events.rise() > 0)
    add(kUnderVoltage, {sign_of_supply_limit(kUnderVoltage, window).value_or("")});
  if (!window.over_current_events) add(kOverCurrent);
  const Throttle& over_current = throttling[kOverCurrent];
  const double harmless_events = kHarmlessEventsPerSecond * std::max(window.seconds, kBlockSeconds);
  if (over_current.active || (!over_current.lost_ratio && window.over_current_events.rise() > harmless_events))
    add(kOverCurrent, {sign_of_supply_limit(kOverCurrent, window).value_or("")});
  add(kPowerCap);
  add(kThermal);

  // Heat lowers the cap too, so only the highest cap of a window that had a cool moment is the mode's.
  const Level& cap = window.gpu_cap_hertz;
  const double datasheet = conditions.datasheet_hertz.value_or(0);
  if (cap && cap.max < datasheet * (1 - kClockTolerance) && window.thermally_throttled.min == 0)
    add(kModeCap, {fmt::format("the GPU was capped at {:.0f} of {:.0f} MHz", cap.max / 1e6, datasheet / 1e6)});
  if (governor) {
    add(kGovernor, {fmt::format("the GPU was {:.0f} % busy at {:.0f} MHz, under its cap of {:.0f} MHz",
                                window.gpu_load_ratio.mean * 100, window.gpu_hertz.mean / 1e6, cap.mean / 1e6)});
  }
  return limits;
}

std::optional<std::string> remedy_for(Limiter limiter, const Conditions& conditions) {
  if (limiter == kModeCap && conditions.mode_mismatch) return conditions.mode_mismatch;
  const char* remedy = type_of(limiter).remedy;
  return remedy != nullptr ? std::optional<std::string>(remedy) : std::nullopt;
}

}  // namespace jetwatt
