#include "daemon/analysis/judge/design_figures.hpp"

#include <algorithm>
#include <cmath>

#include "daemon/model/headroom.hpp"

namespace jetwatt {
namespace {

std::optional<double> throttle_celsius(const PhaseResult& phase) {
  return hottest_at_throttle(phase.conditions, celsius_by_zone(phase.temperature_celsius, &Statistic::max));
}

std::string why_no_final_temperature(const PhaseResult& phase) {
  if (phase.ended_early || !phase.settled) return "the run ended before the temperature settled";
  if (phase.thermal && phase.thermal->refusal) return *phase.thermal->refusal;
  return "the phase is too short for the temperature to settle";
}

// The unsafe end of its range. Runs of earlier releases have only one figure.
std::optional<double> highest_final_celsius(const std::optional<ThermalResult>& thermal) {
  if (!thermal) return std::nullopt;
  return thermal->final_high_celsius ? thermal->final_high_celsius : thermal->final_celsius;
}

// The temperature at which the phase would settle. Unless the board was cooling, that is at least what it reached.
DesignFigure final_temperature(const PhaseResult& phase) {
  constexpr double kCoolingCelsiusPerMinute = -0.1;
  const auto& thermal = phase.thermal;
  if (const auto celsius = highest_final_celsius(thermal))
    return {celsius, thermal->plateau ? Certainty::kMeasured : Certainty::kProjected};
  const auto peak = phase.all_zones().max;
  if (!peak) return {.remark = "no temperature was read"};
  const std::string why = why_no_final_temperature(phase);
  const bool overheated = was_throttled_by_heat(phase) || *peak >= throttle_celsius(phase).value_or(HUGE_VAL);
  if (!thermal || overheated) return {peak, Certainty::kAtLeast, why};
  if (thermal->celsius_per_minute < kCoolingCelsiusPerMinute) return {.remark = "the board was still cooling"};
  return {thermal->last_celsius, Certainty::kAtLeast, why};
}

void add_figures_over_ambient(DesignFigures& figures, const PhaseResult& phase) {
  const auto ambient = phase.conditions.ambient_celsius;
  DesignFigure rise = final_temperature(phase);
  if (rise.value && !ambient) rise = {.remark = "no ambient was given: use --ambient"};
  if (rise.value && *rise.value <= *ambient)
    rise = {.remark = "the board was no warmer than the ambient that was given"};
  figures.rise_celsius = figures.celsius_per_watt = figures.highest_ambient_celsius = rise;
  if (!rise.value) return;
  const double celsius = *rise.value - *ambient;
  figures.rise_celsius.value = celsius;

  // The peak power keeps a bound true, however the power varied.
  const auto peak_watts = phase.module_power_watts.max;
  DesignFigure& per_watt = figures.celsius_per_watt;
  per_watt.value = rise.is_exact()  ? phase.thermal->celsius_per_watt
                   : peak_watts > 0 ? std::optional(celsius / *peak_watts)
                                    : std::nullopt;
  if (!per_watt.value) per_watt = {.remark = "the module's power was not read"};
  if (phase.doubts.power) per_watt = {.remark = phase.doubts.power};

  DesignFigure& safe = figures.highest_ambient_celsius;
  if (const auto throttle = throttle_celsius(phase)) {
    safe.value = *throttle - celsius;
    if (!rise.is_exact()) safe.certainty = Certainty::kAtMost;
  } else {
    safe = {.remark = "no zone says at what temperature it throttles"};
  }
}

DesignFigure time_to_throttle(const PhaseResult& phase) {
  const auto& thermal = phase.thermal;
  const auto throttle = throttle_celsius(phase);
  if (const auto seconds = thermal ? thermal->seconds_to_throttle : std::nullopt)
    return {seconds, was_throttled_by_heat(phase) ? Certainty::kMeasured : Certainty::kProjected};
  if (was_throttled_by_heat(phase)) return {phase.seconds, Certainty::kAtMost, why_no_final_temperature(phase)};
  if (const auto celsius = highest_final_celsius(thermal); celsius && celsius < throttle)
    return {.certainty = Certainty::kNever};
  if (!phase.throttled_seconds) return {.remark = "the state of throttling was not read"};
  return {phase.seconds, Certainty::kAtLeast, why_no_final_temperature(phase)};
}

DesignFigure supply_resistance(const RunResult& run) {
  if (!run.supply) return {.remark = "the input's voltage and current were not fitted: run the plan `supply`"};
  if (!run.supply->ohms) return {.remark = run.supply->refusal};
  return {run.supply->ohms, Certainty::kMeasured};
}

DesignFigure lowest_input(const std::vector<const PhaseResult*>& phases) {
  DesignFigure lowest{.remark = "the input voltage was not read"};
  std::optional<std::string> doubt;
  for (const PhaseResult* phase : phases) {
    const auto volts = phase->input_volts.min;
    if (volts && (!lowest.value || volts < lowest.value)) lowest = {volts, Certainty::kMeasured};
    if (!doubt) doubt = phase->doubts.voltage;
  }
  if (doubt) lowest.remark = doubt;
  if (doubt && lowest.value) lowest.certainty = Certainty::kAtMost;
  return lowest;
}

}  // namespace

bool was_throttled_by_heat(const PhaseResult& phase) {
  return throttle_causes(phase).contains(type_of(Limiter::kThermal).throttle);
}

std::optional<double> difference_between(const DesignFigure& first, const DesignFigure& second) {
  return first.is_exact() && second.is_exact() ? std::optional(*second.value - *first.value) : std::nullopt;
}

DesignFigures design_figures(const RunResult& run, const PhaseResult& heated,
                             const std::vector<const PhaseResult*>& phases) {
  DesignFigures figures{.supply_ohms = supply_resistance(run), .lowest_input_volts = lowest_input(phases)};
  if (const auto& doubt = heated.doubts.temperature ? heated.doubts.temperature : heated.doubts.load) {
    figures.rise_celsius = figures.celsius_per_watt = figures.highest_ambient_celsius = {.remark = doubt};
    figures.seconds_to_throttle = {.remark = doubt};
    return figures;
  }
  add_figures_over_ambient(figures, heated);
  // "Never" would be false of a run in which another phase overheated.
  const auto hot = std::ranges::find_if(phases, [](const PhaseResult* phase) { return was_throttled_by_heat(*phase); });
  figures.seconds_to_throttle = time_to_throttle(was_throttled_by_heat(heated) || hot == phases.end() ? heated : **hot);
  return figures;
}

DesignFigures design_figures(const RunResult& run) {
  if (run.phases.empty()) return {};
  std::vector<const PhaseResult*> phases;
  phases.reserve(run.phases.size());
  for (const auto& phase : run.phases) phases.push_back(&phase);
  return design_figures(run, *run.main_phase(), phases);
}

}  // namespace jetwatt
