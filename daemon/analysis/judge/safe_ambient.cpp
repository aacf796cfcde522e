// Whether the board would stay under its throttle trip in warmer air, and at what power it would.

#include <fmt/core.h>

#include <algorithm>

#include "daemon/analysis/judge/conclusion.hpp"
#include "daemon/analysis/run_types.hpp"

namespace jetwatt {
namespace {

// What one phase shows of the highest safe ambient.
struct SafeAmbient {
  const PhaseResult* phase = nullptr;
  std::optional<double> celsius;  // From the unsafe end of the final temperature, or else only `at_most_celsius`.
  std::optional<double> at_most_celsius;
  std::optional<double> fitting_watts;
  std::optional<std::string> doubt;  // Why the phase cannot meet the check.
  bool is_exact = false;
};

// The figure is of the temperature that the phase was heading for, which an earlier, heavier part can exceed.
std::optional<std::string> doubt_about_figure(const PhaseResult& phase, double rise_celsius, double margin_celsius) {
  constexpr double kLeastRiseCelsius = 3;  // The sensors are no more accurate.
  if (phase.ended_early) return "the run ended early";
  if (const auto& mismatch = phase.conditions.mode_mismatch)
    return fmt::format(
        "the power mode is not in force ({}), so the board may draw more when it is: see `jetwatt status`", *mismatch);
  if (std::ranges::count(phase.board_limits, Limiter::kUnderVoltage, &BoardLimit::cause) > 0 ||
      throttle_causes(phase).contains(type_of(Limiter::kUnderVoltage).throttle))
    return "the supply sagged and slowed the board, which would draw more from a sound one: mend the supply";
  if (rise_celsius < kLeastRiseCelsius) return "the board was hardly warmer than the ambient that was given";
  const double final_celsius = phase.conditions.ambient_celsius.value_or(0) + rise_celsius;
  const double peak_celsius = phase.highest_celsius().value_or(final_celsius);
  if (margin_celsius < 0) return std::nullopt;
  if (phase.thermal->slow_enclosure_celsius > final_celsius + margin_celsius)
    return "a slow enclosure could still take the temperature too high: run it until it settles";
  if (peak_celsius <= final_celsius + margin_celsius) return std::nullopt;
  return fmt::format(
      "the board settles at up to {:.1f} °C, but its peak of {:.1f} °C would throttle it: keep the load steady, and "
      "start from a cool board",
      final_celsius, peak_celsius);
}

SafeAmbient safe_ambient_of(const PhaseResult& phase, const RunResult& run, double limit_celsius) {
  if (phase.skipped || !phase.settled) return {.phase = &phase, .doubt = "nothing was measured"};
  const DesignFigures figures = design_figures(run, phase, {});
  const DesignFigure& figure = figures.highest_ambient_celsius;
  SafeAmbient safe{&phase, figure.value, figure.value, std::nullopt, figure.remark, figure.is_exact()};
  if (!safe.celsius) return safe;
  if (was_throttled_by_heat(phase)) {
    constexpr double kJustUnderCelsius = 0.1;
    safe.celsius = safe.at_most_celsius =
        std::min(*safe.celsius, *phase.conditions.ambient_celsius - kJustUnderCelsius);
  }
  const double rise_celsius = *figures.rise_celsius.value;
  const double margin_celsius = *safe.celsius - limit_celsius;
  if (const auto per_watt = figures.celsius_per_watt.value; per_watt > 0.0)
    safe.fitting_watts = std::max(rise_celsius + margin_celsius, 0.0) / *per_watt;
  if (!safe.is_exact) return safe;

  safe.doubt = doubt_about_figure(phase, rise_celsius, margin_celsius);
  // A longer run would narrow a projection. The range of a plateau stays, so there its unsafe end decides.
  const ThermalResult& thermal = *phase.thermal;
  if (thermal.plateau || margin_celsius >= 0) return safe;
  *safe.at_most_celsius += thermal.final_high_celsius.value_or(0) - thermal.final_low_celsius.value_or(0);
  safe.doubt = fmt::format("the highest safe ambient lies between an estimated {:.1f} and {:.1f} °C: run it for longer",
                           *safe.celsius, *safe.at_most_celsius);
  return safe;
}

// A phase that was too short to settle cannot end hotter than one that settled at no less power.
bool is_covered_by_another(const SafeAmbient& safe, const std::vector<SafeAmbient>& all) {
  constexpr double kSamePowerRatio = 1.02;
  const PhaseResult& phase = *safe.phase;
  const auto watts = phase.watts_at_work();
  if (safe.is_exact || !watts || !phase.settled || phase.doubts.temperature || phase.doubts.load) return false;
  return std::ranges::any_of(all, [&](const SafeAmbient& other) {
    return other.is_exact && *watts <= kSamePowerRatio * other.phase->thermal->watts.value_or(0);
  });
}

std::string figures_in_words(const SafeAmbient& safe) {
  const auto watts = safe.is_exact ? safe.phase->thermal->watts : safe.phase->module_power_watts.mean;
  std::string words = fmt::format("the highest safe ambient is {} {:.1f} °C",
                                  safe.is_exact ? "an estimated" : "at most", *safe.celsius);
  if (watts && safe.fitting_watts)
    words += fmt::format(" at {:.1f} W, and {} {:.1f} W would fit", *watts, safe.is_exact ? "up to" : "at most",
                         *safe.fitting_watts);
  return words;
}

}  // namespace

CheckResult check_safe_ambient(CheckResult result, std::span<const PhaseResult> phases, const RunResult& run,
                               std::string missing) {
  const double limit = *result.limit;
  std::vector<SafeAmbient> all;
  for (const auto& phase : phases) {
    if (phase.ran_command || !phase.workloads.empty() || is_one_program(run))
      all.push_back(safe_ambient_of(phase, run, limit));
  }
  const auto fails = [&](const SafeAmbient& safe) { return safe.at_most_celsius && *safe.at_most_celsius < limit; };
  const bool failed = std::ranges::any_of(all, fails);
  const SafeAmbient* worst = nullptr;
  for (const SafeAmbient& safe : all) {
    if (safe.doubt && !is_covered_by_another(safe, all))
      missing = (all.size() > 1 ? fmt::format("in phase \"{}\", ", safe.phase->name) : "") + *safe.doubt;
    // A bound that is over the limit says nothing.
    if ((failed ? fails(safe) : safe.is_exact) && (worst == nullptr || safe.celsius < worst->celsius)) worst = &safe;
  }
  if (worst != nullptr) {
    result.phase = worst->phase->name;
    result.value = worst->celsius;
    result.margin = *worst->celsius - limit;
    result.fitting_watts = worst->fitting_watts;
  }

  if (failed) {
    result.verdict = Verdict::kFail;
    result.detail = fmt::format("not safe at {:.1f} °C, by {}{:.1f} °C: {}", limit, worst->is_exact ? "" : "at least ",
                                -*result.margin, figures_in_words(*worst));
  } else if (worst != nullptr && missing.empty()) {
    result.detail =
        fmt::format("safe at {:.1f} °C, with {:.1f} °C to spare: {}", limit, *result.margin, figures_in_words(*worst));
  } else {
    result.verdict = Verdict::kInconclusive;
    result.detail = fmt::format("not shown to be safe at {:.1f} °C: {}", limit,
                                missing.empty() ? "the check covers no phase with a load" : missing);
  }
  return result;
}

}  // namespace jetwatt
