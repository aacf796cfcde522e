#pragma once

#include "daemon/analysis/judge/comparison.hpp"
#include "daemon/model/board.hpp"
#include "daemon/model/result.hpp"

namespace jetwatt {

// Says in the notes which readings are in doubt, and what else went amiss in a phase.
void add_phase_notes(RunResult& run);

// Adds to a run that has ended all that follows from its phases together: checks, explanation and verdict.
void conclude_run(RunResult& run, const Plan& plan, const Board& board);

// Sets the verdict and reasons from the run's work and checks. A run that ended early keeps its verdict, unless that is
// inconclusive and a check failed.
void judge(RunResult& run);

int exit_status(std::optional<Verdict> verdict);

// Compares a plan's limit with the phases that it covers. Data that is absent from any of them is never a pass.
CheckResult evaluate(const Check& check, const RunResult& run);

// The same for `min_safe_ambient`. `missing` says why `phases` are not all that the check covers.
CheckResult check_safe_ambient(CheckResult result, std::span<const PhaseResult> phases, const RunResult& run,
                               std::string missing);

// A check's limit, value or margin, for people.
std::string in_unit(double value, Unit unit);

// The energy of all of a phase, for comparing commands. Empty if the power is in doubt or was not read throughout.
std::optional<double> whole_energy_joules(const PhaseResult& phase);

// A watched program meets no check unless it was recorded from start to end, and a command must succeed too. Returns
// the check that says what is missing, if anything is.
std::optional<CheckResult> incomplete_program(const RunResult& run, const Plan& plan);

// Adds the checks against its baseline to a run of `exec`, and gives it a verdict if it has any check. It fails if it
// is slower, or takes more energy, by more than the tolerance. If the history cannot tell whether there is a baseline,
// it is inconclusive. A run that has a verdict keeps it.
void judge_command(RunResult& run, const Plan& plan, const StoredBaseline& stored);

// The findings of `jetwatt check`: the board's sensors and mode, then each audited workload of the run.
std::vector<CheckResult> self_check(const RunResult& run, const Board& board);

}  // namespace jetwatt
