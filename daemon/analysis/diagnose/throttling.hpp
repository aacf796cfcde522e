#pragma once

// What throttling costs, estimated from samples alone: see docs/how-it-works/throttling.md.

#include <deque>

#include "daemon/model/diagnosis.hpp"
#include "daemon/model/rising_counts.hpp"
#include "daemon/model/sample.hpp"

namespace jetwatt {

// A cause that costs this share of the time throttles.
inline constexpr double kThrottledRatio = 0.01;
// A GPU with this load keeps work waiting, so a lower clock costs it throughput.
inline constexpr double kBusyGpuRatio = 0.8;
// The alarms' counters advance about this often.
inline constexpr double kCounterBatchSeconds = 2;

// For a window of any length. Each `lost_seconds` is the window's own, and leaves out events of unknown cost.
Throttling estimate_throttling(const Sample& window, const Conditions& conditions);

// The share of a window that its over-current events took. The bounds differ where the cost of an event is unknown.
struct EventLoss {
  double least_ratio = 0;
  double most_ratio = 0;
};
EventLoss over_current_loss(const Sample& window, const Conditions& conditions);

// Alarms of unknown cost come so fast that they would throttle even at the lowest cost known of any board.
// `latest` is the last two seconds, which is how often the counters advance.
bool is_burst_of_unknown_cost(const Throttle& alarms, const Sample& latest);

// What a busy GPU loses to a clock that the governor keeps under the cap. Nothing if it does not.
std::optional<Throttle> estimate_governor(const Sample& window);

// "an estimated 15.0 % of the time, from the published cost of an event". Empty if the loss is unknown.
std::string describe_loss(std::optional<double> lost_ratio, std::optional<LossSource> source);

// The throttling of the last few seconds, from consecutive samples. Each `lost_seconds` adds up all of them.
class ThrottleWatch {
 public:
  void add(const Sample& sample, Conditions conditions);
  const Throttling& throttling() const { return throttling_; }

 private:
  RisingCounts counts_;
  std::deque<Sample> recent_;  // Newest first.
  Conditions cool_;            // When heat last did not throttle.
  std::map<Limiter, double> lost_seconds_;
  Throttling throttling_;
};

}  // namespace jetwatt
