#include "daemon/analysis/measure/command_work.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "daemon/analysis/diagnose/board_limits.hpp"
#include "daemon/analysis/diagnose/throttling.hpp"
#include "daemon/model/program_checks.hpp"

namespace jetwatt {

std::optional<CommandWork> work_of_command(const PhaseResult& phase, double power_lag_seconds) {
  constexpr double kLagsInShortWork = 10;
  constexpr double kMostOfTheTime = 0.8;
  const auto& [mean, lowest, highest, coverage] = phase.module_power_watts;
  if (!mean || !lowest || !highest) return std::nullopt;
  CommandWork work{phase.seconds, phase.watts_at_work().value_or(*mean)};
  const auto high_seconds = seconds_at_highest_power(phase);
  if (!high_seconds) return work;

  const double shortest_seconds = kLagsInShortWork * power_lag_seconds;
  if (phase.working && phase.working->module_power_watts && phase.working->seconds >= shortest_seconds) {
    work.seconds = phase.working->seconds;
    return work;
  }
  if (*high_seconds >= std::max(shortest_seconds, kMostOfTheTime * phase.seconds)) return work;
  // The sensor is a first-order filter, so this is the power that its readings were rising to.
  work.seconds = std::min(*high_seconds + power_lag_seconds / 2, phase.seconds);
  work.watts =
      *lowest + (*highest - *lowest) / (power_lag_seconds > 0 ? -std::expm1(-work.seconds / power_lag_seconds) : 1);
  work.estimated = true;
  return work;
}

void add_late_supply_limits(PhaseResult& phase, const Sample& window, double work_seconds) {
  // In less, a few harmless events could look like throttling.
  constexpr double kShortestWorkSeconds = 0.5;
  const double seconds = std::max(work_seconds, kShortestWorkSeconds);
  const auto add = [&](Limiter cause, double events) {
    if (std::ranges::count(phase.board_limits, cause, &BoardLimit::cause) > 0) return;
    const auto evidence = fmt::format("{:.0f} alarms were raised for about {:.1f} s of work", events, seconds);
    phase.board_limits.push_back({cause, {evidence}, remedy_for(cause, phase.conditions)});
  };
  if (const double events = window.under_voltage_events.rise(); events > 0) add(Limiter::kUnderVoltage, events);
  const Level& events = window.over_current_events;
  const auto [least_ratio, most_ratio] = over_current_loss(window, phase.conditions);
  const bool cost_is_known = least_ratio == most_ratio;
  const bool throttled = cost_is_known ? least_ratio * events.seconds >= kThrottledRatio * seconds
                                       : events.rise() > kHarmlessEventsPerSecond * (seconds + kShortestWorkSeconds);
  if (throttled) add(Limiter::kOverCurrent, events.rise());
}

}  // namespace jetwatt
