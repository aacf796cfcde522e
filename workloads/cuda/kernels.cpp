#include "workloads/cuda/kernels.hpp"

namespace jetwatt::workloads::cuda {
namespace {

unsigned pattern_blocks(std::size_t bytes, int pairs_per_thread) {
  const std::size_t block_bytes = kPairBytes * kPatternThreads * pairs_per_thread;
  return static_cast<unsigned>((bytes + block_bytes - 1) / block_bytes);
}

}  // namespace

void launch_stamps(CycleStamp* stamps, int count, CUstream stream) {
  jetwatt_stamp.launch(count, 1, stream, stamps);
}

void launch_wait(std::int64_t cycles, CUstream stream) {
  jetwatt_wait.launch(1, 1, stream, cycles);
}

void launch_preemption_watch(Preemption* seen, CUstream stream) {
  jetwatt_preemption.launch(1, 1, stream, seen);
}

void launch_pattern(void* to, std::size_t bytes, std::uint64_t generation, CUstream stream) {
  jetwatt_pattern.launch(pattern_blocks(bytes, 1), kPatternThreads, stream, static_cast<ulonglong2*>(to),
                         bytes / kPairBytes, generation);
}

void launch_copy(void* to, const void* from, std::size_t bytes, CUstream stream) {
  jetwatt_copy.launch(pattern_blocks(bytes, 1), kPatternThreads, stream, static_cast<ulonglong2*>(to),
                      static_cast<const ulonglong2*>(from), bytes / kPairBytes);
}

void launch_advance(void* to, const void* from, std::size_t bytes, std::uint64_t generation, std::uint64_t* right,
                    CUstream stream) {
  jetwatt_advance.launch(pattern_blocks(bytes, kPairsPerThread), kPatternThreads, stream, static_cast<ulonglong2*>(to),
                         static_cast<const ulonglong2*>(from), bytes / kPairBytes, generation,
                         reinterpret_cast<unsigned long long*>(right));
}

}  // namespace jetwatt::workloads::cuda
