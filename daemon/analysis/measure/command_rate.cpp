#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "daemon/analysis/measure/peak.hpp"
#include "daemon/analysis/measure/program_meter.hpp"

namespace jetwatt {
namespace {

constexpr int kOrinArchitecture = 87;

int architecture_of(const sensors::Identity& identity) {
  for (const auto& [family, architecture] : {std::pair{"Xavier", 72}, {"Orin", kOrinArchitecture}, {"Thor", 110}}) {
    if (identity.module.find(family) != std::string::npos) return architecture;
  }
  return 0;
}

std::optional<int> active_sms(const Board& board, int architecture) {
  if (!board.identity || !board.identity->datasheet_sms || !board.mode) return std::nullopt;
  const auto mask = board.mode->gpu_gating_mask.value_or(0);
  if (mask == 0) return board.identity->datasheet_sms;
  if (architecture != kOrinArchitecture) return std::nullopt;
  // Each bit gates one of Orin's eight TPCs, of two SMs each.
  const int sms = 2 * (8 - std::popcount(static_cast<std::uint8_t>(mask)));
  return sms > 0 ? std::optional(std::min(sms, *board.identity->datasheet_sms)) : std::nullopt;
}

void compare_with_ceilings(RunResult& run, WorkloadResult& workload, const Sample& window, const Board& board) {
  constexpr double kBusyRatio = 0.5;
  const int architecture = board.identity ? architecture_of(*board.identity) : 0;
  const auto sms = active_sms(board, architecture);
  const auto each = operations_per_cycle(architecture, workload.precision);
  if (!sms || !window.gpu_cap_hertz || window.gpu_cap_hertz.max <= 0) {
    run.notes.emplace_back("peak_unknown",
                           "the share of peak is unknown: this board does not tell its active SMs and their clock");
    return;
  }
  if (!each) {
    run.notes.emplace_back("no_such_precision",
                           fmt::format("this GPU has no {}: check --precision", name(workload.precision)));
    return;
  }
  workload.clock_cap_hertz = window.gpu_cap_hertz.max;
  workload.peak_ops_per_second = *sms * *each * window.gpu_cap_hertz.max;
  workload.peak_ratio = *workload.ops_per_second / *workload.peak_ops_per_second;
  if (*workload.peak_ratio > 1) {
    run.notes.emplace_back("above_peak", "the rate is above the GPU's dense peak: check --ops and --precision");
  }

  const double hertz = window.gpu_hertz ? window.gpu_hertz.mean : window.gpu_cap_hertz.mean;
  const double ceiling = *sms * cuda_core_operations_per_cycle(architecture, workload.precision).value_or(0) * hertz;
  if (ceiling > 0) run.command->cuda_core_ops_per_second = ceiling;
  const double busy = window.gpu_load_ratio.mean;
  if (workload.precision == workloads::Precision::kFp32 || busy < kBusyRatio) return;
  // The hardware counters know better.
  if (*workload.ops_per_second / busy >= ceiling || window.tensor_active_ratio) return;
  run.notes.emplace_back(
      "tensor_cores_unused",
      fmt::format("tensor cores are probably unused: the GPU was busy {:.0f} % of the time, and then did {:.0f} % of "
                  "what its CUDA cores alone can do in {}. docs/reference/frameworks.md has the usual remedies",
                  busy * 100, *workload.ops_per_second / busy / ceiling * 100, name(workload.precision)));
}

}  // namespace

void rate_command(RunResult& run, const ProgramPlan& plan, const Sample& window, const Board& board) {
  PhaseResult& phase = run.phases.back();
  if (phase.seconds <= 0) return;
  WorkloadResult& workload = phase.workloads.emplace_back();
  workload.details = ProgramDetails{};
  workload.precision = plan.precision.value_or(workload.precision);
  workload.busy_ratio = window.gpu_load_ratio.known_mean();
  workload.ops_per_second = plan.operations.value_or(0) / phase.seconds;
  const auto& watts = phase.module_power_watts;
  if (watts.mean > 0) workload.ops_per_joule = *workload.ops_per_second / *watts.mean;
  compare_with_ceilings(run, workload, window, board);
  static_cast<Throughput&>(phase) = static_cast<const Throughput&>(workload);
}

}  // namespace jetwatt
