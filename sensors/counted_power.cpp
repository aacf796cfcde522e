#include "sensors/counted_power.hpp"

#include <algorithm>
#include <cmath>

namespace jetwatt::sensors {

void CountedPower::correct(Instant now, Rail& rail) {
  constexpr std::chrono::milliseconds kLongestGap{500};
  if (!reads_.empty() && now - reads_.back().at > kLongestGap) start_again();
  if (!rail.watts) return;
  const double watts = *rail.watts;
  rail.watts = watts * scale_;
  if (rail.joules) compare({now, *rail.joules, watts});
}

void CountedPower::compare(const Read& read) {
  // A counter that stands still for longer has stopped, or is too coarse.
  constexpr std::chrono::milliseconds kLongestStep{160};
  // A reading is the mean of a second. This is just under that, so that a read that comes a little early still counts.
  constexpr std::chrono::milliseconds kSpan{950};
  // A greater difference is a load that begins or ends, or a counter that was reset or is wrong.
  constexpr double kMostRatio = 1.35;
  // More would follow the counter sooner, and show more of its steps as noise.
  constexpr double kCorrectedShare = 0.15;
  constexpr double kMostCorrection = 0.07;

  if (read.joules != last_step_.joules) last_step_ = read;
  if (read.at - last_step_.at > kLongestStep) return start_again();
  reads_.push_back(read);
  while (reads_.size() > 1 && read.at - reads_[1].at >= kSpan) reads_.pop_front();
  const Read& first = reads_.front();
  if (read.at - first.at < kSpan) return;

  const double counted = (read.joules - first.joules) / std::chrono::duration<double>(read.at - first.at).count();
  const auto [least, most] = std::ranges::minmax(reads_, {}, &Read::watts);
  const double right_scale = counted / read.watts;
  if (!(most.watts < kMostRatio * least.watts && right_scale < kMostRatio && right_scale > 1 / kMostRatio)) {
    scale_ = 1;
    return;
  }
  if (is_miscount(right_scale, most.watts / least.watts)) return;
  scale_ = std::clamp(std::lerp(scale_, right_scale, kCorrectedShare), 1 - kMostCorrection, 1 + kMostCorrection);
  corrected_at_ = read.at;
}

// A second can catch one step too many or too few, which must not become the peak of a steady load.
bool CountedPower::is_miscount(double right_scale, double swing_ratio) const {
  constexpr double kLeastErrorRatio = 0.06;
  constexpr double kSteadyRatio = 1.04;
  constexpr double kMostRightRatio = 0.015;
  constexpr std::chrono::milliseconds kLongestMiscount{2500};
  const bool was_right =
      std::abs(scale_ - 1) <= kMostRightRatio && reads_.back().at - corrected_at_ <= kLongestMiscount;
  return was_right && swing_ratio <= kSteadyRatio && std::abs(right_scale - 1) >= kLeastErrorRatio;
}

void CountedPower::start_again() {
  reads_.clear();
  scale_ = 1;
}

}  // namespace jetwatt::sensors
