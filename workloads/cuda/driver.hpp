#pragma once

// NVIDIA's driver, which is loaded on first use, and owners for its handles. Everything here throws LoadError.

#include <cuda.h>

#include <cstddef>
#include <memory>
#include <string>

#include "workloads/host.hpp"

// Calls a function of the driver, and throws if it fails.
#define JETWATT_CUDA(function, ...) \
  ::jetwatt::workloads::cuda::check(::jetwatt::workloads::cuda::driver().function(__VA_ARGS__), #function)

namespace jetwatt::workloads::cuda {

SharedLibrary open_driver();

// Only what CUDA 11.4 has. Each symbol is bound as it is spelt here, whatever cuda.h renames it to: without its _v2, a
// name is an older function with other parameters. cuEventElapsedTime has a _v2 only from CUDA 12.8, of the same type.
struct Driver {
  SharedLibrary library = open_driver();
  JETWATT_IMPORT(library, cuCtxGetDevice);
  JETWATT_IMPORT(library, cuCtxSetCurrent);
  JETWATT_IMPORT(library, cuCtxSynchronize);
  JETWATT_IMPORT(library, cuDeviceGet);
  JETWATT_IMPORT(library, cuDeviceGetAttribute);
  JETWATT_IMPORT(library, cuDeviceGetCount);
  JETWATT_IMPORT(library, cuDeviceGetName);
  JETWATT_IMPORT(library, cuDevicePrimaryCtxRetain);
  JETWATT_IMPORT(library, cuDevicePrimaryCtxSetFlags_v2);
  JETWATT_IMPORT(library, cuDriverGetVersion);
  JETWATT_IMPORT(library, cuEventCreate);
  JETWATT_IMPORT(library, cuEventDestroy_v2);
  JETWATT_IMPORT(library, cuEventElapsedTime);
  JETWATT_IMPORT(library, cuEventRecord);
  JETWATT_IMPORT(library, cuEventSynchronize);
  JETWATT_IMPORT(library, cuGetErrorName);
  JETWATT_IMPORT(library, cuGetErrorString);
  JETWATT_IMPORT(library, cuInit);
  JETWATT_IMPORT(library, cuLaunchKernel);
  JETWATT_IMPORT(library, cuMemAlloc_v2);
  JETWATT_IMPORT(library, cuMemFreeHost);
  JETWATT_IMPORT(library, cuMemFree_v2);
  JETWATT_IMPORT(library, cuMemGetInfo_v2);
  JETWATT_IMPORT(library, cuMemHostAlloc);
  JETWATT_IMPORT(library, cuMemcpyAsync);
  JETWATT_IMPORT(library, cuMemsetD8Async);
  JETWATT_IMPORT(library, cuModuleGetFunction);
  JETWATT_IMPORT(library, cuModuleLoadData);
  JETWATT_IMPORT(library, cuStreamCreateWithPriority);
  JETWATT_IMPORT(library, cuStreamDestroy_v2);
  JETWATT_IMPORT(library, cuStreamQuery);
  JETWATT_IMPORT(library, cuStreamSynchronize);
  JETWATT_IMPORT(library, cuStreamWaitEvent);
};

const Driver& driver();

// The newest CUDA that the driver runs, such as 11040, and that as "CUDA 11.4".
int driver_version();
std::string describe_version(int version);

// "cuInit failed: unknown error (CUDA_ERROR_UNKNOWN)"
std::string describe_failure(CUresult status, const char* call);
void check(CUresult status, const char* call);

struct Destroyer {
  void operator()(CUstream stream) const;
  void operator()(CUevent event) const;
};

using Stream = std::unique_ptr<CUstream_st, Destroyer>;
using Event = std::unique_ptr<CUevent_st, Destroyer>;

struct DeviceFreer {
  void operator()(void* memory) const;
};
struct PinnedFreer {
  void operator()(void* memory) const;
};

using DeviceMemory = std::unique_ptr<void, DeviceFreer>;
using PinnedMemory = std::unique_ptr<void, PinnedFreer>;

// An SM that comes free takes work from a background stream only if no other stream has any for it.
enum class StreamPriority { kNormal = -1, kBackground = 0 };
Stream make_stream(StreamPriority priority = StreamPriority::kNormal);
// A thread that waits for this event sleeps.
Event make_event();
// Only for one stream to wait for another.
Event make_untimed_event();
// Both events must have happened.
double seconds_between(const Event& start, const Event& end);
DeviceMemory allocate_device(std::size_t bytes);
PinnedMemory allocate_pinned(std::size_t bytes, unsigned flags = 0);
std::size_t free_device_bytes();

void enqueue_set(void* device_memory, unsigned char value, std::size_t bytes, CUstream stream);
// Between any two kinds of memory. copy() waits for the end.
void enqueue_copy(void* to, const void* from, std::size_t bytes, CUstream stream);
void copy(void* to, const void* from, std::size_t bytes, CUstream stream);

}  // namespace jetwatt::workloads::cuda
