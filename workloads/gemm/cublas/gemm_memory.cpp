#include "workloads/gemm/cublas/gemm_memory.hpp"

#include "workloads/gemm/cublas/kernels.hpp"

namespace jetwatt::workloads::cuda {
namespace {

Operands room_for(Load load, std::span<const Shape> shapes) {
  const Operands types = operands_of(load);
  Operands room{{types.a.element, 0, 1}, {types.b.element, 0, 1}, {types.c.element, 0, 1}};
  const auto widen = [](Matrix& column, const Matrix& view) {
    column.rows = std::max(column.rows, view.stride() * view.stored_columns());
  };
  for (const Shape& shape : shapes) {
    load.shape = shape;
    for (const char* layout : {"NN", "TT"}) {
      const Operands view = operands_of(load, layout);
      widen(room.a, view.a);
      widen(room.b, view.b);
      widen(room.c, view.c);
    }
  }
  return room;
}

}  // namespace

GemmMemory::GemmMemory(const Load& load, std::span<const Shape> shapes, std::uint64_t spare_bytes)
    : load_(load),
      room_(room_for(load, shapes)),
      a_(allocate_device(room_.a.bytes())),
      b_(allocate_device(room_.b.bytes())),
      handle_(create_lt("cublasLtCreate", lt().cublasLtCreate, lt().cublasLtDestroy)),
      queue_(room_.c.bytes()) {
  room_.a.data = a_.get();
  room_.b.data = b_.get();
  for (const Shape& shape : shapes) step_seconds_ = std::max(step_seconds_, step_seconds(shape));
  // A second output would not stay in the cache.
  if (load.sizing != Sizing::kCache && bytes(load, shapes) + room_.c.bytes() <= spare_bytes) queue_.try_second_output();
  fill(load.data);
}

std::uint64_t GemmMemory::bytes(const Load& load, std::span<const Shape> shapes) {
  return room_for(load, shapes).bytes() + ProductQueue::kAllWorkspaceBytes;
}

double GemmMemory::step_seconds(const Shape& shape) {
  // Loading cuBLASLt and its kernels from an SD card is slow.
  constexpr double kLoadingSeconds = 60;
  // Below fp32 on the smallest Orin at its lowest clock.
  constexpr double kSlowestOperationsPerSecond = 5e10;
  return kLoadingSeconds + 3 * shape.operations() / kSlowestOperationsPerSecond;
}

void GemmMemory::fill(Data data) {
  load_.data = data;
  launch_fill(room_.a, inputs_of(load_, Operand::kA), queue_.stream());
  launch_fill(room_.b, inputs_of(load_, Operand::kB), queue_.stream());
}

const Matmul& GemmMemory::matmul(const Shape& shape, std::string_view layout, const Block& block) {
  for (const Matmul& known : matmuls_) {
    const Operands& made = known.operands();
    if (Shape{made.c.rows, made.c.columns, made.a.columns} == shape && known.layout() == layout &&
        known.block() == block)
      return known;
  }
  Load load = load_;
  load.shape = shape;
  Operands operands = operands_of(load, layout);
  operands.a.data = a_.get();
  operands.b.data = b_.get();
  return matmuls_.emplace_back(handle_.get(), load.precision, operands, block);
}

std::vector<Streams> GemmMemory::streams_for(const Matmul& matmul) const {
  if (matmul.regions().size() == 1 && !queue_.has_second_output()) return {Streams::kOne};
  // A small product is checked in the cache, in less time than it takes to hand it to a side stream.
  return {matmul.operands().bytes() <= l2_cache_bytes_ ? Streams::kOne : Streams::kSide, Streams::kAlternate};
}

std::optional<Method> GemmMemory::method(const Matmul& matmul, const Settings& settings) const {
  auto method = matmul.resolve(settings);
  if (method) method->streams = streams_for(matmul).front();
  return method;
}

Trials GemmMemory::trials(const std::vector<Method>& methods, const Announce& announce) {
  const auto run = [this, &methods](std::size_t candidate, int products) -> std::optional<RawBatch> {
    try {
      return queue_.run(methods[candidate], products);
    } catch (const LoadError&) {
      // The library's check accepts some settings that its launch refuses. A fault of the GPU fails this call too.
      check(driver().cuCtxSynchronize(), "cuCtxSynchronize");
      return std::nullopt;
    }
  };
  const auto right_checksum = [this, &methods](std::size_t candidate) -> std::optional<std::uint64_t> {
    Load load = load_;
    load.shape.k = methods[candidate].matmul->operands().a.columns;
    const ProductQueue::Sampled product = queue_.sampled_product(methods[candidate]);
    const auto is_right = [&](const Sample& each) { return within_rounding(load, each); };
    return std::ranges::all_of(product.samples, is_right) ? std::optional(product.checksum) : std::nullopt;
  };
  return {run, right_checksum, [this, &announce](const std::string& step) { announce({step, step_seconds_}); }};
}

}  // namespace jetwatt::workloads::cuda
