#include "workloads/cuda/driver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "workloads/engine.hpp"

namespace jetwatt::workloads::cuda {
namespace {

constexpr const char* kInstallDriver =
    "Install the driver (on a Jetson: JetPack; in a container: use --runtime nvidia), or use --device cpu";

LoadError no_driver() {
  return {FailureKind::kNoDevice,
          fmt::format("no NVIDIA driver is installed, so there is no GPU for CUDA. {}", kInstallDriver)};
}

SharedLibrary load_driver() {
  try {
    return {{"libcuda.so.1"}, kInstallDriver};
  } catch (const LoadError& error) {
    if (!std::string_view(error.what()).starts_with("cannot load libcuda.so.1: cannot open")) throw;
    throw no_driver();
  }
}

// The host and the GPU have one address space.
CUdeviceptr address_of(const void* memory) {
  return std::bit_cast<CUdeviceptr>(memory);
}

}  // namespace

SharedLibrary open_driver() {
  SharedLibrary library = load_driver();
  int version = 0;
  // The toolkit's stub of the driver fails every call.
  if (library.find<decltype(cuDriverGetVersion)>("cuDriverGetVersion")(&version) != CUDA_SUCCESS) throw no_driver();
  // A driver runs the machine code of any toolkit up to the end of its own major release.
  constexpr int kOldestDriver = std::max(11040, CUDA_VERSION / 1000 * 1000);
  if (version >= kOldestDriver) return library;
  throw LoadError(
      FailureKind::kNoDevice,
      fmt::format("the NVIDIA driver supports {}, but the worker was built with {} and needs {} or later. "
                  "Update the driver, or build with the CUDA Toolkit that matches it",
                  describe_version(version), describe_version(CUDA_VERSION), describe_version(kOldestDriver)));
}

const Driver& driver() {
  static const Driver functions;
  return functions;
}

int driver_version() {
  int version = 0;
  JETWATT_CUDA(cuDriverGetVersion, &version);
  return version;
}

std::string describe_version(int version) {
  return fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10);
}

std::string describe_failure(CUresult status, const char* call) {
  const char* words = nullptr;
  const char* label = nullptr;
  driver().cuGetErrorString(status, &words);
  driver().cuGetErrorName(status, &label);
  if (words == nullptr || label == nullptr) return fmt::format("{} failed: error {}", call, static_cast<int>(status));
  return fmt::format("{} failed: {} ({})", call, words, label);
}

void check(CUresult status, const char* call) {
  if (status == CUDA_SUCCESS) return;
  const auto error = [&](FailureKind kind, const char* remedy) {
    return LoadError(kind, fmt::format("{}. {}", describe_failure(status, call), remedy));
  };
  switch (status) {
    case CUDA_ERROR_OUT_OF_MEMORY:
      throw error(FailureKind::kNoMemory,
                  "Use a smaller --size, or close other programs. On a Jetson, dropping the page cache can help: sudo "
                  "sysctl vm.drop_caches=3");
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
      throw error(FailureKind::kNoDevice, "Build again for this GPU, with CMAKE_CUDA_ARCHITECTURES set to its number");
    case CUDA_ERROR_DEVICE_UNAVAILABLE:
      throw error(FailureKind::kNoDevice, "Stop the program that has exclusive use of the GPU");
    default:
      throw error(FailureKind::kFault, "Look for a GPU fault in the kernel's log: sudo dmesg");
  }
}

void Destroyer::operator()(CUstream stream) const {
  driver().cuStreamDestroy_v2(stream);
}

void Destroyer::operator()(CUevent event) const {
  driver().cuEventDestroy_v2(event);
}

void DeviceFreer::operator()(void* memory) const {
  driver().cuMemFree_v2(address_of(memory));
}

void PinnedFreer::operator()(void* memory) const {
  driver().cuMemFreeHost(memory);
}

Stream make_stream(StreamPriority priority) {
  CUstream stream = nullptr;
  JETWATT_CUDA(cuStreamCreateWithPriority, &stream, CU_STREAM_NON_BLOCKING, static_cast<int>(priority));
  return Stream(stream);
}

Event make_event() {
  CUevent event = nullptr;
  JETWATT_CUDA(cuEventCreate, &event, CU_EVENT_BLOCKING_SYNC);
  return Event(event);
}

Event make_untimed_event() {
  CUevent event = nullptr;
  JETWATT_CUDA(cuEventCreate, &event, CU_EVENT_DISABLE_TIMING);
  return Event(event);
}

double seconds_between(const Event& start, const Event& end) {
  float milliseconds = 0;
  JETWATT_CUDA(cuEventElapsedTime, &milliseconds, start.get(), end.get());
  return milliseconds / 1000.0;
}

DeviceMemory allocate_device(std::size_t bytes) {
  CUdeviceptr memory = 0;
  JETWATT_CUDA(cuMemAlloc_v2, &memory, bytes);
  return DeviceMemory(std::bit_cast<void*>(memory));
}

PinnedMemory allocate_pinned(std::size_t bytes, unsigned flags) {
  void* memory = nullptr;
  JETWATT_CUDA(cuMemHostAlloc, &memory, bytes, flags);
  return PinnedMemory(memory);
}

std::size_t free_device_bytes() {
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  JETWATT_CUDA(cuMemGetInfo_v2, &free_bytes, &total_bytes);
  return free_bytes;
}

void enqueue_set(void* device_memory, unsigned char value, std::size_t bytes, CUstream stream) {
  JETWATT_CUDA(cuMemsetD8Async, address_of(device_memory), value, bytes, stream);
}

void enqueue_copy(void* to, const void* from, std::size_t bytes, CUstream stream) {
  JETWATT_CUDA(cuMemcpyAsync, address_of(to), address_of(from), bytes, stream);
}

void copy(void* to, const void* from, std::size_t bytes, CUstream stream) {
  enqueue_copy(to, from, bytes, stream);
  JETWATT_CUDA(cuStreamSynchronize, stream);
}

}  // namespace jetwatt::workloads::cuda
