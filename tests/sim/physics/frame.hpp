#pragma once

namespace jetwatt::sim {

// The work of an application for one frame, as the time that each part would take alone on an Orin Nano Super at its
// highest clocks. One CPU core prepares the frame. Then the GPU computes and moves data, and those two partly overlap.
struct Frame {
  double cpu_seconds = 0.004;
  double gpu_seconds = 0.012;
  double memory_seconds = 0.007;

  // The board could not keep up with the real clock if frames took no time.
  bool is_valid() const {
    constexpr double kShortestSeconds = 1e-4;
    return cpu_seconds >= 0 && gpu_seconds >= 0 && memory_seconds >= 0 &&
           cpu_seconds + gpu_seconds + memory_seconds >= kShortestSeconds;
  }
};

}  // namespace jetwatt::sim
