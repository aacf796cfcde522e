#include "daemon/analysis/run_types.hpp"

#include <algorithm>

#include "daemon/analysis/explain/curve.hpp"
#include "daemon/analysis/explain/explanation.hpp"
#include "daemon/analysis/judge/conclusion.hpp"
#include "daemon/analysis/measure/steadiness.hpp"
#include "daemon/analysis/search/plan.hpp"

namespace jetwatt {
namespace {

void check_holds(RunResult& run, const Plan&, const Board&) {
  for (const auto& phase : run.phases) {
    if (phase.hold && phase.settled) run.checks.push_back(check_hold(phase));
  }
}

// clang-format off
constexpr RunType kRunTypes[] = {
    {.kind = RunKind::kSoak, .conclude = check_holds},
    {.kind = RunKind::kCommandSoak, .work = RunType::kCommand},
    {.kind = RunKind::kBench, .has_own_table = true},
    {.kind = RunKind::kCheck, .own_process = true, .has_own_table = true,
     .conclude = [](auto& run, auto&, auto& board) { run.checks = self_check(run, board); }},
    {.kind = RunKind::kTransfer},
    {.kind = RunKind::kExplain, .has_own_table = true,
     .conclude = [](auto& run, auto& plan, auto&) {
       run.explanation = explain(run, plan.claimed_ops_per_second, plan.swept_modes);
     }},
    {.kind = RunKind::kCurve, .has_own_table = true,
     .plan_next = [](auto& plan, auto& run) { return aim_curve_hold(plan, run); },
     .conclude = [](auto& run, auto&, auto&) { conclude_curve(run); }},
    {.kind = RunKind::kModeSweep, .changes_settings = true, .own_process = true, .has_own_table = true,
     .conclude = [](auto& run, auto&, auto&) { conclude_curve(run); }},
    {.kind = RunKind::kCommandSweep, .work = RunType::kCommand, .changes_settings = true, .own_process = true,
     .has_own_table = true, .plan_next = [](auto& plan, auto& run) { return warm_up_only_once(plan, run); },
     .conclude = conclude_command_sweep},
    {.kind = RunKind::kSearch, .changes_settings = true, .own_process = true, .has_own_table = true,
     .plan_next = plan_next_trial, .conclude = conclude_search},
    {.kind = RunKind::kCommandSearch, .work = RunType::kCommand, .changes_settings = true, .own_process = true,
     .has_own_table = true, .plan_next = plan_next_trial, .conclude = conclude_search},
    {.kind = RunKind::kExec, .work = RunType::kCommand, .judges_board = false, .public_phase_name = "command"},
    {.kind = RunKind::kProfile, .work = RunType::kWhateverRuns, .judges_board = false},
    {.kind = RunKind::kImport, .work = RunType::kPastReadings, .judges_board = false, .public_phase_name = "log"},
    {.kind = RunKind::kRecording, .work = RunType::kPastReadings, .judges_board = false},
};
// clang-format on

}  // namespace

const RunType& type_of(RunKind kind) {
  return *std::ranges::find(kRunTypes, kind, &RunType::kind);
}

bool verdict_is_of_board(const RunResult& run) {
  const auto is_fault_of_command = [](const Note& reason) {
    return reason.code == "command_ended" || reason.code == "not_started";
  };
  if (run.kind == RunKind::kCommandSoak) return std::ranges::none_of(run.reasons, is_fault_of_command);
  const bool own_loads = type_of(run.kind).work == RunType::kLoads;
  const auto is_fault_of_board = [&](const Note& reason) {
    if (own_loads) return reason.code != "goal_not_met";
    return reason.code == "thermal_guard" || reason.code == "not_set" || reason.code == "not_restored";
  };
  return (own_loads && run.kind != RunKind::kSearch) ||
         (run.verdict == Verdict::kFail && std::ranges::any_of(run.reasons, is_fault_of_board));
}

}  // namespace jetwatt
