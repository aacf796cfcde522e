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

// The module's mean power while the board is idle.
struct CounterPower {
  std::optional<double> without_watts;   // In a profile that reads no counters.
  std::optional<double> in_turns_watts;  // In one that does: around their turns, and between them.
  std::optional<double> between_turns_watts;
};

// A short search of the clocks.
struct CapTrial {
  std::optional<RunResult> search;
  std::string obstacle;                   // Why there was none.
  bool mode_file_checked = false;         // By `nvpmodel -p`, with the search's answer as one more mode.
  std::optional<std::string> mode_fault;  // Why that failed, or the file could not be written.
};

struct BoardTrial {
  std::optional<RunResult> check;    // Outside the service.
  RunResult soak;                    // One phase of fp16 on the GPU.
  bool soaked_in_service = false;    // In the daemon, under its systemd unit.
  std::optional<RunResult> profile;  // Taken while the soak was measured.
  CounterPower counter_power;
  CapTrial caps;
};

std::vector<Assumption> judge_assumptions(const BoardTrial& trial);

}  // namespace jetwatt
