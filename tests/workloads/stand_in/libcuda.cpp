// Stands in for CUDA 11.4's libcuda.so.1, in the host's memory. It runs only the kernels that move the pattern, and
// refuses what would make the real driver fail, spin or serialise. STAND_IN_cuInit=100 makes that call return 100.

#include <cuda.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

#include "workloads/cuda/kernels.hpp"

#undef cuEventElapsedTime

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
struct CUevent_st {
  std::chrono::steady_clock::time_point time;
};
struct CUstream_st {};
struct CUctx_st {};

namespace {

using namespace jetwatt::workloads::cuda;

CUctx_st primary;
bool initialised = false;
bool sleeps = false;
thread_local CUcontext current = nullptr;
std::string_view fatbin;

// The number in the variable STAND_IN_`name`.
int setting(const std::string& name, int otherwise) {
  const char* text = std::getenv(("STAND_IN_" + name).c_str());
  return text == nullptr ? otherwise : std::stoi(text);
}

CUresult answer(const char* call, bool valid = true) {
  if (!initialised) return CUDA_ERROR_NOT_INITIALIZED;
  return valid ? static_cast<CUresult>(setting(call, CUDA_SUCCESS)) : CUDA_ERROR_INVALID_VALUE;
}

CUresult in_context(const char* call, bool valid = true) {
  return current == &primary ? answer(call, valid) : CUDA_ERROR_INVALID_CONTEXT;
}

void run_kernel(std::string_view kernel, std::size_t threads, void** arguments) {
  const auto words = [&](int i) { return *static_cast<std::uint64_t**>(arguments[i]); };
  const auto number = [&](int i) { return *static_cast<std::uint64_t*>(arguments[i]); };
  if (kernel == "jetwatt_pattern") {
    for (std::size_t i = 0; i < 2 * std::min(threads, number(1)); ++i) words(0)[i] = pattern_word(i, number(2));
  } else if (kernel == "jetwatt_copy") {
    std::memcpy(words(0), words(1), kPairBytes * std::min(threads, number(2)));
  } else if (kernel == "jetwatt_advance") {
    for (std::size_t i = 0; i < 2 * std::min(threads * kPairsPerThread, number(2)); ++i) {
      if (words(1)[i] == pattern_word(i, number(3))) *words(4) += sizeof(std::uint64_t);
      words(0)[i] = words(1)[i] + kGenerationStep;
    }
  }
}

}  // namespace

extern "C" {

CUresult cuDriverGetVersion(int* version) {
  *version = setting("DRIVER", std::max(11040, CUDA_VERSION / 1000 * 1000));
  return static_cast<CUresult>(setting(__func__, CUDA_SUCCESS));
}

CUresult cuGetErrorName(CUresult, const char** text) {
  *text = "STAND_IN";
  return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult, const char** text) {
  *text = "refused";
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags) {
  initialised = true;
  return answer(__func__, flags == 0);
}

CUresult cuDeviceGetCount(int* count) {
  *count = 1;
  return answer(__func__);
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = 0;
  return answer(__func__, ordinal == 0);
}

CUresult cuDeviceGetName(char* name, int bytes, CUdevice) {
  std::strncpy(name, "Stand-in", bytes);
  return answer(__func__);
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) {
  *value = 0;
  if (which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) *value = setting("SM", 90) / 10;
  if (which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR) *value = setting("SM", 90) % 10;
  if (which == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) *value = 8;
  if (which == CU_DEVICE_ATTRIBUTE_CLOCK_RATE) *value = 1'300'000;
  if (which == CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE) *value = 4 << 20;
  return answer(__func__);
}

CUresult cuDevicePrimaryCtxSetFlags_v2(CUdevice, unsigned flags) {
  sleeps = flags == CU_CTX_SCHED_BLOCKING_SYNC;
  return answer(__func__);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) {
  *context = &primary;
  return answer(__func__, sleeps);
}

CUresult cuCtxSetCurrent(CUcontext context) {
  current = context;
  return answer(__func__);
}

CUresult cuCtxGetDevice(CUdevice* device) {
  *device = 0;
  return in_context(__func__);
}

CUresult cuCtxSynchronize() {
  return in_context(__func__);
}

CUresult cuModuleLoadData(CUmodule*, const void* image) {
  struct Header {
    std::uint32_t magic;
    std::uint16_t version;
    std::uint16_t bytes;
    std::uint64_t content_bytes;
  };
  const auto* header = static_cast<const Header*>(image);
  fatbin = {static_cast<const char*>(image), header->bytes + header->content_bytes};
  return in_context(__func__, header->magic == 0xba55ed50);
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule, const char* name) {
  *function = std::bit_cast<CUfunction>(name);
  const std::string symbol = '\0' + std::string(name) + '\0';
  const bool found = fatbin.find(symbol) != fatbin.npos || fatbin.find(std::string(name) + '(') != fatbin.npos;
  return found ? in_context(__func__) : CUDA_ERROR_NOT_FOUND;
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z,
                        unsigned threads_x, unsigned threads_y, unsigned threads_z, unsigned shared_bytes,
                        CUstream stream, void** arguments, void** extra) {
  const char* name = std::bit_cast<const char*>(function);
  const std::size_t threads = std::size_t{blocks_x} * blocks_y * blocks_z * threads_x * threads_y * threads_z;
  run_kernel(name, threads, arguments);
  return in_context(name,
                    threads > 0 && threads_x <= 1024 && shared_bytes == 0 && stream != nullptr && extra == nullptr);
}

CUresult cuMemGetInfo_v2(std::size_t* free_bytes, std::size_t* total_bytes) {
  *free_bytes = *total_bytes = std::size_t{340} << 20U;
  return in_context(__func__);
}

CUresult cuMemAlloc_v2(CUdeviceptr* memory, std::size_t bytes) {
  const CUresult status = in_context(__func__, bytes > 0);
  if (status == CUDA_SUCCESS) *memory = std::bit_cast<CUdeviceptr>(std::calloc(bytes, 1));
  return status;
}

CUresult cuMemFree_v2(CUdeviceptr memory) {
  std::free(std::bit_cast<void*>(memory));
  return in_context(__func__);
}

CUresult cuMemHostAlloc(void** memory, std::size_t bytes, unsigned) {
  *memory = std::calloc(bytes, 1);
  return in_context(__func__);
}

CUresult cuMemFreeHost(void* memory) {
  std::free(memory);
  return in_context(__func__);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  std::memcpy(std::bit_cast<void*>(to), std::bit_cast<void*>(from), bytes);
  return in_context(__func__, stream != nullptr);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, std::size_t bytes, CUstream stream) {
  std::memset(std::bit_cast<void*>(to), value, bytes);
  return in_context(__func__, stream != nullptr);
}

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int) {
  *stream = new CUstream_st;
  return in_context(__func__, flags == CU_STREAM_NON_BLOCKING);
}

CUresult cuStreamDestroy_v2(CUstream stream) {
  delete stream;
  return in_context(__func__);
}

CUresult cuStreamQuery(CUstream stream) {
  return in_context(__func__, stream != nullptr);
}

CUresult cuStreamSynchronize(CUstream stream) {
  return in_context(__func__, stream != nullptr);
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent, unsigned flags) {
  return in_context(__func__, stream != nullptr && flags == 0);
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  *event = new CUevent_st;
  return in_context(__func__, flags == CU_EVENT_BLOCKING_SYNC || flags == CU_EVENT_DISABLE_TIMING);
}

CUresult cuEventDestroy_v2(CUevent event) {
  delete event;
  return in_context(__func__);
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  event->time = std::chrono::steady_clock::now();
  return in_context(__func__, stream != nullptr);
}

CUresult cuEventSynchronize(CUevent) {
  return in_context(__func__);
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  *milliseconds = std::chrono::duration<float, std::milli>(end->time - start->time).count();
  return in_context(__func__);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
