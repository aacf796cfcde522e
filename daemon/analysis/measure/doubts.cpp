#include <fmt/format.h>

#include <algorithm>

#include "daemon/analysis/diagnose/board_limits.hpp"
#include "daemon/analysis/measure/phase_meter.hpp"
#include "daemon/analysis/measure/sample_review.hpp"
#include "daemon/analysis/measure/sensor_review.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

using Doubt = std::optional<std::string>;

double impossible_extreme(const Level& level, bool (*possible)(double)) {
  return possible(level.min) ? level.max : level.min;
}

// The module's power is wrong if one of the rails that add up to it is dead, or if a rail draws far more than the one
// that feeds it. The CPU's rail, the CV engines' and an idle GPU's can read 0 in good health.
Doubt rail_doubt(const PhaseResult& phase, const BoardSummary& board) {
  constexpr double kNoiseWatts = 0.5;
  constexpr double kMostOfInput = 1.5;
  const auto module_watts = phase.module_power_watts.mean;
  if (!module_watts) return std::nullopt;
  const auto& parts = board.module_rails;
  const bool gpu_busy = !phase.conditions.paced && std::ranges::any_of(phase.workloads, [](const auto& load) {
    return !load.device.is_cpu() && load.products_verified > 0;
  });
  for (const auto& [rail, watts] : phase.rails) {
    const auto named = [lower = text::lower(rail)](const char* word) { return lower.find(word) != std::string::npos; };
    const bool powered = named("soc") || named("sys") || (gpu_busy && named("gpu"));
    const double least = watts.min.value_or(0);
    if (parts.size() > 1 && std::ranges::count(parts, rail) > 0 && (least < -kNoiseWatts || (powered && least <= 0)))
      return fmt::format("rail {}, a part of the module's power, read an impossible {:.1f} W", rail, least);
    const auto parent = board.rail_parents.find(rail);
    const bool fed_by_input = parent != board.rail_parents.end() && parts == std::vector{parent->second};
    if (fed_by_input && watts.mean > kMostOfInput * *module_watts + kNoiseWatts) {
      return fmt::format("rail {} read {:.1f} W, but {}, which feeds it, an impossible {:.1f} W", rail,
                         watts.mean.value_or(0), parent->second, *module_watts);
    }
  }
  return std::nullopt;
}

// Says why the voltage or the power was not known for most of the phase, unless it simply has no sensor.
void doubt_coverage(PhaseResult& phase, const Sample& readings) {
  if (readings.impossible_volts && phase.input_volts.coverage < kLeastCheckedCoverage) {
    phase.doubts.voltage = fmt::format("the input voltage read an impossible {:.2f} V",
                                       impossible_extreme(readings.impossible_volts, possible_volts));
  }
  const Statistic& power = phase.module_power_watts;
  if (power.coverage >= kLeastCheckedCoverage) return;
  if (readings.impossible_watts) {
    phase.doubts.power = phase.doubts.voltage.value_or(
        fmt::format("the module's power read an impossible {:.1f} W", readings.impossible_watts.min));
    if (power.coverage < kLeastCoverage) phase.module_energy_joules.reset();
  } else if (power.mean) {
    phase.doubts.power = fmt::format("the module's power was read only {:.0f} % of the time", power.coverage * 100);
  }
}

// Returns why the power that was read is wrong, if it is.
Doubt doubt_power(PhaseResult& phase, const Sample& readings, const BoardSummary& board) {
  Doubt wrong = rail_doubt(phase, board);
  if (readings.frozen_watts) {
    wrong = fmt::format("the power monitor is frozen: it read {:.3f} W both with the load and without",
                        readings.frozen_watts.max);
    if (phase.input_volts.mean) phase.doubts.voltage = wrong;
  }
  if (!wrong) return std::nullopt;
  phase.ops_per_joule = phase.module_energy_joules = phase.unmetered_power_watts = std::nullopt;
  for (auto& workload : phase.workloads) workload.ops_per_joule.reset();
  return phase.doubts.power = wrong;
}

Doubt temperature_doubt(const PhaseResult& phase, const Sample& readings) {
  constexpr double kLongestLostSeconds = 10;
  constexpr double kUnderAmbientCelsius = 10;
  const Statistic zones = phase.all_zones();
  if (zones.coverage < kLeastCheckedCoverage && !readings.impossible_celsius.empty()) {
    const auto& [zone, celsius] = *readings.impossible_celsius.begin();
    return fmt::format("zone {} read an impossible {:.1f} °C", zone, impossible_extreme(celsius, possible_celsius));
  }
  if (const double seconds = readings.hottest_zone_lost.seconds;
      seconds > std::min(kLongestLostSeconds, (1 - kLeastCheckedCoverage) * phase.seconds)) {
    std::vector<std::string> lost;
    for (const auto& [zone, found] : readings.lost_zones) lost.push_back(zone);
    return fmt::format("{} {}, which may be the hottest, gave no usable reading for {:.0f} s",
                       lost.size() > 1 ? "zones" : "zone", text::join(lost, " and "), seconds);
  }
  const auto ambient = phase.conditions.ambient_celsius;
  if (zones.max && ambient && *zones.max < *ambient - kUnderAmbientCelsius)
    return fmt::format("the hottest zone read {:.1f} °C, far under the ambient of {:.1f} °C", *zones.max, *ambient);
  if (readings.frozen_celsius.empty()) return std::nullopt;
  const auto& [zone, celsius] = *readings.frozen_celsius.rbegin();
  const Level& step = readings.unanswered_step_watts;
  return fmt::format("zone {} is frozen: it stayed at {:.3f} °C {}", zone, celsius.max,
                     step ? fmt::format("while the power moved by {:.1f} W", step.max) : "through minutes of load");
}

// No throttling is known only where something could have shown it. Throttling that was seen always counts.
void doubt_throttling(PhaseResult& phase, const Sample& readings) {
  Doubt& doubt = phase.doubts.throttling;
  for (const Limiter cause : {Limiter::kUnderVoltage, Limiter::kOverCurrent}) {
    const auto sign = sign_of_supply_limit(cause, readings);
    if (!doubt && sign && readings.maybe_throttled_by.contains(name(cause)))
      doubt = *sign + ", and no cycles were counted to show what that cost";
  }
  const auto was_read = [&](const Level& level) {
    return level && level.seconds >= kLeastCheckedCoverage * phase.seconds;
  };
  const bool seen = phase.throttled_seconds > 0;
  const bool heat_read = was_read(readings.thermally_throttled);
  if (!doubt && seen && !heat_read) doubt = "thermal throttling could not be read for much of the time";
  const bool counted =
      std::ranges::any_of(phase.workloads, [](const auto& load) { return load.counted_clock_hertz.has_value(); });
  const bool alarms_unread = phase.conditions.under_voltage_alarm && !was_read(readings.under_voltage_events);
  if (!doubt && heat_read && alarms_unread && !counted && phase.products > 0)
    doubt = "the supply's alarms could not be read, and no cycles were counted to show its throttling";
  if (!seen && (doubt || !heat_read)) phase.throttled_seconds.reset();
}

}  // namespace

void add_doubts(PhaseResult& phase, const Sample& readings, const BoardSummary& board) {
  Doubts& doubts = phase.doubts;
  doubts = {.temperature = temperature_doubt(phase, readings), .load = doubts.load};
  if (phase.stalled_seconds > (1 - kLeastCheckedCoverage) * phase.seconds) {
    doubts.load = fmt::format("a load stood still for {:.0f} s, and {:.0f} s were measured", phase.stalled_seconds,
                              phase.seconds);
  }
  doubt_coverage(phase, readings);
  const Doubt wrong_power = doubt_power(phase, readings, board);
  doubt_throttling(phase, readings);
  // Set-up and settling alone are too little to blame a sensor for what it missed.
  if (!phase.settled) doubts = {.power = wrong_power};

  if (!phase.thermal) return;
  if (doubts.power) phase.thermal->celsius_per_watt.reset();
  if (const auto& doubt = doubts.temperature ? doubts.temperature : doubts.load) {
    const auto throttled_at = phase.thermal->final_celsius ? std::nullopt : phase.thermal->seconds_to_throttle;
    phase.thermal = {
        .last_celsius = phase.thermal->last_celsius, .seconds_to_throttle = throttled_at, .refusal = doubt};
  }
}

}  // namespace jetwatt
