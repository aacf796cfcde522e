#pragma once

// The part of NVIDIA's management library that jetwatt uses. It is loaded at run time and declared here, because
// neither the library nor nvml.h is on every machine. Names and values are those of nvml.h.

#include <dlfcn.h>

#include <memory>
#include <string>

#include "sensors/sysfs/board_files.hpp"

namespace jetwatt::sensors::nvml {

using Device = struct OpaqueDevice*;
using Result = int;

inline constexpr Result kSuccess = 0;
inline constexpr Result kNotSupported = 3;
inline constexpr Result kNoPermission = 4;
inline constexpr Result kDriverNotLoaded = 9;
inline constexpr Result kFunctionNotFound = 13;
inline constexpr Result kGpuIsLost = 15;
inline constexpr Result kVersionMismatch = 18;

inline constexpr int kTemperatureGpu = 0;
inline constexpr int kThresholdSlowdown = 1;
inline constexpr int kThresholdMemoryMax = 2;
inline constexpr int kThresholdGpuMax = 3;
inline constexpr int kThresholdAcousticCurrent = 5;
inline constexpr unsigned kFieldMemoryTemperature = 82;
inline constexpr int kClockSm = 1;
inline constexpr unsigned kNameBytes = 96;

inline constexpr unsigned long long kSwPowerCap = 0x04;
inline constexpr unsigned long long kSwThermalSlowdown = 0x20;
inline constexpr unsigned long long kHwThermalSlowdown = 0x40;
inline constexpr unsigned long long kHwPowerBrakeSlowdown = 0x80;

struct Utilization {
  unsigned gpu_percent;
  unsigned memory_percent;
};

// nvmlProcessInfo_v2_t, which the calls that end in _v3 fill too.
struct ProcessInfo {
  unsigned pid;
  unsigned long long bytes;
  unsigned gpu_instance;
  unsigned compute_instance;
};

// nvmlFieldValue_t, for a field whose value is an unsigned int.
struct FieldValue {
  unsigned field;
  unsigned scope;
  long long timestamp;
  long long latency;
  int value_type;
  Result result;
  alignas(long long) unsigned value;
};

inline constexpr unsigned long long kValueNotAvailable = ~0ULL;

template <class... Arguments>
struct Function {
  Function(void* library, const char* symbol)
      : name(symbol), address(reinterpret_cast<decltype(address)>(dlsym(library, symbol))) {}

  Result operator()(Arguments... arguments) const {
    return address != nullptr ? address(arguments...) : kFunctionNotFound;
  }

  const char* name;
  Result (*address)(Arguments...);
};

// Loaded and initialised for as long as it lives.
class Library {
  void* handle_;  // First, since the functions below are looked up in it.

 public:
  // Null, with one Problem, if the library or its driver is not there.
  static std::unique_ptr<Library> open(const std::string& path, Problems& problems);
  explicit Library(void* handle);
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library();

  Problem failure(std::string call, Result result) const;

  Function<unsigned*> count{handle_, "nvmlDeviceGetCount_v2"};
  Function<unsigned, Device*> device{handle_, "nvmlDeviceGetHandleByIndex_v2"};
  Function<Device, char*, unsigned> name{handle_, "nvmlDeviceGetName"};
  Function<Device, unsigned*> milliwatts{handle_, "nvmlDeviceGetPowerUsage"};
  Function<Device, unsigned long long*> millijoules{handle_, "nvmlDeviceGetTotalEnergyConsumption"};
  Function<Device, unsigned*> limit_milliwatts{handle_, "nvmlDeviceGetEnforcedPowerLimit"};
  Function<Device, int, unsigned*> celsius{handle_, "nvmlDeviceGetTemperature"};
  Function<Device, int, unsigned*> threshold_celsius{handle_, "nvmlDeviceGetTemperatureThreshold"};
  Function<Device, int, FieldValue*> fields{handle_, "nvmlDeviceGetFieldValues"};
  Function<Device, int, unsigned*> megahertz{handle_, "nvmlDeviceGetClockInfo"};
  Function<Device, int, unsigned*> max_megahertz{handle_, "nvmlDeviceGetMaxClockInfo"};
  Function<Device, unsigned long long*> reasons{handle_, "nvmlDeviceGetCurrentClocksEventReasons"};
  Function<Device, Utilization*> utilization{handle_, "nvmlDeviceGetUtilizationRates"};
  Function<Device, unsigned*, ProcessInfo*> processes{handle_, "nvmlDeviceGetComputeRunningProcesses_v3"};
  Function<Device, unsigned*, ProcessInfo*> graphics_processes{handle_, "nvmlDeviceGetGraphicsRunningProcesses_v3"};

 private:
  bool initialised_ = false;
  Function<> init_{handle_, "nvmlInit_v2"};
  Function<> shutdown_{handle_, "nvmlShutdown"};
};

}  // namespace jetwatt::sensors::nvml
