#pragma once

// The table of the kinds of run. Code asks it what a kind does, and does not test for the kind or for a plan's name.

#include "daemon/model/result.hpp"

namespace jetwatt {

struct RunType {
  enum Work {
    kLoads,         // jetwatt's own, verified.
    kCommand,       // The user's.
    kWhateverRuns,  // Such a run goes on beside any other.
    kPastReadings,  // From a log or the flight recorder.
  };

  RunKind kind;
  Work work = kLoads;
  // jetwatt controls the work, so every guard and the GPIO lines apply, and the run always has a verdict. Otherwise it
  // only watches, and leaves the user's program alone unless it is asked to guard it.
  bool judges_board = true;
  bool changes_settings = false;
  bool own_process = false;    // It needs the caller's rights, so it is never handed to the daemon.
  bool has_own_table = false;  // Its report has that in place of the list of phases.
  // If its phase is named after the user's program or file, the live page shows this name instead.
  const char* public_phase_name = nullptr;

  // Called after each phase. It may add to the result, and change, add or drop the phases that have not begun. Returns
  // why the run cannot go on.
  std::optional<Note> (*plan_next)(Plan& plan, RunResult& so_far) = nullptr;
  // Adds the results and checks that are particular to the kind to a run that has ended.
  void (*conclude)(RunResult& run, const Plan& plan, const Board& board) = nullptr;

  bool watches_program() const { return work == kCommand || work == kWhateverRuns; }
};

const RunType& type_of(RunKind kind);

// Whether the run is one stretch of the user's program, as it found the board.
inline bool is_one_program(const RunResult& run) {
  return type_of(run.kind).watches_program() && !type_of(run.kind).judges_board;
}

inline bool is_soak(RunKind kind) {
  return kind == RunKind::kSoak || kind == RunKind::kCommandSoak;
}

// Whether the run's verdict says something of the board, and so may raise or clear its alerts. That of a plan does,
// unless its command ended early. Of any other run of the user's program, only a failure of the thermal guard or of a
// setting does. A search's goal says nothing of the board.
bool verdict_is_of_board(const RunResult& run);

}  // namespace jetwatt
