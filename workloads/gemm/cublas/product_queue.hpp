#pragma once

#include <array>
#include <cstdint>

#include "workloads/cuda/batch_ring.hpp"
#include "workloads/gemm/cublas/matmul.hpp"
#include "workloads/gemm/problem.hpp"
#include "workloads/gemm/tuner.hpp"

namespace jetwatt::workloads::cuda {

struct BatchOptions {
  bool checked = true;
  bool poisoned = true;                  // By the check, so a batch without checks is never poisoned.
  std::optional<std::uint64_t> flipped;  // The product of this batch, from 0, that gets one bit flipped.
  std::size_t flipped_block = 0;
};

// Whole products on two streams take turns with two outputs, and each is checked while the next is made, even if that
// is in the next batch. So a batch gives the checksum of the product before it, and not that of its own last.
bool trails_its_checks(const Method& method);

// The same products, each checked in its own batch.
Method on_one_stream(Method method);

// Runs batches of products. After each block, or each whole product, a check adds it to the product's checksum and
// poisons it for the next product. Tuning uses this queue too, so it times exactly what the load will run. The streams
// meet at the ends of a batch.
class ProductQueue {
 public:
  static constexpr std::size_t kAllWorkspaceBytes = 2 * kWorkspaceBytes;

  explicit ProductQueue(std::size_t output_bytes);

  // A method that trails its checks needs one. There is none if the driver has no memory for it.
  void try_second_output();
  void drop_second_output() { outputs_[1].reset(); }
  bool has_second_output() const { return outputs_[1] != nullptr; }

  // Work queued here is ordered with the batches.
  CUstream stream() const { return batches_.stream(); }

  // From 1 to kLargestBatch products, with at most kBatchesInFlight batches uncollected.
  void submit(const Method& method, int products, const BatchOptions& options = {});

  // Sleeps until the oldest batch is done.
  RawBatch collect() { return batches_.collect(); }

  // The rest are for an empty queue.
  RawBatch run(const Method& method, int products, const BatchOptions& options = {});

  struct Sampled {
    std::uint64_t checksum = 0;
    Samples samples;
  };

  // One product into an output that contains nothing of an earlier one.
  Sampled sampled_product(const Method& method);

  // The time of each of so many unchecked products, one after another.
  std::vector<double> time_each(const Method& method, int products);

 private:
  // A whole product or one block, and which of each pair of streams, workspaces and events it uses.
  struct Piece {
    Matrix output;
    Region region;
    std::size_t turn = 0;
  };

  Piece piece_of(const Method& method, std::size_t block, std::uint64_t pieces_before) const;
  CUstream stream_for(const Method& method, const Piece& piece) const;
  CUstream other_stream(const Method& method) const;
  void make(const Method& method, const Piece& piece, const BatchOptions& options, bool flipped);
  void check(const Method& method, const Piece& piece, const BatchOptions& options, std::uint64_t* sum);
  void enqueue_product(const Method& method, std::uint64_t* sum, const BatchOptions& options, bool flipped);
  // The other stream waits for the first, or the first for the other.
  void fork(const Method& method) const;
  void join(const Method& method) const;
  void poison_outputs();

  std::size_t output_bytes_;
  std::array<DeviceMemory, 2> outputs_;
  DeviceMemory workspace_ = allocate_device(kAllWorkspaceBytes);
  BatchRing batches_;
  Stream second_stream_ = make_stream();
  Stream side_stream_ = make_stream(StreamPriority::kBackground);
  Event meeting_ = make_untimed_event();
  std::array<Event, 2> made_{make_untimed_event(), make_untimed_event()};
  std::array<Event, 2> checked_{make_untimed_event(), make_untimed_event()};
  DeviceMemory samples_ = allocate_device(sizeof(Samples));
  std::uint64_t pieces_made_ = 0;
  std::uint64_t checks_ = 0;
};

}  // namespace jetwatt::workloads::cuda
