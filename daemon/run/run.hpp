#pragma once

#include "daemon/run/guards.hpp"
#include "daemon/run/phase_run.hpp"

namespace jetwatt {

// The state machine of one run. It has no clock, thread or descriptor: events come in with their time, and all that it
// does goes through the host. So tests drive it in virtual time.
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
  void on_exit(Instant now, std::size_t slot, const std::string& how);
  void end(Instant now, const Ending& ending);

  LiveRun live() const;
  bool loading() const { return phase_ && !context_.workers.empty(); }

 private:
  void observe(const Board& board);
  void admit(Instant now);
  bool pass_gates(Instant now);
  bool read_foreign_load(Instant now);
  void yield_if_asked(Instant now);
  void end_if_suspended(Instant now);
  void supervise(Instant now);
  void step(Instant now);
  void begin_phase(Instant now);
  bool enter_mode(Instant now);
  void close_phase();
  void skip_phase(Instant now, const Note& reason);
  void add_note(std::string note);
  const std::string& phase_name() const { return plan_.phases[next_phase_ - 1].name; }
  void stop_workers(Instant now);
  void checkpoint();
  void finish(Instant now);
  bool keeps_workers() const;

  Plan plan_;
  RunSettings settings_;
  Instant start_;
  RunContext context_;
  ModeSteps modes_{context_.host.mode_control()};
  RunResult result_;
  std::optional<Gates> gates_;
  std::optional<Instant> load_fresh_at_;  // From when the GPU's load reading is fresh.
  bool admitted_ = false;
  std::optional<PhaseRun> phase_;
  std::size_t next_phase_ = 0;
  std::size_t dying_workers_ = 0;
  std::size_t running_workers_ = 0;
  Instant dying_deadline_;
  Instant next_lease_;
  Instant last_event_ = start_;
  bool finished_ = false;
};

}  // namespace jetwatt
