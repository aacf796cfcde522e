#pragma once

// Tells a program that has stopped working from one that only pauses, by the pauses that it made before.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daemon/model/check.hpp"
#include "daemon/model/sample.hpp"

namespace jetwatt {

// Follows consecutive samples of one start of a program, in bounded memory.
class StallWatch {
 public:
  void add(const Sample& sample);

  // For how long that timer, which had been sent regularly, has been silent. Empty unless that is a stall.
  std::optional<double> stall_of_timer(const std::string& timer) const;
  // What has stalled, in words: the fastest counter, one that a check names, or the load on the CPU and the GPU.
  std::optional<std::string> stall(const std::vector<Check>& checks) const;

 private:
  struct Activity {
    std::optional<double> first_seconds;
    double last_seconds = 0;
    double longest_gap_seconds = 0;
    double items = 0;

    void add(double at_seconds, double more_items);
    // 0 for one that came only for a moment, as a count of the program's start does.
    double items_per_second() const;
  };
  using ByName = std::map<std::string, Activity>;

  std::optional<double> stalled_seconds(const Activity& activity) const;
  std::optional<double> stalled_seconds(const ByName& activities, const std::string& name) const;

  ByName counters_;
  ByName timers_;
  Activity load_;
  double end_seconds_ = 0;
};

}  // namespace jetwatt
