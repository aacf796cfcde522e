#pragma once

// The checks that a plan can ask for. Each is one row of the table in check.cpp.

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "text/names.hpp"

namespace jetwatt {

struct Doubts;
struct PhaseResult;
struct RunResult;

// A sensor that was absent for longer could have missed the very moment that a check is about.
constexpr double kLeastCheckedCoverage = 0.8;

JETWATT_ENUM(Unit, "unit", kOpsPerSecond, kRatio, kWatts, kVolts, kCelsius, kSeconds, kCount, kPerSecond, kJoules)

struct CheckType {
  enum Bound { kFloor, kCeiling };
  // The phases that a check applies to. A full load is one that is not paced.
  enum Scope {
    kEveryPhase,
    kLoaded,
    kFullLoad,
    kFullComputingLoad,
    kAgainstBaseline,
    kHeated,   // By a load or by the user's program.
    kCounter,  // The phases of the user's program, and the check names one of its counters.
    kTimer,    // Likewise, with a timer.
  };
  struct Subject {
    const PhaseResult& phase;
    const RunResult& run;
    const std::string& item;
  };
  // A figure that was known for too little of a phase, or has a doubt, can fail a check but cannot meet it.
  struct Observed {
    std::optional<double> value;
    double coverage = 1;
    std::optional<std::string> doubt;
    const char* span = "";  // Words after the value, for the part of the phase that it is of.
    double unseen = 0;      // How much higher the value may be than the power sensor had yet shown.
  };

  const char* name;
  Unit unit;
  Bound bound;
  Scope scope;
  const char* source;  // Completes "... is unknown in phase 2".
  Observed (*observe)(const Subject&) = nullptr;
  std::optional<std::string> Doubts::*doubt = nullptr;  // With this doubt, a phase cannot meet the check.
  bool adds_up = false;                                 // The limit is on the sum of the phases, not on the worst.
  bool exact = false;  // The figure counts even in a phase that is in doubt or did not settle.
  // Words after the value, where the name and the unit leave open what it is.
  std::string (*explain)(std::span<const PhaseResult>) = nullptr;

  bool names_item() const { return scope == kCounter || scope == kTimer; }
  bool is_of_own_load() const { return scope != kEveryPhase && scope != kHeated && !names_item(); }
};

// A row of the table, by its number.
enum class CheckKind : std::size_t {};

Names<CheckKind> names_of(CheckKind);
const CheckType& type_of(CheckKind kind);

// A limit that a plan sets on some of its phases.
struct Check {
  CheckKind kind{};
  double limit = 0;
  std::size_t first_phase = 0;
  std::size_t end_phase = 0;  // One past the last.
  std::string item;           // The counter or timer.
  bool of_supply = false;     // The limit is a share of the supply's voltage.

  // "max_power", "min_per_second.frame"
  std::string title() const;
};

}  // namespace jetwatt
