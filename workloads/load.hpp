#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include "text/names.hpp"

namespace jetwatt::workloads {

enum class Precision { kFp32, kTf32, kFp16, kFp16Acc16, kBf16, kInt8, kFp8 };

inline Names<Precision> names_of(Precision) {
  using enum Precision;
  return {"precision",
          {{kFp32, "fp32"},
           {kTf32, "tf32"},
           {kFp16, "fp16"},
           {kFp16Acc16, "fp16-acc16"},
           {kBf16, "bf16"},
           {kInt8, "int8"},
           {kFp8, "fp8"},
           {kFp32, "float32"},
           {kFp32, "float"},
           {kFp32, "single"},
           {kFp32, "f32"},
           {kTf32, "tensorfloat32"},
           {kFp16, "float16"},
           {kFp16, "half"},
           {kFp16, "f16"},
           {kBf16, "bfloat16"},
           {kInt8, "i8"},
           {kFp8, "float8"},
           {kFp8, "e4m3"}}};
}

enum class Data { kNormal, kUniform, kZeros };

inline Names<Data> names_of(Data) {
  using enum Data;
  return {"data",
          {{kNormal, "normal"}, {kUniform, "uniform"}, {kZeros, "zeros"}, {kNormal, "random"}, {kZeros, "zero"}}};
}

enum class Device { kCuda, kCpu };

inline Names<Device> names_of(Device) {
  return {"device", {{Device::kCuda, "cuda"}, {Device::kCpu, "cpu"}, {Device::kCuda, "gpu"}}};
}

// One processor of the machine.
struct DeviceId {
  Device kind = Device::kCuda;
  int gpu = 0;

  bool is_cpu() const { return kind == Device::kCpu; }
  // Samples contain the clock and the load of this GPU only.
  bool is_first_gpu() const { return !is_cpu() && gpu == 0; }
  // "gpu0" or "cpu", as in results and metrics.
  std::string label() const { return is_cpu() ? "cpu" : "gpu" + std::to_string(gpu); }
};

enum class LoadKind {
  kGemm,
  kBandwidth,  // Copies within the GPU's DRAM.
  kMma,        // A register-resident mma.sync loop: tensor cores without memory traffic.
  kTransfer,   // Times copies between host and GPU during set-up, then sustains round trips.
  kSparseMma,  // The mma loop with a 2:4 sparse A. The zeros that it skips count as operations, as NVIDIA counts them.
};

struct LoadType {
  LoadKind kind;
  const char* name;
  const char* iteration;  // What one iteration is called, and several.
  const char* iterations;
  bool computes;  // Its rate is in operations. Otherwise it is in bytes.
  bool needs_gpu;
};

// In the order of LoadKind.
inline constexpr LoadType kLoadTypes[] = {
    {LoadKind::kGemm, "gemm", "product", "products", true, false},
    {LoadKind::kBandwidth, "bandwidth", "copy", "copies", false, true},
    {LoadKind::kMma, "mma", "loop", "loops", true, true},
    {LoadKind::kTransfer, "transfer", "round trip", "round trips", false, true},
    {LoadKind::kSparseMma, "sparse-mma", "loop", "loops", true, true},
};

inline const LoadType& type_of(LoadKind kind) {
  return kLoadTypes[static_cast<std::size_t>(kind)];
}

inline Names<LoadKind> names_of(LoadKind) {
  Names<LoadKind> names{"load", {}};
  for (const auto& type : kLoadTypes) names.entries.emplace_back(type.kind, type.name);
  names.entries.emplace_back(LoadKind::kBandwidth, "dram");
  return names;
}

JETWATT_ENUM(Tune, "tuning", kOff, kQuick, kFull)

// What the worker may do with a load's shape.
enum class Sizing {
  kExact,   // Refuse it if it does not fit.
  kPreset,  // Reduce it until it fits, and say so.
  kAuto,    // Search for the fastest shape.
  kCache,   // Take the largest cube whose operands stay in the L2 cache.
};

inline Names<Sizing> names_of(Sizing) {
  using enum Sizing;
  return {"sizing", {{kExact, "exact"}, {kPreset, "preset"}, {kAuto, "auto"}, {kCache, "cache"}}};
}

// Payloads of 2^min_pow to 2^max_pow bytes, each timed `reps` times, of which the slowest `outliers` are left out.
struct TransferSweep {
  int min_pow = 4;
  int max_pow = 27;
  int reps = 20;
  int outliers = 2;

  bool operator==(const TransferSweep&) const = default;
};

// C (m x n) = A (m x k) times B (k x n).
struct Shape {
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;

  // A multiply-add is two operations.
  double operations() const { return 2.0 * static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k); }
  bool operator==(const Shape&) const = default;
};

constexpr std::int64_t kLargestDimension = 262144;

// A product can be made one block of C at a time, each of m rows and n columns and summed over all of k. The blocks at
// the edges are smaller.
struct Block {
  std::int64_t m = 0;
  std::int64_t n = 0;

  bool operator==(const Block&) const = default;
};

// Any product fits in one such block.
constexpr Block kNoBlocks{kLargestDimension, kLargestDimension};

// The block, cut down to the product. Empty if it covers the whole product.
inline std::optional<Block> block_within(const Shape& shape, const Block& block) {
  if (block.m >= shape.m && block.n >= shape.n) return std::nullopt;
  return Block{std::min(block.m, shape.m), std::min(block.n, shape.n)};
}

// What one worker process runs.
struct Load {
  Device device = Device::kCuda;
  int gpu = 0;  // In PCI bus order, as NVML numbers them.
  Precision precision = Precision::kFp16;
  Shape shape{8192, 8192, 8192};
  Data data = Data::kNormal;
  std::uint64_t seed = 1;
  LoadKind kind = LoadKind::kGemm;
  Sizing sizing = Sizing::kExact;
  Tune tune = Tune::kQuick;
  // As an earlier Ready gave them, to repeat its choice without tuning. Where the algorithm does not suit this
  // precision, the library's default for the layout runs, and a note says so.
  std::string layout;
  std::string algorithm;
  // kNoBlocks, or the blocks to use. If empty the tuner decides, and a load that is not tuned has no blocks.
  std::optional<Block> block;
  // Before Ready: so many products untimed, then so many timed one by one.
  int warmup = 0;
  int iterations = 0;
  bool audit = false;  // Measure which arithmetic really runs.
  TransferSweep sweep;

  DeviceId device_id() const { return {device, gpu}; }
  std::string device_label() const { return device_id().label(); }
  bool operator==(const Load&) const = default;
};

}  // namespace jetwatt::workloads
