#pragma once

// The kernels that several loads share. Compiled for the GPU too.

#include <cstddef>
#include <cstdint>

#include "workloads/cuda/launch.hpp"
#include "workloads/gemm/matrix.hpp"

namespace jetwatt::workloads::cuda {

struct CycleStamp {
  std::int64_t cycles = 0;
  std::int64_t nanoseconds = 0;
  std::uint32_t sm = 0;
};

// One stamp from each of `count` blocks. `stamps` may be pinned host memory.
void launch_stamps(CycleStamp* stamps, int count, CUstream stream);

// One thread waits for so many of its SM's cycles.
void launch_wait(std::int64_t cycles, CUstream stream);

struct Preemption {
  std::int64_t nanoseconds = 0;
  std::int64_t preempted_nanoseconds = 0;
};

// One thread reads the GPU's timer over and over. Where the timer jumps, another program had its turn on the GPU.
void launch_preemption_watch(Preemption* seen, CUstream stream);

// The bandwidth and transfer loads move a known pattern. Each copy advances it by one generation.
constexpr std::uint64_t kGenerationStep = 0xd6e8feb86659fd93;

// Both factors are odd, so a word that is misplaced, or left from another generation, is wrong. It is cheap enough
// that an Orin at its lowest clock still waits for DRAM.
JETWATT_HOST_DEVICE inline std::uint64_t pattern_word(std::uint64_t position, std::uint64_t generation) {
  return (position + 1) * 0x9e3779b97f4a7c15 + generation * kGenerationStep;
}

// Each queues one kernel. `bytes` is a multiple of 16.
void launch_pattern(void* to, std::size_t bytes, std::uint64_t generation, CUstream stream);
void launch_copy(void* to, const void* from, std::size_t bytes, CUstream stream);

// Copies `from` to `to`, one generation on, and adds to *right the bytes that were of `generation`.
void launch_advance(void* to, const void* from, std::size_t bytes, std::uint64_t generation, std::uint64_t* right,
                    CUstream stream);

constexpr int kPatternThreads = 256;
// Independent 16-byte loads, to cover the latency of DRAM.
constexpr int kPairsPerThread = 4;
constexpr std::size_t kPairBytes = sizeof(ulonglong2);

using StampKernel = void(CycleStamp* stamps);
using WaitKernel = void(std::int64_t cycles);
using PreemptionKernel = void(Preemption* seen);
using PatternKernel = void(ulonglong2* to, std::size_t pairs, std::uint64_t generation);
using CopyKernel = void(ulonglong2* to, const ulonglong2* from, std::size_t pairs);
using AdvanceKernel = void(ulonglong2* to, const ulonglong2* from, std::size_t pairs, std::uint64_t generation,
                           unsigned long long* right);

JETWATT_KERNEL(StampKernel, jetwatt_stamp);
JETWATT_KERNEL(WaitKernel, jetwatt_wait);
JETWATT_KERNEL(PreemptionKernel, jetwatt_preemption);
JETWATT_KERNEL(PatternKernel, jetwatt_pattern);
JETWATT_KERNEL(CopyKernel, jetwatt_copy);
JETWATT_KERNEL(AdvanceKernel, jetwatt_advance);

}  // namespace jetwatt::workloads::cuda
