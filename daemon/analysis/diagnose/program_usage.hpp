#pragma once

// How the user's program used the GPU and the CPU, from whichever sources there are.

#include <optional>
#include <vector>

#include "daemon/analysis/diagnose/gpu_use.hpp"
#include "daemon/analysis/diagnose/host.hpp"
#include "daemon/model/program_protocol.hpp"
#include "daemon/model/result.hpp"
#include "daemon/model/sample.hpp"

namespace jetwatt {

// The driver's load is a mean of up to a second, which blurs a shorter working part.
inline constexpr double kLeastJudgedSeconds = 4;

// A program that uses less of the CPU than this does no work of its own.
inline constexpr double kMostIdleCores = 0.02;

// What is known of a program beside its phase.
struct ProgramFacts {
  std::optional<GpuResult> load;                // Without counters, the driver's load.
  double working_seconds = 0;                   // 0 if it did too little to judge.
  std::optional<workloads::Hardware> hardware;  // It came with the counters in `phase.gpu`.
  std::optional<workloads::Precision> precision;
  std::vector<Framework> frameworks;
  bool has_own_counts = true;  // A profile has those of every program on the board.
};

// The time in which the GPU ran no kernel, as a trace shares it out. Each is a share of the working time.
struct TimeWithoutKernels {
  double copies = 0;  // The CPU's staging of them included.
  double calls = 0;   // Those that allocate or wait, as for a copy of a few bytes.
  double rest = 0;
};

// Of the working part.
struct Usage : GpuUse {
  double seconds = 0;
  bool busy_known = true;
  double busy = 0;
  double governor = 0;  // The share of the time that the governor's low clock cost.
  double demand = 0;    // How busy the GPU would be if the governor gave it the full clock.
  double copies = 0;
  double launches_per_second = 0;
  std::optional<TimeWithoutKernels> traced;

  std::optional<double> cpu_cores;  // The program's own if `host` is known, and otherwise the board's.
  std::optional<HostDiagnosis> host;

  // Of a program with an outside rhythm.
  bool keeps_pace = false;
  double missed_ratio = 0;
  std::optional<double> suspected_camera;  // The rate that it may be missing frames of, though it is regular.
  bool gpu_too_slow = false;               // It misses frames, and the GPU alone could not keep up either.

  double kernel_seconds() const { return launches_per_second > 0 ? (busy - copies) / launches_per_second : 1; }
  bool cpu_holds_gpu_up() const;
};

// It also gives `phase.pace` its headroom, and drops a rhythm that cannot be the program's.
Usage usage_of(PhaseResult& phase, const ProgramFacts& facts, const Sample& window);

// Whether a command's own processes hardly ran while others did, as when it only starts a container.
bool works_elsewhere(const PhaseResult& phase, const Sample& window);

const BoardLimit* board_limit(const PhaseResult& phase, Limiter cause);
// Whether the limiter `unknown` means a low clock without a known cause, and not kernels whose limit cannot be told.
bool clock_is_the_unknown(const PhaseResult& phase, const Usage& usage);
double ratio_of(double part, double whole);  // At most 1, and 0 of nothing.

}  // namespace jetwatt
