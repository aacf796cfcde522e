// Stands in for libnvidia-ml. It shares no declaration with the code under test.

#include "tests/sensors/fake_nvml.hpp"

#include <cstdio>

using jetwatt::testing::FakeGpu;

extern "C" {
jetwatt::testing::FakeNvml fake_nvml;
}

namespace {

template <class Value>
int answer(const FakeGpu* gpu, Value* out, Value value) {
  ++fake_nvml.questions;
  if (gpu->result == 0) *out = value;
  return gpu->result;
}

constexpr int kUnsupported = 3;

struct FieldValue {
  unsigned id;
  unsigned scope;
  std::array<long long, 2> times;
  int type;
  int result;
  unsigned long long value;
};

struct ProcessInfo {
  unsigned pid;
  unsigned long long used_gpu_memory;
  std::array<unsigned, 2> instance_ids;
};

int list_processes(const FakeGpu* gpu, unsigned running, unsigned* count, ProcessInfo* list) {
  constexpr int kInsufficientSize = 7;
  const bool fits = *count >= running;
  const int result = answer(gpu, count, running);
  for (unsigned i = 0; fits && i < running; ++i) list[i] = {100 + i, gpu->bytes_of_each_process, {}};
  return result == 0 && !fits ? kInsufficientSize : result;
}

}  // namespace

extern "C" {

int nvmlInit_v2() {
  ++fake_nvml.inits;
  return fake_nvml.init_result;
}

int nvmlShutdown() {
  ++fake_nvml.shutdowns;
  return 0;
}

const char* nvmlErrorString(int result) {
  return result == 9 ? "Driver Not Loaded" : "Unknown Error";
}

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = fake_nvml.count;
  return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, FakeGpu** gpu) {
  *gpu = &fake_nvml.gpus.at(index);
  return (*gpu)->handle_result;
}

int nvmlDeviceGetName(FakeGpu* /*gpu*/, char* name, unsigned length) {
  std::snprintf(name, length, "Fake GPU");
  return 0;
}

int nvmlDeviceGetPowerUsage(FakeGpu* gpu, unsigned* out) {
  return gpu->power_result != 0 ? gpu->power_result : answer(gpu, out, gpu->milliwatts);
}

int nvmlDeviceGetTotalEnergyConsumption(FakeGpu* gpu, unsigned long long* out) {
  return answer(gpu, out, gpu->millijoules);
}

int nvmlDeviceGetEnforcedPowerLimit(FakeGpu* gpu, unsigned* out) {
  return answer(gpu, out, 700'000U);
}

int nvmlDeviceGetTemperature(FakeGpu* gpu, int sensor, unsigned* out) {
  return answer(gpu, out, sensor == 0 ? gpu->celsius : 0U);
}

int nvmlDeviceGetTemperatureThreshold(FakeGpu* gpu, int threshold, unsigned* out) {
  const unsigned celsius = gpu->threshold_celsius.at(static_cast<std::size_t>(threshold));
  return celsius == 0 ? kUnsupported : answer(gpu, out, celsius);
}

int nvmlDeviceGetFieldValues(FakeGpu* gpu, int /*count*/, FieldValue* field) {
  field->result = field->id == 82 && gpu->memory_celsius != 0 ? 0 : kUnsupported;
  return answer<unsigned long long>(gpu, &field->value, gpu->memory_celsius);
}

int nvmlDeviceGetClockInfo(FakeGpu* gpu, int clock, unsigned* out) {
  return answer(gpu, out, clock == 1 ? 1410U : 2619U);
}

int nvmlDeviceGetMaxClockInfo(FakeGpu* gpu, int clock, unsigned* out) {
  return answer(gpu, out, clock == 1 ? 1980U : 2619U);
}

int nvmlDeviceGetUtilizationRates(FakeGpu* gpu, std::array<unsigned, 2>* out) {
  return answer(gpu, out, {gpu->load_percent, 40U});
}

int nvmlDeviceGetComputeRunningProcesses_v3(FakeGpu* gpu, unsigned* count, ProcessInfo* list) {
  return list_processes(gpu, gpu->processes, count, list);
}

int nvmlDeviceGetGraphicsRunningProcesses_v3(FakeGpu* gpu, unsigned* count, ProcessInfo* list) {
  return list_processes(gpu, gpu->graphics_processes, count, list);
}

// Only the older of the call's two names.
int nvmlDeviceGetCurrentClocksThrottleReasons(FakeGpu* gpu, unsigned long long* out) {
  return answer(gpu, out, gpu->reasons);
}
}
