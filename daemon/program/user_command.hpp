#pragma once

#include <optional>
#include <vector>

#include "daemon/os/child_process.hpp"
#include "daemon/os/processes.hpp"

namespace jetwatt {

// The words quoted as for a shell, to be shown.
std::string command_line(const std::vector<std::string>& words);

// Whether a signal that asks a wrapped command to end has reached this process within the last moment.
bool was_just_told_to_end();

// The user's own program, which shares our terminal and process group. There can be only one at a time. If this
// process dies while it runs, or passes on a signal that ends it, all its descendants are ended too.
class UserCommand {
 public:
  enum class Role {
    kWrapped,   // As a shell would run it. From now on the signals that would end this process go to it instead.
    kRepeated,  // This process keeps its signals, and ends whatever the command leaves running.
  };

  struct Handlers {
    std::function<void(Instant)> on_exit;  // At once, when the command itself has exited.
    std::function<void(int)> on_end;       // After that, with the status as a shell gives it: 128+N for signal N.
  };

  // Throws std::system_error if it cannot start.
  UserCommand(Loop& loop, ChildSpec spec, Role role, Handlers handlers);
  ~UserCommand();

  // Asks it and all its descendants to end, and kills those that do not. `on_end` then waits for the last of them.
  void stop();
  // Whether a signal has stopped it or one of its descendants for a while.
  bool was_suspended() const { return suspended_; }
  // The command first, and then the processes that it has started.
  std::vector<pid_t> descendants() const;
  // The same in no order, and with those that have exited. It costs little, and never lists jetwatt's own helpers.
  std::vector<pid_t> processes();

 private:
  void on_child_change();
  void reap_orphans() const;
  void tell_exit();
  void end_descendants(Seconds delay);
  void terminate_when_due();
  void report_once_all_ended();

  Handlers handlers_;
  std::vector<pid_t> other_children_;  // Our own helpers, and those that a shell left us with when it became jetwatt.
  std::optional<int> status_;

  MarkedProcesses processes_;
  std::vector<pid_t> listed_;
  Instant listed_at_;
  std::optional<ChildProcess> child_;
  std::optional<CleanUpProcess> clean_up_;
  bool exited_ = false;
  bool suspended_ = false;
  std::optional<Instant> stop_asked_;  // When SIGTERM is due.
  bool terminated_ = false;
  Timer poll_;
  Timer suspension_poll_;
  SignalWaiter child_changes_;
};

}  // namespace jetwatt
