#include "daemon/analysis/diagnose/program.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/analysis/diagnose/board_limits.hpp"
#include "daemon/analysis/diagnose/limiter.hpp"
#include "daemon/analysis/measure/peak.hpp"

namespace jetwatt {
namespace {

using enum Limiter;

constexpr double kLeastBoardLoss = 0.03;
constexpr double kWaitingRatio = 0.7;  // A GPU that is less busy than this waits for the host.

double ratio_of(double part, double whole) {
  return whole > 0 ? std::min(part / whole, 1.0) : 0;
}

// What the counters say, each against the step before it.
struct Usage {
  double busy = 0;
  double clock = 1;   // Counted, against the cap.
  double demand = 0;  // How busy the GPU would be if the governor gave it the full clock.
  double sms = 0;     // Of the busy time.
  double tensor = 0;  // Of the time that SMs were in use.
  double issue = 0;   // Likewise.
  double launches_per_second = 0;
  // Against the DRAM's peak, while the GPU was busy.
  std::optional<double> dram;
  std::optional<double> l2;
  std::optional<double> emc;

  double kernel_seconds() const { return launches_per_second > 0 ? busy / launches_per_second : 1; }
};

// The board's costliest cause in the working part.
std::pair<Limiter, double> worst_board_loss(const PhaseResult& phase, double working_seconds) {
  std::pair worst{kNone, 0.0};
  for (const auto& limit : phase.board_limits) {
    const double share = ratio_of(limit.lost_seconds.value_or(0), working_seconds);
    if (type_of(limit.cause).outranks_kernel && share > worst.second) worst = {limit.cause, share};
  }
  return worst;
}

double demand_of(double busy, double clock, const Sample& window) {
  constexpr double kSaturated = 0.95;
  const bool cut = window.thermally_throttled.max > 0 || window.power_capped.max > 0;
  return cut || busy >= kSaturated ? busy : busy * clock;
}

Usage usage_of(const PhaseResult& phase, const WorkloadResult& workload, const Sample& window) {
  const GpuResult& gpu = *phase.gpu;
  Usage usage{.busy = std::min(gpu.busy_ratio, 1.0),
              .clock = ratio_of(gpu.clock_hertz, workload.clock_cap_hertz.value_or(gpu.clock_hertz)),
              .sms = ratio_of(gpu.sm_active_ratio, gpu.busy_ratio),
              .tensor = ratio_of(gpu.tensor_active_ratio, gpu.sm_active_ratio),
              .issue = ratio_of(gpu.issue_ratio, gpu.sm_active_ratio),
              .launches_per_second = gpu.launches_per_second};
  usage.demand = demand_of(usage.busy, usage.clock, window);
  const auto& table = phase.conditions.datasheet_bytes_per_second;
  if (const auto peak = table ? table : workload.hardware->memory_bytes_per_second) {
    if (gpu.l2_bytes_per_second) usage.l2 = *gpu.l2_bytes_per_second / usage.busy / *peak;
    if (gpu.dram_bytes_per_second) usage.dram = *gpu.dram_bytes_per_second / usage.busy / *peak;
  }
  // The memory controller is read through the whole run, and is all but idle outside the working part.
  if (const Level& emc = window.emc_load_ratio)
    usage.emc = std::min(emc.mean * window.seconds / gpu.working_seconds, emc.max);
  return usage;
}

// For a GPU whose SMs are in use, but whose tensor cores mostly are not.
Limiter memory_or_cores(const Usage& usage) {
  const bool tensor_idle = usage.tensor < 0.05;
  const bool stalled = usage.issue < 0.5;
  // Layers differ, so a mean well under the peak can still be the busiest part of the GPU.
  const auto limits = [&](double share) {
    return share >= 0.55 || share >= std::max({0.35, usage.issue, usage.tensor});
  };
  const auto dram = usage.dram ? usage.dram : usage.emc;
  if (dram && limits(*dram)) return kMemory;
  // SMs that mostly wait, while data streams through the L2 cache, wait for that data.
  if (stalled && usage.tensor < 0.25 && usage.l2 >= 0.8) return kMemory;
  // All DRAM traffic passes through the L2 cache, so that cache's traffic is the most that it can be.
  const bool computes = usage.issue >= 0.75 || (!stalled && usage.l2.value_or(1) < 0.85);
  if (!dram && !computes && limits(usage.l2.value_or(1))) return kUnknown;
  return tensor_idle ? kCudaCores : kKernel;
}

// Nothing if the tensor cores are kept busy.
std::optional<Limiter> cause_in_program(const Usage& usage) {
  constexpr double kFewSms = 0.5;
  // Launching a kernel takes the CPU several microseconds, so one thread cannot keep shorter kernels coming.
  constexpr double kShortKernelSeconds = 15e-6;
  constexpr double kManyLaunchesPerSecond = 10e3;
  constexpr double kBusyTensor = 0.5;
  const bool waits = usage.demand < kWaitingRatio;
  if (usage.sms < kFewSms && (!waits || usage.sms < usage.demand)) return kSmallKernels;
  if (usage.launches_per_second >= kManyLaunchesPerSecond && usage.kernel_seconds() < kShortKernelSeconds && waits)
    return kSmallKernels;
  if (waits) return kHost;
  if (usage.tensor < kBusyTensor) return memory_or_cores(usage);
  return std::nullopt;
}

Limiter choose_for_program(const PhaseResult& phase, const WorkloadResult& workload, const Usage& usage) {
  constexpr double kFullTensor = 0.8;
  const auto own = cause_in_program(usage);
  // The counters are of the whole GPU, so they describe the other program if that one dominates.
  const double foreign = phase.conditions.idle_gpu_load_ratio.value_or(0);
  if (foreign >= kLeastForeignLoad && (!own || foreign >= usage.busy / 2)) return kContention;
  if (own) return *own;
  if (const auto [cause, share] = worst_board_loss(phase, phase.gpu->working_seconds); share >= kLeastBoardLoss)
    return cause;
  if (usage.busy < 0.9) return kHost;
  if (workload.gap && workload.gap->mode < 1 - kLeastBoardLoss) return kModeCap;
  return usage.sms * usage.tensor >= kFullTensor ? kNone : kKernel;
}

void add_memory_evidence(std::vector<std::string>& evidence, const GpuResult& gpu, const Usage& usage,
                         Limiter limiter) {
  if (usage.dram) {
    evidence.push_back(fmt::format("DRAM moved {:.0f} GB/s: {:.0f} % of its peak while the GPU was busy",
                                   gpu.dram_bytes_per_second.value_or(0) / 1e9, *usage.dram * 100));
  }
  if (usage.emc) evidence.push_back(fmt::format("the memory controller was {:.0f} % busy", *usage.emc * 100));
  if (usage.l2 && (!usage.dram || limiter == kMemory)) {
    evidence.push_back(
        fmt::format("the L2 cache moved {:.0f} GB/s: {:.2f} times the DRAM's peak while the GPU was busy",
                    gpu.l2_bytes_per_second.value_or(0) / 1e9, *usage.l2));
  }
  if (usage.dram || usage.emc) return;
  if (limiter == kMemory)
    evidence.emplace_back(
        "DRAM traffic cannot be read here, so the wait may be for the L2 cache as well as for the DRAM");
  if (limiter == kUnknown)
    evidence.emplace_back("DRAM traffic cannot be read here, so a wait for memory cannot be told from slow kernels");
}

std::vector<std::string> counter_evidence(const PhaseResult& phase, const Usage& usage, Limiter limiter) {
  std::vector<std::string> evidence{fmt::format("the GPU had work {:.0f} % of the time", usage.busy * 100)};
  if (usage.demand < 0.9 * usage.busy)
    evidence.back() += fmt::format(", which would be {:.0f} % at its full clock", usage.demand * 100);
  evidence.push_back(fmt::format("in that time, {:.0f} % of the SMs were in use", usage.sms * 100));
  if (usage.launches_per_second >= 1)
    evidence.back() += fmt::format(", by {:.0f} launches a second of {:.0f} µs each", usage.launches_per_second,
                                   usage.kernel_seconds() * 1e6);
  evidence.push_back(
      fmt::format("those SMs used their tensor cores in {:.0f} % of their cycles, and issued {:.0f} % of the "
                  "instructions that they can",
                  usage.tensor * 100, usage.issue * 100));
  add_memory_evidence(evidence, *phase.gpu, usage, limiter);
  if (const double foreign = phase.conditions.idle_gpu_load_ratio.value_or(0); foreign >= kLeastForeignLoad)
    evidence.push_back(fmt::format(
        "the GPU was {:.0f} % busy before the command began, and the counters include that work", foreign * 100));
  return evidence;
}

// What the author of a program can do about its limiter.
struct RemedyRow {
  Limiter limiter;
  const char* general;
  const char* pytorch = nullptr;
  const char* tensorrt = nullptr;
  const char* onnx_runtime = nullptr;
};

constexpr RemedyRow kProgramRemedies[] = {
    {kHost,
     "the GPU waits for the CPU or for input. Unless a camera sets the pace, prepare the next input while the GPU "
     "works",
     "load with `DataLoader(num_workers=..., pin_memory=True)`, copy with `non_blocking=True`, and keep `.item()` and "
     "`.cpu()` out of the loop",
     "enqueue the next input before waiting for the last result, and resize and normalise on the GPU",
     "keep inputs and outputs on the GPU with `io_binding()`, and look in the verbose log for nodes that run on the "
     "CPU"},
    {kSmallKernels,
     "each launch has too little work for this GPU: use a larger batch, or launch the kernels together as a CUDA graph",
     "use `torch.compile(model, mode=\"reduce-overhead\")`, or capture the step with `torch.cuda.graph`",
     "build the engine for a larger batch, and launch it as a graph, as `trtexec --useCudaGraph` does",
     "set `enable_cuda_graph` and use `io_binding()`, or put `TensorrtExecutionProvider` first, which fuses layers"},
    {kCudaCores,
     "the tensor cores are idle: run matrix products and convolutions in fp16, bf16 or int8, with sizes that are "
     "multiples of 8",
     "run under `torch.autocast(\"cuda\", dtype=torch.float16)`, with `channels_last` for convolutions. To keep fp32 "
     "tensors, call `torch.set_float32_matmul_precision(\"high\")`",
     "build with `trtexec --fp16` or `BuilderFlag.FP16`; a strongly typed network needs an fp16 model instead",
     "convert the model to fp16, or put `TensorrtExecutionProvider` first with `trt_fp16_enable`. In the CUDA "
     "provider, `cudnn_conv_algo_search` is `EXHAUSTIVE` by default and can settle on a convolution without tensor "
     "cores: time `HEURISTIC` and `DEFAULT` too"},
    {kMemory,
     "the GPU waits for data: move fewer bytes with a narrower precision or fused layers, reuse the weights with a "
     "larger batch, and use a power mode with the full memory clock",
     "fuse element-wise steps with `torch.compile`, use `channels_last`, and quantise a language model's weights",
     "build with `--fp16` or `--int8`, and for a larger batch",
     "use an fp16 or quantised model with `ORT_ENABLE_ALL`, or put `TensorrtExecutionProvider` first, which fuses "
     "layers"},
    {kKernel,
     "the kernels use the tensor cores only in part: find the slowest layers, and give them sizes that are multiples "
     "of 8",
     "set `torch.backends.cudnn.benchmark = True`, try `torch.compile`, and list the layers with `torch.profiler`",
     "list the layers with `trtexec --dumpProfile`",
     "list the layers with `enable_profiling`, and time each value of `cudnn_conv_algo_search`"},
    {kUnknown, "double the batch: if each item then gets much cheaper, the GPU was waiting for memory"},
};

WorkloadResult& program_of(PhaseResult& phase) {
  if (phase.workloads.empty()) phase.workloads.emplace_back().details = ProgramDetails{};
  return phase.workloads.front();
}

void name_program_limiter(PhaseResult& phase, Limiter limiter, std::vector<std::string> evidence) {
  WorkloadResult& workload = program_of(phase);
  phase.limiter = workload.limiter = limiter;
  workload.diagnosis = Diagnosis{.evidence = std::move(evidence)};
  auto& remedies = workload.details.emplace<ProgramDetails>().framework_remedies;
  const RemedyRow* row = std::ranges::find(kProgramRemedies, limiter, &RemedyRow::limiter);
  const bool listed = row != std::end(kProgramRemedies);
  workload.diagnosis->remedy = listed ? row->general : remedy_for(limiter, phase.conditions);
  if (listed && row->pytorch != nullptr)
    remedies = {{"PyTorch", row->pytorch}, {"TensorRT", row->tensorrt}, {"ONNX Runtime", row->onnx_runtime}};
  for (const auto& limit : phase.board_limits) {
    for (const auto& line : limit.evidence) workload.diagnosis->evidence.push_back("in the whole run, " + line);
    const double share =
        ratio_of(limit.lost_seconds.value_or(0), phase.gpu ? phase.gpu->working_seconds : phase.seconds);
    if (limit.remedy && share >= kLeastBoardLoss) workload.diagnosis->remedies[name(limit.cause)] = *limit.remedy;
  }
}

}  // namespace

void diagnose_program(PhaseResult& phase, const workloads::Hardware& hardware, workloads::Precision precision,
                      const Sample& window) {
  if (!phase.gpu || phase.gpu->working_seconds <= 0) return;
  GpuResult& gpu = *phase.gpu;
  WorkloadResult& workload = program_of(phase);
  workload.hardware = hardware;
  workload.precision = precision;
  workload.clock_cap_hertz = window.gpu_cap_hertz ? std::optional(window.gpu_cap_hertz.max) : hardware.max_hertz;
  phase.counted_clock_hertz = workload.counted_clock_hertz = gpu.clock_hertz;
  workload.busy_ratio = std::min(gpu.busy_ratio, 1.0);
  const Usage usage = usage_of(phase, workload, window);

  // fp32 reaches the tensor cores only as tf32.
  const auto tensor_precision = precision == workloads::Precision::kFp32 ? workloads::Precision::kTf32 : precision;
  if (const auto each = operations_per_cycle(hardware.architecture, tensor_precision);
      each && workload.clock_cap_hertz > 0) {
    gpu.tensor_ops_per_second = hardware.sms * *each * gpu.clock_hertz * gpu.tensor_active_ratio;
    WorkloadResult on_tensor_cores = workload;
    on_tensor_cores.ops_per_second = gpu.tensor_ops_per_second;
    on_tensor_cores.peak_ops_per_second = hardware.sms * *each * *workload.clock_cap_hertz;
    if ((workload.gap = gap_of(on_tensor_cores, phase.conditions)) && usage.sms > 0) {
      workload.gap->sms = usage.sms;
      workload.gap->tensor = workload.gap->kernel / usage.sms;
    }
  }
  const Limiter limiter = choose_for_program(phase, workload, usage);
  name_program_limiter(phase, limiter, counter_evidence(phase, usage, limiter));
}

void diagnose_program_roughly(PhaseResult& phase, const std::optional<GpuResult>& load, const Sample& window) {
  // The driver's load is a mean of up to a second, which blurs a shorter part, and a desktop at rest shows a little.
  constexpr double kLeastWorkingSeconds = 4;
  const bool works = load && load->working_seconds >= kLeastWorkingSeconds && load->busy_ratio >= kLeastForeignLoad;
  const auto [cause, share] = worst_board_loss(phase, works ? load->working_seconds : window.seconds);
  const double busy = works ? load->busy_ratio : 1;
  if (busy < kWaitingRatio && 1 - busy > share) {
    return name_program_limiter(
        phase, kHost,
        {fmt::format("by the driver, the GPU had work {:.0f} % of the {:.0f} s in which the program worked", busy * 100,
                     load->working_seconds),
         "without the hardware counters, launches that are too small look the same"});
  }
  if (share >= kLeastBoardLoss) name_program_limiter(phase, cause, {});
}

}  // namespace jetwatt
