#include "daemon/model/result.hpp"

#include <algorithm>
#include <set>

#include "daemon/model/headroom.hpp"
#include "daemon/model/program_checks.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

using Observed = CheckType::Observed;
using Subject = CheckType::Subject;
using enum CheckType::Bound;
using enum CheckType::Scope;

std::optional<double> less(std::optional<double> from, std::optional<double> amount) {
  return from && amount ? std::optional(*from - *amount) : std::nullopt;
}

Observed peak_ratio(const Subject& of) {
  return {std::ranges::find_if(of.phase.workloads, &WorkloadResult::computes)->peak_ratio};
}

Observed highest_power(const Subject& of) {
  const Statistic& watts = of.phase.module_power_watts;
  return {watts.max, watts.coverage, doubt_about_power(of.run, of.phase)};
}

Observed mean_power(const Subject& of) {
  const Statistic& watts = of.phase.module_power_watts;
  const auto at_work = of.phase.watts_at_work();
  const char* part = of.phase.working ? " while it worked" : " from count to count";
  return {at_work, watts.coverage, doubt_about_power(of.run, of.phase), at_work > watts.mean ? part : ""};
}

Observed power_headroom(const Subject& of) {
  Observed seen = mean_power(of);
  const auto& budget = of.phase.budget;
  seen.value =
      seen.value && budget && budget->watts > 0 ? std::optional(1 - *seen.value / budget->watts) : std::nullopt;
  return seen;
}

Observed current_headroom(const Subject& of) {
  const auto& [phase, run, item] = of;
  // With one of the module's rails unread, the others' limits say little.
  const double rails = run.board.module_rails.empty() ? 1 : phase.module_power_watts.coverage;
  return {less(1, phase.current_limit_ratio.max), std::min(rails, phase.current_limit_ratio.coverage),
          doubt_about_power(run, phase)};
}

Observed thermal_headroom(const Subject& of) {
  const PhaseResult& phase = of.phase;
  return {least_headroom(phase.conditions, celsius_by_zone(phase.temperature_celsius, &Statistic::max)),
          phase.all_zones().coverage};
}

Observed voltage_drop(const Subject& of) {
  const auto highest = of.run.highest_input_volts();
  const Statistic& volts = of.phase.input_volts;
  return {volts.min && highest > 0 ? std::optional(1 - *volts.min / *highest) : std::nullopt, volts.coverage,
          of.run.doubt_about_highest_volts()};
}

std::string by_throttles(std::span<const PhaseResult> phases) {
  std::set<std::string> causes;
  for (const auto& phase : phases) {
    for (const auto& cause : throttle_causes(phase)) causes.insert(cause.first);
  }
  if (causes.empty()) return "";
  std::string words = " by " + text::join({causes.begin(), causes.end()}, " and ");
  for (const auto& phase : phases) {
    if (const auto source = phase.throttled_source)
      return words + " (an estimate from the " + name(*source) + " cost of an event)";
  }
  return words;
}

// A new check is a new row. The plan reader, the control protocol and the verdict follow from it.
// clang-format off
constexpr CheckType kCheckTypes[] = {
    {"min_rate", Unit::kOpsPerSecond, kFloor, kFullComputingLoad, "the rate",
     [](auto& of) { return Observed{of.phase.ops_per_second}; }},
    {"min_peak_ratio", Unit::kRatio, kFloor, kFullComputingLoad, "this device's peak", peak_ratio},
    {"min_baseline_ratio", Unit::kRatio, kFloor, kAgainstBaseline, "the baseline"},
    {"max_sag", Unit::kRatio, kCeiling, kFullLoad, "the rate lost in so short a phase",
     [](auto& of) { return Observed{.value = of.phase.sag_ratio, .span = " of the rate lost"}; }},
    {"max_power", Unit::kWatts, kCeiling, kEveryPhase, "the module's power", highest_power, &Doubts::power},
    {"max_mean_power", Unit::kWatts, kCeiling, kEveryPhase, "the module's power", mean_power, &Doubts::power},
    {"min_power_headroom", Unit::kRatio, kFloor, kEveryPhase, "the power or its budget", power_headroom,
     &Doubts::power},
    {"min_current_headroom", Unit::kRatio, kFloor, kEveryPhase, "the current or its limit", current_headroom,
     &Doubts::power},
    {"min_input_voltage", Unit::kVolts, kFloor, kEveryPhase, "the input voltage",
     [](auto& of) { return Observed{of.phase.input_volts.min, of.phase.input_volts.coverage}; }, &Doubts::voltage},
    {"max_voltage_drop", Unit::kRatio, kCeiling, kEveryPhase, "the input voltage", voltage_drop, &Doubts::voltage},
    {"max_temperature", Unit::kCelsius, kCeiling, kEveryPhase, "the temperature",
     [](auto& of) { return Observed{of.phase.all_zones().max, of.phase.all_zones().coverage}; }, &Doubts::temperature},
    {"min_thermal_headroom", Unit::kCelsius, kFloor, kEveryPhase, "the temperature or its throttle trip",
     thermal_headroom, &Doubts::temperature},
    {"min_safe_ambient", Unit::kCelsius, kFloor, kHeated, "the safe ambient"},
    {.name = "max_throttled", .unit = Unit::kSeconds, .bound = kCeiling, .scope = kEveryPhase,
     .source = "the state of throttling", .observe = [](auto& of) { return Observed{of.phase.throttled_seconds}; },
     .doubt = &Doubts::throttling, .adds_up = true, .explain = by_throttles},
    {.name = "max_wrong_products", .unit = Unit::kCount, .bound = kCeiling, .scope = kLoaded,
     .source = "the count of products",
     .observe = [](auto& of) {
       return of.phase.products > 0 ? Observed{static_cast<double>(of.phase.products_wrong)} : Observed{};
     }, .adds_up = true, .exact = true},
    {"min_per_second", Unit::kPerSecond, kFloor, kCounter, "the rate", item_rate},
    {"max_energy_each", Unit::kJoules, kCeiling, kCounter, "the module's power", item_energy, &Doubts::power},
    {"max_gap", Unit::kSeconds, kCeiling, kCounter, "the time between two counts", item_gap},
    {"max_p99", Unit::kSeconds, kCeiling, kTimer, "the time", timer_p99},
};
// clang-format on

}  // namespace

Names<CheckKind> names_of(CheckKind) {
  Names<CheckKind> names{"check", {}};
  for (const auto& type : kCheckTypes) names.entries.emplace_back(CheckKind{names.entries.size()}, type.name);
  return names;
}

const CheckType& type_of(CheckKind kind) {
  return kCheckTypes[static_cast<std::size_t>(kind)];
}

std::string Check::title() const {
  return item.empty() ? name(kind) : name(kind) + '.' + item;
}

}  // namespace jetwatt
