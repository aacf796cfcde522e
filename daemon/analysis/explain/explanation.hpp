#pragma once

#include "daemon/model/result.hpp"

#include <optional>

namespace jetwatt {

// Draws conclusions from the experiments of a run. Empty if not even its subject was measured.
std::optional<Explanation> explain(const RunResult& run, std::optional<double> claimed_ops_per_second,
                                   const std::vector<SweptMode>& swept_modes = {});

// Why fp16 and bf16 differ, as far as the controls show. The run's subject is one of the two.
Finding precision_finding(const RunResult& run);

inline bool is_throttled(const PhaseResult& phase) {
  return type_of(phase.limiter.value_or(Limiter::kUnknown)).protects;
}

// From the TOPS that NVIDIA advertises, which are sparse and may count the DLAs, down to the dense rate of a GEMM.

// Adds the int8 register loops, dense and sparse, to a plan of `explain` that is about int8 or claims a sparse figure.
void add_sparsity_experiments(Plan& plan);

struct Int8Loops {
  const WorkloadResult* sparse;
  const WorkloadResult* dense;
};

// Empty unless both loops were measured.
std::optional<Int8Loops> int8_loops(const RunResult& run);

// Adds the steps and their findings if the subject is int8, or if the claimed figure is an advertised one. Returns
// whether it is, and so has its "claimed" finding.
bool explain_advertised(const RunResult& run, const PhaseResult& subject, Explanation& explanation);

// What the user can do for a higher rate, each action with the gain that was measured for it alone.

// The modes of these runs of `curve --modes` that ran the subject's precision and data, alone and without fault.
std::vector<SweptMode> swept_modes(const std::vector<RunResult>& sweeps, const workloads::Load& subject);

// The greatest gain first. The run's subject must have been measured.
std::vector<Advice> advice_for(const RunResult& run, const std::vector<SweptMode>& modes);

}  // namespace jetwatt
