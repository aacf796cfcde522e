#pragma once

#include <vector>

#include "tests/sim/physics/parameters.hpp"

namespace jetwatt::sim {

struct PowerMode {
  int id = 0;
  const char* name = "";
  int sms = 0;
  double gpu_hertz = 0;
  double memory_bytes_per_second = 0;
  double memory_hertz = 0;
  int cores = 0;
  double cpu_hertz = 0;
  int tpc_mask = 0;             // A change between two modes whose masks differ needs a reboot.
  std::optional<double> watts;  // As in the name.
};

// The fastest first.
std::vector<PowerMode> modes_of(Module module);

// Its place in modes_of(). Throws InputError if the module has no such mode.
std::size_t mode_index(Module module, int id);

// A healthy board in its fastest mode, with pinned clocks.
Parameters healthy_board(Module module);

// Puts the mode's limits in force.
void apply_mode(Parameters& parameters, const PowerMode& mode);

// Leaves the three clocks to their governors.
void unpin_clocks(Parameters& parameters);

// Replaces the fan with a large heat sink, which runs hotter and takes minutes to follow the load.
void remove_fan(Parameters& parameters);

// Changes the board so that a default GEMM meets the fault within seconds.
void add_fault(Parameters& parameters, Fault fault);

}  // namespace jetwatt::sim
