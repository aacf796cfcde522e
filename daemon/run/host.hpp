#pragma once

#include "daemon/model/program_protocol.hpp"
#include "daemon/model/result.hpp"
#include "daemon/model/sample.hpp"
#include "daemon/run/setting_steps.hpp"

namespace jetwatt {

// The outcome of what comes before a scheduled run's gates: the check for a restart, and the `before` command.
struct Precheck {
  bool pending = false;
  std::optional<Note> refusal;
};

// What a run does to the world. No call may lead back into the run before it returns.
class RunHost {
 public:
  virtual ~RunHost() = default;

  // Workers are numbered by their load's place in the phase. Each one that starts is answered by one on_exit.
  virtual void start_worker(std::size_t slot, const workloads::Load& load) = 0;
  virtual void tell_workers(const workloads::Command& command) = 0;
  virtual void kill_workers() = 0;
  // Answered through Run::on_program.
  virtual void tell_program(ProgramOrder /*order*/) {}
  // Null where the board's settings cannot be changed.
  virtual SettingControl* setting_control() { return nullptr; }

  // What forbids this run now: "the file ... exists".
  virtual std::optional<Note> inhibit() { return std::nullopt; }
  // Asked until it is no longer pending. The first call sets the work going.
  virtual Precheck precheck() { return {}; }
  // A measured window begins or ends.
  virtual void mark(bool /*measuring*/) {}

  // For the person who started the run, while it goes on.
  virtual void inform(const std::string& /*text*/) {}
  virtual void warn(const std::string& /*text*/) {}
  // What the module was last seen to draw at rest, if it was.
  virtual std::optional<double> idle_watts() { return std::nullopt; }

  // Items that the user's command has done, for the board's own totals.
  virtual void count(const Tally& /*counted*/) {}
  // `loads` describes the workloads that the sample's work belongs to.
  virtual void record(const Sample& sample, const PhaseResult& loads) = 0;
  // The run so far, from which a run that is cut off can be rebuilt.
  virtual void checkpoint(const RunResult& draft) = 0;
  // Fills in `baseline`, or else `history_error`, from what is known already: it must not wait for a disk.
  virtual void compare_with_baseline(RunResult& /*run*/) {}
  // The last call.
  virtual void finish(const RunResult& result) = 0;
};

}  // namespace jetwatt
