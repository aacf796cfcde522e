#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "daemon/model/check.hpp"
#include "daemon/model/note.hpp"
#include "daemon/model/search.hpp"
#include "daemon/model/tally.hpp"
#include "workloads/load.hpp"

namespace jetwatt {

// What follows from each kind is one row of the table in analysis/run_types.cpp.
enum class RunKind {
  kSoak,
  kCommandSoak,
  kBench,
  kCheck,
  kTransfer,
  kExplain,
  kCurve,
  kModeSweep,
  kCommandSweep,
  kSearch,
  kCommandSearch,
  kExec,
  kImport,
  kRecording,
  kProfile
};

inline Names<RunKind> names_of(RunKind) {
  using enum RunKind;
  return {"kind of run",
          {{kSoak, "soak"},
           {kCommandSoak, "soak-command"},
           {kBench, "bench"},
           {kCheck, "check"},
           {kTransfer, "transfer"},
           {kExplain, "explain"},
           {kCurve, "curve"},
           {kModeSweep, "curve-modes"},
           {kCommandSweep, "curve-command"},
           {kSearch, "optimize"},
           {kCommandSearch, "optimize-command"},
           {kExec, "exec"},
           {kImport, "import"},
           {kRecording, "recording"},
           {kProfile, "profile"}}};
}

// The kind as results name it: "curve" for "curve-modes".
inline std::string command_name(RunKind kind) {
  return name(kind).substr(0, name(kind).find('-'));
}

// As a load's GPU number: one copy of the load on each GPU.
constexpr int kEveryGpu = -1;

// A power to hold: in watts, or as a share of the budget.
struct Hold {
  double value = 0;
  bool of_budget = false;
};

// The ends of a curve's budgets. One that is not given follows from idle or the full load.
struct CurveRange {
  std::optional<Hold> from;
  std::optional<Hold> to;
};

// One of the board's power modes.
struct ModeSetting {
  int id = 0;
  bool pinned = false;
  bool needs_reboot = false;
};

// Caps on top of the mode that the run began in, with dynamic clocks. Work may go on while they change.
struct CapSetting {
  ClockCaps caps;
  bool original = false;  // Instead the clocks are as they were before the run, which had these caps.
};

using BoardSetting = std::variant<ModeSetting, CapSetting>;

// The user's program as the work of a phase.
struct ProgramWork {
  bool warms_up = false;  // It first runs once unmeasured.
  bool runs_on = false;   // It is measured for the phase's time, and is left running for the next phase.
  // After its exit the board rests, until the supply's last alarms have been counted. This has no JSON form.
  bool awaits_alarms = false;

  static constexpr double kAlarmSeconds = 2.5;
};

// What ends a phase before its time is up.
JETWATT_ENUM(Until, "end of a phase", kTime, kSettled, kCool)

// A phase has a setting, or leaves the board as it is. Its work is loads, the user's program, or none.
struct PhasePlan {
  std::string name;
  double seconds = 0;                    // Measured, after set-up and settling. With 0, a program runs to its exit.
  std::optional<double> settle_seconds;  // By default, five times the power sensor's lag.
  std::vector<workloads::Load> loads;    // Run together.
  std::optional<Hold> hold;
  std::optional<double> square_seconds;  // The period of a square wave: the load runs for the first half of each.
  Until until = Until::kTime;
  std::optional<double> cool_celsius;  // By default, 5 °C above the run's start.
  // An earlier phase, by name, whose shape the first load repeats; unless its tuning is off, the algorithm too,
  // and the blocks if the load names none. Blocks that it does name give way to those of the earlier phase.
  std::string repeats;
  std::optional<ProgramWork> program;
  std::optional<BoardSetting> setting;  // It has no JSON form, so no client can ask it of the daemon.

  const CapSetting* cap_setting() const { return setting ? std::get_if<CapSetting>(&*setting) : nullptr; }
};

struct SearchPlan {
  Search search;
  PhasePlan trial;                  // Each trial is this phase, with a name and a setting.
  std::optional<std::string> item;  // The count to judge a program by. Its first counts may decide that.
  double power_lag_seconds = 0;
  std::vector<Note> notes;  // Of what is left out of the search.
};

// One mode of a stored `curve --modes` run, for `explain` to advise from.
struct SweptMode {
  std::int64_t run_id = 0;
  std::string power_mode;
  bool clocks_pinned = false;
  workloads::Shape shape;
  double ops_per_second = 0;
};

// How a run of `exec` is judged against a baseline.
struct BaselinePlan {
  double tolerance_ratio = 0;
  std::optional<std::string> item;  // By default, the baseline's main one.
  // The run that the user named. Without one, the history may have a baseline for the command's line.
  std::optional<std::string> run_json;
  std::optional<std::string> file;  // That it was read from. It is only ever shown.
};

// What is known of the user's program. The caller runs it, so its words are only ever shown.
struct ProgramPlan {
  std::string line;                               // Quoted as for a shell.
  std::optional<double> operations;               // All that it does, as the user says.
  std::optional<workloads::Precision> precision;  // Of its work. The counters cannot tell it.
  Items counts;                                   // All that it does, as the user says.
  std::optional<double> idle_watts;
  bool guarded = false;  // The thermal guard ends it, even in a run that only watches.
  bool resumed = false;  // It is running already, and the daemon that recorded it has gone.
  bool traced = false;
  std::optional<BaselinePlan> baseline;
};

// Everything that a client can ask of the daemon. It names no program and no file.
struct Plan {
  RunKind kind = RunKind::kSoak;
  std::string name;
  std::vector<PhasePlan> phases;
  std::vector<Check> checks;
  std::optional<double> budget_watts;
  std::optional<double> ambient_celsius;
  bool scheduled = false;                        // Nobody is watching: the gates apply, and the run yields.
  std::optional<double> claimed_ops_per_second;  // The user's own figure, for `explain`.
  bool unguarded = false;                        // May run where no temperature can be read.
  std::optional<CurveRange> curve_range;
  std::vector<SweptMode> swept_modes;  // The newest run first.
  std::optional<std::string> label;
  ProgramPlan program;
  std::optional<SearchPlan> search;  // It has no JSON form.

  bool has_work() const;
};

constexpr std::size_t kMostPhases = 1000;
constexpr std::size_t kMostChecks = 2000;
constexpr std::size_t kMostLoads = 17;
constexpr int kMostIterations = 100000;
constexpr std::size_t kLongestName = 100;
constexpr double kLongestPhaseSeconds = 90 * 86400;

// Throws InputError for a plan that is past a limit or cannot run.
void validate(const Plan& plan);
void validate(const PhasePlan& phase);
void validate_label(const std::optional<std::string>& label);

}  // namespace jetwatt
