#pragma once

#include "daemon/config/config.hpp"
#include "daemon/model/result.hpp"
#include "daemon/program/program_runner.hpp"

namespace jetwatt {

struct RunOptions {
  std::optional<ProgramSpec> program;      // For a plan of the user's program.
  std::optional<config::Endpoint> listen;  // Without a daemon, /metrics is served here while the run lasts.
  std::function<void(const LiveRun&)> on_progress;
};

struct RunOutcome {
  RunResult result;
  bool in_daemon = false;
};

// A run that only watches throws this, and then stores nothing.
struct CannotStart : std::runtime_error {
  explicit CannotStart(const ProgramNotStarted& failure)
      : std::runtime_error(failure.error), status(failure.status.value_or(1)) {}
  int status;
};

// Runs a plan of any kind to its end. The daemon does that if it can, so that the sensors are read only once, and
// otherwise this process does. If another run is active, the verdict is `skipped`.
RunOutcome run_plan(const config::Config& config, Plan plan, RunOptions options);

}  // namespace jetwatt
