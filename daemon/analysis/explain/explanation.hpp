#pragma once

#include "daemon/model/result.hpp"

namespace jetwatt {

// Draws conclusions from the experiments of a run. Empty if not even its subject was measured.
std::optional<Explanation> explain(const RunResult& run, std::optional<double> claimed_ops_per_second,
                                   const std::vector<SweptMode>& swept_modes = {});

// Why fp16 and bf16 differ, as far as the controls show. The run's subject is one of the two.
Finding precision_finding(const RunResult& run);

inline bool is_throttled(const PhaseResult& phase) {
  return type_of(phase.limiter.value_or(Limiter::kUnknown)).protects;
}

}  // namespace jetwatt
