#include "workloads/cuda/gpu.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>

#include "workloads/cuda/driver.hpp"
#include "workloads/cuda/kernels.hpp"
#include "workloads/engine.hpp"
#include "workloads/host.hpp"

namespace jetwatt::workloads::cuda {
namespace {

// Empty if NVML has no such GPU. The functions are declared here because nvml.h is in a package of its own.
std::string nvml_uuid(int gpu) {
  const SharedLibrary nvml({"libnvidia-ml.so.1"}, "List GPUs in CUDA_VISIBLE_DEVICES by number, or unset it");
  void* device = nullptr;
  std::array<char, 96> uuid{};
  const bool found = nvml.find<int()>("nvmlInit_v2")() == 0 &&
                     nvml.find<int(unsigned, void**)>("nvmlDeviceGetHandleByIndex_v2")(gpu, &device) == 0 &&
                     nvml.find<int(void*, char*, unsigned)>("nvmlDeviceGetUUID")(device, uuid.data(), uuid.size()) == 0;
  return found ? uuid.data() : "";
}

// CUDA has no error for a lack of permission: it reports no device, or an unknown error.
const char* forbidden_device_file() {
  for (const char* file : {"/dev/nvmap", "/dev/nvgpu/igpu0/ctrl", "/dev/nvhost-ctrl-gpu", "/dev/nvidiactl",
                           "/dev/nvidia-uvm", "/dev/dri/renderD128"}) {
    if (access(file, R_OK | W_OK) != 0 && (errno == EACCES || errno == EPERM)) return file;
  }
  return nullptr;
}

std::string why_no_gpu(CUresult status) {
  if (const char* file = forbidden_device_file()) {
    return fmt::format(
        "no permission to use the GPU: cannot open {}. Add the user to the video and render groups "
        "(sudo usermod -aG video,render USER), then log in again or restart the service",
        file);
  }
  if (const auto reason = missing_uvm()) return *reason;
  return fmt::format("CUDA finds no GPU: {}. Check that nvidia-smi shows one, or use --device cpu",
                     describe_failure(status, "cuInit"));
}

int attribute_of(CUdevice device, CUdevice_attribute attribute) {
  int value = 0;
  JETWATT_CUDA(cuDeviceGetAttribute, &value, attribute, device);
  return value;
}

}  // namespace

Hardware describe_gpu(CUdevice device) {
  std::array<char, 256> title{};
  JETWATT_CUDA(cuDeviceGetName, title.data(), title.size(), device);
  const auto attribute = [device](CUdevice_attribute which) { return attribute_of(device, which); };
  const auto known = [](double value) { return value > 0 ? std::optional(value) : std::nullopt; };
  const bool integrated = attribute(CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0;
  return {.name = title.data(),
          .architecture = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
                          attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
          .sms = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          .integrated = integrated,
          .max_hertz = known(attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) * 1e3),
          // On a Jetson, the memory clock that CUDA gives is not the DRAM's.
          .memory_bytes_per_second = integrated ? std::nullopt
                                                : known(attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) * 2e3 *
                                                        attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8),
          .l2_cache_bytes = attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)};
}

Hardware open_gpu(int gpu) {
  // By default CUDA puts the fastest GPU first.
  setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 1);
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  const int ordinal = visible == nullptr ? gpu : visible_ordinal(visible, gpu, [gpu] { return nvml_uuid(gpu); });

  const CUresult status = driver().cuInit(0);
  if (status != CUDA_SUCCESS) throw LoadError(FailureKind::kNoDevice, why_no_gpu(status));
  int count = 0;
  JETWATT_CUDA(cuDeviceGetCount, &count);
  if (ordinal >= count) {
    throw LoadError(FailureKind::kNoDevice,
                    fmt::format("there is no GPU {}: CUDA finds {}. Give --gpu a number from nvidia-smi", gpu, count));
  }
  CUdevice device = 0;
  JETWATT_CUDA(cuDeviceGet, &device, ordinal);
  // cuBLASLt works in the primary context too. It lasts as long as the process.
  CUcontext context = nullptr;
  JETWATT_CUDA(cuDevicePrimaryCtxSetFlags_v2, device, CU_CTX_SCHED_BLOCKING_SYNC);
  JETWATT_CUDA(cuDevicePrimaryCtxRetain, &context, device);
  JETWATT_CUDA(cuCtxSetCurrent, context);
  load_kernels();
  return describe_gpu(device);
}

std::optional<double> measure_preemption() {
  const Stream stream = make_stream();
  const Event end = make_event();
  const PinnedMemory memory = allocate_pinned(sizeof(Preemption));
  auto* seen = static_cast<Preemption*>(memory.get());
  launch_preemption_watch(seen, stream.get());
  JETWATT_CUDA(cuEventRecord, end.get(), stream.get());
  JETWATT_CUDA(cuEventSynchronize, end.get());
  if (seen->nanoseconds <= 0) return std::nullopt;
  return static_cast<double>(seen->preempted_nanoseconds) / static_cast<double>(seen->nanoseconds);
}

std::uint64_t spare_gpu_bytes(const Hardware& hardware) {
  // An integrated GPU uses the system's RAM, and CUDA's free figure for it leaves out the page cache.
  if (hardware.integrated) return spare_system_bytes();
  const std::size_t free_bytes = free_device_bytes();
  return free_bytes > kLibraryKernelBytes ? free_bytes - kLibraryKernelBytes : 0;
}

int device_attribute(CUdevice_attribute attribute) {
  CUdevice device = 0;
  JETWATT_CUDA(cuCtxGetDevice, &device);
  return attribute_of(device, attribute);
}

void require_gpu_memory(const Load& load, const Hardware& hardware, std::uint64_t needed_bytes) {
  if (hardware.integrated) return require_system_memory(load, needed_bytes);
  require_memory(load, needed_bytes, spare_gpu_bytes(hardware), "on the GPU");
}

}  // namespace jetwatt::workloads::cuda
