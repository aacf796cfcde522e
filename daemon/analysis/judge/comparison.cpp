#include "daemon/analysis/judge/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "daemon/analysis/run_types.hpp"
#include "daemon/model/run_json.hpp"
#include "daemon/model/sample.hpp"
#include "text/input_error.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

std::optional<double> second_over_first(std::optional<double> first, std::optional<double> second) {
  return first > 0.0 && second ? std::optional(*second / *first) : std::nullopt;
}

std::optional<double> bandwidth_of(const PhaseResult& phase) {
  std::optional<double> sum;
  for (const auto& load : phase.workloads) {
    if (load.bytes_per_second) sum = sum.value_or(0) + *load.bytes_per_second;
  }
  return sum;
}

ComparedPhase compare_phases(const PhaseResult& a, const PhaseResult& b, bool same_test, bool whole_commands) {
  ComparedPhase phase{a.name == b.name ? a.name : a.name + " / " + b.name};
  if (!a.workloads.empty()) phase.first_precision = a.workloads.front().precision;
  if (!b.workloads.empty()) phase.second_precision = b.workloads.front().precision;
  const auto add = [&](ComparedFigure figure, bool has_ratio = true) {
    if (same_test && has_ratio) figure.ratio = second_over_first(figure.first, figure.second);
    if (figure.first || figure.second) phase.figures.push_back(std::move(figure));
  };
  const bool powered = !a.doubts.power && !b.doubts.power;
  add({"seconds", "Measured for", "s", a.seconds, b.seconds}, whole_commands);
  if (whole_commands)
    add({"module_energy_joules", "Energy", "J", a.module_energy_joules, b.module_energy_joules}, powered);
  add({"ops_per_second", "Rate", "", a.ops_per_second, b.ops_per_second});
  add({"ops_per_joule", "Efficiency", "", a.ops_per_joule, b.ops_per_joule});
  add({"bytes_per_second", "Bandwidth", "B/s", bandwidth_of(a), bandwidth_of(b)});
  add({"module_power_watts", "Module power", "W", a.module_power_watts.mean, b.module_power_watts.mean}, powered);
  add({"counted_clock_hertz", "Counted clock", "Hz", a.counted_clock_hertz, b.counted_clock_hertz});
  add({"lowest_input_volts", "Lowest input", "V", a.input_volts.min, b.input_volts.min});
  add({"highest_celsius", "Hottest zone", "°C", a.highest_celsius(), b.highest_celsius()}, false);
  add({"throttled_seconds", "Throttled", "s", a.throttled_seconds, b.throttled_seconds}, false);
  std::map<std::string, std::pair<CountResult, CountResult>> items;
  for (const auto& [item, counted] : a.counts) items[item].first = counted;
  for (const auto& [item, counted] : b.counts) items[item].second = counted;
  for (const auto& [item, both] : items) {
    const auto& [x, y] = both;
    add({"per_second", "a second", "", x.per_second, y.per_second, item});
    add({"joules_each", "energy each", "J", x.joules_each, y.joules_each, item}, powered);
    add({"joules_each_above_idle", "above idle", "J", x.joules_each_above_idle, y.joules_each_above_idle, item},
        powered);
    add({"longest_gap_seconds", "longest gap", "s", x.longest_gap_seconds, y.longest_gap_seconds, item});
  }
  std::map<std::string, std::pair<const TimerResult*, const TimerResult*>> timers;
  for (const auto& [timer, times] : a.timers) timers[timer].first = &times;
  for (const auto& [timer, times] : b.timers) timers[timer].second = &times;
  for (const auto& [timer, both] : timers) {
    for (const auto& [key, title, member] : kTimerFigures)
      add({key, title, "s", part(both.first, member), part(both.second, member), timer});
  }
  return phase;
}

bool is_one_command(const RunResult& run) {
  return is_one_program(run) && type_of(run.kind).work == RunType::kCommand;
}

bool is_whole_command(const RunResult& run) {
  return is_one_command(run) && run.command && run.command->exit_status == 0 && run.command->completed != false;
}

// Of the last phase that computed, which one that only moves data may follow.
std::optional<double> main_rate_of(const RunResult& run) {
  const auto phase =
      std::find_if(run.phases.rbegin(), run.phases.rend(), [](const auto& each) { return each.ops_per_second > 0.0; });
  if (phase == run.phases.rend() || !phase->settled || phase->ended_early || phase->doubts.load) return std::nullopt;
  return phase->ops_per_second;
}

}  // namespace

Comparison compare(const RunResult& first, const RunResult& second) {
  Comparison result{.differences = differences_between(first, second)};
  std::vector<const PhaseResult*> firsts;
  std::vector<const PhaseResult*> seconds;
  std::optional<std::size_t> loaded;
  for (const auto& pair : matching_phases(first, second)) {
    const PhaseResult& a = *firsts.emplace_back(&first.phases[pair.first]);
    const PhaseResult& b = *seconds.emplace_back(&second.phases[pair.second]);
    if (a.is_loaded() || b.is_loaded()) loaded = result.phases.size();
    result.phases.push_back(
        compare_phases(a, b, result.differences.of_test.empty(), is_whole_command(first) && is_whole_command(second)));
  }
  if (result.phases.empty()) return result;
  const std::size_t heated = loaded.value_or(result.phases.size() - 1);
  result.heated_phase = result.phases[heated].name;
  result.first_design = design_figures(first, *firsts[heated], firsts);
  result.second_design = design_figures(second, *seconds[heated], seconds);
  return result;
}

BaselineResult against_baseline(const RunResult& baseline, const RunResult& run) {
  BaselineResult result{.id = baseline.id.value_or(0), .differences = differences_between(baseline, run).major()};
  if (!result.differences.empty()) return result;
  result.ratio = second_over_first(main_rate_of(baseline), main_rate_of(run));
  if (!result.ratio) result.differences.emplace_back("this run measured no rate over a whole phase");
  return result;
}

std::string baseline_key(const RunResult& run) {
  return is_one_command(run) && run.command ? run.plan + ": " + run.command->line : run.plan;
}

std::string shown_command_line(const std::string& line) {
  constexpr std::size_t kLongestShownLine = 4096;
  return text::printable(line.substr(0, kLongestShownLine)) + (line.size() > kLongestShownLine ? "..." : "");
}

std::optional<std::string> unfit_for_baseline(const RunResult& run) {
  if (is_one_command(run)) {
    if (run.command->traced) return "tracing may have slowed its command";
    if (is_whole_command(run)) return std::nullopt;
    return "its command failed, was stopped, or was not recorded in one stretch";
  }
  if (!run.verdict) return "it has no verdict";
  if (run.verdict != Verdict::kPass) return fmt::format("its verdict is {}", name(*run.verdict));
  if (main_rate_of(run).value_or(0) <= 0) return "it measured no rate";
  return std::nullopt;
}

RunResult named_baseline(const BaselinePlan& plan) {
  RunResult run = run_from_json(plan.run_json.value());
  std::optional<std::string> fault = "it is no whole run of `jetwatt exec`";
  if (is_one_command(run) && run.command && run.phases.size() == 1) fault = unfit_for_baseline(run);
  if (fault)
    throw InputError(fmt::format("that run cannot be a baseline, as {}: choose an exec that succeeded", *fault));
  if (plan.item && !(run.phases[0].counts[*plan.item].per_second > 0.0))
    throw InputError(fmt::format("that run has no rate of \"{}\", which --item names", *plan.item));
  return run;
}

}  // namespace jetwatt
