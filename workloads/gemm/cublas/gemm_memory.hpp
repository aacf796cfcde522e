#pragma once

#include <deque>
#include <span>

#include "workloads/gemm/cublas/product_queue.hpp"

namespace jetwatt::workloads::cuda {

// The memory for a load on the GPU, large enough for any of some shapes in any layout. The inputs are filled from end
// to end, padding included, so each layout is only another view of them.
class GemmMemory {
 public:
  // It takes a second output too, if `spare_bytes` has room for that beside bytes().
  GemmMemory(const Load& load, std::span<const Shape> shapes, std::uint64_t spare_bytes);

  // The least that the constructor allocates.
  static std::uint64_t bytes(const Load& load, std::span<const Shape> shapes);

  ProductQueue& queue() { return queue_; }

  void fill(Data data);

  // It lives as long as this object.
  const Matmul& matmul(const Shape& shape, std::string_view layout, const Block& block);

  // The ways in which this product can use streams, the usual one first.
  std::vector<Streams> streams_for(const Matmul& matmul) const;

  // With the usual streams. Empty if the library cannot run these settings.
  std::optional<Method> method(const Matmul& matmul, const Settings& settings) const;

  // For a tuner whose candidates are indices into `methods`, which may grow.
  Trials trials(const std::vector<Method>& methods, const Announce& announce);

  // A generous time for any one step of set-up with this shape.
  static double step_seconds(const Shape& shape);

 private:
  Load load_;
  Operands room_;  // Each operand as one column with room for its largest view.
  DeviceMemory a_;
  DeviceMemory b_;
  LtOwner<cublasLtHandle_t> handle_;
  ProductQueue queue_;
  std::deque<Matmul> matmuls_;
  double step_seconds_ = 0;
  std::size_t l2_cache_bytes_ = device_attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
};

}  // namespace jetwatt::workloads::cuda
