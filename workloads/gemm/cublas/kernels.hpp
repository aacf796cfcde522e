#pragma once

// Each function queues one kernel on `stream`. Pointers are to device memory. Compiled for the GPU too.

#include "workloads/cuda/launch.hpp"
#include "workloads/gemm/inputs.hpp"
#include "workloads/gemm/sample.hpp"

namespace jetwatt::workloads::cuda {

void launch_fill(const Matrix& matrix, const Inputs& inputs, CUstream stream);

// Inverts the lowest bit of the region's last element.
void launch_flip(const Matrix& matrix, const Region& region, CUstream stream);

// Adds the region's terms of the checksum to *sum. Then, unless `poison_seed` is 0, it poisons one element in every
// 4 KiB that it has read, at places that follow from the seed. The region starts on a 16-byte boundary.
// A check that is `overlapped` with a product leaves that product's inputs in the L2 cache.
void launch_check(const Matrix& matrix, const Region& region, std::uint64_t poison_seed, std::uint64_t* sum,
                  bool overlapped, CUstream stream);

// Writes kSampleCount samples.
void launch_sampling(const Operands& operands, const Region& within, Sample* samples, CUstream stream);

constexpr int kThreads = 256;
constexpr int kWarpThreads = 32;
// Independent 16-byte loads, to cover the latency of DRAM and to keep the atomic additions few.
constexpr int kLoadsPerThread = 8;
// A thread block of the check reads so many 16-byte pairs of words down each of so many columns.
constexpr int kCheckPairs = 64;
constexpr int kCheckColumns = kThreads / kCheckPairs * kLoadsPerThread;

// A region of the output, in 16-byte pairs of words.
struct Pairs {
  ulonglong2* matrix;
  std::int64_t first;
  std::int64_t stride;
  int rows;
  int columns;
};

using FlipKernel = void(unsigned char* byte);
using CheckKernel = void(Pairs pairs, int element_bytes, std::uint64_t poison_seed, unsigned long long* total);
using FillKernel = void(Matrix matrix, Inputs inputs);
using SampleKernel = void(Operands operands, Region within, Sample* samples);

JETWATT_KERNEL(FlipKernel, jetwatt_flip);
JETWATT_KERNEL(CheckKernel, jetwatt_check_alone);
JETWATT_KERNEL(CheckKernel, jetwatt_check_overlapped);
JETWATT_KERNEL(FillKernel, jetwatt_fill_float);
JETWATT_KERNEL(FillKernel, jetwatt_fill_half);
JETWATT_KERNEL(FillKernel, jetwatt_fill_bfloat);
JETWATT_KERNEL(FillKernel, jetwatt_fill_fp8);
JETWATT_KERNEL(FillKernel, jetwatt_fill_int8);
JETWATT_KERNEL(FillKernel, jetwatt_fill_int32);
JETWATT_KERNEL(SampleKernel, jetwatt_sample_float);
JETWATT_KERNEL(SampleKernel, jetwatt_sample_half);
JETWATT_KERNEL(SampleKernel, jetwatt_sample_bfloat);
JETWATT_KERNEL(SampleKernel, jetwatt_sample_fp8);
JETWATT_KERNEL(SampleKernel, jetwatt_sample_int8);
JETWATT_KERNEL(SampleKernel, jetwatt_sample_int32);

}  // namespace jetwatt::workloads::cuda
