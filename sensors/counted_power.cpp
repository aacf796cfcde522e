#include "sensors/counted_power.hpp"

#include <algorithm>

namespace jetwatt::sensors {

void CountedPower::correct(Instant now, Rail& rail) {
  constexpr std::chrono::milliseconds kLongestGap{500};
  // More would follow the counter sooner, and show more of its steps as noise.
  constexpr double kCorrectedShare = 0.5;
  // So neither a miscounted step nor the start of a load becomes a peak.
  constexpr double kMostBeyondReadings = 0.01;

  if (!reads_.empty() && now - reads_.back().at > kLongestGap) reads_.clear();
  if (!rail.watts) return;
  const double watts = *rail.watts;
  if (rail.joules) remember({now, *rail.joules, watts});
  const auto counted = counted_watts();
  if (!counted) {
    offset_watts_ = 0;
    return;
  }
  if (rail.joules) offset_watts_ += kCorrectedShare * (*counted - watts - offset_watts_);
  const auto [least, most] = std::ranges::minmax(reads_, {}, &Read::watts);
  rail.watts = std::clamp(watts + offset_watts_, std::min(least.watts, watts) * (1 - kMostBeyondReadings),
                          std::max(most.watts, watts) * (1 + kMostBeyondReadings));
}

void CountedPower::remember(const Read& read) {
  // A counter that stands still for longer has stopped, or is too coarse.
  constexpr std::chrono::milliseconds kLongestStep{160};
  constexpr std::chrono::seconds kKept{4};
  if (read.joules != last_step_.joules) last_step_ = read;
  if (read.at - last_step_.at > kLongestStep) return reads_.clear();
  reads_.push_back(read);
  while (read.at - reads_.front().at > kKept) reads_.pop_front();
}

std::optional<double> CountedPower::counted_watts() const {
  // A reading is the mean of a second. This is just under that, so that a read that comes a little early still counts.
  constexpr std::chrono::milliseconds kSpan{950};
  constexpr double kMostRatio = 1.5;
  const auto first = std::find_if(reads_.rbegin(), reads_.rend(),
                                  [&](const Read& read) { return reads_.back().at - read.at >= kSpan; });
  if (first == reads_.rend()) return std::nullopt;
  const Read& last = reads_.back();
  const double counted = (last.joules - first->joules) / std::chrono::duration<double>(last.at - first->at).count();
  if (counted * kMostRatio < last.watts || counted > kMostRatio * last.watts) return std::nullopt;
  return counted;
}

}  // namespace jetwatt::sensors
