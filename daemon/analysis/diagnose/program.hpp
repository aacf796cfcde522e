#pragma once

// The diagnosis of the user's own program. It adds the GPU's counters, the trace, the threads and the program's rhythm
// to the board's diagnosis. docs/how-it-works/programs.md has the rules.

#include "daemon/analysis/diagnose/program_usage.hpp"

namespace jetwatt {

// Gives a phase whose working part has been measured over `window` its answer, and its limiter where the evidence shows
// one. That goes with a workload, which the phase then gets if it has none.
void diagnose_program(PhaseResult& phase, const ProgramFacts& facts, const Sample& window);

}  // namespace jetwatt
