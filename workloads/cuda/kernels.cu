#include "workloads/cuda/kernels.hpp"

namespace jetwatt::workloads::cuda {
namespace {

__device__ std::size_t first_pair(int pairs_per_thread) {
  return static_cast<std::size_t>(blockIdx.x) * kPatternThreads * pairs_per_thread + threadIdx.x;
}

__device__ std::int64_t timer_nanoseconds() {
  std::int64_t now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

}  // namespace

extern "C" {

__global__ void jetwatt_preemption(Preemption* seen) {
  constexpr std::int64_t kWatchNanoseconds = 250'000'000;
  // Far over the timer's step of up to a microsecond, and under two context switches.
  constexpr std::int64_t kLeastTurnNanoseconds = 30'000;
  // PTX does not define the timer's rate, so cycles end the watch too.
  constexpr std::int64_t kMostCycles = 600'000'000;
  const std::int64_t first_cycle = clock64();
  const std::int64_t start = timer_nanoseconds();
  std::int64_t last = start;
  std::int64_t preempted = 0;
  while (last - start < kWatchNanoseconds && clock64() - first_cycle < kMostCycles) {
    const std::int64_t now = timer_nanoseconds();
    if (now - last >= kLeastTurnNanoseconds) preempted += now - last;
    last = now;
  }
  seen->nanoseconds = last - start;
  seen->preempted_nanoseconds = preempted;
}

__global__ void jetwatt_wait(std::int64_t cycles) {
  const std::int64_t start = clock64();
  while (clock64() - start < cycles) {
  }
}

__global__ void jetwatt_stamp(CycleStamp* stamps) {
  CycleStamp stamp;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(stamp.sm));
  stamp.nanoseconds = timer_nanoseconds();
  stamp.cycles = clock64();
  stamps[blockIdx.x] = stamp;
}

__global__ void jetwatt_pattern(ulonglong2* to, std::size_t pairs, std::uint64_t generation) {
  const std::size_t pair = first_pair(1);
  if (pair < pairs) to[pair] = {pattern_word(2 * pair, generation), pattern_word(2 * pair + 1, generation)};
}

__global__ void jetwatt_copy(ulonglong2* __restrict__ to, const ulonglong2* __restrict__ from, std::size_t pairs) {
  const std::size_t pair = first_pair(1);
  if (pair < pairs) to[pair] = from[pair];
}

__global__ void __launch_bounds__(kPatternThreads)
    jetwatt_advance(ulonglong2* __restrict__ to, const ulonglong2* __restrict__ from, std::size_t pairs,
                    std::uint64_t generation, unsigned long long* right) {
  const std::size_t first = first_pair(kPairsPerThread);
  ulonglong2 loaded[kPairsPerThread];
#pragma unroll
  for (int load = 0; load < kPairsPerThread; ++load) {
    const std::size_t pair = first + load * kPatternThreads;
    loaded[load] = from[pair < pairs ? pair : pairs - 1];
  }
  bool all_right = true;
#pragma unroll
  for (int load = 0; load < kPairsPerThread; ++load) {
    const std::size_t pair = first + load * kPatternThreads;
    if (pair >= pairs) break;
    all_right &= loaded[load].x == pattern_word(2 * pair, generation) &&
                 loaded[load].y == pattern_word(2 * pair + 1, generation);
    to[pair] = {loaded[load].x + kGenerationStep, loaded[load].y + kGenerationStep};
  }
  // Counting what is right, rather than what is wrong, also catches a block that never ran.
  if (__syncthreads_and(all_right) == 0 || threadIdx.x != 0) return;
  constexpr std::size_t kBlockPairs = kPatternThreads * kPairsPerThread;
  atomicAdd(right, (pairs - first < kBlockPairs ? pairs - first : kBlockPairs) * kPairBytes);
}

}  // extern "C"

}  // namespace jetwatt::workloads::cuda
