#include "workloads/cuda/batch_ring.hpp"

#include <cstring>

namespace jetwatt::workloads::cuda {

void BatchRing::submit(int steps, const EnqueueStep& enqueue, double operations) {
  Slot& slot = slots_[submitted_ % slots_.size()];
  slot.steps = steps;
  slot.operations = operations;
  auto* sums = static_cast<std::uint64_t*>(slot.sums.get());
  const auto count = static_cast<std::size_t>(steps);
  const std::size_t bytes = count * sizeof *sums;

  // Sums that never arrive must not leave an earlier batch's in their place.
  std::memset(slot.host_sums.get(), 0, bytes);
  slot.counter.begin(stream());
  check(cudaMemsetAsync(sums, 0, bytes, stream()), "cudaMemsetAsync");
  for (std::size_t step = 0; step < count; ++step) enqueue(step, sums + step);
  check(cudaMemcpyAsync(slot.host_sums.get(), sums, bytes, cudaMemcpyDeviceToHost, stream()), "cudaMemcpyAsync");
  slot.counter.end(stream());
  ++submitted_;
}

BatchRing::Done BatchRing::collect() {
  const Slot& slot = slots_[collected_++ % slots_.size()];
  const BusySpan busy = slot.counter.wait();
  const auto* sums = static_cast<const std::uint64_t*>(slot.host_sums.get());
  return {std::vector(sums, sums + slot.steps), slot.operations, busy};
}

}  // namespace jetwatt::workloads::cuda
