#include "sensors/counted_power.hpp"

#include <algorithm>
#include <cmath>

namespace jetwatt::sensors {
namespace {

constexpr std::chrono::milliseconds kLongestCounterGap{2500};

}  // namespace

void CountedPower::correct(Instant now, Rail& rail) {
  if (!reads_.empty() && now - reads_.back().at > kLongestCounterGap) start_again();
  if (!rail.watts) return;
  const double watts = *rail.watts;
  rail.watts = watts * scale_;
  if (rail.joules) compare({now, *rail.joules, watts});
}

void CountedPower::compare(const Read& read) {
  constexpr std::chrono::milliseconds kLongestStep{250};
  // A reading is the mean of a second. This is just under that, so that a read that comes a little early still counts.
  constexpr std::chrono::milliseconds kSpan{950};
  constexpr double kLoadChangeRatio = 2;
  // More would follow the counter sooner, and show more of its steps as noise.
  constexpr double kCorrectedShare = 0.5;

  if (read.joules != last_step_.joules) last_step_ = read;
  if (read.at - last_step_.at > kLongestStep) return start_again();
  reads_.push_back(read);
  while (reads_.size() > 1 && read.at - reads_[1].at >= kSpan) reads_.pop_front();
  const Read& first = reads_.front();
  if (read.at - first.at < kSpan) return;

  const double counted = (read.joules - first.joules) / std::chrono::duration<double>(read.at - first.at).count();
  const auto [least, most] = std::minmax({counted, first.watts, read.watts});
  if (most >= kLoadChangeRatio * least) {
    scale_ = 1;  // A load began or ended, or the counter was reset.
    return;
  }
  const double error_ratio = 1 - scale_ * read.watts / counted;
  if (is_miscount(error_ratio)) return;
  scale_ += kCorrectedShare * error_ratio;
  corrected_at_ = read.at;
}

// A second can catch one step too many or too few, which must not become the peak of a steady load.
bool CountedPower::is_miscount(double error_ratio) const {
  constexpr double kLeastErrorRatio = 0.06;
  constexpr double kSteadyRatio = 1.04;
  constexpr double kMostRightRatio = 0.015;
  const auto [least, most] = std::ranges::minmax(reads_, {}, &Read::watts);
  const bool was_right =
      std::abs(scale_ - 1) <= kMostRightRatio && reads_.back().at - corrected_at_ <= kLongestCounterGap;
  return was_right && most.watts <= kSteadyRatio * least.watts && std::abs(error_ratio) >= kLeastErrorRatio;
}

void CountedPower::start_again() {
  reads_.clear();
  scale_ = 1;
}

}  // namespace jetwatt::sensors
