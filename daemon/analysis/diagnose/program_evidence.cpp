#include "daemon/analysis/diagnose/program_evidence.hpp"

#include <fmt/core.h>

#include "daemon/analysis/diagnose/limiter.hpp"

namespace jetwatt {
namespace {

using enum Limiter;

std::string busy_percent(double ratio) {
  return fmt::format("{:.{}f} %", ratio * 100, ratio < 0.095 ? 1 : 0);
}

void add_memory_evidence(std::vector<std::string>& evidence, const GpuResult& gpu, const Usage& usage,
                         Limiter limiter) {
  if (usage.dram) {
    evidence.push_back(fmt::format("DRAM moved {:.0f} GB/s: {:.0f} % of its peak while the GPU was busy",
                                   gpu.dram_bytes_per_second.value_or(0) / 1e9, *usage.dram * 100));
  }
  if (usage.emc) evidence.push_back(fmt::format("the memory controller was {:.0f} % busy", *usage.emc * 100));
  if (usage.l2 && (!usage.dram || limiter == kMemory)) {
    evidence.push_back(fmt::format("the L2 cache, which can be faster than the DRAM, moved {:.0f} GB/s",
                                   gpu.l2_bytes_per_second.value_or(0) / 1e9));
  }
  if (usage.dram || usage.emc) return;
  if (limiter == kMemory)
    evidence.emplace_back(
        "DRAM traffic cannot be read here, so the wait may be for the L2 cache as well as for the DRAM");
  if (limiter == kUnknown && usage.tensor < kBusyTensor)
    evidence.emplace_back("DRAM traffic cannot be read here, so a wait for memory cannot be told from slow kernels");
}

void add_sm_evidence(std::vector<std::string>& evidence, const GpuResult& gpu, const Usage& usage) {
  constexpr double kLeastToldRatio = 0.1;
  evidence.push_back(
      fmt::format("in that time, {:.0f} % of the SMs were in use", ratio_of(gpu.sm_active_ratio, usage.busy) * 100));
  if (usage.launches_per_second >= 1)
    evidence.back() += fmt::format(", by {:.0f} launches a second of {:.0f} µs each", usage.launches_per_second,
                                   usage.kernel_seconds() * 1e6);
  evidence.push_back(
      fmt::format("those SMs used their tensor cores in {:.0f} % of their cycles, and issued {:.0f} % of the "
                  "instructions that they can",
                  usage.tensor * 100, usage.issue * 100));
  if (usage.cuda_cores >= kLeastToldRatio && usage.tensor >= kLeastToldRatio / 2) {
    evidence.push_back(fmt::format("{:.0f} % of their cycles went to layers that computed without the tensor cores",
                                   usage.cuda_cores * 100));
  }
}

void add_counter_evidence(std::vector<std::string>& evidence, const PhaseResult& phase, const Usage& usage,
                          Limiter limiter) {
  const GpuResult& gpu = *phase.gpu;
  constexpr double kLeastToldCopies = 0.01;
  evidence.push_back(fmt::format("the GPU had work {} of the time", busy_percent(usage.busy)));
  if (usage.copies >= kLeastToldCopies)
    evidence.back() += fmt::format(", and did nothing but copy for {} of the time", busy_percent(usage.copies));
  if (usage.demand < 0.9 * usage.busy && limiter != kGpuUnused)
    evidence.back() += fmt::format("; at its full clock it would have work for {}", busy_percent(usage.demand));
  if (limiter != kGpuUnused && limiter != kCopies) {
    add_sm_evidence(evidence, gpu, usage);
    add_memory_evidence(evidence, gpu, usage, limiter);
  }
  if (const double foreign = phase.conditions.idle_gpu_load_ratio.value_or(0); foreign >= kLeastForeignLoad)
    evidence.push_back(fmt::format(
        "the GPU was {:.0f} % busy before the command began, and the counters include that work", foreign * 100));
}

void add_pace_evidence(std::vector<std::string>& evidence, const Pace& pace, const Usage& usage) {
  constexpr double kHalf = 0.5;
  const std::string events = pace.item ? "the counts of " + *pace.item : "the GPU's bursts of work";
  evidence.push_back(fmt::format("{} follow an outside rhythm of {:.1f} a second, and miss {}", events, pace.per_second,
                                 pace.missed_ratio > 0 ? busy_percent(pace.missed_ratio) + " of it" : "none"));
  if (pace.free_item) {
    evidence.push_back(fmt::format("the counts of {} come steadily, at {:.1f} a second, but follow no outside rhythm",
                                   *pace.free_item, pace.free_per_second.value_or(0)));
  }
  if (!usage.keeps_pace) return;
  const double used = 1 - pace.headroom_ratio.value_or(0);
  evidence.push_back(fmt::format("each takes the busier of the CPU and the GPU {:.1f} of its {:.1f} ms",
                                 used / pace.per_second * 1e3, 1e3 / pace.per_second));
  if (used > kHalf) evidence.back() += ", so a camera of twice that rate would lose every second frame";
  if (!usage.host) evidence.emplace_back("the CPU's load is the whole board's: --pid reads the program's own");
}

void add_cpu_evidence(std::vector<std::string>& evidence, const Usage& usage) {
  if (usage.host) {
    evidence.insert(evidence.end(), usage.host->evidence.begin(), usage.host->evidence.end());
  } else if (usage.cpu_cores) {
    evidence.push_back(fmt::format("the board's programs kept {:.1f} CPU cores busy", *usage.cpu_cores));
  }
}

}  // namespace

std::vector<std::string> program_evidence(const PhaseResult& phase, const Usage& usage, Limiter limiter) {
  std::vector<std::string> evidence;
  if (phase.pace) add_pace_evidence(evidence, *phase.pace, usage);
  if (phase.gpu) {
    add_counter_evidence(evidence, phase, usage, limiter);
  } else if (!usage.busy_known) {
    evidence.emplace_back("the GPU's load cannot be read here");
  } else if (usage.seconds > 0) {
    evidence.push_back(fmt::format("by the {}, the GPU had work {} of the {:.0f} s in which the program worked",
                                   usage.traced ? "trace" : "driver", busy_percent(usage.busy), usage.seconds));
  }
  if (usage.traced && (limiter == kHost || limiter == kCopies)) {
    evidence.push_back(fmt::format("without a kernel on the GPU, {} of the time went to copies, and {} to CUDA calls",
                                   busy_percent(usage.traced->copies), busy_percent(usage.traced->calls)));
  }
  const bool in_calls = phase.host && phase.host->cause == HostCause::kCudaCalls;
  if ((limiter == kHost && !in_calls) || limiter == kGpuUnused || limiter == kSwap) add_cpu_evidence(evidence, usage);
  if (limiter == kHost && usage.busy_known && !phase.gpu && !usage.traced)
    evidence.emplace_back("without the hardware counters or --trace, launches that are too small look the same");
  return evidence;
}

}  // namespace jetwatt
