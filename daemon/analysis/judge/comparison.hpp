#pragma once

#include "daemon/analysis/judge/design_figures.hpp"
#include "daemon/analysis/judge/differences.hpp"

namespace jetwatt {

// One figure of two runs.
struct ComparedFigure {
  std::string name;  // "ops_per_second"
  const char* title;
  const char* unit;  // Empty where it depends on the work.
  std::optional<double> first;
  std::optional<double> second;
  std::optional<std::string> item;  // "frame", for a figure of the user's items.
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

// Why the run cannot be a baseline, if it cannot.
std::optional<std::string> unfit_for_baseline(const RunResult& run);

}  // namespace jetwatt
