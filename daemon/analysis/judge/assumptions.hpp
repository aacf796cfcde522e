#pragma once

// What jetwatt assumes of a Jetson and could not test without one, judged from the runs of `first-board`.

#include "daemon/model/result.hpp"

namespace jetwatt {

JETWATT_ENUM(Outcome, "outcome", kHeld, kFailed, kNotTested)

struct Assumption {
  std::string name;  // "event_cost"
  std::string claim;
  Outcome outcome = Outcome::kNotTested;
  std::string detail;  // The evidence, or how to get it.
};

struct BoardTrial {
  std::optional<RunResult> check;    // Outside the service.
  RunResult soak;                    // One phase of fp16 on the GPU.
  bool soaked_in_service = false;    // In the daemon, under its systemd unit.
  std::optional<RunResult> profile;  // Taken while the soak was measured.
};

std::vector<Assumption> judge_assumptions(const BoardTrial& trial);

}  // namespace jetwatt
