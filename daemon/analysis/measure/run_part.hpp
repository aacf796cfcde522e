#pragma once

#include "daemon/model/result.hpp"
#include "daemon/model/sample.hpp"

namespace jetwatt {

// The time from `from_seconds` to `to_seconds` after a stored run's start.
struct RunPart {
  using Visit = std::function<void(const Sample&)>;

  double from_seconds = 0;
  double to_seconds = 0;

  // A sample belongs to the part that its middle lies in.
  bool contains(const Sample& sample) const;
  // Measures the part again, and gives the place of its first phase in `whole`. A verdict and its checks belong to the
  // whole run, so they go. A part without samples has no phases.
  std::pair<RunResult, std::size_t> measure(const RunResult& whole,
                                            const std::function<void(const Visit&)>& for_each_sample) const;
};

}  // namespace jetwatt
