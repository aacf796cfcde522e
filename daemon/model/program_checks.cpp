#include "daemon/model/program_checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "daemon/model/result.hpp"
#include "daemon/model/stall.hpp"
#include "sensors/readings.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

constexpr const char* kOverWholePhase = " over the whole phase";
constexpr double kClearRiseRatio = 0.2;  // Of the power.

// The names that the program did send show a mistyped one.
template <class ByName>
CheckType::Observed not_sent(const char* verb, const std::string& item, const ByName& sent) {
  constexpr std::size_t kMostNames = 5;
  std::vector<std::string> names;
  for (const auto& [other, figures] : sent) {
    if (names.size() < kMostNames) names.push_back(other);
  }
  return {.doubt = fmt::format("the program {} no \"{}\"{}", verb, item,
                               names.empty() ? "" : ", but " + text::join(names, ", "))};
}

bool has_stopped_counting(const CheckType::Subject& of) {
  return !of.phase.counts.contains(of.item) && std::ranges::any_of(of.run.phases, [&](const PhaseResult& earlier) {
    return earlier.start_seconds < of.phase.start_seconds && earlier.counts.contains(of.item);
  });
}

// A span from count to count leaves out what precedes and follows it. In a program that was running all the time, a
// long silence there is a stall.
bool stalled_at_an_edge(const CountResult& counted) {
  return counted.seconds_after_last_count &&
         Silence{counted.edge_silence_seconds.value_or(0), counted.longest_gap_seconds.value_or(0)}.is_stall();
}

std::optional<std::string> doubt_about_end(const char* last, Silence silence) {
  silence.may_be_exit = true;
  if (!silence.is_stall()) return std::nullopt;
  return fmt::format("the program went on for {:.0f} s after its last {}, so it may have stalled", silence.seconds,
                     last);
}

std::optional<std::string> doubt_about_count(const CountResult& counted) {
  if (counted.refusal) return "there is no rate, as " + *counted.refusal;
  if (stalled_at_an_edge(counted))
    return fmt::format("the program counted nothing for {:.0f} s", counted.edge_silence_seconds.value_or(0));
  return doubt_about_end("count", {.seconds = counted.seconds_after_last_count.value_or(0),
                                   .longest_gap_seconds = counted.longest_gap_seconds.value_or(0),
                                   .worked_seconds = counted.seconds});
}

CheckType::Observed counted_figure(const CheckType::Subject& of, std::optional<double> CountResult::*figure) {
  const auto found = of.phase.counts.find(of.item);
  if (found == of.phase.counts.end()) return not_sent("counted", of.item, of.phase.counts);
  const CountResult& counted = found->second;
  return {.value = counted.*figure,
          .doubt = doubt_about_count(counted),
          .span = counted.seconds_after_last_count ? " from count to count" : kOverWholePhase};
}

// Work that is too brief or too light to have a working part shows only in its counts and in the power.
double working_seconds(const PhaseResult& phase) {
  if (phase.working) return phase.working->seconds;
  double seconds = seconds_at_highest_power(phase).value_or(phase.seconds);
  for (const auto& [item, counted] : phase.counts) {
    if (counted.seconds_after_last_count) seconds = std::max(seconds, counted.seconds);
  }
  return seconds;
}

// A phase of a plan is measured only once the readings have caught up with its work.
bool is_whole_command(const RunResult& run, const PhaseResult& phase) {
  return run.command && !phase.ran_command;
}

std::optional<std::string> too_short_for_power_sensor(const RunResult& run, const PhaseResult& phase, double seconds) {
  constexpr double kShortestSeconds = 5;  // Over ten times the lag of a Jetson's readings.
  const Statistic& watts = phase.module_power_watts;
  if (!is_whole_command(run, phase) || seconds >= kShortestSeconds || !watts.max) return std::nullopt;
  // The shorter the work, the less of a rise reaches the readings, and none may if the whole command is very short.
  const double shown_ratio = -std::expm1(-seconds / sensors::kJetsonLagSeconds);
  const bool steady = *watts.max <= (1 + kClearRiseRatio * shown_ratio) * watts.min.value_or(0);
  if (steady && phase.seconds >= sensors::kJetsonLagSeconds) return std::nullopt;
  return fmt::format("the power sensor cannot follow {:.1f} s of work: let the command work for {:.0f} s or more",
                     seconds, kShortestSeconds);
}

}  // namespace

CheckType::Observed item_rate(const CheckType::Subject& of) {
  if (has_stopped_counting(of)) return {0};
  auto seen = counted_figure(of, &CountResult::per_second);
  if (seen.value && stalled_at_an_edge(of.phase.counts.at(of.item))) {
    seen.value = of.phase.counts.at(of.item).count / of.phase.seconds;
    seen.span = kOverWholePhase;
  }
  return seen;
}

CheckType::Observed item_energy(const CheckType::Subject& of) {
  auto seen = counted_figure(of, &CountResult::joules_each);
  if (seen.doubt) return seen;
  seen.doubt = doubt_about_energy(of.run, of.phase, of.item);
  const CountResult& counted = of.phase.counts.at(of.item);
  const Statistic& watts = of.phase.module_power_watts;
  if (seen.value && is_whole_command(of.run, of.phase) && !counted.seconds_after_last_count)
    seen.unseen = sensors::kJetsonLagSeconds * (watts.max.value_or(0) - watts.min.value_or(0)) / counted.count;
  return seen;
}

CheckType::Observed item_gap(const CheckType::Subject& of) {
  if (has_stopped_counting(of)) return {of.phase.seconds};
  auto seen = counted_figure(of, &CountResult::longest_gap_seconds);
  seen.span = "";
  if (!of.phase.counts.contains(of.item)) return seen;
  const auto silence = of.phase.counts.at(of.item).edge_silence_seconds;
  if (silence > kShortestSilenceSeconds && silence > seen.value) {
    seen.value = silence;
    seen.span = " at the start or the end of the phase";
  }
  return seen;
}

CheckType::Observed timer_p99(const CheckType::Subject& of) {
  const auto found = of.phase.timers.find(of.item);
  if (found == of.phase.timers.end()) return not_sent("timed", of.item, of.phase.timers);
  const TimerResult& times = found->second;
  // Only a whole command has an exit to allow for.
  const double seconds = of.run.kind == RunKind::kExec ? of.phase.seconds : 0;
  return {.value = times.p99_seconds,
          .doubt = doubt_about_end("time", {.seconds = times.stalled_seconds, .worked_seconds = seconds})};
}

std::optional<double> seconds_at_highest_power(const PhaseResult& phase) {
  const auto& [mean, lowest, highest, coverage] = phase.module_power_watts;
  if (!mean || !lowest || !highest || *highest <= (1 + kClearRiseRatio) * *lowest) return std::nullopt;
  return phase.seconds * (*mean - *lowest) / (*highest - *lowest);
}

std::optional<std::string> doubt_about_power(const RunResult& run, const PhaseResult& phase) {
  return too_short_for_power_sensor(run, phase, working_seconds(phase));
}

std::optional<std::string> doubt_about_energy(const RunResult& run, const PhaseResult& phase,
                                              const std::optional<std::string>& item) {
  const double counted = item && phase.counts.contains(*item) ? phase.counts.at(*item).seconds : phase.seconds;
  return too_short_for_power_sensor(run, phase, std::min(counted, working_seconds(phase)));
}

}  // namespace jetwatt
