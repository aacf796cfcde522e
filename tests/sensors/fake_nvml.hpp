#pragma once

#include <array>

namespace jetwatt::testing {

struct FakeGpu {
  int handle_result = 0;
  int result = 0;  // Of every question but the name.
  int power_result = 0;
  unsigned milliwatts = 0;
  unsigned long long millijoules = 0;
  unsigned long long reasons = 0;
  unsigned processes = 0;           // That compute. Their ids begin at 100.
  unsigned graphics_processes = 0;  // So do theirs.
  unsigned long long bytes_of_each_process = 0;
  unsigned load_percent = 85;
  unsigned celsius = 61;
  // For these, 0 is "not supported".
  unsigned memory_celsius = 50;
  std::array<unsigned, 6> threshold_celsius{95, 89, 95, 87};  // Shutdown, slowdown, memory, GPU, and two acoustic.
};

// What the fake libnvidia-ml answers, and what it was asked. The library exports one as `fake_nvml`.
struct FakeNvml {
  int init_result = 0;
  unsigned count = 1;
  std::array<FakeGpu, 2> gpus;
  int inits = 0;
  int shutdowns = 0;
  int questions = 0;
};

}  // namespace jetwatt::testing
