#pragma once

#include "daemon/model/board.hpp"
#include "daemon/model/result.hpp"
#include "daemon/model/time.hpp"
#include "daemon/run/cap_watch.hpp"

namespace jetwatt {

// Changes the board's power mode and clocks. Both calls block, and throw std::runtime_error if they fail.
class SettingControl {
 public:
  virtual ~SettingControl() = default;

  // The first call saves what `restore` needs, before it changes anything.
  virtual void enter(const BoardSetting& setting) = 0;
  // Verifies it too. Returns what the board is back in; nothing if it was never changed.
  virtual std::optional<std::string> restore() = 0;
};

// Takes a run through the settings of its phases, and confirms each from the readings. No work runs while the mode
// changes, or while the board is put back.
class SettingSteps {
 public:
  enum class State { kWaiting, kInForce, kPassedOver };
  using Fault = CapWatch::Fault;

  explicit SettingSteps(SettingControl* control) : control_(control) {}

  // Call until it is no longer waiting, or the phase begins. A phase that is passed over has been added to `run`.
  State prepare(Instant now, const PhasePlan& phase, const Board& board, RunResult& run);
  void begin_phase() { entered_ = false; }
  // Call with each reading during a phase with caps.
  std::optional<Fault> watch_caps(Instant now, const CapSetting& setting, const Board& board);
  bool caps_confirmed() const { return caps_ && caps_->confirmed(); }
  // Puts the board back, unless a worker is stuck. A failure fails the run, however it ended.
  void finish(bool worker_stuck, RunResult& run);

 private:
  State confirm_mode(Instant now, const PhasePlan& phase, const Board& board, RunResult& run);
  State confirm_caps(Instant now, const PhasePlan& phase, const Board& board, RunResult& run);
  State fail(const PhasePlan& phase, const Note& why, RunResult& run);

  SettingControl* control_;
  bool used_ = false;
  bool entered_ = false;
  std::optional<Instant> since_;  // The first reading after a change of mode.
  std::optional<CapWatch> caps_;
};

}  // namespace jetwatt
