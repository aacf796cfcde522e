#include "daemon/analysis/diagnose/program_answer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "text/strings.hpp"

namespace jetwatt {
namespace {

using enum Limiter;

struct Sentence {
  std::string cause;  // It begins with a word of jetwatt's own, never with a name.
  std::string remedy;
  std::optional<std::string> culprit;
};

// How a limiter reads in the answer.
struct AnswerRow {
  Limiter limiter;
  const char* cause;
  const char* remedy;
  const char* of_kernel = nullptr;  // Follows "the kernel K takes 61 % of the GPU's time".
};

constexpr AnswerRow board_row(Limiter limiter, const char* remedy) {
  return {limiter, type_of(limiter).cause, remedy};
}

constexpr AnswerRow kAnswerRows[] = {
    board_row(kModeCap, "choose a faster one with `sudo nvpmodel -m ID`"),
    board_row(kPowerCap, "only a higher limit, or a narrower precision, runs faster"),
    board_row(kOverCurrent, "lighten the load on the CPU and memory, or take a lower clock"),
    board_row(kUnderVoltage, kSupplyRemedy),
    board_row(kThermal, kCoolingRemedy),
    board_row(kGovernor, "pin it with `sudo jetson_clocks`"),
    board_row(kDroop, "check the supply and its cable"),
    {kMemoryClock, "waits for a memory whose clock is under the mode's", "set the power mode again",
     "waiting for a memory whose clock is under the mode's"},
    {kMemory, "waits for memory", "move fewer bytes, with fused layers or quantised weights", "waiting for memory"},
    {kCudaCores, "computes mostly on CUDA cores", "run that work in fp16, bf16 or tf32, on the tensor cores",
     "on CUDA cores"},
    {kSmallKernels, "gets too little work with each launch", "use a larger batch, or a CUDA graph",
     "with too little work in each launch"},
    {kKernel, "uses its tensor cores only in part", "change the shape or the algorithm of the slowest layer",
     "using the tensor cores only in part"},
    {kUnknown, "either waits for memory or runs slow kernels", "try twice the batch, which helps only with memory"},
    {kNone, "uses its tensor cores well", "only less work, or a narrower precision, runs faster"},
};

constexpr AnswerRow kUnknownClockRow{kUnknown, "a low GPU clock, which neither the power nor a temperature explains,",
                                     "no remedy is known"};

const AnswerRow& answer_row(Limiter limiter) {
  return *std::ranges::find(kAnswerRows, limiter, &AnswerRow::limiter);
}

std::string in_percent(double ratio) {
  return fmt::format("{:.0f} %", ratio * 100);
}

// The costliest kernel that has this limiter, unless it is far cheaper than the costliest of all.
const TracedKernel* kernel_behind(const PhaseResult& phase, const Usage& usage, std::optional<Limiter> limiter) {
  constexpr double kLeastRatioOfCostliest = 0.3;
  if (!usage.traced || phase.trace->kernels.empty()) return nullptr;
  const auto& kernels = phase.trace->kernels;
  const auto found = std::ranges::find(kernels, limiter == kMemoryClock ? kMemory : limiter, &TracedKernel::limiter);
  const bool fits = limiter && found != kernels.end() && found->seconds >= kLeastRatioOfCostliest * kernels[0].seconds;
  return fits ? &*found : kernels.data();
}

std::string takes(const TracedKernel& kernel) {
  return fmt::format("the kernel {} takes {} of the GPU's time", kernel.name, in_percent(kernel.gpu_time_ratio));
}

Sentence with_costliest_kernel(Sentence sentence, const PhaseResult& phase, const Usage& usage) {
  if (const TracedKernel* kernel = kernel_behind(phase, usage, std::nullopt)) {
    sentence.cause += ", and " + takes(*kernel);
    sentence.culprit = kernel->name;
  }
  return sentence;
}

bool rhythm_is_of_one_count_among_several(const PhaseResult& phase) {
  return phase.counts.size() > 1 && phase.pace->item;
}

// What keeps the rhythm, or misses it.
std::string subject_of_rhythm(const PhaseResult& phase) {
  return rhythm_is_of_one_count_among_several(phase) ? "the count " + *phase.pace->item : "the program";
}

Sentence of_board(const PhaseResult& phase, const Usage& usage, const AnswerRow& row) {
  const auto& gap = phase.workloads.front().gap;
  double lost = usage.governor;
  if (row.limiter == kModeCap && gap) {
    lost = 1 - gap->mode;
  } else if (const BoardLimit* limit = board_limit(phase, row.limiter); limit != nullptr && limit->lost_seconds) {
    lost = std::max(row.limiter == kGovernor ? lost : 0,
                    ratio_of(*limit->lost_seconds, usage.seconds > 0 ? usage.seconds : phase.seconds));
  }
  return with_costliest_kernel({fmt::format("{} costs {} of the time", row.cause, in_percent(lost)), row.remedy}, phase,
                               usage);
}

// Only products and convolutions have a way onto the tensor cores.
bool multiplies_matrices(const std::string& kernel) {
  const std::string name = text::lower(kernel);
  return std::ranges::any_of(
      std::array{"gemm", "gemv", "mma", "conv", "winograd", "cudnn", "fft", "dot", "attention", "fmha"},
      [&](const char* word) { return name.find(word) != std::string::npos; });
}

Sentence of_kernels(const PhaseResult& phase, const Usage& usage, const AnswerRow& row) {
  const TracedKernel* kernel = kernel_behind(phase, usage, row.limiter);
  const Limiter of_kernel = row.limiter == kMemoryClock ? kMemory : row.limiter;
  const bool needs_cuda_cores = row.limiter == kCudaCores && kernel != nullptr && !multiplies_matrices(kernel->name);
  const char* remedy = needs_cuda_cores ? "give that step less data, or fuse it with its neighbours" : row.remedy;
  // Many small launches are the fault, whichever is the costliest.
  if (kernel != nullptr && row.of_kernel != nullptr && kernel->limiter == of_kernel && of_kernel != kSmallKernels)
    return {takes(*kernel) + ", " + row.of_kernel, remedy, kernel->name};
  Sentence sentence{fmt::format("the GPU, busy {} of the time, {}", in_percent(usage.busy), row.cause), remedy};
  if (row.limiter == kSmallKernels && usage.launches_per_second >= 1) {
    sentence.cause +=
        fmt::format(" ({:.0f} a second, of {:.0f} µs each)", usage.launches_per_second, usage.kernel_seconds() * 1e6);
  }
  if (!phase.trace && row.limiter != kNone && row.limiter != kSmallKernels)
    sentence.remedy += "; `exec --trace` names the kernel";
  return with_costliest_kernel(sentence, phase, usage);
}

Sentence of_copies(const PhaseResult& phase, const Usage& usage) {
  constexpr const char* kCopyLess = "keep data on the GPU between steps";
  if (!usage.traced || phase.trace->copies.empty()) {
    return {fmt::format("the GPU spends {} of its busy time on copies alone",
                        in_percent(ratio_of(usage.copies, usage.busy))),
            fmt::format("{}, and use pinned host memory", kCopyLess)};
  }
  const TracedCopy& copy = phase.trace->copies.front();
  return {fmt::format("copies take {} of the time, most of all \"{}\" with {} each", in_percent(usage.traced->copies),
                      copy.name, text::prefixed(copy.bytes / std::max(copy.count, 1.0), "B")),
          fmt::format("{}{}", copy.pageable ? "use pinned host memory, or " : "", kCopyLess), copy.name};
}

Sentence of_calls(const PhaseResult& phase, const Usage& usage) {
  const TracedCall& call = *std::ranges::max_element(phase.trace->calls, {}, &TracedCall::gpu_idle_ratio);
  return {fmt::format("the GPU waits for CUDA calls {} of the time, most of all for {} ({:.0f} a second)",
                      in_percent(usage.traced->calls), call.name, call.count / usage.seconds),
          call.kind == CallKind::kAllocates ? "allocate once, and reuse the memory"
                                            : "read results back in one piece, and wait once for each frame",
          call.name};
}

// The threads' shares are means, in which a few long frames are lost. Only the user knows what each count is of.
std::optional<Sentence> of_waiting_with_rhythm(const PhaseResult& phase, const Usage& usage) {
  const Pace& pace = *phase.pace;
  if (pace.stalled_seconds > 0) {
    return Sentence{fmt::format("until then it kept an outside rhythm of {:.1f} a second", pace.per_second),
                    "unless that work was done, look at its source, and at the threads in `jetwatt export RUN -o "
                    "FILE.json`"};
  }
  const ThreadUse& busiest = phase.host->threads.front();
  const std::string thread = fmt::format("the busiest thread, {}, runs only {} of the time", title_of(busiest),
                                         in_percent(busiest.running_ratio));
  if (pace.free_item)
    return Sentence{thread, fmt::format("if {} should be faster, find its slowest step with a timer", *pace.free_item)};
  if (usage.missed_ratio <= 0) return std::nullopt;
  if (rhythm_is_of_one_count_among_several(phase) && !usage.suspected_camera)
    return Sentence{thread, "if every frame should be counted, find the slow step with a timer"};
  return Sentence{"some step takes longer than a frame, though " + thread,
                  "find it with a timer around each step, and shorten it or give it a thread of its own"};
}

Sentence of_host(const PhaseResult& phase, const Usage& usage) {
  if (phase.host && phase.host->cause == HostCause::kCudaCalls) return of_calls(phase, usage);
  if (!usage.host) {
    return {fmt::format("the GPU waits for the CPU or for input {} of the time", in_percent(1 - usage.busy)),
            "name the thread with `jetwatt profile --pid PID`"};
  }
  if (usage.host->cause == HostCause::kWaiting && phase.pace && !phase.host->threads.empty()) {
    if (const auto sentence = of_waiting_with_rhythm(phase, usage)) return *sentence;
  }
  return {usage.host->culprit, usage.host->short_remedy, usage.host->thread};
}

Sentence of_unused_gpu(const PhaseResult& phase, const Usage& usage) {
  Sentence sentence{fmt::format("the GPU is unused, while {:.1f} CPU cores work", usage.cpu_cores.value_or(0))};
  if (usage.host && usage.host->cause != HostCause::kWaiting) {
    sentence = of_host(phase, usage);
    sentence.cause = "the GPU is unused while " + sentence.cause;
  }
  sentence.remedy = "if the GPU should do that work, check that the framework was built with CUDA for this JetPack";
  return sentence;
}

Sentence without_limiter(const PhaseResult& phase, const Usage& usage) {
  constexpr double kLeastBusyRatio = 0.3;
  if (!usage.busy_known && phase.seconds >= kLeastJudgedSeconds)
    return {"the GPU's load cannot be read, so no culprit is named", "`jetwatt check` says why"};
  if (usage.busy < kLeastBusyRatio || usage.seconds < kLeastJudgedSeconds)
    return {"there was too little work to name a culprit", "let the program work for 5 s or more"};
  const std::string busy = fmt::format("the GPU is busy {} of the time", in_percent(usage.busy));
  for (const Limiter cause : {kUnderVoltage, kOverCurrent}) {
    const BoardLimit* limit = board_limit(phase, cause);
    if (limit == nullptr || limit->lost_seconds || !limit->events_per_second) continue;
    const AnswerRow& row = answer_row(cause);
    return {fmt::format("{}, and {} slows it {:.0f} times a second, at an unknown cost", busy, row.cause,
                        *limit->events_per_second),
            row.remedy};
  }
  return with_costliest_kernel({busy, "only its hardware counters tell why, and --counters on says what they need"},
                               phase, usage);
}

Sentence sentence_of(const PhaseResult& phase, const Usage& usage) {
  if (!phase.limiter) return without_limiter(phase, usage);
  switch (*phase.limiter) {
    case kPaced:
      return {fmt::format("{} keeps an outside rhythm of {:.1f} a second, with {} of the time to spare",
                          subject_of_rhythm(phase), phase.pace->per_second,
                          in_percent(phase.pace->headroom_ratio.value_or(0))),
              "nothing holds it back"};
    case kHost:
      return of_host(phase, usage);
    case kCopies:
      return of_copies(phase, usage);
    case kGpuUnused:
      return of_unused_gpu(phase, usage);
    case kSwap:
      return {fmt::format("the board swaps, and the GPU waits {} of the time", in_percent(1 - usage.busy)),
              "use a smaller model or batch, or stop other programs and the desktop"};
    case kContention:
      return {fmt::format("another program kept the GPU {} busy before this one began",
                          in_percent(phase.conditions.idle_gpu_load_ratio.value_or(0))),
              "stop it, and measure again"};
    default:
      break;
  }
  if (clock_is_the_unknown(phase, usage)) return of_board(phase, usage, kUnknownClockRow);
  const AnswerRow& row = answer_row(*phase.limiter);
  const bool is_of_board = row.limiter == kModeCap || (type_of(row.limiter).outranks_kernel && row.limiter != kUnknown);
  return is_of_board ? of_board(phase, usage, row) : of_kernels(phase, usage, row);
}

std::string missed_frames(const PhaseResult& phase, const Usage& usage) {
  if (!phase.pace) return {};
  const Pace& pace = *phase.pace;
  const std::string subject = subject_of_rhythm(phase);
  if (pace.stalled_seconds > 0)
    return fmt::format("no {} was counted in the last {:.1f} s, and ", pace.item.value_or("item"),
                       pace.stalled_seconds);
  if (pace.free_item) {
    return fmt::format("{} follows an outside rhythm of {:.1f} a second, but {} runs free at {:.1f}, and ", subject,
                       pace.per_second, *pace.free_item, pace.free_per_second.value_or(0));
  }
  if (usage.missed_ratio <= 0) return {};
  if (usage.suspected_camera) {
    return fmt::format("{} keeps {:.1f} a second, but would miss {} of a camera's {:.0f}, and ", subject,
                       pace.per_second, in_percent(usage.missed_ratio), *usage.suspected_camera);
  }
  return fmt::format("{} misses {:.1f} % of {:.1f} frames a second, and ", subject, usage.missed_ratio * 100,
                     pace.per_second);
}

}  // namespace

void answer_program(PhaseResult& phase, const Usage& usage) {
  const Sentence sentence = sentence_of(phase, usage);
  const std::string words = fmt::format("{}{}: {}.", missed_frames(phase, usage), sentence.cause, sentence.remedy);
  phase.answer = text::upper(words.substr(0, 1)) + words.substr(1);
  phase.culprit = sentence.culprit;
}

}  // namespace jetwatt
