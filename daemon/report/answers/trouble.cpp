// What troubled the board during a run, although a check may not have asked.

#include <fmt/core.h>

#include <algorithm>

#include "daemon/analysis/diagnose/sag.hpp"
#include "daemon/analysis/diagnose/warnings.hpp"
#include "daemon/analysis/run_types.hpp"
#include "daemon/report/answers/run_answer.hpp"
#include "daemon/report/words.hpp"

namespace jetwatt::report {
namespace {

// In a sweep, which modes or points it was decides between them.
template <class Test>
std::string in_which_phases(const RunResult& run, const Test& test) {
  constexpr std::size_t kMostNamed = 4;
  std::vector<std::string> names;
  for (const PhaseResult& phase : run.phases) {
    if (test(phase)) names.push_back(phase.name);
  }
  return type_of(run.kind).has_own_table && names.size() <= kMostNamed ? ", in " + listed(names) : "";
}

std::optional<Trouble> throttling_in(const RunResult& run) {
  double throttled = 0;
  double measured = 0;
  bool estimated = false;
  std::map<Limiter, double> causes;
  for (const PhaseResult& phase : run.phases) {
    measured += phase.seconds;
    throttled += phase.throttled_seconds.value_or(0);
    estimated = estimated || phase.throttled_source;
    const auto by_words = throttle_causes(phase);
    for (const LimiterType& type : kLimiterTypes) {
      if (type.throttle != nullptr && by_words.contains(type.throttle))
        causes[type.limiter] += by_words.at(type.throttle);
    }
  }
  if (throttled <= 0 || causes.empty()) return std::nullopt;
  std::vector<std::string> names;
  names.reserve(causes.size());
  for (const auto& cause : causes) names.emplace_back(type_of(cause.first).throttle);
  const Limiter longest = std::ranges::max_element(causes, {}, [](const auto& cause) { return cause.second; })->first;
  const auto was_throttled = [](const PhaseResult& phase) { return phase.throttled_seconds > 0.0; };
  return Trouble{fmt::format("{} throttled the board for {}{} of {}{}", listed(names), estimated ? "an estimated " : "",
                             duration(throttled), duration(measured), in_which_phases(run, was_throttled)),
                 type_of(longest).remedy};
}

// Where the cost of an alarm is unknown, it adds nothing to the time throttled.
std::optional<Trouble> sag_in(const RunResult& run) {
  const auto sagged = [](const PhaseResult& phase) {
    return std::ranges::count(phase.board_limits, Limiter::kUnderVoltage, &BoardLimit::cause) > 0;
  };
  if (std::ranges::none_of(run.phases, sagged)) return std::nullopt;
  return Trouble{"the supply sagged and slowed the board" + in_which_phases(run, sagged), kSupplyRemedy};
}

std::optional<Trouble> stalled_fan_in(const RunResult& run) {
  if (std::ranges::count(run.notes, "fan_stalled", &Note::code) == 0) return std::nullopt;
  return Trouble{"the fan stood still", kFanStallRemedy, "the fan stood still"};
}

std::optional<Trouble> low_supply_in(const RunResult& run) {
  for (const PhaseResult& phase : run.phases) {
    if (const double lowest = phase.input_volts.min.value_or(0); is_low_input(lowest))
      return Trouble{fmt::format("the supply sagged to {:.2f} V", lowest), kSupplyRemedy, "the supply sagged"};
  }
  return std::nullopt;
}

// Other kinds of run go over a budget on purpose.
std::optional<Trouble> excess_in(const RunResult& run) {
  if (!is_soak(run.kind) && !is_one_program(run) && type_of(run.kind).work != RunType::kPastReadings)
    return std::nullopt;
  for (const PhaseResult& phase : run.phases) {
    const auto drawn = phase.watts_at_work();
    if (!phase.budget || phase.budget->source != BudgetSource::kUser || !(drawn > phase.budget->watts)) continue;
    return Trouble{fmt::format("the module drew {}, over the {} budget", watts(drawn), watts(phase.budget->watts)),
                   "`jetwatt optimize --budget` finds clocks that fit", "over budget"};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Trouble> fault_of(const PhaseResult& phase) {
  using enum Limiter;
  const Limiter limiter = phase.limiter.value_or(kUnknown);
  // A search lowers the clocks on purpose.
  if (phase.caps) return std::nullopt;
  const bool is_fault = limiter == kThermal || limiter == kUnderVoltage || limiter == kContention ||
                        limiter == kMemoryClock || limiter == kSwap;
  if (is_fault && !phase.workloads.empty() && phase.workloads.front().diagnosis) {
    return Trouble{fmt::format("{} slowed the work", type_of(limiter).cause),
                   phase.workloads.front().diagnosis->remedy.value_or(type_of(limiter).remedy), Trouble::kSlowed};
  }
  const bool capped = limiter == kModeCap || std::ranges::count(phase.board_limits, kModeCap, &BoardLimit::cause) > 0;
  if (!capped || !phase.conditions.mode_mismatch) return std::nullopt;
  return Trouble{"the power mode is not in force", *phase.conditions.mode_mismatch, Trouble::kSlowed};
}

std::optional<Trouble> slowdown_in(const RunResult& run) {
  if (auto throttling = throttling_in(run)) return throttling;
  if (auto sag = sag_in(run)) return sag;
  for (const PhaseResult& phase : run.phases) {
    if (auto fault = fault_of(phase)) return fault;
  }
  return std::nullopt;
}

std::string cooling_remedy(const RunResult& run) {
  const auto fan = stalled_fan_in(run);
  return fan ? fan->words + ", so " + fan->remedy : kCoolingRemedy;
}

std::optional<Trouble> trouble_in(const RunResult& run) {
  auto fan = stalled_fan_in(run);
  if (auto slowdown = slowdown_in(run)) {
    std::string& remedy = slowdown->remedy;
    if (fan) remedy = (remedy == kCoolingRemedy ? "" : remedy + "; also, ") + cooling_remedy(run);
    return slowdown;
  }
  if (fan) return fan;
  if (auto low = low_supply_in(run)) return low;
  return excess_in(run);
}

std::optional<Trouble> trouble_despite_pass(const RunResult& run) {
  if (run.verdict != Verdict::kPass || !type_of(run.kind).judges_board) return std::nullopt;
  // A search tries settings that throttle, and its answer is none of them.
  if (run.search) return stalled_fan_in(run);
  auto trouble = trouble_in(run);
  const bool has_limit = std::ranges::count(run.checks, "max_throttled", &CheckResult::name) > 0;
  return trouble && trouble->brief == Trouble::kThrottled && has_limit ? std::nullopt : trouble;
}

Tone tone_of_verdict(const RunResult& run) {
  return trouble_despite_pass(run) ? Tone::kWarning : tone_of(run.verdict.value());
}

}  // namespace jetwatt::report
