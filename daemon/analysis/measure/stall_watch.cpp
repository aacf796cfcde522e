#include "daemon/analysis/measure/stall_watch.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "daemon/analysis/measure/idle_power.hpp"
#include "daemon/model/stall.hpp"

namespace jetwatt {

void StallWatch::Activity::add(double at_seconds, double more_items) {
  if (first_seconds) longest_gap_seconds = std::max(longest_gap_seconds, at_seconds - last_seconds);
  first_seconds = first_seconds.value_or(at_seconds);
  last_seconds = at_seconds;
  items += more_items;
}

double StallWatch::Activity::items_per_second() const {
  constexpr double kShortestSpanSeconds = 1.5;
  const double seconds = last_seconds - first_seconds.value_or(last_seconds);
  return seconds < kShortestSpanSeconds ? 0 : items / seconds;
}

void StallWatch::add(const Sample& sample) {
  end_seconds_ = sample.end_seconds;
  const auto follow = [&](ByName& activities, const std::string& name, double items) {
    if (items > 0 && (activities.size() < kMostItemNames || activities.contains(name)))
      activities[name].add(end_seconds_, items);
  };
  for (const auto& [item, items] : sample.items) follow(counters_, item, counts_losses(item) ? 0 : items);
  for (const auto& [timer, times] : sample.timers) follow(timers_, timer, times.count);
  if (!is_at_rest(sample) || !sample.timers.empty()) load_.add(end_seconds_, 1);
}

std::optional<double> StallWatch::stalled_seconds(const Activity& activity) const {
  const Silence silence{.seconds = end_seconds_ - activity.last_seconds,
                        .longest_gap_seconds = activity.longest_gap_seconds,
                        .may_be_exit = true};
  return activity.first_seconds && silence.is_stall() ? std::optional(silence.seconds) : std::nullopt;
}

std::optional<double> StallWatch::stalled_seconds(const ByName& activities, const std::string& name) const {
  const auto found = activities.find(name);
  return found != activities.end() && found->second.items_per_second() > 0 ? stalled_seconds(found->second)
                                                                           : std::nullopt;
}

std::optional<double> StallWatch::stall_of_timer(const std::string& timer) const {
  return stalled_seconds(timers_, timer);
}

std::optional<std::string> StallWatch::stall(const std::vector<Check>& checks) const {
  std::vector<std::string> items;
  const auto fastest =
      std::ranges::max_element(counters_, {}, [](const auto& counter) { return counter.second.items_per_second(); });
  if (fastest != counters_.end()) items.push_back(fastest->first);
  for (const Check& check : checks) {
    if (type_of(check.kind).scope == CheckType::kCounter) items.push_back(check.item);
  }
  for (const auto& item : items) {
    if (const auto seconds = stalled_seconds(counters_, item))
      return fmt::format("the command counted no {} in the last {:.0f} s", item, *seconds);
  }
  if (const auto seconds = stalled_seconds(load_))
    return fmt::format("the command gave the CPU and the GPU next to no work in the last {:.0f} s", *seconds);
  return std::nullopt;
}

}  // namespace jetwatt
