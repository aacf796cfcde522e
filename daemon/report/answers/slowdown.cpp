// What slowed the board during a run, although a check may not have asked.

#include <fmt/core.h>

#include <algorithm>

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

std::optional<Slowdown> throttling_in(const RunResult& run) {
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
  return Slowdown{
      fmt::format("{} throttled the board for {}{} of {}{}", listed(names), estimated ? "an estimated " : "",
                  duration(throttled), duration(measured), in_which_phases(run, was_throttled)),
      type_of(longest).remedy};
}

// Where the cost of an alarm is unknown, it adds nothing to the time throttled.
std::optional<Slowdown> sag_in(const RunResult& run) {
  const auto sagged = [](const PhaseResult& phase) {
    return std::ranges::count(phase.board_limits, Limiter::kUnderVoltage, &BoardLimit::cause) > 0;
  };
  if (std::ranges::none_of(run.phases, sagged)) return std::nullopt;
  return Slowdown{"the supply sagged and slowed the board" + in_which_phases(run, sagged), kSupplyRemedy};
}

}  // namespace

std::optional<Slowdown> fault_of(const PhaseResult& phase) {
  using enum Limiter;
  const Limiter limiter = phase.limiter.value_or(kUnknown);
  const bool mode_is_not_in_force = limiter == kModeCap && phase.conditions.mode_mismatch;
  const bool is_fault = mode_is_not_in_force || limiter == kThermal || limiter == kUnderVoltage ||
                        limiter == kContention || limiter == kMemoryClock || limiter == kSwap;
  // A search lowers the clocks on purpose.
  if (!is_fault || phase.caps || phase.workloads.empty() || !phase.workloads.front().diagnosis) return std::nullopt;
  return Slowdown{mode_is_not_in_force ? "the power mode is not in force"
                                       : fmt::format("{} slowed the work", type_of(limiter).cause),
                  phase.workloads.front().diagnosis->remedy.value_or(type_of(limiter).remedy), false};
}

std::optional<Slowdown> slowdown_in(const RunResult& run) {
  if (auto throttling = throttling_in(run)) return throttling;
  if (auto sag = sag_in(run)) return sag;
  for (const PhaseResult& phase : run.phases) {
    if (auto fault = fault_of(phase)) return fault;
  }
  return std::nullopt;
}

std::optional<Slowdown> slowdown_despite_pass(const RunResult& run) {
  // A search tries settings that throttle, and its answer is none of them.
  if (run.verdict != Verdict::kPass || !type_of(run.kind).judges_board || run.search) return std::nullopt;
  auto slowdown = slowdown_in(run);
  const bool has_limit = std::ranges::count(run.checks, "max_throttled", &CheckResult::name) > 0;
  return slowdown && slowdown->is_throttling && has_limit ? std::nullopt : slowdown;
}

Tone tone_of_verdict(const RunResult& run) {
  return slowdown_despite_pass(run) ? Tone::kWarning : tone_of(run.verdict.value());
}

}  // namespace jetwatt::report
