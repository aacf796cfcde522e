#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "workloads/gemm/cublas/kernels.hpp"

namespace jetwatt::workloads::cuda {
namespace {

__device__ std::int64_t thread_index() {
  return static_cast<std::int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}

template <class Value>
__device__ __forceinline__ void fill(Matrix matrix, Inputs inputs) {
  const std::int64_t index = thread_index();
  if (index >= matrix.elements()) return;
  Value& value = static_cast<Value*>(matrix.data)[matrix.offset(index)];
  if constexpr (std::is_integral_v<Value>) {
    value = inputs.integer_at(index);
  } else {
    value = Value(inputs.at(index));
  }
}

// From 0 to count - 1.
__device__ int pick(std::uint64_t bits, int count) {
  return static_cast<int>(__umulhi(static_cast<unsigned>(bits), count));
}

template <bool Streaming>
__device__ __forceinline__ void check(Pairs pairs, int element_bytes, std::uint64_t poison_seed,
                                      unsigned long long* total) {
  // The last columns first: the product wrote them last, so they may still be in the L2 cache.
  const int first_column =
      static_cast<int>((gridDim.y - 1 - blockIdx.y) * kCheckColumns + threadIdx.x / kCheckPairs * kLoadsPerThread);
  const int row = static_cast<int>(blockIdx.x * kCheckPairs + threadIdx.x % kCheckPairs);
  const int columns = row < pairs.rows ? min(pairs.columns - first_column, kLoadsPerThread) : 0;
  const std::int64_t first = pairs.first + first_column * pairs.stride + row;
  ulonglong2 loaded[kLoadsPerThread];
#pragma unroll
  for (int load = 0; load < kLoadsPerThread; ++load) {
    // Reading the first pair again, in place of a branch, leaves the compiler free to overlap the loads.
    const ulonglong2* pair = pairs.matrix + (load < columns ? first + load * pairs.stride : pairs.first);
    loaded[load] = Streaming ? __ldcs(pair) : *pair;
  }
  unsigned long long sum = 0;
#pragma unroll
  for (int load = 0; load < kLoadsPerThread; ++load) {
    const std::int64_t index = first + load * pairs.stride;
    const std::uint64_t terms = keyed_hash(loaded[load].x, 2 * index) + keyed_hash(loaded[load].y, 2 * index + 1);
    sum += terms & (load < columns ? ~std::uint64_t{0} : 0);
  }

  // One thread of each warp poisons a pair that it has read itself. A pair's first element is never padding.
  const int lane = static_cast<int>(threadIdx.x % kWarpThreads);
  const std::uint64_t bits = keyed_hash(poison_seed, first - lane);
  if (poison_seed != 0 && columns > 0 && lane == pick(bits, min(pairs.rows - (row - lane), kWarpThreads))) {
    auto* element = reinterpret_cast<unsigned char*>(pairs.matrix + first + pick(bits >> 32U, columns) * pairs.stride);
    for (int byte = 0; byte < element_bytes; ++byte) element[byte] = kPoisonByte;
  }

  for (int distance = kWarpThreads / 2; distance > 0; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
  __shared__ unsigned long long warp_sums[kThreads / kWarpThreads];
  if (lane == 0) warp_sums[threadIdx.x / kWarpThreads] = sum;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int warp = 1; warp < kThreads / kWarpThreads; ++warp) sum += warp_sums[warp];
  atomicAdd(total, sum);
}

template <class Input, class Output>
__device__ __forceinline__ void sample(Operands operands, Region within, Sample* samples) {
  const auto number = static_cast<int>(thread_index());
  if (number < kSampleCount) samples[number] = take_sample<Input, Output>(operands, within, number);
}

}  // namespace

extern "C" {

__global__ void jetwatt_flip(unsigned char* byte) {
  *byte ^= 1U;
}

__global__ void __launch_bounds__(kThreads)
    jetwatt_check_alone(Pairs pairs, int element_bytes, std::uint64_t poison_seed, unsigned long long* total) {
  check<false>(pairs, element_bytes, poison_seed, total);
}

__global__ void __launch_bounds__(kThreads)
    jetwatt_check_overlapped(Pairs pairs, int element_bytes, std::uint64_t poison_seed, unsigned long long* total) {
  check<true>(pairs, element_bytes, poison_seed, total);
}

#define JETWATT_TYPED_KERNELS(name, Input, Output)                                           \
  __global__ void jetwatt_fill_##name(Matrix matrix, Inputs inputs) {                        \
    fill<Input>(matrix, inputs);                                                             \
  }                                                                                          \
  __global__ void jetwatt_sample_##name(Operands operands, Region within, Sample* samples) { \
    sample<Input, Output>(operands, within, samples);                                        \
  }

JETWATT_TYPED_KERNELS(float, float, float)
JETWATT_TYPED_KERNELS(half, __half, __half)
JETWATT_TYPED_KERNELS(bfloat, __nv_bfloat16, __nv_bfloat16)
JETWATT_TYPED_KERNELS(fp8, __nv_fp8_e4m3, __half)
JETWATT_TYPED_KERNELS(int8, std::int8_t, std::int32_t)
JETWATT_TYPED_KERNELS(int32, std::int32_t, std::int32_t)

#undef JETWATT_TYPED_KERNELS

}  // extern "C"

}  // namespace jetwatt::workloads::cuda
