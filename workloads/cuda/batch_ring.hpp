#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "workloads/cuda/cycle_counter.hpp"
#include "workloads/engine.hpp"

namespace jetwatt::workloads::cuda {

// The batches in flight on one stream of the current device. Each step of a batch proves its work by adding to a word
// of its own, which starts at zero.
class BatchRing {
 public:
  using EnqueueStep = std::function<void(std::size_t step, std::uint64_t* sum)>;

  struct Done {
    std::vector<std::uint64_t> sums;  // One for each step.
    double operations = 0;            // As submitted.
    BusySpan busy;
  };

  // Work queued here is ordered with the batches.
  cudaStream_t stream() const { return stream_.get(); }

  // From 1 to kLargestBatch steps, with at most kBatchesInFlight batches uncollected. If `enqueue` throws, the batch is
  // not in flight.
  void submit(int steps, const EnqueueStep& enqueue, double operations = 0);

  // Sleeps until the oldest batch is done.
  Done collect();

 private:
  struct Slot {
    DeviceMemory sums = allocate_device(kLargestBatch * sizeof(std::uint64_t));
    PinnedMemory host_sums = allocate_pinned(kLargestBatch * sizeof(std::uint64_t));
    CycleCounter counter;
    int steps = 0;
    double operations = 0;
  };

  Stream stream_ = make_stream();
  std::array<Slot, kBatchesInFlight> slots_;
  std::uint64_t submitted_ = 0;
  std::uint64_t collected_ = 0;
};

}  // namespace jetwatt::workloads::cuda
