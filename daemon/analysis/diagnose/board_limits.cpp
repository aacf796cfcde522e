#include "daemon/analysis/diagnose/board_limits.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/analysis/diagnose/discrete_gpu.hpp"
#include "daemon/analysis/diagnose/throttling.hpp"
#include "daemon/analysis/diagnose/warnings.hpp"
#include "daemon/model/headroom.hpp"

namespace jetwatt {
namespace {

using enum Limiter;

bool input_is_low(const Sample& window) {
  return window.input_volts && window.input_volts.min < kLeastInputVolts;
}

using Evidence = std::vector<std::string>;

bool memory_clock_is_under_the_mode(const Conditions& conditions) {
  return conditions.memory_cap_hertz &&
         *conditions.memory_cap_hertz * sensors::kSameMemoryClockRatio < conditions.allowed_memory_hertz;
}

Evidence mode_evidence(const Sample& window, const Conditions& conditions) {
  Evidence evidence;
  // Heat lowers the cap too, so only the highest cap of a window that had a cool moment is the mode's.
  const Level& cap = window.gpu_cap_hertz;
  const double datasheet = conditions.datasheet_hertz.value_or(0);
  if (cap && cap.max < datasheet * (1 - kClockTolerance) && window.thermally_throttled.min == 0)
    evidence.push_back(fmt::format("the GPU was capped at {:.0f} of {:.0f} MHz", cap.max / 1e6, datasheet / 1e6));
  const auto& memory = conditions.allowed_memory_hertz;
  if (const auto& top = conditions.datasheet_memory_hertz; memory && *memory * sensors::kSameMemoryClockRatio < top)
    evidence.push_back(
        fmt::format("the mode caps the memory clock at {:.0f} of {:.0f} MHz", *memory / 1e6, *top / 1e6));
  if (conditions.super_gpu_hertz && window.working_gpu_hertz)
    evidence.push_back(without_super_modes(*conditions.super_gpu_hertz));
  return evidence;
}

// Under work that comes at a pace, the governor lowers the clock until the GPU is fairly busy. No work is lost, but
// each piece of it takes longer.
Evidence paced_governor_evidence(const Sample& window, const Conditions& conditions) {
  constexpr double kFarUnderRatio = 0.85;
  // The clock takes a moment to follow the start of any work, so a little of this is nothing.
  constexpr double kLeastWorkingSeconds = 2;
  constexpr double kLeastWorkingShare = 0.05;
  const Level& clock = window.working_gpu_hertz;
  const double least_seconds = std::min(kLeastWorkingSeconds, window.seconds / 2);
  if (!clock || clock.seconds < std::max(least_seconds, kLeastWorkingShare * window.seconds)) return {};
  // A log has no cap, but the cap is no lower than the highest clock.
  const Level& cap = window.gpu_cap_hertz;
  const double highest = cap ? cap.max : window.gpu_hertz.max;
  if (clock.mean > kFarUnderRatio * highest || cause_of_low_clock(window, highest) != kGovernor) return {};
  if (cap) {
    return {fmt::format("the GPU ran at {:.0f} MHz while it had work, far under its cap of {:.0f} MHz",
                        clock.mean / 1e6, highest / 1e6)};
  }
  // Nor does a log tell of throttling. The governor does not slow a GPU that is saturated, and heat does.
  const double load = window.gpu_load_ratio.mean * window.gpu_load_ratio.seconds / clock.seconds;
  const auto headroom = least_headroom(conditions, celsius_by_zone(window.zone_celsius, &Level::max));
  if (load >= kBusyGpuRatio || headroom.value_or(kLittleHeadroomCelsius) < kLittleHeadroomCelsius) return {};
  return {fmt::format("the GPU ran at {:.0f} MHz while it had work, far under the {:.0f} MHz that it reached at times",
                      clock.mean / 1e6, highest / 1e6)};
}

// A discrete GPU can run well under its cap with neither its power nor a temperature near a limit.
Evidence unexplained_clock_evidence(const Sample& window) {
  const Level& clock = window.working_gpu_hertz;
  const double cap = window.gpu_cap_hertz.max;
  if (unexplained_share(window) == 0 || !clock || window.gpu_load_ratio.mean < kBusyGpuRatio ||
      clock.mean >= cap * (1 - kClockTolerance)) {
    return {};
  }
  return {fmt::format("the GPU ran at {:.0f} MHz while it had work, under its cap of {:.0f} MHz", clock.mean / 1e6,
                      cap / 1e6)};
}

Evidence memory_clock_evidence(const Conditions& conditions) {
  if (!memory_clock_is_under_the_mode(conditions)) return {};
  return {fmt::format("the memory clock (EMC) was held to {:.0f} MHz, where the mode allows {:.0f} MHz",
                      conditions.memory_cap_hertz.value_or(0) / 1e6,
                      conditions.allowed_memory_hertz.value_or(0) / 1e6)};
}

Evidence swap_evidence(const Sample& window) {
  constexpr double kMebibyte = 1 << 20;
  // Less than both is the kernel putting away pages that nothing uses.
  constexpr double kLeastBytes = 64 * kMebibyte;
  constexpr double kLeastMeanBytesPerSecond = kMebibyte / 16;
  const Level& swapping = window.swapping_bytes_per_second;
  const bool much =
      swapping.mean * swapping.seconds >= std::max(kLeastBytes, kLeastMeanBytesPerSecond * window.seconds);
  if (!swapping || (!much && swapping.seconds < window.seconds / 2)) return {};
  std::string line = fmt::format("the board swapped {:.0f} MiB a second", swapping.mean / kMebibyte);
  if (swapping.seconds < window.seconds - 1) line += fmt::format(" for {:.0f} s", std::max(swapping.seconds, 1.0));
  if (const Level& available = window.memory_available_bytes)
    line += fmt::format(", with as little as {:.0f} MiB of memory available", available.min / kMebibyte);
  return {line};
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
  // A discrete GPU has no governor that could be pinned.
  return is_of_discrete_gpu(block) ? kUnknown : kGovernor;
}

double unexplained_share(const Sample& window) {
  // The power reading takes this long to show a limit.
  constexpr double kUnseenSeconds = 1;
  if (!is_of_discrete_gpu(window)) return 0;
  const double seen_seconds = std::max(window.power_capped.mean, window.thermally_throttled.mean) * window.seconds;
  if (seen_seconds <= 0) return 1;
  const double busy_seconds = window.gpu_load_ratio.mean * window.seconds;
  const double explained_seconds = seen_seconds + kUnseenSeconds;
  return 2 * explained_seconds < busy_seconds ? 1 - explained_seconds / busy_seconds : 0;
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
  if (cause == kUnknown && is_of_discrete_gpu(window) && window.power_capped.max <= 0 &&
      window.thermally_throttled.max <= 0) {
    std::string line = "no reading shows a power limit or heat as the cause of the low clock";
    if (window.module_watts) line += fmt::format(", at a mean of {:.0f} W", window.module_watts.mean);
    evidence.push_back(line);
  }
  if (cause != kThermal || window.thermally_throttled.mean <= 0) return;
  const auto* zone = hottest_among(window.zone_celsius, &Level::max);
  const double hottest = zone != nullptr ? zone->second.max : 0;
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

  add(kModeCap, mode_evidence(window, conditions));
  if (governor) {
    add(kGovernor,
        {fmt::format("the GPU was {:.0f} % busy at {:.0f} MHz, under its cap of {:.0f} MHz",
                     window.gpu_load_ratio.mean * 100, window.gpu_hertz.mean / 1e6, window.gpu_cap_hertz.mean / 1e6)});
  } else {
    add(kGovernor, paced_governor_evidence(window, conditions));
  }
  if (auto evidence = unexplained_clock_evidence(window); !evidence.empty()) add(kUnknown, std::move(evidence));
  add(kMemoryClock, memory_clock_evidence(conditions));
  add(kSwap, swap_evidence(window));
  return limits;
}

std::optional<std::string> remedy_for(Limiter limiter, const Conditions& conditions) {
  if (limiter == kModeCap && conditions.mode_mismatch) return conditions.mode_mismatch;
  const char* remedy = type_of(limiter).remedy;
  if (limiter == kModeCap && conditions.super_gpu_hertz)
    return fmt::format("{}. The fastest are the Super modes: flash the Super configuration to have them", remedy);
  if (limiter == kMemory && memory_clock_is_under_the_mode(conditions)) remedy = type_of(kMemoryClock).remedy;
  return remedy != nullptr ? std::optional<std::string>(remedy) : std::nullopt;
}

}  // namespace jetwatt
