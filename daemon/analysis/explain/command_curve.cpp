#include <fmt/core.h>

#include <algorithm>

#include "daemon/analysis/explain/curve.hpp"
#include "daemon/analysis/judge/conclusion.hpp"
#include "daemon/model/program_checks.hpp"

namespace jetwatt {
namespace {

bool command_succeeded(const PhaseResult& phase) {
  return phase.exit_status == 0;
}

std::optional<std::string> item_of_every_mode(const std::vector<PhaseResult>& phases, const Items& declared) {
  const auto first = std::ranges::find_if(phases, command_succeeded);
  if (first == phases.end()) return std::nullopt;
  std::optional<std::string> item;
  double most = 0;
  for (const auto& entry : first->counts) {
    const auto lacks_it = [&](const PhaseResult& phase) {
      const auto found = phase.counts.find(entry.first);
      return command_succeeded(phase) && (found == phase.counts.end() || found->second.count <= 0);
    };
    if (declared.empty() ? counts_losses(entry.first) : !declared.contains(entry.first)) continue;
    if (entry.second.count <= most || std::any_of(first, phases.end(), lacks_it)) continue;
    item = entry.first;
    most = entry.second.count;
  }
  return item;
}

CommandPoint command_point(const PhaseResult& phase, const std::optional<std::string>& item) {
  CommandPoint point{{.phase = phase.name}};
  point.item = item;
  point.failed = !command_succeeded(phase);
  if (point.failed || phase.doubts.load) return point;
  point.seconds = phase.seconds;
  point.throttled_seconds = phase.throttled_seconds;
  const auto counted = item ? phase.counts.find(*item) : phase.counts.end();
  if (counted != phase.counts.end()) point.items_per_second = counted->second.per_second;
  point.watts = phase.module_power_watts.mean;
  point.joules = whole_energy_joules(phase);
  if (counted != phase.counts.end()) point.joules_each = counted->second.joules_each;
  return point;
}

void mark_cheapest(const RunResult& run, std::vector<CommandPoint>& curve,
                   std::optional<double> (*cost)(const CommandPoint&), bool CommandPoint::*mark) {
  CommandPoint* cheapest = nullptr;
  for (auto& point : curve) {
    if (!cost(point) || !fits_budget(run, point)) continue;
    if (cheapest == nullptr || cost(point) < cost(*cheapest)) cheapest = &point;
  }
  if (cheapest != nullptr) cheapest->*mark = true;
}

}  // namespace

std::optional<double> time_cost(const CommandPoint& point) {
  if (!point.item) return point.seconds;
  return point.items_per_second > 0 ? std::optional(1 / *point.items_per_second) : std::nullopt;
}

std::optional<double> energy_cost(const CommandPoint& point) {
  return point.item ? point.joules_each : point.joules;
}

// The readings miss more of a fast mode's energy than of a slow one's.
std::optional<std::string> doubt_about_least_energy(const RunResult& run, const std::vector<CommandPoint>& curve) {
  for (const CommandPoint& point : curve) {
    const auto phase = std::ranges::find(run.phases, point.phase, &PhaseResult::name);
    if (!energy_cost(point) || phase == run.phases.end()) continue;
    if (auto doubt = doubt_about_energy(run, *phase, point.item)) return doubt;
  }
  return std::nullopt;
}

std::vector<CommandPoint> command_curve_of(const RunResult& run, const Items& declared) {
  const auto ranked_by = item_of_every_mode(run.phases, declared);
  std::vector<CommandPoint> curve;
  for (const auto& phase : run.phases) {
    if (phase.exit_status) curve.push_back(command_point(phase, ranked_by));
  }
  std::stable_sort(curve.begin(), curve.end(), [](const auto& a, const auto& b) { return a.watts < b.watts; });
  mark_cheapest(run, curve, time_cost, &CommandPoint::fastest);
  if (!doubt_about_least_energy(run, curve)) mark_cheapest(run, curve, energy_cost, &CommandPoint::best);
  return curve;
}

std::optional<Note> warm_up_only_once(Plan& plan, const RunResult& run) {
  if (run.phases.empty() || !run.phases.back().settled) return std::nullopt;
  for (PhasePlan& phase : plan.phases) phase.program = ProgramWork{.warms_up = false};
  return std::nullopt;
}

void conclude_command_sweep(RunResult& run, const Plan& plan, const Board&) {
  bool counted = false;
  for (auto& phase : run.phases) {
    if (!command_succeeded(phase)) phase.counts.clear();
    if (!phase.counts.empty()) counted = true;
  }
  const auto curve = command_curve_of(run, plan.program.counts);
  run.curve = curve;
  for (const auto& point : curve) {
    if (!point.seconds || energy_cost(point)) continue;
    run.checks.push_back({point.phase, Verdict::kInconclusive, "the module's power is unknown: see `jetwatt status`"});
  }
  for (const auto& phase : run.phases) {
    if (phase.exit_status.value_or(0) == 0) continue;
    run.checks.push_back(
        {phase.name, Verdict::kFail, fmt::format("the command failed with exit status {}", *phase.exit_status)});
  }
  const auto lowest = std::ranges::find_if(curve, [](const auto& point) { return point.watts.has_value(); });
  const auto fits = [&](const CommandPoint& point) { return fits_budget(run, point); };
  if (lowest != curve.end() && std::ranges::none_of(curve, fits))
    run.checks.push_back(nothing_fits_budget(run, *lowest));
  if (counted && !curve.front().item)
    run.notes.emplace_back("no_common_item",
                           "no item was counted in every mode, so the modes are ranked by the whole command");
  if (run.verdict || !curve.empty()) return;
  run.verdict = Verdict::kInconclusive;
  run.reasons.emplace_back("no_mode_ran", "the command ran in no mode");
}

}  // namespace jetwatt
