#pragma once

#include "daemon/config/config.hpp"
#include "daemon/os/child_process.hpp"
#include "daemon/run/host.hpp"
#include "daemon/store/state_folder.hpp"

namespace jetwatt {

// One `before` or `after` command under way. It is killed, with its children, at its time limit or with this object.
class HookProcess {
 public:
  using Done = std::function<void(const std::optional<std::string>& failure)>;

  // `done` is called once, from the loop, and may destroy this object. Without a command, it succeeds.
  HookProcess(Loop& loop, const config::Hook& hook, std::vector<std::string> environment, Done done);

 private:
  void conclude(const std::optional<std::string>& failure);

  Done done_;
  std::optional<ChildProcess> child_;
  Timer timer_;
};

// What surrounds a scheduled run: the check for an unacknowledged restart, `before`, and `after`.
class ScheduleSteps {
 public:
  ScheduleSteps(Loop& loop, config::Config config);

  // The first call starts that check, and then `before`.
  Precheck precheck();
  // Runs `after` if `before` was reached. `done` may destroy this object.
  void leave(Verdict verdict, const HookProcess::Done& done);
  // Takes over the `after` of a run that was killed or lost its power.
  void take_over_pending_after() { after_pending_ = true; }

  bool after_is_pending() const { return after_pending_ && !config_.after.command.empty(); }

 private:
  void on_restart_check(const std::optional<Note>& refusal);
  void refuse(Note refusal) { precheck_ = {.refusal = std::move(refusal)}; }

  Loop& loop_;
  config::Config config_;
  StateFolder folder_;
  std::optional<Precheck> precheck_;
  bool after_pending_ = false;
  bool left_ = false;
  std::optional<HookProcess> hook_;
  Timer patience_;
  Lifetime lifetime_;
};

// Why the inhibit file forbids a scheduled run, if it does.
std::optional<std::string> file_inhibit(const std::string& path);

}  // namespace jetwatt
