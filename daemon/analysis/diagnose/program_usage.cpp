#include "daemon/analysis/diagnose/program_usage.hpp"

#include <algorithm>
#include <cmath>

#include "daemon/analysis/measure/peak.hpp"
#include "daemon/analysis/measure/working_part.hpp"

namespace jetwatt {
namespace {

// What has less time than this to spare is full.
constexpr double kLeastHeadroom = 0.1;

void add_counters(Usage& usage, const PhaseResult& phase, const workloads::Hardware& hardware, const Sample& window) {
  const GpuResult& gpu = *phase.gpu;
  usage.busy = std::min(gpu.busy_ratio, 1.0);
  usage.copies = gpu.copy_ratio;
  usage.sms = ratio_of(gpu.sm_active_ratio, gpu.kernel_ratio());
  usage.tensor = ratio_of(gpu.tensor_active_ratio, gpu.sm_active_ratio);
  usage.issue = ratio_of(gpu.issue_ratio, gpu.sm_active_ratio);
  usage.cuda_cores = ratio_of(gpu.cuda_core_ratio, gpu.sm_active_ratio);
  usage.launches_per_second = gpu.launches_per_second;
  // The window of a very short working part is the whole run, in the rest of which the memory is all but idle.
  if (const Level& emc = window.emc_load_ratio)
    usage.emc = std::min(emc.mean * std::max(window.seconds / std::max(usage.seconds, 1e-3), 1.0), emc.max);
  if (const BoardLimit* governor = board_limit(phase, Limiter::kGovernor))
    usage.governor = governor->lost_ratio.value_or(0);
  usage.set_traffic(gpu.l2_bytes_per_second, gpu.dram_bytes_per_second,
                    usage.busy * peak_memory_bytes_per_second(phase.conditions, hardware).value_or(0));
}

void add_load(Usage& usage, const PhaseResult& phase, const std::optional<GpuResult>& load, const Sample& window) {
  if (usage.traced) {
    usage.busy = phase.trace->kernel_ratio + phase.trace->copy_ratio;
    usage.copies = phase.trace->copy_ratio;
  } else {
    usage.busy_known = load.has_value();
    usage.busy = load ? load->busy_ratio : 0;
  }
  if (board_limit(phase, Limiter::kGovernor) != nullptr && window.working_gpu_hertz && window.gpu_cap_hertz)
    usage.governor = usage.busy * (1 - ratio_of(window.working_gpu_hertz.mean, window.gpu_cap_hertz.max));
}

TimeWithoutKernels share_out(const TraceResult& trace) {
  // A smaller copy costs its call and the wait for it, and not its bytes.
  constexpr double kLeastCopyBytes = 64 << 10;
  double large_seconds = 0;
  double seconds = 0;
  for (const TracedCopy& copy : trace.copies) {
    seconds += copy.seconds;
    if (copy.bytes >= kLeastCopyBytes * copy.count) large_seconds += copy.seconds;
  }
  double copying = trace.copy_ratio;
  for (const TracedCall& call : trace.calls) {
    if (call.kind == CallKind::kCopies) copying += call.gpu_idle_ratio;
  }
  const double copies = copying * ratio_of(large_seconds, seconds);
  const double in_calls = trace.copy_ratio + trace.call_idle_ratio;
  return {copies, std::max(in_calls - copies, 0.0), std::max(1 - trace.kernel_ratio - in_calls, 0.0)};
}

// A thread that moves between cores fills none of them.
double board_cpu_capacity_ratio(const Sample& window) {
  const double cores = busy_cores_in(window).value_or(0);
  return std::max(window.busiest_core_ratio.mean, cores <= 1 ? cores : 0);
}

// A program whose frames each take a little too long keeps a half or a third of its camera's rate, just as regularly.
// A camera of 60 frames a second is not suspected, so at 30 it cannot be ruled out.
std::optional<double> camera_that_may_be_missed(double per_second, double used_ratio) {
  constexpr double kSameRateRatio = 0.01;
  for (const double camera : {30, 25, 15, 10}) {
    const double frames = std::round(camera / per_second);
    if (frames >= 2 && std::abs(frames * per_second / camera - 1) <= kSameRateRatio &&
        used_ratio >= (frames - 1) / frames)
      return camera;
  }
  return std::nullopt;
}

// A timer also shows the time in which a thread waits for its frame's work. One of the whole loop fills the period.
double longest_timed_ratio(const PhaseResult& phase) {
  double longest = 0;
  for (const auto& [timer, times] : phase.timers) {
    const double ratio = times.p50_seconds * phase.pace->per_second;
    if (ratio < 1 - kLeastHeadroom) longest = std::max(longest, ratio);
  }
  return longest;
}

// Such a process is held up by something else, or does not even wake for each frame.
bool may_be_anothers_rhythm(const PhaseResult& phase) {
  constexpr double kLeastSecondsAFrame = 10e-6;
  return phase.host->running_cores < kLeastSecondsAFrame * phase.pace->per_second ||
         diagnose_host(*phase.host, {}).cause != HostCause::kWaiting;
}

void add_pace(Usage& usage, PhaseResult& phase, double cpu) {
  constexpr double kMostMissedRatio = 0.005;
  Pace& pace = *phase.pace;
  // The CPU stages a pageable copy, which keeps the GPU no less occupied.
  const double gpu = std::max(usage.demand, usage.traced ? 1 - usage.traced->rest - usage.traced->calls : 0);
  const double used = std::min(std::max(cpu, gpu), 1.0);
  pace.headroom_ratio = 1 - used;
  // What runs free never sleeps until the next frame, so it is judged as a program without a rhythm.
  if (pace.free_item) return;
  if (pace.missed_ratio > kMostMissedRatio) {
    usage.missed_ratio = pace.missed_ratio;
  } else if (const auto camera =
                 camera_that_may_be_missed(pace.per_second, std::max(used, longest_timed_ratio(phase)))) {
    usage.suspected_camera = camera;
    usage.missed_ratio = 1 - pace.per_second / *camera;
  } else {
    usage.keeps_pace = 1 - used >= kLeastHeadroom && pace.stalled_seconds <= 0;
    return;
  }
  usage.gpu_too_slow = usage.demand >= (1 - kLeastHeadroom) * (1 - usage.missed_ratio);
}

}  // namespace

double ratio_of(double part, double whole) {
  return whole > 0 ? std::min(part / whole, 1.0) : 0;
}

const BoardLimit* board_limit(const PhaseResult& phase, Limiter cause) {
  const auto found = std::ranges::find(phase.board_limits, cause, &BoardLimit::cause);
  return found != phase.board_limits.end() ? &*found : nullptr;
}

bool clock_is_the_unknown(const PhaseResult& phase, const Usage& usage) {
  return phase.limiter == Limiter::kUnknown && usage.tensor >= kBusyTensor;
}

bool works_elsewhere(const PhaseResult& phase, const Sample& window) {
  return phase.host && phase.counts.empty() && cpu_capacity_ratio(*phase.host) < kMostIdleCores &&
         busy_cores_in(window) >= kLeastWorkingCores;
}

bool Usage::cpu_holds_gpu_up() const {
  // A thread that waits for the GPU spins, so only the CPU's load beyond the GPU's can be what the GPU waits for.
  return host ? host->cause != HostCause::kWaiting : cpu_cores >= (1 + busy) / 2;
}

Usage usage_of(PhaseResult& phase, const ProgramFacts& facts, const Sample& window) {
  constexpr double kSaturated = 0.95;
  Usage usage;
  usage.seconds = facts.working_seconds;
  if (phase.trace && phase.trace->complete) usage.traced = share_out(*phase.trace);
  if (phase.gpu && facts.hardware) {
    add_counters(usage, phase, *facts.hardware, window);
  } else {
    add_load(usage, phase, facts.load, window);
  }
  // The counters can see more launches than there are kernels.
  if (usage.traced) usage.launches_per_second = phase.trace->launches_per_second;
  usage.demand = usage.busy >= kSaturated ? usage.busy : usage.busy - usage.governor;

  const bool threads_known = phase.host && !works_elsewhere(phase, window);
  usage.cpu_cores = threads_known ? phase.host->running_cores : busy_cores_in(window);
  HostContext context{usage.busy_known ? std::optional(usage.busy) : std::nullopt, facts.frameworks,
                      !phase.counts.empty()};
  constexpr double kLeastBurstingRatio = 0.003;
  if (phase.pace && !phase.pace->item && usage.busy < kLeastBurstingRatio) phase.pace.reset();
  if (phase.pace && threads_known && !facts.has_own_counts && may_be_anothers_rhythm(phase)) phase.pace.reset();
  if (phase.pace) {
    add_pace(usage, phase, threads_known ? cpu_capacity_ratio(*phase.host) : board_cpu_capacity_ratio(window));
    context.missed_ratio = usage.missed_ratio;
    context.frames_per_second =
        phase.pace->free_per_second.value_or(phase.pace->per_second * (1 - phase.pace->missed_ratio));
  }
  if (threads_known) usage.host = diagnose_host(*phase.host, context);
  return usage;
}

}  // namespace jetwatt
