#pragma once

#include <optional>
#include <vector>

#include "daemon/os/child_process.hpp"

namespace jetwatt {

// The words quoted as for a shell, to be shown.
std::string command_line(const std::vector<std::string>& words);

// The user's own program, which shares our terminal and process group. There can be only one at a time.
class UserCommand {
 public:
  enum class Role {
    kWrapped,   // As a shell would run it. From now on the signals that would end this process go to it instead.
    kRepeated,  // This process keeps its signals, and ends whatever the command leaves running.
  };

  // `on_exit` gets the status as a shell gives it, 128+N for signal N, and the moment of the exit.
  // Throws std::system_error if it cannot start.
  UserCommand(Loop& loop, ChildSpec spec, Role role, std::function<void(int, Instant)> on_exit);

  std::optional<Instant> exited() const { return exited_; }

  // Asks it and all its descendants to end, and kills those that do not. `on_exit` then waits for the last of them.
  void stop();

 private:
  std::vector<pid_t> descendants() const;
  void reap_orphans() const;
  void end_descendants();
  void report_once_all_ended();

  std::function<void(int, Instant)> on_exit_;
  std::vector<pid_t> inherited_children_;  // Those that a shell left us with when it became jetwatt.
  std::optional<int> status_;

  std::optional<ChildProcess> child_;
  std::optional<Instant> exited_;
  std::optional<Instant> stop_asked_;
  Timer poll_;
  Lifetime lifetime_;
};

}  // namespace jetwatt
