#pragma once

#include "daemon/run/guards.hpp"
#include "daemon/run/phase_run.hpp"

#include <memory>

namespace jetwatt {

// The state machine of every kind of run. It has no clock, thread or descriptor: events come in with their time, and
// all that it does goes through the host. So tests drive it in virtual time.
class Run {
 public:
  // `plan` has been validated. `timestamp_seconds` is the wall clock, for the record only.
  Run(Instant now, double timestamp_seconds, Plan plan, const RunSettings& settings, RunHost& host,
      Recording& recording);

  void start(Instant now, const Board& board);
  // Call with each new reading, once the recording has it, and at least ten times a second.
  void on_board(Instant now, const Board& board);
  void on_report(Instant now, std::size_t slot, const workloads::Report& report);
  // `how` completes "the worker ...".
  void on_exit(Instant now, std::size_t slot, Note how);
  // It happened `at`, which is now or a moment ago.
  void on_program(Instant now, Instant at, const ProgramEvent& event);
  // Ends the run, and the work if jetwatt controls it. A program that is only watched goes on.
  void end(Instant now, const Ending& ending);
  // For `jetwatt stop`, which ends any work.
  void stop(Instant now);
  // Has the run so far stored. It does so by itself at each phase.
  void checkpoint();

  LiveRun live() const;

 private:
  void observe(const Board& board);
  void note_pause(Instant now);
  void step(Instant now);
  bool enter_setting(Instant now);
  void watch_caps(Instant now);
  void begin_phase(Instant now);
  void close_phase();
  void plan_next_phase();
  bool keeps_work() const;
  void stop_work(Instant now);
  void end_work(Instant now, const Ending& ending);
  void finish(Instant now);
  bool phases_left() const { return result_.phases.size() < plan_.phases.size(); }
  // The phase that is under way, or else the next one.
  const PhasePlan& planned() const { return plan_.phases[result_.phases.size()]; }

  // In run_progress.cpp, with live().
  void tell_of_search(std::size_t earlier_trials, std::size_t earlier_notes);
  double seconds_left() const;

  // In run_guards.cpp.
  void admit(Instant now);
  bool pass_gates(Instant now);
  bool read_foreign_load(Instant now);
  void yield_if_asked(Instant now);
  void end_if_suspended(Instant now);
  std::optional<Ending> heat_ending(Instant now);
  void warn_of_heat(Instant now);
  void watch_fan(Instant now);
  void supervise(Instant now);

  RunSettings settings_;
  RunContext context_;
  Plan& plan_ = context_.plan;
  RunResult& result_ = context_.result;
  SettingSteps setting_steps_{context_.host.setting_control()};
  std::optional<Gates> gates_;
  std::optional<Instant> load_fresh_at_;  // From when the GPU's load reading is fresh.
  bool admitted_ = false;
  std::unique_ptr<PhaseRun> phase_;
  std::size_t dying_workers_ = 0;
  std::size_t running_workers_ = 0;
  bool program_is_ending_ = false;  // One that ran on from phase to phase.
  Instant dying_deadline_;
  std::optional<SettingSteps::Fault> caps_fault_;  // It has spoilt the phase, which is ending.
  Instant next_lease_;
  Instant next_heat_warning_;
  std::optional<Instant> fan_stalled_at_;
  Instant readings_fresh_at_;  // Again, after a suspension.
  Instant last_event_;
  bool program_ready_ = false;  // From then on it may start at any moment.
  bool paused_ = false;
  bool finished_ = false;
};

}  // namespace jetwatt
