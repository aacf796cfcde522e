#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "daemon/analysis/judge/conclusion.hpp"
#include "daemon/analysis/run_types.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

bool applies_to(const CheckType& type, const PhaseResult& phase, const RunResult& run) {
  if (type.scope == CheckType::kEveryPhase) return true;
  if (type.names_item()) return phase.ran_command || is_one_program(run);
  if (phase.workloads.empty() || (type.scope != CheckType::kLoaded && phase.conditions.paced)) return false;
  return type.scope != CheckType::kFullComputingLoad || std::ranges::any_of(phase.workloads, &WorkloadResult::computes);
}

// Returns whether the value is the worst so far.
bool consider(CheckResult& result, const CheckType& type, double value, std::optional<std::string> phase) {
  const double margin = type.bound == CheckType::kFloor ? value - *result.limit : *result.limit - value;
  if (result.margin && margin >= *result.margin) return false;
  result.value = value;
  result.margin = margin;
  result.phase = std::move(phase);
  return true;
}

PhaseResult with_sound_extremes(PhaseResult phase) {
  const SoundExtremes& sound = phase.sound_extremes;
  if (phase.doubts.power) {
    phase.module_power_watts.max = sound.highest_watts;
    phase.current_limit_ratio.max = sound.highest_current_ratio;
  }
  if (phase.doubts.voltage) phase.input_volts.min = sound.lowest_volts;
  return phase;
}

struct PhaseFindings {
  std::string missing;   // Why the check cannot pass, if it cannot.
  std::string quantity;  // Words after the worst value.
};

PhaseFindings consider_phases(CheckResult& result, const Check& check, std::span<const PhaseResult> phases,
                              const RunResult& run) {
  const CheckType& type = type_of(check.kind);
  PhaseFindings found;
  double total = 0;
  for (const auto& phase : phases) {
    if (!applies_to(type, phase, run)) continue;
    const auto seen = type.observe({with_sound_extremes(phase), run, check.item});
    const auto& doubt = phase.doubts.load || type.doubt == nullptr ? phase.doubts.load : phase.doubts.*type.doubt;
    // The one phase of a command is named after its program, which the live page must not show.
    const std::string where = is_one_program(run) ? "the run" : fmt::format("phase \"{}\"", phase.name);
    if (phase.skipped || !phase.settled) {
      found.missing = where + " was not measured";
      if (!type.exact) continue;
    } else if (doubt && !type.exact) {
      found.missing = fmt::format("in {}, {}", where, *doubt);
    } else if (phase.ended_early) {
      found.missing = is_one_program(run) ? "the run ended early" : "the run ended during " + where;
    } else if (seen.doubt) {
      found.missing = fmt::format("in {}, {}", where, *seen.doubt);
    } else if (!seen.value || seen.coverage < kLeastCheckedCoverage) {
      found.missing = fmt::format("{} is unknown in {}{}", type.source, seen.value ? "much of " : "", where);
    } else if (seen.unseen > 0 && *seen.value + seen.unseen > *result.limit) {
      found.missing =
          fmt::format("the power sensor trails the load, so {} may be up to {}: let the command work longer",
                      in_unit(*seen.value, type.unit), in_unit(*seen.value + seen.unseen, type.unit));
    }
    if (!seen.value) continue;
    total += *seen.value;
    const auto worst_phase = type.adds_up ? std::nullopt : std::optional(phase.name);
    if (consider(result, type, type.adds_up ? total : *seen.value, worst_phase)) found.quantity = seen.span;
  }
  if (found.missing.empty() && !result.value)
    found.missing =
        type.names_item() ? "it covers no phase of the program" : "it covers no phase with a full, unpaced load";
  if (type.explain != nullptr) found.quantity = type.explain(phases);
  return found;
}

// A 5 V supply is judged against 5 V, since the module throttles at a fixed voltage. Any other may be a battery, so it
// is judged against its own highest reading.
CheckType::Observed supply_volts_of(const RunResult& run) {
  constexpr double kMostOfFiveVoltSupply = 6;
  const auto highest = run.highest_input_volts();
  if (highest && *highest <= kMostOfFiveVoltSupply) return {5};
  return {.value = highest, .doubt = run.doubt_about_highest_volts()};
}

}  // namespace

CheckResult evaluate(const Check& check, const RunResult& run) {
  const CheckType& type = type_of(check.kind);
  CheckResult result{.name = check.title(), .unit = type.unit, .limit = check.limit};
  if (type.is_of_own_load() && run.kind == RunKind::kCommandSoak)
    return {result.name, Verdict::kSkipped, "it judges jetwatt's own load, and your command ran in its place"};
  std::string basis;
  const auto supply = check.of_supply ? supply_volts_of(run) : CheckType::Observed{};
  if (check.of_supply) {
    const auto volts = supply.value;
    if (!volts) return {result.name, Verdict::kInconclusive, "the input voltage is unknown"};
    result.limit = check.limit * *volts;
    basis = fmt::format(" ({:g} % of {})", check.limit * 100, in_unit(*volts, type.unit));
  }
  PhaseFindings found;
  auto& [missing, quantity] = found;
  if (type.scope != CheckType::kAgainstBaseline) {
    const std::size_t end = std::min(check.end_phase, run.phases.size());
    const std::size_t first = std::min(check.first_phase, end);
    const auto phases = std::span(run.phases).subspan(first, end - first);
    const char* cut_short = end < check.end_phase ? "the run ended before all of its phases were measured" : "";
    if (type.scope == CheckType::kHeated) return check_safe_ambient(result, phases, run, cut_short);
    found = consider_phases(result, check, phases, run);
    if (missing.empty()) missing = supply.doubt.value_or("");
    if (end < check.end_phase) missing = cut_short;
  } else if (!run.baseline && run.history_error) {
    result.verdict = Verdict::kInconclusive;
    result.detail = Note("baseline_unread", "the baseline could not be read", *run.history_error);
    return result;
  } else if (!run.baseline) {
    result.verdict = Verdict::kSkipped;
    result.detail = "this plan has no baseline: choose a good run with `jetwatt baseline RUN`";
    return result;
  } else if (run.baseline->ratio) {
    consider(result, type, *run.baseline->ratio, std::nullopt);
  } else {
    missing = fmt::format("run {}, the baseline, is not alike: {}", run.baseline->id,
                          text::join(run.baseline->differences, "; "));
  }

  if (!missing.empty() && result.margin.value_or(0) >= 0) {
    result.verdict = Verdict::kInconclusive;
    result.detail = missing;
    return result;
  }
  result.verdict = *result.margin >= 0 ? Verdict::kPass : Verdict::kFail;
  result.detail = fmt::format("{}{}, limit {}{}, margin {}", in_unit(*result.value, *result.unit), quantity,
                              in_unit(*result.limit, *result.unit), basis, in_unit(*result.margin, *result.unit));
  if (result.phase && run.phases.size() > 1) result.detail.text += fmt::format(", in \"{}\"", *result.phase);
  return result;
}

std::string in_unit(double value, Unit unit) {
  switch (unit) {
    case Unit::kOpsPerSecond:
      return text::prefixed(value, "OP/s");
    case Unit::kRatio:
      return fmt::format("{:.1f} %", value * 100);
    case Unit::kWatts:
      return fmt::format("{:.1f} W", value);
    case Unit::kVolts:
      return fmt::format("{:.2f} V", value);
    case Unit::kCelsius:
      return fmt::format("{:.1f} °C", value);
    case Unit::kSeconds:
      return value != 0 && std::abs(value) < 100 ? text::prefixed(value, "s") : fmt::format("{:.0f} s", value);
    case Unit::kPerSecond:
      return fmt::format("{:.{}f} a second", value, std::abs(value) < 1 ? 3 : 2);
    case Unit::kJoules:
      return text::prefixed(value, "J");
    case Unit::kCount:
      break;
  }
  return fmt::format("{:.0f}", value);
}

}  // namespace jetwatt
