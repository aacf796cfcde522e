#include "tests/sim/physics/cost.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace jetwatt::sim {
namespace {

using workloads::Data;
using workloads::Precision;

// One SM computes a square of the output at a time, and spends as long on its start and end as on this much of k.
constexpr double kTileEdge = 128;
constexpr double kTileOverheadDepth = 128;

struct Arithmetic {
  double element_bytes;
  double operations_per_cycle;  // Of one SM.
  double switching_ratio;       // Against fp16: shorter mantissas toggle fewer multiplier bits.
};

Arithmetic arithmetic_of(Precision precision) {
  switch (precision) {
    case Precision::kFp32:
      return {4, 256, 0.8};
    case Precision::kTf32:
      return {4, 1024, 0.9};
    case Precision::kInt8:
      return {1, 4096, 0.85};
    case Precision::kFp16:
    case Precision::kFp16Acc16:
      return {2, 2048, 1};
    case Precision::kBf16:
      return {2, 2048, 0.8};
    case Precision::kFp8:
      break;
  }
  throw std::logic_error("a precision has no simulated arithmetic");
}

double switching_ratio_of(Data data) {
  switch (data) {
    case Data::kNormal:
      return 1;
    case Data::kUniform:
      return 0.95;
    case Data::kZeros:
      return 0.3;
  }
  throw std::logic_error("a kind of data has no simulated switching");
}

double peak_of(const Parameters::Gpu& gpu, const workloads::Load& load) {
  return gpu.sms * gpu.hertz * arithmetic_of(load.precision).operations_per_cycle;
}

Activity gpu_activity(const Parameters::Gpu& gpu, const workloads::Load& load, double computing_ratio) {
  const double toggling =
      computing_ratio * arithmetic_of(load.precision).switching_ratio * switching_ratio_of(load.data);
  const double switching = gpu.stalled_activity + (1 - gpu.stalled_activity) * toggling;
  const double volts = gpu.volts_at_rest + gpu.volts_per_gigahertz * gpu.hertz / 1e9;
  return {.gpu_busy_ratio = 1, .gpu_watts = gpu.farads_per_sm * volts * volts * gpu.sms * gpu.hertz * switching};
}

Cost gemm_cost(const Parameters& parameters, const workloads::Load& load) {
  const Arithmetic arithmetic = arithmetic_of(load.precision);
  const Algorithm& algorithm = algorithm_of(load);
  const auto m = static_cast<double>(load.shape.m);
  const auto n = static_cast<double>(load.shape.n);
  const auto k = static_cast<double>(load.shape.k);
  const double operations = load.shape.operations();

  Cost cost{.memory_bytes = (m * k + k * n + m * n) * arithmetic.element_bytes};
  cost.product_operations = operations;
  cost.product_bytes = cost.memory_bytes;
  const double traffic_bytes =
      cost.memory_bytes <= parameters.memory.cache_bytes
          ? 0
          : std::max(cost.memory_bytes, operations * arithmetic.element_bytes / algorithm.reuse);
  const double traffic_seconds = traffic_bytes / parameters.memory.bytes_per_second;

  if (load.device == workloads::Device::kCpu) {
    const auto& cpu = parameters.cpu;
    const double cycles_per_second = cpu.cores * cpu.hertz;
    cost.product_seconds = std::max(operations / (cycles_per_second * cpu.operations_per_cycle), traffic_seconds);
    const double switching = (1 + switching_ratio_of(load.data)) / 2;
    cost.activity.cpu_watts = cpu.farads_per_core * cpu.volts * cpu.volts * cycles_per_second * switching;
  } else {
    const auto& gpu = parameters.gpu;
    const double peak = peak_of(gpu, load);
    const double waves = std::ceil(std::ceil(m / kTileEdge) * std::ceil(n / kTileEdge) / gpu.sms);
    const double issued = waves * gpu.sms * 2 * kTileEdge * kTileEdge * (k + kTileOverheadDepth);
    const double efficiency = gpu.kernel_efficiency * algorithm.efficiency_ratio *
                              (load.precision == Precision::kBf16 ? gpu.bf16_kernel_ratio : 1);
    cost.product_seconds = gpu.launch_seconds + std::max(issued / (peak * efficiency), traffic_seconds);

    cost.activity = gpu_activity(gpu, load, algorithm.switching_ratio * operations / cost.product_seconds / peak);
  }
  cost.activity.memory_bytes_per_second = traffic_bytes / cost.product_seconds;
  return cost;
}

Cost mma_cost(const Parameters::Gpu& gpu, const workloads::Load& load) {
  constexpr double kPassCycles = 0x1p23;
  const double operations =
      peak_of(gpu, load) / gpu.hertz * kPassCycles * (load.kind == workloads::LoadKind::kSparseMma ? 2 : 1);
  return {.product_seconds = kPassCycles / gpu.hertz / gpu.mma_efficiency,
          .product_operations = operations,
          .activity = gpu_activity(gpu, load, gpu.mma_efficiency)};
}

// A pass that makes `copies` copies of a payload, and holds `buffers` of its size.
Cost copying_cost(const Parameters& parameters, const workloads::Load& load, double bytes, int copies, int buffers) {
  Cost cost{.product_seconds = copies * copy_seconds(parameters, bytes, false),
            .product_bytes = 2 * bytes,
            .memory_bytes = buffers * bytes,
            .activity = gpu_activity(parameters.gpu, load, 0)};
  cost.activity.memory_bytes_per_second = 2 * copies * bytes / cost.product_seconds;
  return cost;
}

}  // namespace

void Activity::add(const Activity& other, double share) {
  gpu_busy_ratio += share * other.gpu_busy_ratio;
  gpu_watts += share * other.gpu_watts;
  cpu_watts += share * other.cpu_watts;
  memory_bytes_per_second += share * other.memory_bytes_per_second;
}

const Algorithm& algorithm_of(const workloads::Load& load) {
  for (const Algorithm& algorithm : kAlgorithms) {
    if (load.algorithm == algorithm.name || load.layout == algorithm.layout) return algorithm;
  }
  return load.tune == workloads::Tune::kOff ? kAlgorithms.front() : kAlgorithms.back();
}

Parameters at_clock(Parameters parameters, double gpu_hertz, double cycle_ratio) {
  const double gpu_ratio = cycle_ratio * parameters.gpu.measured_ratio;
  parameters.gpu.hertz = gpu_hertz * gpu_ratio;
  parameters.gpu.volts_per_gigahertz /= gpu_ratio;
  parameters.cpu.hertz *= cycle_ratio;
  return parameters;
}

Cost cost_of(const Parameters& parameters, const workloads::Load& load) {
  switch (load.kind) {
    case workloads::LoadKind::kBandwidth:
      return copying_cost(parameters, load, 0x1p28, 1, 2);
    case workloads::LoadKind::kTransfer:
      return copying_cost(parameters, load, std::exp2(load.sweep.max_pow), 3, 6);
    case workloads::LoadKind::kMma:
    case workloads::LoadKind::kSparseMma:
      return mma_cost(parameters.gpu, load);
    default:
      return gemm_cost(parameters, load);
  }
}

Cost frame_cost(const Parameters& parameters, const Frame& frame) {
  // The share of the multipliers' cycles that an application's kernels use while they do not wait for memory.
  constexpr double kComputingRatio = 0.9;
  const Parameters nano;
  const auto& cpu = parameters.cpu;
  const auto& gpu = parameters.gpu;
  const double bytes = frame.memory_seconds * nano.memory.bytes_per_second;
  const double cpu_seconds = frame.cpu_seconds * nano.cpu.hertz / cpu.hertz;
  const double kernel_ratio = gpu.kernel_efficiency / nano.gpu.kernel_efficiency;
  const double computing_seconds =
      frame.gpu_seconds * nano.gpu.sms * nano.gpu.hertz / (gpu.sms * gpu.hertz * kernel_ratio);
  const double gpu_seconds = std::hypot(computing_seconds, bytes / parameters.memory.bytes_per_second);

  Cost cost{.product_seconds = cpu_seconds + gpu_seconds};
  cost.first_core_ratio = cpu_seconds / cost.product_seconds;
  if (gpu_seconds > 0) {
    const double computing_ratio = std::min(kComputingRatio * kernel_ratio, 1.0) * computing_seconds / gpu_seconds;
    cost.activity.add(gpu_activity(gpu, {}, computing_ratio), gpu_seconds / cost.product_seconds);
  }
  cost.activity.cpu_watts = cpu.farads_per_core * cpu.volts * cpu.volts * cpu.hertz * cost.first_core_ratio;
  cost.activity.memory_bytes_per_second = bytes / cost.product_seconds;
  return cost;
}

double copy_seconds(const Parameters& parameters, double bytes, bool pageable) {
  const auto& memory = parameters.memory;
  return parameters.gpu.launch_seconds + 2 * bytes / (memory.bytes_per_second * memory.copy_efficiency) +
         (pageable ? bytes / memory.staging_bytes_per_second : 0);
}

}  // namespace jetwatt::sim
