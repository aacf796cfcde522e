#include <algorithm>
#include <cmath>
#include <utility>

#include "daemon/analysis/measure/supply.hpp"

namespace jetwatt {

void EventCostMeter::add(const Sample& part) {
  // Ten batches of events, so that one more or fewer matters little.
  constexpr double kFitBlockSeconds = 20;
  constexpr double kSameClock = 0.005;
  block_.merge(part);
  if (block_.seconds < kFitBlockSeconds) return;
  const Sample block = std::exchange(block_, {});
  const Level& hertz = block.gpu_hertz;
  if (block.work.size() != 1 || block.work.front().seconds <= 0 || !hertz || hertz.rise() > kSameClock * hertz.mean ||
      block.emc_hertz.rise() > kSameClock * block.emc_hertz.mean || block.thermally_throttled.max > 0 ||
      block.power_capped.max > 0 || block.over_current_events.seconds < 0.95 * block.seconds) {
    return;
  }
  if (!hertz_) hertz_ = hertz.mean;
  if (std::abs(hertz.mean - *hertz_) > kSameClock * *hertz_) return;
  double events = 0;
  for (const auto& [alarm, count] : block.alarm_events) {
    events += count.rise();
    events_[alarm] += count.rise();
  }
  rate_by_events_.add(events / block.seconds, block.work.front().verified / block.work.front().seconds);
}

std::optional<EventCostFit> EventCostMeter::result(const PhaseResult& phase) const {
  constexpr double kLeastBlocks = 8;
  constexpr double kLeastAlarmShare = 0.98;
  // Noise in the counts makes the slope too shallow, by at most the share that the line leaves unexplained.
  constexpr double kLeastExplained = 0.9;
  constexpr double kMostRelativeError = 0.1;
  // A slighter change of the rate could be any drift.
  constexpr double kLeastRateDeviation = 0.003;
  // A tenth of the least and four times the most that has been published.
  constexpr double kLeastCostSeconds = 0.02e-3;
  constexpr double kMostCostSeconds = 10e-3;

  const LineFit& fit = rate_by_events_;
  if (phase.workloads.size() != 1 || phase.workloads.front().gemm() == nullptr ||
      !phase.workloads.front().device.is_first_gpu() || phase.conditions.paced || phase.products_wrong > 0 ||
      fit.count() < kLeastBlocks || fit.slope() >= 0 || fit.intercept() <= 0) {
    return std::nullopt;
  }
  double all_events = 0;
  for (const auto& [alarm, events] : events_) all_events += events;
  const auto most = std::ranges::max_element(events_, {}, [](const auto& entry) { return entry.second; });
  // The rate is its intercept times (1 - cost x events a second).
  const double cost = -fit.slope() / fit.intercept();
  const double error = fit.slope_error() / fit.intercept();
  const double explained = std::pow(fit.slope() * fit.x_deviation(), 2);
  if (most->second < kLeastAlarmShare * all_events || error > kMostRelativeError * cost ||
      explained < kLeastExplained * (explained + std::pow(fit.residual(), 2)) ||
      cost * fit.x_deviation() < kLeastRateDeviation || cost < kLeastCostSeconds || cost > kMostCostSeconds) {
    return std::nullopt;
  }
  return EventCostFit{most->first, cost, error, static_cast<int>(fit.count())};
}

}  // namespace jetwatt
