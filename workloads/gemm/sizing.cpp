#include "workloads/gemm/sizing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "workloads/engine.hpp"

namespace jetwatt::workloads {
namespace {

constexpr std::int64_t kTileSide = 128;

Shape cube_of(std::int64_t side) {
  return {side, side, side};
}

// The output of so many tiles of 256 x 128 that is nearest to a square, and so reads the least from DRAM.
Shape squarest(std::int64_t tiles, std::int64_t k) {
  Shape best{2 * kTileSide, tiles * kTileSide, k};
  for (std::int64_t down = 2; down <= tiles; ++down) {
    const Shape shape{2 * down * kTileSide, tiles / down * kTileSide, k};
    if (tiles % down == 0 && shape.m + shape.n <= best.m + best.n) best = shape;
  }
  return best;
}

}  // namespace

Shape fitted_shape(const Load& load, const Footprint& footprint, std::uint64_t spare_bytes,
                   std::vector<std::string>& notes) {
  if (load.sizing == Sizing::kExact || footprint(load) <= spare_bytes) return load.shape;
  constexpr std::int64_t kSteps = 128;
  const auto [m, n, k] = load.shape;
  Load reduced = load;
  for (std::int64_t step = kSteps - 1; step > 0; --step) {
    const auto scaled = [step](std::int64_t side) {
      return std::min(side, std::max(kTileSide, side * step / kSteps / kTileSide * kTileSide));
    };
    reduced.shape = {scaled(m), scaled(n), scaled(k)};
    if (footprint(reduced) > spare_bytes) continue;
    notes.push_back(fmt::format("reduced from {}x{}x{} to fit in {:.0f} MiB", m, n, k,
                                static_cast<double>(spare_bytes) / (1024 * 1024)));
    return reduced.shape;
  }
  return load.shape;
}

void allocate_with_retries(const std::function<void()>& allocate, const std::function<bool()>& reduce) {
  for (;;) {
    try {
      return allocate();
    } catch (const LoadError& error) {
      if (error.kind() != FailureKind::kNoMemory || !reduce()) throw;
    }
  }
}

void allocate_reducing_shape(Load& load, std::vector<std::string>& notes, const std::function<void()>& allocate) {
  const Shape wanted = load.shape;
  // About half the memory at each step.
  const auto shorter = [](std::int64_t side) {
    return std::min(side, std::max(kTileSide, side * 3 / 4 / kTileSide * kTileSide));
  };
  allocate_with_retries(allocate, [&] {
    const Shape smaller{shorter(load.shape.m), shorter(load.shape.n), shorter(load.shape.k)};
    return load.sizing != Sizing::kExact && std::exchange(load.shape, smaller) != smaller;
  });
  if (load.shape == wanted) return;
  notes.push_back(
      fmt::format("reduced from {}x{}x{}, for which the driver gave no memory", wanted.m, wanted.n, wanted.k));
}

Shape padded_shape(const Load& load, std::vector<std::string>& notes) {
  const std::int64_t step = load.precision == Precision::kFp8 ? 16 : load.precision == Precision::kInt8 ? 4 : 1;
  const auto [m, n, k] = load.shape;
  const Shape padded{(m + step - 1) / step * step, n, (k + step - 1) / step * step};
  if (padded != load.shape) {
    notes.push_back(fmt::format("padded {}x{}x{} to {}x{}x{}: {} needs M and K to be multiples of {}", m, n, k,
                                padded.m, n, padded.k, name(load.precision), step));
  }
  return padded;
}

Shape largest_cube(Load load, const Footprint& footprint, std::uint64_t bytes) {
  for (std::int64_t side = kTileSide;; side += kTileSide) {
    load.shape = cube_of(side + kTileSide);
    if (footprint(load) > bytes) return cube_of(side);
  }
}

std::vector<Shape> shapes_to_search(Load load, const Footprint& footprint, std::uint64_t spare_bytes, int sms) {
  // With a multiple of this many tiles, no SM is idle at the end. A long K leaves little output to write and check.
  const std::int64_t wave = std::max(sms, 1);
  std::vector<Shape> shapes;
  for (const Shape& shape :
       {cube_of(4096), cube_of(2048), cube_of(3072), Shape{2048, 2048, 8192}, cube_of(1024), squarest(4 * wave, 8192),
        cube_of(6144), squarest(2 * wave, 32768), cube_of(8192), squarest(2 * wave, 65536), squarest(wave, 131072)}) {
    load.shape = shape;
    if (footprint(load) <= spare_bytes) shapes.push_back(shape);
  }
  return shapes;
}

}  // namespace jetwatt::workloads
