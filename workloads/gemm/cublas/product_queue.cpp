#include "workloads/gemm/cublas/product_queue.hpp"

#include <span>

#include "workloads/gemm/cublas/kernels.hpp"

namespace jetwatt::workloads::cuda {
namespace {

std::span<const Region> regions_made_by(const Method& method) {
  const std::span regions(method.matmul->regions());
  return method.first_block_only ? regions.first(1) : regions;
}

Streams streams_of(const Method& method) {
  return method.first_block_only ? Streams::kOne : method.streams;
}

void order_streams(CUstream earlier, CUstream later, const Event& event) {
  JETWATT_CUDA(cuEventRecord, event.get(), earlier);
  JETWATT_CUDA(cuStreamWaitEvent, later, event.get(), 0);
}

}  // namespace

bool trails_its_checks(const Method& method) {
  return streams_of(method) != Streams::kOne && method.matmul->regions().size() == 1;
}

Method on_one_stream(Method method) {
  method.streams = Streams::kOne;
  return method;
}

ProductQueue::ProductQueue(std::size_t output_bytes)
    : output_bytes_(output_bytes), outputs_{allocate_device(output_bytes)} {
  poison_outputs();
}

void ProductQueue::try_second_output() {
  try {
    // A Jetson's driver can give less than is reported free, and cuBLASLt has yet to load its kernels.
    const DeviceMemory kept_free = allocate_device(kLibraryKernelBytes);
    outputs_[1] = allocate_device(output_bytes_);
  } catch (const LoadError& error) {
    if (error.kind() != FailureKind::kNoMemory) throw;
  }
  poison_outputs();
}

// The padding too, which is part of the checksum.
void ProductQueue::poison_outputs() {
  for (const DeviceMemory& output : outputs_) {
    if (output) enqueue_set(output.get(), kPoisonByte, output_bytes_, stream());
  }
}

ProductQueue::Piece ProductQueue::piece_of(const Method& method, std::size_t block, std::uint64_t pieces_before) const {
  const bool trails = trails_its_checks(method);
  // A block that alternates always has the same stream, which keeps its check ahead of the next product.
  const std::size_t turn = (trails || streams_of(method) == Streams::kSide ? pieces_before : block) % 2;
  Matrix output = method.matmul->operands().c;
  output.data = outputs_[trails ? turn : 0].get();
  return {output, method.matmul->regions()[block], turn};
}

CUstream ProductQueue::stream_for(const Method& method, const Piece& piece) const {
  return streams_of(method) == Streams::kAlternate && piece.turn == 1 ? second_stream_.get() : stream();
}

CUstream ProductQueue::other_stream(const Method& method) const {
  return streams_of(method) == Streams::kSide ? side_stream_.get() : second_stream_.get();
}

void ProductQueue::fork(const Method& method) const {
  if (streams_of(method) != Streams::kOne) order_streams(stream(), other_stream(method), meeting_);
}

void ProductQueue::join(const Method& method) const {
  if (streams_of(method) != Streams::kOne) order_streams(other_stream(method), stream(), meeting_);
}

void ProductQueue::make(const Method& method, const Piece& piece, const BatchOptions& options, bool flipped) {
  CUstream own = stream_for(method, piece);
  const bool hands_over = options.checked && streams_of(method) == Streams::kSide;
  // Checks run in order, so after that of the last piece but one, none is left that reads this piece's memory.
  if (hands_over) JETWATT_CUDA(cuStreamWaitEvent, own, checked_[piece.turn].get(), 0);
  void* workspace = static_cast<char*>(workspace_.get()) + (own == stream() ? 0 : kWorkspaceBytes);
  method.matmul->enqueue(method, piece.region, piece.output, workspace, own);
  if (flipped) launch_flip(piece.output, piece.region, own);
  if (hands_over) JETWATT_CUDA(cuEventRecord, made_[piece.turn].get(), own);
  ++pieces_made_;
}

void ProductQueue::check(const Method& method, const Piece& piece, const BatchOptions& options, std::uint64_t* sum) {
  if (!options.checked) return;
  const bool aside = streams_of(method) == Streams::kSide;
  CUstream own = aside ? side_stream_.get() : stream_for(method, piece);
  if (aside) JETWATT_CUDA(cuStreamWaitEvent, own, made_[piece.turn].get(), 0);
  const bool overlapped = streams_of(method) != Streams::kOne;
  launch_check(piece.output, piece.region, options.poisoned ? ++checks_ : 0, sum, overlapped, own);
  if (aside) JETWATT_CUDA(cuEventRecord, checked_[piece.turn].get(), own);
}

void ProductQueue::enqueue_product(const Method& method, std::uint64_t* sum, const BatchOptions& options,
                                   bool flipped) {
  for (std::size_t block = 0; block < regions_made_by(method).size(); ++block) {
    const Piece piece = piece_of(method, block, pieces_made_);
    const Piece before = piece_of(method, block, pieces_made_ - 1);
    make(method, piece, options, flipped && block == options.flipped_block);
    check(method, trails_its_checks(method) ? before : piece, options, sum);
  }
}

// CUDA graphs are not used: on an H100, `side` and `alternate` gained nothing from them beyond the noise.
void ProductQueue::submit(const Method& method, int products, const BatchOptions& options) {
  const auto enqueue = [&](std::size_t product, std::uint64_t* sum) {
    if (product == 0) fork(method);
    enqueue_product(method, sum, options, product == options.flipped);
    if (product + 1 == static_cast<std::size_t>(products)) join(method);
  };
  double operations = 0;
  for (const Region& region : regions_made_by(method)) {
    operations += Shape{region.rows, region.columns, method.matmul->operands().a.columns}.operations();
  }
  batches_.submit(products, enqueue, products * operations);
}

RawBatch ProductQueue::run(const Method& method, int products, const BatchOptions& options) {
  // An idle GPU would start the batch's clock, and then wait for the host's first launches: up to 3 % of a short trial.
  // Products so small that a trial has many go at the host's pace in the load too.
  constexpr int kFewProducts = 16;
  constexpr std::int64_t kHeadStartCycles = 250'000;
  if (products <= kFewProducts) launch_wait(kHeadStartCycles, stream());
  submit(method, products, options);
  RawBatch batch = collect();
  batch.checks_trail = trails_its_checks(method);
  return batch;
}

ProductQueue::Sampled ProductQueue::sampled_product(const Method& method) {
  poison_outputs();
  Sampled sampled{.checksum = run(on_one_stream(method), 1, {.poisoned = false}).checksums.front()};
  Operands operands = method.matmul->operands();
  operands.c.data = outputs_[0].get();
  const Region made = method.first_block_only ? method.matmul->regions().front() : operands.c.whole();
  launch_sampling(operands, made, static_cast<Sample*>(samples_.get()), stream());
  poison_outputs();
  JETWATT_CUDA(cuStreamSynchronize, stream());
  copy(sampled.samples.data(), samples_.get(), sizeof(Samples), stream());
  return sampled;
}

std::vector<double> ProductQueue::time_each(const Method& method, int products) {
  // Only blocks overlap within one unchecked product.
  const bool overlaps = method.streams == Streams::kAlternate && !trails_its_checks(method);
  const Method timed = overlaps ? method : on_one_stream(method);
  std::vector<Event> marks(products + 1);
  for (Event& mark : marks) mark = make_event();
  for (const Event& mark : marks) {
    JETWATT_CUDA(cuEventRecord, mark.get(), stream());
    if (mark == marks.back()) break;
    fork(timed);
    enqueue_product(timed, nullptr, {.checked = false}, false);
    join(timed);
  }
  poison_outputs();
  JETWATT_CUDA(cuEventSynchronize, marks.back().get());
  std::vector<double> seconds(products);
  for (int product = 0; product < products; ++product)
    seconds[product] = seconds_between(marks[product], marks[product + 1]);
  return seconds;
}

}  // namespace jetwatt::workloads::cuda
