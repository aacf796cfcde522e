#pragma once

// What holds the user's program back on the CPU's side. docs/how-it-works/programs.md has the rules.

#include <optional>
#include <string>
#include <vector>

#include "daemon/analysis/diagnose/program_remedies.hpp"
#include "daemon/model/host.hpp"

namespace jetwatt {

struct HostDiagnosis {
  HostCause cause = HostCause::kWaiting;
  std::string culprit;  // A clause: "the thread resize fills its core (99 % of the time)".
  std::vector<std::string> evidence;
  std::optional<std::string> thread;  // The first that `culprit` blames.
  std::string short_remedy;           // A clause: "split its work between threads, or move it to the GPU".
  ProgramRemedy remedy;
};

// What else is known of the program.
struct HostContext {
  std::optional<double> gpu_busy_ratio;
  std::vector<Framework> frameworks;
  bool has_counts = false;
  double missed_ratio = 0;                  // The share of a camera's frames that it misses.
  std::optional<double> frames_per_second;  // Those that it does not miss.
};

// It never gives kCudaCalls, which only a trace shows.
HostDiagnosis diagnose_host(const HostUse& host, const HostContext& context);

// The share of the CPU's capacity that the program uses, from 0 to 1. It is the greatest of: the time in which its
// busiest thread does not sleep, its share of the cores that it may use, and its share of its quota. Threads of
// low priority count only for the quota.
double cpu_capacity_ratio(const HostUse& host);

}  // namespace jetwatt
