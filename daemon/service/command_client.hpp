#pragma once

#include <system_error>

#include "daemon/config/config.hpp"
#include "daemon/model/result.hpp"

namespace jetwatt {

struct CannotStart : std::system_error {
  explicit CannotStart(const std::system_error& cause) : std::system_error(cause) {}
};

// Whether to read the GPU's hardware counters. With kOn, a run that cannot have them throws before it starts.
enum class UseCounters { kAuto, kOn, kOff };

inline Names<UseCounters> names_of(UseCounters) {
  return {"choice", {{UseCounters::kAuto, "auto"}, {UseCounters::kOn, "on"}, {UseCounters::kOff, "off"}}};
}

// Runs the user's program and records it. If another run is active, it is not started and the verdict is `skipped`.
// Throws CannotStart, and then stores nothing.
// The daemon does the recording if there is one, so that the sensors are read only once.
RunResult run_command(const config::Config& config, const std::vector<std::string>& words, CommandPlan plan,
                      UseCounters counters);

// Records whatever runs now, beside any other run. Ctrl-C ends it early, with its result.
RunResult run_profile(const config::Config& config, Seconds duration, CommandPlan plan, UseCounters counters);

}  // namespace jetwatt
