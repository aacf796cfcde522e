#include "daemon/analysis/explain/curve.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "daemon/analysis/measure/command_work.hpp"
#include "daemon/analysis/measure/steadiness.hpp"
#include "sensors/readings.hpp"

namespace jetwatt {
namespace {

// Idle and the full load.
constexpr std::size_t kPhasesBeforeHolds = 2;

std::optional<double> trusted_watts(const PhaseResult& phase) {
  return phase.doubts.load ? std::nullopt : phase.module_power_watts.mean;
}

LoadPoint curve_point(const PhaseResult& phase) {
  LoadPoint point{{.phase = phase.name, .watts = trusted_watts(phase)}};
  point.ops_per_second = phase.workloads.empty() ? 0 : phase.ops_per_second;
  point.ops_per_joule = phase.ops_per_joule;
  if (!phase.hold) return point;
  point.target_watts = phase.hold->target_watts;
  const bool met = point.watts && std::abs(*point.watts / *point.target_watts - 1) <= kBandRatio;
  if (!met) point.out_of_reach = phase.hold->out_of_reach;
  return point;
}

bool on_the_line(const LoadPoint& point) {
  return point.watts && point.ops_per_second && !point.out_of_reach;
}

double watts_at_work(const RunResult& run, const CurvePoint& point) {
  const auto phase = std::ranges::find(run.phases, point.phase, &PhaseResult::name);
  if (phase == run.phases.end()) return point.watts.value_or(0);
  // The mean of a short command is too low, because the sensor trails the work. Only a Jetson has modes to sweep.
  const auto work = phase->exit_status ? work_of_command(*phase, sensors::kJetsonLagSeconds) : std::nullopt;
  return std::max({point.watts.value_or(0), phase->watts_at_work().value_or(0), work ? work->watts : 0});
}

// Whether pacing gained nothing over mixing idle and the full load.
bool is_straight(const std::vector<LoadPoint>& curve) {
  constexpr double kStraightRatio = 0.05;
  std::vector<LoadPoint> line;
  std::copy_if(curve.begin(), curve.end(), std::back_inserter(line), on_the_line);
  if (std::none_of(line.begin(), line.end(), [](const LoadPoint& point) { return point.target_watts; })) return false;
  const LoadPoint& low = line.front();
  const LoadPoint& high = line.back();
  if (line.size() < 3 || *high.watts <= *low.watts) return false;
  const double slope = (*high.ops_per_second - *low.ops_per_second) / (*high.watts - *low.watts);
  return std::all_of(line.begin(), line.end(), [&](const LoadPoint& point) {
    const double expected = *low.ops_per_second + slope * (*point.watts - *low.watts);
    return std::abs(*point.ops_per_second - expected) <= kStraightRatio * *high.ops_per_second;
  });
}

// The GPU's driver refuses to gate more or fewer TPCs once the GPU has been used. A mode without a mask leaves them.
bool needs_reboot(const sensors::PowerMode& from, const sensors::PowerMode& to) {
  if (!to.gpu_gating_mask) return false;
  const auto gated = [](std::int64_t mask) { return std::popcount(static_cast<std::uint64_t>(mask)); };
  return !from.gpu_gating_mask || gated(*from.gpu_gating_mask) != gated(*to.gpu_gating_mask);
}

}  // namespace

Plan curve_plan(const std::vector<workloads::Load>& loads, double seconds, int points, const CurveRange& range) {
  constexpr double kLongestIdleSeconds = 10;
  Plan plan{.kind = RunKind::kCurve, .name = "curve", .curve_range = range};
  plan.phases.push_back({.name = "idle", .seconds = std::min(seconds, kLongestIdleSeconds)});
  plan.phases.push_back({.name = "full load", .seconds = seconds, .loads = loads});
  plan.phases.insert(plan.phases.end(), static_cast<std::size_t>(points),
                     {.name = "hold", .seconds = seconds, .loads = loads});
  return plan;
}

std::optional<Note> aim_curve_hold(Plan& plan, const RunResult& run) {
  if (!plan.curve_range || run.phases.size() < kPhasesBeforeHolds || run.phases.size() == plan.phases.size())
    return std::nullopt;
  const auto& [from, to] = *plan.curve_range;
  const PhaseResult& full = run.phases[1];
  if (full.skipped) return full.skipped;
  for (const PhaseResult* end : {run.phases.data(), &full}) {
    if (end->doubts.power) return Note("no_power", "a curve needs the module's power, but " + *end->doubts.power);
  }
  const auto idle_watts = run.phases[0].module_power_watts.mean;
  const auto full_watts = full.module_power_watts.mean;
  if (!idle_watts || !full_watts)
    return Note("no_power", "a curve needs the module's power, which cannot be read: see `jetwatt status`");
  if (((from && from->of_budget) || (to && to->of_budget)) && !full.budget) {
    return Note("no_budget", "no power budget is known to take a share of: give --budget, or --from and --to in watts");
  }
  const auto in_watts = [&](const Hold& end) { return end.of_budget ? end.value * full.budget->watts : end.value; };
  const double low = from ? in_watts(*from) : *idle_watts;
  const double high = to ? in_watts(*to) : *full_watts;
  if (high < low || (high == low && !(from && to))) {
    return Note(
        "no_range",
        fmt::format("no range lies from {:.1f} W up to {:.1f} W; idle draws {:.1f} W and the full load {:.1f} W: "
                    "choose --from and --to between those",
                    low, high, *idle_watts, *full_watts));
  }
  // A measured end is a point already, so the holds keep one step away from it.
  const std::size_t steps = plan.phases.size() - kPhasesBeforeHolds - 1 + (from ? 0 : 1) + (to ? 0 : 1);
  const std::size_t step = run.phases.size() - kPhasesBeforeHolds + (to ? 0 : 1);
  PhasePlan& phase = plan.phases[run.phases.size()];
  phase.hold = Hold{high - (high - low) * static_cast<double>(step) / std::max(static_cast<double>(steps), 1.0)};
  phase.name = fmt::format("hold {:.1f} W", phase.hold->value);
  return std::nullopt;
}

std::optional<double> given_budget_watts(const RunResult& run) {
  for (const auto& phase : run.phases) {
    if (phase.budget && phase.budget->source == BudgetSource::kUser) return phase.budget->watts;
  }
  return std::nullopt;
}

bool fits_budget(const RunResult& run, const CurvePoint& point) {
  const auto budget = given_budget_watts(run);
  return !budget || (point.watts && watts_at_work(run, point) <= *budget);
}

CheckResult nothing_fits_budget(const RunResult& run, const CurvePoint& lowest) {
  return {
      "budget", Verdict::kInconclusive,
      Note("over_budget", fmt::format("no point is within the budget of {:g} W, so none is the best: the lowest, "
                                      "{}, draws {:.2f} W",
                                      given_budget_watts(run).value_or(0), lowest.phase, watts_at_work(run, lowest)))};
}

std::vector<LoadPoint> curve_of(const RunResult& run) {
  // Across a smaller step in power, a slope is mostly noise.
  constexpr double kLeastStepRatio = 1.02;
  std::vector<LoadPoint> curve;
  for (const auto& phase : run.phases) {
    if (phase.settled && !phase.skipped && phase.products_wrong == 0) curve.push_back(curve_point(phase));
  }
  std::stable_sort(curve.begin(), curve.end(), [](const auto& a, const auto& b) { return a.watts < b.watts; });
  const LoadPoint* below = nullptr;
  LoadPoint* best = nullptr;
  for (auto& point : curve) {
    if (!on_the_line(point)) continue;
    if (below != nullptr && *point.watts > *below->watts * kLeastStepRatio) {
      point.marginal_ops_per_joule = (*point.ops_per_second - *below->ops_per_second) / (*point.watts - *below->watts);
    }
    below = &point;
    if (!fits_budget(run, point)) continue;
    if (point.ops_per_joule > 0 && (best == nullptr || point.ops_per_joule > best->ops_per_joule)) best = &point;
  }
  if (best != nullptr) best->best = true;
  return curve;
}

void conclude_curve(RunResult& run) {
  const auto curve = curve_of(run);
  run.curve = curve;
  if (!run.verdict && !curve.empty() && !curve.front().watts) {
    run.checks.push_back(
        {"curve", Verdict::kInconclusive,
         fmt::format("the module's power is unknown in phase \"{}\": see `jetwatt status`", curve.front().phase)});
  }
  const auto lowest = std::ranges::find_if(curve, [](auto& point) { return point.watts && point.ops_per_second > 0; });
  if (lowest != curve.end() && !fits_budget(run, *lowest)) run.checks.push_back(nothing_fits_budget(run, *lowest));
  if (run.board.power_mode && is_straight(curve)) {
    run.notes.emplace_back("straight_curve", fmt::format("pacing{} gives a straight line, as the load only runs or "
                                                         "waits at one voltage: for a better point, try the "
                                                         "power modes with `sudo jetwatt curve --modes`",
                                                         run.board.clocks_pinned == true ? " at pinned clocks" : ""));
  }
}

std::optional<std::string> mode_sweep_obstacle(const Board& board) {
  if (!board.mode || board.declared_modes.empty()) return "this machine shows no nvpmodel mode: see `jetwatt status`";
  if (const auto mismatches = board.mode_mismatches(); !mismatches.empty()) {
    return fmt::format("the present mode could not be put back, as {}: {}", mismatches.front().what,
                       mismatches.front().remedy);
  }
  if (!board.mode_applied().has_value() || !board.clocks_pinned.has_value()) {
    return "the clocks' limits cannot be read, so no mode could be verified: see `jetwatt check`";
  }
  return std::nullopt;
}

Plan mode_sweep_plan(const Board& board, const PhasePlan& work, bool pinned) {
  const RunKind kind = work.program ? RunKind::kCommandSweep : RunKind::kModeSweep;
  Plan plan{.kind = kind, .name = name(kind)};
  for (const auto& mode : board.declared_modes) {
    const std::string id = fmt::format("mode {}", mode.id);
    const bool named = !mode.name.empty() && id.size() + mode.name.size() < kLongestName;
    PhasePlan& phase = plan.phases.emplace_back(work);
    phase.name = named ? id + ' ' + mode.name : id;
    phase.setting = ModeSetting{mode.id, pinned, needs_reboot(*board.mode, mode)};
  }
  return plan;
}

std::optional<std::string> mode_shortfall(const Board& board, int id, std::optional<bool> pinned) {
  if (!board.mode) return "the mode cannot be read";
  if (board.mode->id != id) return fmt::format("the board is in mode {}", board.mode->id);
  if (const auto mismatches = board.mode_mismatches(); !mismatches.empty()) return mismatches.front().what;
  if (!board.mode_applied().has_value()) return "none of its limits can be read";
  if (!pinned.has_value() || board.clocks_pinned == pinned) return std::nullopt;
  if (!board.clocks_pinned.has_value()) return "the clocks cannot be read";
  return *pinned ? "the clocks are not pinned" : "the clocks are still pinned";
}

}  // namespace jetwatt
