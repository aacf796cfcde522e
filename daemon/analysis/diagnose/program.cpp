#include "daemon/analysis/diagnose/program.hpp"

#include <algorithm>

#include "daemon/analysis/diagnose/board_limits.hpp"
#include "daemon/analysis/diagnose/kernel_limiter.hpp"
#include "daemon/analysis/diagnose/limiter.hpp"
#include "daemon/analysis/diagnose/program_answer.hpp"
#include "daemon/analysis/diagnose/program_clock.hpp"
#include "daemon/analysis/diagnose/program_evidence.hpp"
#include "daemon/analysis/diagnose/program_remedies.hpp"
#include "daemon/analysis/measure/peak.hpp"
#include "daemon/analysis/measure/working_part.hpp"

namespace jetwatt {
namespace {

using enum Limiter;

constexpr double kLeastBoardLoss = 0.03;

// The board's costliest cause in the working part.
std::pair<Limiter, double> worst_board_loss(const PhaseResult& phase, double working_seconds) {
  std::pair worst{kNone, 0.0};
  for (const auto& limit : phase.board_limits) {
    const double share = ratio_of(limit.lost_seconds.value_or(0), working_seconds);
    if (type_of(limit.cause).outranks_kernel && share > worst.second) worst = {limit.cause, share};
  }
  return worst;
}

bool gpu_waits(const Usage& usage) {
  constexpr double kWaitingRatio = 0.7;
  return usage.demand < kWaitingRatio && !usage.gpu_too_slow;
}

bool waits_for_calls(const PhaseResult& phase, const Usage& usage) {
  return usage.traced && !phase.trace->calls.empty() &&
         usage.traced->calls > std::max(usage.traced->copies, usage.traced->rest);
}

bool waits_for_copies(const Usage& usage) {
  return usage.traced && usage.traced->copies > std::max(usage.traced->calls, usage.traced->rest);
}

// A fast GPU can do a kernel for each frame and still be idle nearly all of the time.
bool is_seen_on_gpu(const PhaseResult& phase, const Usage& usage) {
  constexpr double kLeastLaunchesPerSecond = 5;
  return waits_for_calls(phase, usage) || waits_for_copies(usage) ||
         usage.launches_per_second >= kLeastLaunchesPerSecond;
}

// A program whose own threads are full is not held by another's swapping.
bool waits_for_swap(const PhaseResult& phase, const Usage& usage) {
  const HostCause cause = usage.host ? usage.host->cause : HostCause::kSwap;
  return board_limit(phase, kSwap) != nullptr &&
         (cause == HostCause::kSwap || cause == HostCause::kDisk || cause == HostCause::kWaiting);
}

// Why a GPU that is idle for much of the time is so.
Limiter cause_of_waiting(const PhaseResult& phase, const Usage& usage) {
  constexpr double kLeastGovernorLoss = 0.1;
  if (waits_for_swap(phase, usage)) return kSwap;
  // Idle time is no loss where nothing shows that the program could have used it.
  const double host_loss = usage.cpu_holds_gpu_up() ? 1 - usage.busy : 0;
  if (usage.governor >= std::max(host_loss, kLeastGovernorLoss)) return kGovernor;
  return waits_for_copies(usage) ? kCopies : kHost;
}

// What the counters and a trace can each show: the program's time goes to copies, calls or launches.
std::optional<Limiter> cause_between_kernels(const PhaseResult& phase, const Usage& usage) {
  // Launching a kernel takes the CPU several microseconds, so one thread cannot keep shorter kernels coming.
  constexpr double kShortKernelSeconds = 15e-6;
  constexpr double kManyLaunchesPerSecond = 10e3;
  // The CPU stages pageable memory in pieces, and a fast GPU then copies for only an eighth of the time.
  constexpr double kLeastCopyRatio = 0.08;
  if (usage.traced) {
    if (waits_for_copies(usage) && usage.traced->copies >= phase.trace->kernel_ratio) return kCopies;
    if (waits_for_calls(phase, usage) && usage.traced->calls >= phase.trace->kernel_ratio) return kHost;
  } else if (usage.copies >= std::max(kLeastCopyRatio, usage.busy / 2)) {
    return kCopies;
  }
  if (usage.launches_per_second >= kManyLaunchesPerSecond && usage.kernel_seconds() < kShortKernelSeconds &&
      gpu_waits(usage))
    return kSmallKernels;
  return std::nullopt;
}

// The mean of unlike kernels may show no cause where most of them have the same one.
std::optional<Limiter> cause_of_most_kernels(const PhaseResult& phase, const Usage& usage) {
  if (!usage.traced) return std::nullopt;
  std::map<Limiter, double> shares;
  for (const TracedKernel& kernel : phase.trace->kernels) {
    if (kernel.limiter && kernel.limiter != kNone && (shares[*kernel.limiter] += kernel.gpu_time_ratio) > 0.5)
      return kernel.limiter;
  }
  return std::nullopt;
}

// Nothing if the tensor cores are kept busy.
std::optional<Limiter> cause_in_program(const PhaseResult& phase, const Usage& usage) {
  if (const auto cause = cause_between_kernels(phase, usage)) return cause;
  if (usage.sms < kFewSms && (!gpu_waits(usage) || usage.sms < usage.demand)) return kSmallKernels;
  // Slow kernels that take most of the time cost more than the waits between them.
  constexpr double kMostOfTheTime = 0.55;
  const bool kernels_cost_more = usage.demand - usage.copies >= kMostOfTheTime && usage.tensor < kBusyTensor;
  if (gpu_waits(usage) && (!kernels_cost_more || waits_for_swap(phase, usage))) return cause_of_waiting(phase, usage);
  if (usage.tensor >= kBusyTensor) return std::nullopt;
  const Limiter cause = cause_of_most_kernels(phase, usage).value_or(memory_or_cores(usage));
  return cause == kMemory && board_limit(phase, kMemoryClock) != nullptr ? kMemoryClock : cause;
}

Limiter choose_with_counters(const PhaseResult& phase, const Usage& usage) {
  constexpr double kLeastUsedRatio = 0.01;
  constexpr double kAlwaysBusy = 0.9;
  // The counters are of the whole GPU, so they describe the other program if that one dominates.
  const double foreign = phase.conditions.idle_gpu_load_ratio.value_or(0);
  const double desktop = foreign < kLeastForeignLoad ? foreign : 0;
  if (usage.busy - desktop < kLeastUsedRatio && usage.cpu_cores >= kLeastWorkingCores && !is_seen_on_gpu(phase, usage))
    return kGpuUnused;
  const auto own = cause_in_program(phase, usage);
  if (foreign >= kLeastForeignLoad && (!own || foreign >= usage.busy / 2)) return kContention;
  if (own) return *own;
  const auto [cause, share] = worst_board_loss(phase, usage.seconds);
  if (usage.copies > std::max(share, 1 - kAlwaysBusy)) return kCopies;
  if (share >= kLeastBoardLoss) return cause;
  if (usage.busy < kAlwaysBusy && !usage.gpu_too_slow) return cause_of_waiting(phase, usage);
  if (const auto& gap = phase.workloads.front().gap; gap && gap->mode < 1 - kLeastBoardLoss) return kModeCap;
  return usage.sms * usage.tensor >= kFullTensor ? kNone : kKernel;
}

// By the driver's load or the trace, the threads and the board.
std::optional<Limiter> choose_without_counters(const PhaseResult& phase, const Usage& usage,
                                               const ProgramFacts& facts) {
  const bool works = usage.seconds > 0;
  const auto [cause, share] = worst_board_loss(phase, works ? usage.seconds : phase.seconds);
  const bool cpu_works = usage.cpu_cores >= kLeastWorkingCores;
  const bool long_enough = usage.seconds >= kLeastJudgedSeconds;
  if (!usage.busy_known) {
    // A thread that waits for the GPU spins, and looks like one that works.
    if (usage.host && long_enough && std::ranges::count(facts.frameworks, Framework::kCuda) == 0) return kHost;
    return share >= kLeastBoardLoss ? std::optional(cause) : std::nullopt;
  }
  if (const auto between = works ? cause_between_kernels(phase, usage) : std::nullopt) return between;
  if (works && usage.busy < kLeastDriverLoad && cpu_works && !is_seen_on_gpu(phase, usage)) return kGpuUnused;
  if (gpu_waits(usage) && waits_for_swap(phase, usage)) return kSwap;
  // A desktop at rest shows a little load.
  const bool shows_work = usage.busy >= kLeastForeignLoad || cpu_works || usage.host;
  if (gpu_waits(usage) && shows_work && long_enough && 1 - usage.busy > share) return cause_of_waiting(phase, usage);
  if (share >= kLeastBoardLoss) return cause;
  if (works && usage.governor > std::max(1 - usage.busy, kLeastBoardLoss)) return kGovernor;
  return std::nullopt;
}

std::optional<ProgramRemedy> remedy_of(const PhaseResult& phase, Limiter limiter, const Usage& usage,
                                       const ProgramFacts& facts) {
  constexpr double kSomeTensor = 0.01;
  const bool narrow = facts.precision && facts.precision != workloads::Precision::kFp32;
  if (clock_is_the_unknown(phase, usage)) return std::nullopt;
  Sign sign = Sign::kAny;
  if (limiter == kHost && waits_for_calls(phase, usage)) {
    const auto call = std::ranges::max_element(phase.trace->calls, {}, &TracedCall::gpu_idle_ratio);
    sign = call->kind == CallKind::kAllocates ? Sign::kAllocations : Sign::kSynchronisations;
  } else if (limiter == kHost && usage.host) {
    return usage.host->remedy;
  } else if (limiter == kHost && usage.cpu_cores && !usage.cpu_holds_gpu_up()) {
    sign = Sign::kIdleCpu;
  } else if (limiter == kCopies) {
    const bool traced = usage.traced && !phase.trace->copies.empty();
    if (traced ? phase.trace->copies.front().pageable : 1 - usage.busy > usage.copies) sign = Sign::kWaitBetweenCopies;
  } else if (limiter == kCudaCores && (usage.tensor >= kSomeTensor || narrow)) {
    sign = Sign::kSomeTensorCores;
  }
  return program_remedy(limiter, sign, facts.frameworks);
}

WorkloadResult& program_of(PhaseResult& phase) {
  if (phase.workloads.empty()) phase.workloads.emplace_back().details = ProgramDetails{};
  return phase.workloads.front();
}

void name_program_limiter(PhaseResult& phase, Limiter limiter, const Usage& usage, const ProgramFacts& facts) {
  WorkloadResult& workload = program_of(phase);
  phase.limiter = workload.limiter = limiter;
  if (limiter == kGpuUnused || limiter == kCopies) workload.gap.reset();
  if (usage.host && (limiter == kHost || limiter == kGpuUnused || limiter == kSwap))
    phase.host->cause = usage.host->cause;
  if (limiter == kHost && waits_for_calls(phase, usage)) {
    if (!phase.host) phase.host.emplace();
    phase.host->cause = HostCause::kCudaCalls;
  }
  const auto remedy = remedy_of(phase, limiter, usage, facts);
  Diagnosis diagnosis{.evidence = program_evidence(phase, usage, limiter),
                      .remedy = remedy ? remedy->general : remedy_for(limiter, phase.conditions)};
  const double working_seconds = usage.seconds > 0 ? usage.seconds : phase.seconds;
  for (const auto& limit : phase.board_limits) {
    const bool costly = ratio_of(limit.lost_seconds.value_or(0), working_seconds) >= kLeastBoardLoss;
    if (costly && limit.remedy) diagnosis.remedies[name(limit.cause)] = *limit.remedy;
    if (!costly && limit.cause != limiter) continue;
    // A cause that only the counted clock shows has its evidence from the working part.
    const bool of_working_part = limit.source == LossSource::kCounted && !type_of(limit.cause).protects;
    for (const auto& line : limit.evidence)
      diagnosis.evidence.push_back(of_working_part ? line : "in the whole run, " + line);
  }
  workload.diagnosis = std::move(diagnosis);
  auto& details = workload.details.emplace<ProgramDetails>();
  const bool has_no_framework = usage.host && usage.cpu_cores >= kMostIdleCores && facts.frameworks.empty();
  if (remedy && !has_no_framework) details.framework_remedies = remedy->by_framework;
}

// The steps from the datasheet's rate to that of the tensor cores.
std::optional<Gap> tensor_gap(const WorkloadResult& workload, const GpuResult& gpu, double peak_ops_per_second,
                              const Conditions& conditions) {
  WorkloadResult on_tensor_cores = workload;
  on_tensor_cores.ops_per_second = gpu.tensor_ops_per_second;
  on_tensor_cores.peak_ops_per_second = peak_ops_per_second;
  auto gap = gap_of(on_tensor_cores, conditions);
  if (const double sms = ratio_of(gpu.sm_active_ratio, gpu.busy_ratio); gap && sms > 0) {
    gap->sms = sms;
    gap->tensor = gap->kernel / sms;
  }
  return gap;
}

// Gives the phase a workload with the counted clock and the steps from the datasheet's rate.
void describe_counters(PhaseResult& phase, const workloads::Hardware& hardware,
                       std::optional<workloads::Precision> precision, const Sample& window) {
  using workloads::Precision;
  constexpr std::size_t kMostStoredSpans = 200;
  GpuResult& gpu = *phase.gpu;
  gpu.working.resize(std::min(gpu.working.size(), kMostStoredSpans));
  WorkloadResult& workload = program_of(phase);
  workload.hardware = hardware;
  workload.precision = precision.value_or(Precision::kFp16);
  workload.clock_cap_hertz = window.gpu_cap_hertz ? std::optional(window.gpu_cap_hertz.max) : hardware.max_hertz;
  const double cap_hertz = workload.clock_cap_hertz.value_or(0);
  phase.counted_clock_hertz = workload.counted_clock_hertz = gpu.clock_hertz;
  workload.busy_ratio = std::min(gpu.busy_ratio, 1.0);
  charge_counted_clock(phase, cap_hertz, window);

  // fp32 reaches the tensor cores only as tf32.
  const auto tensor_precision = precision == Precision::kFp32 ? Precision::kTf32 : workload.precision;
  if (const auto each = operations_per_cycle(hardware.architecture, tensor_precision); each && cap_hertz > 0) {
    gpu.tensor_ops_per_second = hardware.sms * *each * gpu.clock_hertz * gpu.tensor_active_ratio;
    workload.gap = tensor_gap(workload, gpu, hardware.sms * *each * cap_hertz, phase.conditions);
  }
}

}  // namespace

void diagnose_program(PhaseResult& phase, const ProgramFacts& facts, const Sample& window) {
  const bool counted = phase.gpu && facts.hardware && phase.gpu->working_seconds > 0;
  if (counted) describe_counters(phase, *facts.hardware, facts.precision, window);
  const Usage usage = usage_of(phase, facts, window);
  if (phase.trace)
    diagnose_kernels(*phase.trace, phase.conditions, facts.hardware.value_or(workloads::Hardware{}), usage);
  std::optional<Limiter> limiter;
  if (usage.keeps_pace) {
    limiter = kPaced;
  } else if (counted) {
    limiter = choose_with_counters(phase, usage);
  } else if (!phase.gpu || usage.seconds > 0) {
    limiter = choose_without_counters(phase, usage, facts);
  }
  if (limiter) name_program_limiter(phase, *limiter, usage, facts);
  answer_program(phase, usage);
}

}  // namespace jetwatt
