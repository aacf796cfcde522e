#pragma once

#include <array>

#include "tests/sim/physics/frame.hpp"
#include "tests/sim/physics/parameters.hpp"
#include "workloads/load.hpp"

namespace jetwatt::sim {

// What work draws, above idle.
struct Activity {
  double gpu_busy_ratio = 0;
  double gpu_watts = 0;
  double cpu_watts = 0;
  double memory_bytes_per_second = 0;

  void add(const Activity& other, double share);
};

// Of a load that has its device to itself.
struct Cost {
  double product_seconds = 0;
  double product_operations = 0;
  double product_bytes = 0;  // As in Ready.
  double memory_bytes = 0;   // Held for as long as the load lasts.
  Activity activity;
  double first_core_ratio = 0;  // How busy an application keeps the one CPU core that it uses.
};

// One of the simulated library's GEMM kernels.
struct Algorithm {
  const char* name;
  const char* layout;
  double efficiency_ratio;  // Against the best.
  double reuse;             // An element fetched from DRAM serves this many multiply-adds.
  double switching_ratio;   // Smaller tiles move more data inside the GPU.
};

// The library's default first, and the best last.
inline constexpr std::array<Algorithm, 3> kAlgorithms{{{"simulated small tile", "NN", 0.76, 200, 1.28},
                                                       {"simulated wide tile", "NT", 0.9, 232, 1.1},
                                                       {"simulated large tile", "TN", 1, 256, 1}}};

// The one that the load pins, or else that its tuning finds.
const Algorithm& algorithm_of(const workloads::Load& load);

// The board with its GPU set to `gpu_hertz`, while its clocks keep `cycle_ratio` of their cycles at the same voltage.
Parameters at_clock(Parameters parameters, double gpu_hertz, double cycle_ratio = 1);

Cost cost_of(const Parameters& parameters, const workloads::Load& load);

// A product is one frame.
Cost frame_cost(const Parameters& parameters, const Frame& frame);

// Of one copy in a transfer sweep.
double copy_seconds(const Parameters& parameters, double bytes, bool pageable);

}  // namespace jetwatt::sim
