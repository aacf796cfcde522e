#include "daemon/analysis/judge/conclusion.hpp"

#include <fmt/format.h>

#include <map>
#include <set>
#include <string_view>

#include "daemon/analysis/run_types.hpp"

namespace jetwatt {
namespace {

CheckResult check_plateau(const PhaseResult& phase) {
  const auto& thermal = phase.thermal;
  if (thermal && thermal->plateau) {
    return {"plateau", Verdict::kPass,
            fmt::format("settled at {:.1f} °C{}", thermal->last_celsius,
                        thermal->refusal ? ", but " + *thermal->refusal : ""),
            phase.name};
  }
  std::string why = fmt::format("not settled after {:.0f} min: give the phase a longer duration", phase.seconds / 60);
  if (phase.temperature_celsius.empty()) why = "no temperature could be read";
  if (phase.ended_early)
    why = fmt::format("the run ended after {:.0f} s, before the temperature settled", phase.seconds);
  if (phase.skipped) why = "the phase was skipped";
  return {"plateau", Verdict::kInconclusive, phase.doubts.temperature.value_or(phase.doubts.load.value_or(why)),
          phase.name};
}

void judge_work(const RunResult& run, std::vector<Note>& failures, std::vector<Note>& doubts) {
  bool worked = false;
  std::vector<Note> skipped;
  for (const auto& phase : run.phases) {
    if (phase.skipped) {
      skipped.push_back(*phase.skipped);
      continue;
    }
    for (const auto& workload : phase.workloads) {
      worked = worked || workload.products_verified > 0;
      if (workload.products_wrong > 0) {
        failures.emplace_back("wrong_result", fmt::format("{} gave wrong {} in phase \"{}\"", workload.device.label(),
                                                          workload.iterations_name(), phase.name));
      } else if (workload.products_verified == 0) {
        doubts.emplace_back(
            "no_work", fmt::format("{} finished no {} in phase \"{}\": make the phase longer or the size smaller",
                                   workload.device.label(),
                                   workload.load() != nullptr ? workload.load()->iteration : "iteration", phase.name));
      }
    }
  }
  if (worked || !doubts.empty()) return;
  doubts = skipped;
  if (skipped.empty()) doubts.emplace_back("no_work", "no verified work was done");
}

}  // namespace

// A fault that lasts through a plan of a thousand phases is worth a few notes, not a thousand.
void add_phase_notes(RunResult& run) {
  constexpr int kMostOfAKind = 3;
  std::map<std::string_view, int> counts;
  std::set<std::string> said;
  for (const auto& phase : run.phases) {
    const auto note = [&](const char* code, const std::optional<std::string>& text, const char* effect = "") {
      if (text && said.insert(*text).second && ++counts[code] <= kMostOfAKind)
        run.notes.push_back(Note(code, *text + effect).in_phase(phase.name));
    };
    note("power_in_doubt", phase.doubts.power);
    note("voltage_in_doubt", phase.doubts.voltage);
    note("temperature_in_doubt", phase.doubts.temperature,
         phase.workloads.empty() ? "" : ", so the thermal guard could have missed an overheating");
    note("throttling_in_doubt", phase.doubts.throttling);
    if (phase.stalled_seconds > 0 && !phase.doubts.load)
      note("load_stood_still",
           fmt::format("a load stood still for {:.0f} s, which lowers its rate and the power", phase.stalled_seconds));
    if (const auto& cool = phase.cool; cool && !cool->reached && !phase.ended_early) {
      note("not_cooled",
           fmt::format("the board did not cool to {:.1f} °C in {:.0f} s: {}", cool->target_celsius, phase.seconds,
                       cool->last_celsius ? fmt::format("it was still at {:.1f} °C", *cool->last_celsius)
                                          : "its hottest zone could not be read"));
    }
  }
}

void conclude_run(RunResult& run, const Plan& plan, const Board& board) {
  if (const auto conclude = type_of(plan.kind).conclude) conclude(run, plan, board);
  for (const auto& phase : run.phases) {
    if (phase.doubts.load && !phase.ended_early) {
      const char* remedy = run.command ? "" : ": look for what stopped or starved its worker";
      run.checks.push_back({"steady load", Verdict::kInconclusive, *phase.doubts.load + remedy, phase.name});
    }
  }
  add_phase_notes(run);
  for (std::size_t i = 0; i < run.phases.size(); ++i) {
    if (plan.phases[i].until == Until::kSettled) run.checks.push_back(check_plateau(run.phases[i]));
  }
  if (!run.phases.empty()) {
    for (const auto& check : plan.checks) run.checks.push_back(evaluate(check, run));
  }
  // Then judge_command() gives the verdict, once the baseline has been read.
  if (is_one_program(run) && plan.program.baseline) return;
  if (is_one_program(run) && !plan.checks.empty() && !run.verdict) {
    if (const auto incomplete = incomplete_program(run, plan)) run.checks.push_back(*incomplete);
  }
  if (type_of(plan.kind).judges_board || !run.checks.empty()) judge(run);
}

void judge(RunResult& run) {
  if (run.verdict && run.verdict != Verdict::kInconclusive) return;
  std::vector<Note> failures;
  std::vector<Note> doubts = std::move(run.reasons);
  // The work of the user's program cannot be verified.
  if (!run.verdict && type_of(run.kind).work == RunType::kLoads) judge_work(run, failures, doubts);
  for (const auto& check : run.checks) {
    const Note reason = check.detail.after(check.name);
    if (check.verdict == Verdict::kFail) failures.push_back(reason);
    if (check.verdict == Verdict::kInconclusive) doubts.push_back(reason);
  }
  run.verdict = doubts.empty() ? Verdict::kPass : Verdict::kInconclusive;
  if (!failures.empty()) run.verdict = Verdict::kFail;
  run.reasons = std::move(failures);
  run.reasons.insert(run.reasons.end(), doubts.begin(), doubts.end());
}

int exit_status(std::optional<Verdict> verdict) {
  switch (verdict.value_or(Verdict::kPass)) {
    case Verdict::kPass:
      return 0;
    case Verdict::kInconclusive:
      return 3;
    case Verdict::kSkipped:
      return 4;
    case Verdict::kAborted:
      return 5;
    case Verdict::kFail:
    case Verdict::kInterrupted:
      break;
  }
  return 1;
}

}  // namespace jetwatt
