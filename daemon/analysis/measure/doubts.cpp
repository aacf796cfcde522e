#include "daemon/analysis/measure/doubts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/analysis/diagnose/board_limits.hpp"
#include "daemon/analysis/measure/sensor_review.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

using Doubt = std::optional<std::string>;

// Impossible readings for a smaller share of a window are only left out.
constexpr double kMostImpossibleRatio = 0.02;

double impossible_extreme(const Level& level, bool (*possible)(double)) {
  return possible(level.min) ? level.max : level.min;
}

double share_of(const Level& level, const Sample& window) {
  return window.seconds > 0 ? std::min(level.seconds / window.seconds, 1.0) : 0;
}

Doubt frozen_monitor(const Sample& window) {
  if (!window.frozen_watts) return std::nullopt;
  return fmt::format("the power monitor is frozen: it read {:.3f} W both with the load and without",
                     window.frozen_watts.max);
}

Doubt voltage_doubt(const Sample& window) {
  if (window.frozen_watts && window.input_volts) return frozen_monitor(window);
  if (!window.impossible_volts || share_of(window.input_volts, window) >= kLeastCheckedCoverage) return std::nullopt;
  return fmt::format("the input voltage read an impossible {:.2f} V",
                     impossible_extreme(window.impossible_volts, possible_volts));
}

// The impossible reading of the power that lasted longest, and for how long.
std::pair<Doubt, Level> longest_impossible_power(const Sample& window) {
  std::pair<Doubt, Level> longest;
  const auto consider = [&](const Level& found, const std::string& words) {
    if (found.seconds > longest.second.seconds) longest = {words, found};
  };
  for (const auto& [rail, watts] : window.dead_rails)
    consider(watts, dead_rail_words(rail, possible_watts(watts.min) ? watts.max : watts.min));
  for (const auto& [rail, watts] : window.starved_inputs) consider(watts, starved_input_words(rail, watts.mean));
  consider(window.impossible_watts,
           fmt::format("the module's power read an impossible {:.1f} W", window.impossible_watts.min));
  return longest;
}

Doubt power_doubt(const Sample& window) {
  if (window.frozen_watts) return frozen_monitor(window);
  const double coverage = share_of(window.module_watts, window);
  const auto [impossible, lasted] = longest_impossible_power(window);
  if (impossible && (share_of(lasted, window) > kMostImpossibleRatio || coverage < kLeastCheckedCoverage))
    return voltage_doubt(window).value_or(*impossible);
  if (window.counters_turn && !window.module_watts)
    return "the GPU's counters, which raise its power, were read all the time: run for longer, or use --counters off";
  if (!window.module_watts || coverage >= kLeastCheckedCoverage) return std::nullopt;
  return fmt::format("the module's power was read only {:.0f} % of the time", coverage * 100);
}

bool under_the_ambient(const Sample& window, const Conditions& conditions) {
  constexpr double kUnderAmbientCelsius = 3;  // For the errors of the zone's sensor and of the user's thermometer.
  const auto* hottest = hottest_among(window.zone_celsius, &Level::max);
  return hottest != nullptr && conditions.ambient_celsius > hottest->second.max + kUnderAmbientCelsius;
}

Doubt temperature_doubt(const Sample& window, const Conditions& conditions) {
  constexpr double kLongestLostSeconds = 10;
  const bool well_read = std::ranges::any_of(window.zone_celsius, [&](const auto& zone) {
    return sensors::is_chip_zone(zone.first) && share_of(zone.second, window) >= kLeastCheckedCoverage;
  });
  if (!well_read && !window.impossible_celsius.empty()) {
    const auto& [zone, celsius] = *window.impossible_celsius.begin();
    return fmt::format("zone {} read an impossible {:.1f} °C", zone, impossible_extreme(celsius, possible_celsius));
  }
  if (const double seconds = window.hottest_zone_lost.seconds;
      seconds > std::min(kLongestLostSeconds, (1 - kLeastCheckedCoverage) * window.seconds)) {
    std::vector<std::string> lost;
    for (const auto& [zone, found] : window.lost_zones) lost.push_back(zone);
    return fmt::format("{} {}, which may be the hottest, gave no usable reading for {:.0f} s",
                       lost.size() > 1 ? "zones" : "zone", text::join(lost, " and "), seconds);
  }
  if (under_the_ambient(window, conditions)) {
    return fmt::format(
        "the hottest zone read {:.1f} °C, under the ambient of {:.1f} °C: one of them is wrong, or the board has not "
        "warmed through",
        hottest_among(window.zone_celsius, &Level::max)->second.max, *conditions.ambient_celsius);
  }
  if (window.frozen_celsius.empty()) return std::nullopt;
  const auto& [zone, celsius] = *window.frozen_celsius.rbegin();
  const Level& step = window.unanswered_step_watts;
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
  if (!doubt && heat_read && alarms_unread && !counted && phase.is_loaded())
    doubt = "the supply's alarms could not be read, and no cycles were counted to show its throttling";
  if (!seen && (doubt || !heat_read)) phase.throttled_seconds.reset();
}

}  // namespace

Sample sound_sample(const Sample& sample) {
  Sample sound = without_impossible(sample).value_or(sample);
  if (lasts_throughout(sound.counters_turn, sound)) {
    if (sound.module_watts) sound.module_watts = sound.watts_before_turn;
    sound.unmetered_watts = {};
    sound.rail_watts.clear();
  }
  return sound;
}

Doubts doubt_sensors(const Sample& window, const Conditions& conditions) {
  return {.power = power_doubt(window),
          .voltage = voltage_doubt(window),
          .temperature = temperature_doubt(window, conditions)};
}

Sample sound_window(Sample window, const Doubts& doubts) {
  if (doubts.power) window.module_watts = window.unmetered_watts = window.input_amperes = window.current_ratio = {};
  if (doubts.voltage) window.input_volts = {};
  if (window.frozen_watts) window.rail_watts.clear();
  for (const auto& [zone, celsius] : window.frozen_celsius) window.zone_celsius.erase(zone);
  return window;
}

void keep_sound_extremes(PhaseResult& phase, const Sample& window) {
  if (under_the_ambient(window, phase.conditions)) phase.temperature_celsius.clear();
  phase.sound_extremes = {};
  if (window.frozen_watts) return;
  if (window.module_watts) phase.sound_extremes.highest_watts = window.module_watts.max;
  if (window.current_ratio) phase.sound_extremes.highest_current_ratio = window.current_ratio.max;
  if (window.input_volts) phase.sound_extremes.lowest_volts = window.input_volts.min;
  phase.module_power_watts.coverage = share_of(window.module_watts, window);
  phase.input_volts.coverage = share_of(window.input_volts, window);
}

void finish_doubts(PhaseResult& phase, const Sample& window) {
  Doubts& doubts = phase.doubts;
  if (phase.stalled_seconds > (1 - kLeastCheckedCoverage) * phase.seconds) {
    doubts.load = fmt::format("a load stood still for {:.0f} s, and {:.0f} s were measured", phase.stalled_seconds,
                              phase.seconds);
  }
  doubt_throttling(phase, window);
  // Set-up and settling alone are too little to blame a sensor for what it missed.
  if (!phase.settled) doubts = {.power = doubts.power, .voltage = doubts.voltage};

  if (phase.hold && doubts.power) phase.hold->in_band_ratio.reset();
  if (!phase.thermal) return;
  if (doubts.power) phase.thermal->celsius_per_watt.reset();
  if (const auto& doubt = doubts.temperature ? doubts.temperature : doubts.load) {
    const auto throttled_at = phase.thermal->final_celsius ? std::nullopt : phase.thermal->seconds_to_throttle;
    phase.thermal = {
        .last_celsius = phase.thermal->last_celsius, .seconds_to_throttle = throttled_at, .refusal = doubt};
  }
}

}  // namespace jetwatt
