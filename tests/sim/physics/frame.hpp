#pragma once

namespace jetwatt::sim {

// The work of an application for one frame, as the time that each part would take alone on an Orin Nano Super at its
// highest clocks. One CPU core prepares the frame. Then the GPU computes and moves data, and those two partly overlap.
struct Frame {
  double cpu_seconds = 0.004;
  double gpu_seconds = 0.012;
  double memory_seconds = 0.007;
};

}  // namespace jetwatt::sim
