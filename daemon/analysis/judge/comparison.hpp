#pragma once

#include "daemon/analysis/judge/design_figures.hpp"

namespace jetwatt {

// Which phases two runs share, and how their conditions differ.

// Positions in the two runs.
struct PhasePair {
  std::size_t first = 0;
  std::size_t second = 0;
};

// By name, in the first run's order; a name that repeats is matched in turn. Runs whose phases differ only in their
// names are matched by position, and runs with nothing in common by their main phases.
std::vector<PhasePair> matching_phases(const RunResult& first, const RunResult& second);

// Each is a line such as "power mode: 15W against 25W".
struct Differences {
  std::vector<std::string> of_test;    // The runs did different work, or in conditions that change its rate.
  std::vector<std::string> of_phases;  // Some phases are in only one run.
  // What a comparison is made to find the effect of, such as another unit or newer software, and small differences.
  std::vector<std::string> others;

  // Those by which the runs are not alike.
  std::vector<std::string> major() const;
};

Differences differences_between(const RunResult& first, const RunResult& second);

// Why a command cannot be judged against this baseline. Its line may differ, but not the board that it runs on.
std::vector<std::string> differences_from_baseline(RunResult baseline, const RunResult& run);

// One figure of two runs.
struct ComparedFigure {
  std::string name;  // "ops_per_second"
  const char* title;
  const char* unit;  // Empty where it depends on the work.
  std::optional<double> first;
  std::optional<double> second;
  std::optional<std::string> item;  // "frame", for a figure of the user's items or timers.
  std::optional<double> ratio;      // Second over first. Empty if the tests differ, and for a temperature.
};

struct ComparedPhase {
  std::string name;
  std::vector<ComparedFigure> figures;
  // Of each phase's first workload, which gives the unit of its rate.
  workloads::Precision first_precision{};
  workloads::Precision second_precision{};
};

struct Comparison {
  Differences differences;
  std::vector<ComparedPhase> phases;  // Those that both runs have.
  std::string heated_phase;           // The last of them with a load, which the thermal figures are of.
  DesignFigures first_design;
  DesignFigures second_design;
};

Comparison compare(const RunResult& first, const RunResult& second);

BaselineResult against_baseline(const RunResult& baseline, const RunResult& run);

// Runs with the same key share a baseline: those of one plan, or of one command.
std::string baseline_key(const RunResult& run);
// A command's line as a result has it, and so as it stands in that key.
std::string shown_command_line(const std::string& line);

// What the history has under a key.
struct StoredBaseline {
  std::optional<RunResult> run;
  std::optional<std::string> error;
  bool has_history = true;  // False if this user had none, which could have held a baseline.
};

// Why the run cannot be a baseline, if it cannot.
std::optional<std::string> unfit_for_baseline(const RunResult& run);
// Reads the run that the user named as the baseline of a command. Throws InputError if it cannot be one.
RunResult named_baseline(const BaselinePlan& plan);

}  // namespace jetwatt
