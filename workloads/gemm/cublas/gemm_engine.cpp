#include "workloads/engines.hpp"

#include <fmt/core.h>

#include <chrono>
#include <thread>

#include "workloads/cuda/gpu.hpp"
#include "workloads/gemm/blocks.hpp"
#include "workloads/gemm/cublas/search.hpp"
#include "workloads/gemm/measures.hpp"
#include "workloads/gemm/sizing.hpp"
#include "workloads/gemm/test_hooks.hpp"
#include "workloads/gemm/tuning_cache.hpp"
#include "workloads/sustain.hpp"

namespace jetwatt::workloads::cuda {
namespace {

class GemmEngine : public Engine {
 public:
  explicit GemmEngine(Start start) : start_(std::move(start)) {}

  Ready prepare(const Announce& announce) override {
    flipped_product_ = product_to_flip(ready_.notes);
    announce({"starting CUDA", GemmMemory::step_seconds({})});
    ready_.hardware = open_gpu(load_.gpu);
    require_precision(load_.precision, ready_.hardware);
    require_in_library(load_.precision);
    ready_.hardware.library = library_version();

    load_.shape = choose_shape(announce);
    load_.shape = padded_shape(load_, ready_.notes);
    const double step_seconds = GemmMemory::step_seconds(load_.shape);
    announce({"making data", step_seconds});
    require_gpu_memory(load_, ready_.hardware, footprint(load_));
    allocate_reducing_shape(load_, ready_.notes, [this] {
      memory_ = std::make_unique<GemmMemory>(load_, std::span(&load_.shape, 1), spare_gpu_bytes(ready_.hardware));
    });
    describe_problem(load_, ready_);

    if (load_.block) load_.block = usable_block(load_.shape, *load_.block);
    choose_method(announce);
    ready_.layout = method_.matmul->layout();
    ready_.algorithm = method_.description();
    ready_.block = block_within(load_.shape, method_.matmul->block());
    if (!trails_its_checks(method_)) memory_->queue().drop_second_output();
    flipped_block_ = block_to_flip(method_.matmul->regions().size());
    if (const auto seconds = seconds_to_time_checks()) time_checks(static_cast<double>(*seconds), announce);

    // A burst starts from rest, and a GPU's power controller remembers the load of the last moments.
    if (load_.iterations > 0) std::this_thread::sleep_for(std::chrono::milliseconds(500));
    ready_.timing = time_products(load_, ready_.product_seconds, announce,
                                  [this](int products) { return memory_->queue().time_each(method_, products); });
    // The timed products leave none for the first batch to check.
    if ((ready_.timing || load_.warmup > 0) && trails_its_checks(method_)) memory_->queue().run(method_, 1);
    ready_.preempted_ratio = measure_preemption();
    return ready_;
  }

  void submit(int products) override {
    BatchOptions options{.flipped_block = flipped_block_};
    if (flipped_product_ && *flipped_product_ > submitted_) options.flipped = *flipped_product_ - submitted_ - 1;
    memory_->queue().submit(method_, products, options);
    submitted_ += products;
  }

  Batch collect() override { return memory_->queue().collect().checked(reference_); }

 private:
  static std::uint64_t footprint(const Load& load) { return GemmMemory::bytes(load, {&load.shape, 1}); }

  Shape choose_shape(const Announce& announce) {
    if (load_.sizing == Sizing::kCache) {
      const Footprint touched = [](const Load& load) { return footprint(load) - ProductQueue::kAllWorkspaceBytes; };
      return largest_cube(load_, touched, device_attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE));
    }
    const std::uint64_t spare = spare_gpu_bytes(ready_.hardware);
    std::vector<Shape> shapes;
    if (load_.sizing == Sizing::kAuto) shapes = shapes_to_search(load_, footprint, spare, ready_.hardware.sms);
    while (!shapes.empty() && GemmMemory::bytes(load_, shapes) > spare) shapes.pop_back();
    if (shapes.empty()) return fitted_shape(load_, footprint, spare, ready_.notes);

    const TuningCache cache(start_, ready_.hardware, fmt::format("best of {} shapes", shapes.size()));
    const auto cached = cache.read();
    if (cached && std::find(shapes.begin(), shapes.end(), cached->shape) != shapes.end()) return cached->shape;
    const std::size_t wanted = shapes.size();
    std::unique_ptr<GemmMemory> memory;
    allocate_with_retries(
        [&] {
          if (!shapes.empty()) memory = std::make_unique<GemmMemory>(load_, shapes, spare);
        },
        [&] {
          shapes.pop_back();
          return true;
        });
    if (shapes.size() < wanted) {
      ready_.notes.push_back(
          fmt::format("the search left out {} shapes, for which the driver gave no memory", wanted - shapes.size()));
    }
    if (!memory) return fitted_shape(load_, footprint, spare, ready_.notes);
    const Shape fastest = search_shapes(*memory, load_, shapes, announce);
    if (shapes.size() == wanted) cache.write({.shape = fastest});
    return fastest;
  }

  void choose_method(const Announce& announce) {
    const std::string layout = load_.layout.empty() ? natural_layout(load_.precision) : load_.layout;
    if (!load_.algorithm.empty()) {
      if (const auto pinned = named_method(*memory_, load_, layout, load_.algorithm, load_.block.value_or(kNoBlocks)))
        return take(*pinned, announce);
      ready_.notes.push_back(fmt::format("the pinned algorithm does not suit {} here, so the library's default runs",
                                         name(load_.precision)));
    }
    if (load_.tune == Tune::kOff || !load_.layout.empty() || !load_.algorithm.empty()) {
      return take(default_method(*memory_, load_, layout), announce);
    }

    const TuningCache cache(start_, ready_.hardware,
                            load_.block ? fmt::format("method for blocks of {}x{}", load_.block->m, load_.block->n)
                            : memory_->queue().has_second_output() ? "method"
                                                                   : "method for one output");
    const double l2_cache_bytes = ready_.hardware.l2_cache_bytes.value_or(0);
    std::vector<Block> blocks = blocks_to_search(load_, l2_cache_bytes);
    blocks.push_back(load_.block.value_or(kNoBlocks));
    const auto cached = cache.read();
    if (cached && std::find(blocks.begin(), blocks.end(), cached->block) != blocks.end()) {
      ready_.tuned = cached->tuned;
      if (const auto method = named_method(*memory_, load_, cached->layout, cached->algorithm, cached->block))
        return take(*method, announce);
    }
    const Found found = search_methods(*memory_, load_, l2_cache_bytes, announce);
    ready_.tuned = found.tuning.tuned;
    if (found.tuning.rejected > 0) {
      ready_.notes.push_back(fmt::format("tuning left out {} algorithms whose products were wrong or did not repeat",
                                         found.tuning.rejected));
    }
    try {
      take(found.method, announce);
    } catch (const LoadError& error) {
      // Where products are long, the winner may not have made two whole ones.
      const Method usual = default_method(*memory_, load_, layout);
      if (error.kind() != FailureKind::kWrongResult ||
          (usual.matmul == method_.matmul && usual.description() == method_.description()))
        throw;
      ready_.notes.emplace_back(
          "the tuned algorithm's products were wrong or did not repeat, so the library's default runs");
      ready_.tuned.reset();
      return take(usual, announce);
    }
    cache.write(
        {load_.shape, method_.matmul->layout(), method_.description(), method_.matmul->block(), found.tuning.tuned});
  }

  // Throws LoadError (kWrongResult) unless its first products are right.
  void take(const Method& method, const Announce& announce) {
    method_ = method;
    const double step_seconds = GemmMemory::step_seconds(load_.shape);
    if (load_.audit) {
      announce({"auditing", step_seconds});
      audit();
    }
    announce({"checking the first product", step_seconds});
    check_first_products();
  }

  void audit() {
    const Load load = audited(load_);
    memory_->fill(load.data);
    Audit audit = audit_of(load, method_.matmul->operands(), memory_->queue().sampled_product(method_).samples);
    memory_->fill(load_.data);
    if (const std::uint64_t instruction =
            arithmetic_of(method_.algorithm()) & CUBLASLT_NUMERICAL_IMPL_FLAGS_OP_TYPE_MASK) {
      audit.tensor_cores = (instruction & CUBLASLT_NUMERICAL_IMPL_FLAGS_TENSOR_OP_MASK) != 0;
    }
    ready_.audit = audit;
  }

  void check_first_products() {
    const ProductQueue::Sampled first = memory_->queue().sampled_product(method_);
    check_first_product(load_, first.samples);
    reference_ = first.checksum;
    // One more is checked on each stream that makes products. Where checks trail, a last is left for the first batch.
    const int trailing = trails_its_checks(method_) ? 1 : 0;
    const int checked = trailing == 1 && method_.streams == Streams::kAlternate ? 2 : 1;
    const RawBatch next = memory_->queue().run(method_, checked + trailing);
    // The first product may also have loaded the kernel.
    ready_.product_seconds = next.iteration_seconds();
    if (std::count(next.checksums.begin() + trailing, next.checksums.end(), reference_) == checked) return;
    throw wrong_result(
        fmt::format("the first two {} products on {} differ", name(load_.precision), load_.device_label()));
  }

  // Four turns share the time, in an order that cancels a drifting clock. A short one warms up before them.
  void time_checks(double seconds, const Announce& announce) {
    const int count = batch_iterations(1, ready_.product_seconds);
    std::array<RawBatch, 2> sums;
    for (int turn = -1; turn < 4; ++turn) {
      announce({"timing the checks", seconds + GemmMemory::step_seconds(load_.shape)});
      const bool checked = turn != 1 && turn != 2;
      for (const double end = monotonic_seconds() + (turn < 0 ? 0.5 : seconds / 4); monotonic_seconds() < end;) {
        const RawBatch products = memory_->queue().run(method_, count, {.checked = checked});
        if (turn < 0) continue;
        sums[checked ? 1 : 0].operations += products.operations;
        sums[checked ? 1 : 0].seconds += products.seconds;
      }
    }
    const double ratio = sums[1].operations / sums[1].seconds / (sums[0].operations / sums[0].seconds);
    ready_.notes.push_back(
        fmt::format("JETWATT_TEST_TIME_CHECKS is set: checks cost {:.2f} % of the rate", 100 * (1 - ratio)));
  }

  Start start_;
  Load& load_ = start_.load;
  Ready ready_;
  std::unique_ptr<GemmMemory> memory_;
  Method method_;
  std::uint64_t reference_ = 0;
  std::uint64_t submitted_ = 0;
  std::optional<std::uint64_t> flipped_product_;
  std::size_t flipped_block_ = 0;
};

}  // namespace

std::unique_ptr<Engine> make_gemm_engine(const Start& start) {
  return std::make_unique<GemmEngine>(start);
}

}  // namespace jetwatt::workloads::cuda
