#pragma once

#include <csignal>

#include "daemon/analysis/run_types.hpp"

namespace jetwatt {

// The exit status of the command of an `exec`, if it failed. Ctrl-C and `kill` are how a program that runs for ever is
// ended, so they are no failure.
inline std::optional<int> failed_command_status(const RunResult& run) {
  constexpr int kSignalStatus = 128;
  const int status = is_one_program(run) && run.command ? run.command->exit_status.value_or(0) : 0;
  if (status == 0 || status == kSignalStatus + SIGINT || status == kSignalStatus + SIGTERM) return std::nullopt;
  return status;
}

}  // namespace jetwatt
