#pragma once

#include "daemon/model/result.hpp"

#include <optional>

namespace jetwatt {

// The experiments of `jetwatt explain`: the plan that runs them, and how to find them in its result.

// The names of the phases, in their order. {0} stands for the subject's precision, and {1} for that of its twin.
namespace experiment {
inline constexpr const char* kIdle = "idle";
inline constexpr const char* kSubject = "{0}";
inline constexpr const char* kTwin = "{1}";
inline constexpr const char* kSubjectZeros = "{0} zeros";
inline constexpr const char* kTwinZeros = "{1} zeros";
inline constexpr const char* kCache = "{0} in cache";
inline constexpr const char* kRegisters = "registers only";
inline constexpr const char* kBandwidth = "DRAM copy";
// What a plain torch.matmul does. Each phase between it and its repeat makes one change that PyTorch's user can make.
inline constexpr const char* kSubjectDefault = "{0} default";
inline constexpr const char* kTwinDefault = "{1} default";
inline constexpr const char* kNarrower[] = {"tf32 default", "fp16 default", "bf16 default"};  // Of a 32-bit subject.
inline constexpr const char* kLayouts[] = {"{0} default, TN", "{0} default, NT", "{0} default, TT"};
inline constexpr const char* kBlocks = "{0} default, blocks";
inline constexpr const char* kBestSize = "{0} default, best size";
inline constexpr const char* kDefaultAgain = "{0} default again";
inline constexpr const char* kSubjectAgain = "{0} again";
}  // namespace experiment

// A smaller change is within what two runs of one load differ by.
inline constexpr double kLeastGain = 1.02;

// The layout in which PyTorch multiplies two row-major operands. It takes fp8 only in TN.
const char* plain_layout(workloads::Precision precision);

// The other 16-bit precision, which has the same peak and can run the same algorithm.
std::optional<workloads::Precision> twin_of(workloads::Precision precision);

// `subject` is the GEMM to explain. Each experiment changes one thing in it.
Plan explain_plan(const workloads::Load& subject, double seconds_each);

// Null unless that phase ran and settled.
const PhaseResult* find_experiment(const RunResult& run, std::string_view pattern);

// The phase whose gap is explained: the subject on a warm board, or failing that, its first run.
const PhaseResult* explained_phase(const RunResult& run);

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
