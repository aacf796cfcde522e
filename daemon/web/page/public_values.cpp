#include "daemon/analysis/run_types.hpp"

#include "daemon/web/page/live_page.hpp"

namespace jetwatt::page {
namespace {

void make_name_public(std::string& phase_name, RunKind kind) {
  const char* public_name = type_of(kind).public_phase_name;
  if (public_name != nullptr && !phase_name.empty()) phase_name = public_name;
}

void make_note_public(Note& note, RunKind kind) {
  make_name_public(note.phase, kind);
  if (!note.detail.empty()) note.detail = "`jetwatt show` has the details";
}

// A main thread has the name of its program, and other threads and kernels tell as much about it.
void make_phase_public(PhaseResult& phase, RunKind kind) {
  make_name_public(phase.name, kind);
  if (phase.skipped) make_note_public(*phase.skipped, kind);
  if (phase.answer)
    phase.answer = "The answer, and any threads and trace, are not shown here: `jetwatt show` has them.";
  phase.culprit.reset();
  phase.host.reset();
  phase.trace.reset();
}

}  // namespace

RunResult made_public(RunResult run) {
  if (run.command) run.command->line = "not shown here; `jetwatt show` prints it";
  run.history_error.reset();
  if (run.baseline && run.baseline->file) run.baseline->file = "a run file";
  for (auto* notes : {&run.notes, &run.reasons}) {
    for (Note& note : *notes) make_note_public(note, run.kind);
  }
  for (CheckResult& check : run.checks) {
    make_note_public(check.detail, run.kind);
    if (check.phase) make_name_public(*check.phase, run.kind);
  }
  for (PhaseResult& phase : run.phases) make_phase_public(phase, run.kind);
  return run;
}

report::BoardState made_public(report::BoardState state) {
  if (auto& live = state.run) {
    make_name_public(live->phase, live->kind);
    if (live->recent) make_phase_public(*live->recent, live->kind);
  }
  for (Warning& warning : state.other_warnings) warning.detail.clear();
  if (auto& memory = state.board.gpu_memory) {
    for (auto& process : memory->processes) process.name.clear();
  }
  return state;
}

}  // namespace jetwatt::page
