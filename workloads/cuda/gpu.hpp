#pragma once

#include <cuda.h>

#include <cstdint>

#include "workloads/protocol.hpp"

namespace jetwatt::workloads::cuda {

// Needs no context.
Hardware describe_gpu(CUdevice device);

// Makes NVML's GPU number `gpu` this thread's device; no other thread may call CUDA. It must be the process's first use
// of CUDA. Throws LoadError.
Hardware open_gpu(int gpu);

// For Ready::preempted_ratio. It takes a quarter of a second.
std::optional<double> measure_preemption();

// What is left for the kernels that cuBLASLt loads when it first needs them.
constexpr std::size_t kLibraryKernelBytes = std::size_t{256} << 20U;

std::uint64_t spare_gpu_bytes(const Hardware& hardware);

// Of the current device.
int device_attribute(CUdevice_attribute attribute);

// Throws LoadError (kNoMemory).
void require_gpu_memory(const Load& load, const Hardware& hardware, std::uint64_t needed_bytes);

}  // namespace jetwatt::workloads::cuda
