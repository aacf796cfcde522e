#include "workloads/cuda/iteration_engine.hpp"

#include <fmt/core.h>

#include "workloads/cuda/gpu.hpp"
#include "workloads/host.hpp"

namespace jetwatt::workloads::cuda {

Ready IterationEngine::prepare(const Announce& announce) {
  announce({"starting CUDA", kStartingSeconds});
  Ready ready{.hardware = open_gpu(load_.gpu)};
  ready.hardware.library = describe_version(driver_version());
  batches_ = std::make_unique<BatchRing>();

  announce({"making data", kStartingSeconds});
  right_total_ = set_up(ready, announce);

  announce({"checking an iteration", kStartingSeconds});
  submit(1);
  const Batch batch = collect();
  require_right(batch.wrong == 0, "an iteration failed its check on the GPU");
  ready.product_seconds = batch.busy_seconds;
  ready.preempted_ratio = measure_preemption();
  return ready;
}

void IterationEngine::submit(int iterations) {
  batches_->submit(iterations, [this](std::size_t /*iteration*/, std::uint64_t* total) { enqueue_iteration(total); });
}

Batch IterationEngine::collect() {
  return batches_->collect().checked(right_total_);
}

std::uint64_t IterationEngine::run_iteration() {
  submit(1);
  return batches_->collect().checksums.front();
}

void IterationEngine::require_right(bool right, std::string_view otherwise) const {
  if (right) return;
  throw wrong_result(fmt::format("the {} load on {} is wrong: {}", name(load_.kind), load_.device_label(), otherwise));
}

std::uint64_t IterationEngine::require_spare(const Hardware& hardware, std::uint64_t needed_bytes,
                                             std::string_view remedy) const {
  const std::uint64_t spare = hardware.integrated ? spare_system_bytes() : free_device_bytes();
  if (needed_bytes <= spare) return spare;
  throw LoadError(
      FailureKind::kNoMemory,
      fmt::format("the {} load needs {} MiB of {} memory, but {} MiB can be spared. {}", name(load_.kind),
                  needed_bytes / kMebibyte, hardware.integrated ? "system" : "GPU", spare / kMebibyte, remedy));
}

}  // namespace jetwatt::workloads::cuda
