#include "daemon/analysis/search/words.hpp"

#include <fmt/core.h>

#include <cmath>

#include "text/strings.hpp"

namespace jetwatt {

std::string caps_words(const ClockCaps& caps) {
  std::vector<std::string> parts;
  for (const ClockType& clock : kClockTypes) {
    if (const auto hertz = caps.*clock.cap) parts.push_back(fmt::format("{} {:.0f}", clock.title, *hertz / 1e6));
  }
  return text::join(parts, ", ") + " MHz";
}

std::string rate_words(const RunResult& run, double per_second) {
  if (!run.command) {
    const auto* phase = run.main_phase();
    const bool whole_numbers = phase != nullptr && !phase->workloads.empty() &&
                               phase->workloads.front().precision == workloads::Precision::kInt8;
    return text::prefixed(per_second, whole_numbers ? "OP/s" : "FLOP/s");
  }
  if (!run.search || !run.search->item) return text::prefixed(1 / per_second, "s") + " a run";
  int decimals = 0;
  for (double shown = per_second; shown < 999.5 && decimals < 9; shown *= 10) ++decimals;  // Four digits.
  return fmt::format("{:.{}f} {}/s", per_second, decimals, *run.search->item);
}

std::string figures_words(const RunResult& run, double per_second, double watts) {
  return fmt::format("{} at {:.2f} W", rate_words(run, per_second), watts);
}

std::string limit_words(const RunResult& run) {
  const auto& [budget_watts, per_second] = run.search.value().goal;
  std::string words = budget_watts ? "stays" : "runs";
  if (per_second) words = "keeps " + rate_words(run, *per_second);
  if (budget_watts) words += fmt::format(" within {:g} W", *budget_watts);
  return words + " without throttling";
}

std::string time_left_words(double seconds) {
  constexpr double kTwoMinutes = 120;
  if (seconds < kTwoMinutes) return fmt::format("about {:.0f} s left", seconds);
  return fmt::format("about {:.0f} min left", std::ceil(seconds / 60));
}

std::string trial_progress(const RunResult& run, int most_trials, double seconds_left) {
  const auto& trials = run.search.value().trials;
  const Trial& last = trials.back();
  return fmt::format("{}trial {} of {}, {}{}: {}{}{}", run.simulated ? "simulated " : "", trials.size(), most_trials,
                     caps_words(last), last.original ? " as before" : "",
                     figures_words(run, last.per_second, last.watts), last.throttled ? ", throttled" : "",
                     seconds_left > 0 ? "; " + time_left_words(seconds_left) : "");
}

}  // namespace jetwatt
