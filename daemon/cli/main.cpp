#include <csignal>

#include "daemon/cli/command.hpp"
#include "daemon/os/log.hpp"
#include "daemon/os/loop.hpp"

namespace {

void set_up_signals() {
  // A reader that left or a file at its size limit is an error of that write, not the end of the guard. With a handler
  // instead of SIG_IGN, child processes get these signals as jetwatt's caller had them.
  for (const int number : {SIGPIPE, SIGXFSZ}) {
    if (!jetwatt::is_ignored(number)) std::signal(number, [](int) {});
  }
  // While SIGCHLD is ignored, the kernel discards the exit status of every child. While it is blocked, no exit is seen.
  std::signal(SIGCHLD, SIG_DFL);
  sigset_t child_changes{};
  sigaddset(&child_changes, SIGCHLD);
  sigprocmask(SIG_UNBLOCK, &child_changes, nullptr);
}

// In the order of --help.
std::vector<jetwatt::cli::Command> all_commands() {
  using namespace jetwatt::cli;
  std::vector<Command> commands;
  const auto add = [&](const char* job, std::initializer_list<Command> group) {
    for (const Command& command : group) commands.emplace_back(command).job = job;
  };
  add("See what the board is doing, and what it did", {status_command(), events_command(), import_command()});
  add("Find why your program is slow, and what it costs",
      {exec_command(), profile_command(), optimize_command(), count_command()});
  add("Find what the GPU can do, and in which power mode",
      {explain_command(), curve_command(), bench_command(), transfer_command()});
  add("Test a board, an enclosure or a supply",
      {check_command(), soak_command(), follow_command(), stop_command(), acknowledge_command()});
  add("Read and compare results",
      {runs_command(), show_command(), report_command(), compare_command(), export_command(), baseline_command()});
  add("Monitor a fleet, and get help",
      {daemon_command(), metrics_command(), config_command(), snapshot_command(), first_board_command()});
  return commands;
}

}  // namespace

int main(int argc, char** argv) {
  using namespace jetwatt;
  set_up_signals();
  int status = 1;
  try {
    status = cli::dispatch(all_commands(), {argv + 1, argv + argc});
  } catch (const InputError& error) {
    log(Priority::kError, error.what());
    status = 2;
  } catch (const std::exception& error) {
    log(Priority::kError, error.what());
  }
  flush_error_stream();
  return status;
}
