#include "workloads/gemm/cublas/kernels.hpp"

#include <stdexcept>

namespace jetwatt::workloads::cuda {
namespace {

// The largest matrix has 2^36 elements, which is 2^28 blocks: inside the limit of a grid.
unsigned blocks_for(std::int64_t items, int items_per_block) {
  return static_cast<unsigned>((items + items_per_block - 1) / items_per_block);
}

struct TypedKernels {
  Kernel<FillKernel>* fill;
  Kernel<SampleKernel>* sample;
};

TypedKernels kernels_for(Element input) {
  switch (input) {
    case Element::kFloat:
      return {&jetwatt_fill_float, &jetwatt_sample_float};
    case Element::kHalf:
      return {&jetwatt_fill_half, &jetwatt_sample_half};
    case Element::kBfloat:
      return {&jetwatt_fill_bfloat, &jetwatt_sample_bfloat};
    case Element::kFp8:
      return {&jetwatt_fill_fp8, &jetwatt_sample_fp8};
    case Element::kInt8:
      return {&jetwatt_fill_int8, &jetwatt_sample_int8};
    case Element::kInt32:
      return {&jetwatt_fill_int32, &jetwatt_sample_int32};
  }
  throw std::logic_error("an element has no kernels");
}

}  // namespace

void launch_fill(const Matrix& matrix, const Inputs& inputs, CUstream stream) {
  kernels_for(matrix.element).fill->launch(blocks_for(matrix.elements(), kThreads), kThreads, stream, matrix, inputs);
}

void launch_flip(const Matrix& matrix, const Region& region, CUstream stream) {
  void* last = matrix.address(region.row + region.rows - 1, region.column + region.columns - 1);
  jetwatt_flip.launch(1, 1, stream, static_cast<unsigned char*>(last));
}

void launch_check(const Matrix& matrix, const Region& region, std::uint64_t poison_seed, std::uint64_t* sum,
                  bool overlapped, CUstream stream) {
  const auto element_bytes = static_cast<int>(matrix.element_bytes());
  const int in_pair = static_cast<int>(sizeof(ulonglong2)) / element_bytes;
  const Pairs pairs{static_cast<ulonglong2*>(matrix.data), matrix.offset(region.row, region.column) / in_pair,
                    matrix.stride() / in_pair, static_cast<int>(blocks_for(region.rows, in_pair)),
                    static_cast<int>(region.columns)};
  const dim3 grid(blocks_for(pairs.rows, kCheckPairs), blocks_for(pairs.columns, kCheckColumns));
  auto& kernel = overlapped ? jetwatt_check_overlapped : jetwatt_check_alone;
  kernel.launch(grid, kThreads, stream, pairs, element_bytes, poison_seed, reinterpret_cast<unsigned long long*>(sum));
}

void launch_sampling(const Operands& operands, const Region& within, Sample* samples, CUstream stream) {
  auto* kernel = kernels_for(operands.a.element).sample;
  kernel->launch(blocks_for(kSampleCount, kWarpThreads), kWarpThreads, stream, operands, within, samples);
}

}  // namespace jetwatt::workloads::cuda
