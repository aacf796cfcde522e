#include "daemon/analysis/measure/pace_meter.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "daemon/model/stall.hpp"

namespace jetwatt {
namespace {

double stall_at_end(double last_seconds, WorkingSpan working, double run_seconds) {
  // A program that works on for longer than this after its last count is not exiting.
  constexpr double kLongestLastWorkSeconds = 2;
  const Silence silence{.seconds = run_seconds - last_seconds,
                        .worked_seconds = last_seconds - working.start_seconds,
                        .may_be_exit = working.end_seconds - last_seconds <= kLongestLastWorkSeconds};
  return silence.is_stall() ? silence.seconds : 0;
}

// A count that is far slower than the rhythm is of something else, and a whole multiple of it is of a frame's parts.
bool runs_apart_from(const Pace& pace, double per_second) {
  constexpr double kLeastRatio = 0.2;
  constexpr double kSameRateRatio = 0.03;
  constexpr double kLeastFasterRatio = 1.1;  // A stage may catch up with a queue that filled during the start-up.
  const double ratio = per_second / pace.per_second;
  if (ratio < 1) return ratio >= kLeastRatio && ratio < 1 - pace.missed_ratio - kSameRateRatio;
  return pace.missed_ratio <= 0 && ratio >= kLeastFasterRatio && std::abs(ratio - std::round(ratio)) > kSameRateRatio;
}

}  // namespace

bool PaceMeter::Counts::has_one_size() const {
  // The first and the last batch may be smaller.
  constexpr double kFewChanges = 3;
  constexpr double kMostChangedRatio = 0.02;
  return size_changes <= std::max(kFewChanges, kMostChangedRatio * sizes_seen);
}

void PaceMeter::add(const Tally& counted, double start_seconds) {
  constexpr std::size_t kMostRhythms = 8;
  constexpr double kRoundingRatio = 1e-6;
  for (const auto& [item, times] : counted.times) {
    if (!times.is_sound() || !is_item_name(item) || (counts_.size() >= kMostRhythms && !counts_.contains(item)))
      continue;
    if (!counted_span_) counted_span_ = {times.first.seconds - start_seconds};
    counted_span_->end_seconds = std::max(counted_span_->end_seconds, times.last.seconds - start_seconds);
    counted_moments_ += 1.0 / static_cast<double>(counted.times.size());

    Counts& counts = counts_[item];
    counts.last_seconds = times.last.seconds - start_seconds;
    const bool follows =
        std::exchange(counts.blocked_seconds, times.last.blocked_seconds) == times.last.blocked_seconds;
    if (!follows || times.each_seconds.empty()) {
      counts.rhythm.skip();
      continue;
    }
    for (const double seconds : times.each_seconds) counts.rhythm.add(seconds - start_seconds);
    const auto items = counted.items.find(item);
    if (items == counted.items.end()) continue;
    const double size = items->second / static_cast<double>(times.each_seconds.size());
    const double last_size = std::exchange(counts.last_size, size);
    if (counts.sizes_seen++ > 0 && std::abs(size - last_size) > kRoundingRatio * size) ++counts.size_changes;
  }
}

void PaceMeter::add(const workloads::CounterReport& report, double start_seconds) {
  constexpr double kLongestUnreadSeconds = 0.05;
  for (const auto& reading : report.readings) {
    const double unread_seconds = reading.end_seconds - reading.seconds - read_until_seconds_;
    if (unread_seconds > kLongestUnreadSeconds) bursts_.skip();
    read_until_seconds_ = reading.end_seconds;
  }
  for (const double seconds : report.burst_seconds) {
    if (std::isfinite(seconds)) bursts_.add(seconds - start_seconds);
  }
}

std::optional<WorkingSpan> PaceMeter::counted_span() const {
  constexpr double kLeastSeconds = 2.5;
  constexpr double kFewestMoments = 5;
  if (!counted_span_ || counted_moments_ < kFewestMoments) return std::nullopt;
  const auto [first, last] = *counted_span_;
  if (last - first < kLeastSeconds) return std::nullopt;
  return WorkingSpan{std::max(first - (last - first) / (counted_moments_ - 1), 0.0), last};
}

bool PaceMeter::has_rhythm(const std::string& item) const {
  return counts_.contains(item) && counts_.at(item).rhythm.result({0, HUGE_VAL});
}

bool PaceMeter::comes_with_another(const Counts& counts, const std::map<std::string, Rhythm>& rhythms) const {
  constexpr double kOneMomentSeconds = 0.5e-3;
  return std::ranges::any_of(rhythms, [&](const auto& other) {
    const double tenth_of_period = 0.1 / other.second.per_second;
    return counts.rhythm.comes_with(counts_.at(other.first).rhythm, std::min(kOneMomentSeconds, tenth_of_period));
  });
}

std::optional<Rhythm> PaceMeter::result(WorkingSpan working, double run_seconds) const {
  std::map<std::string, Rhythm> rhythms;  // By item.
  for (const auto& [item, counts] : counts_) {
    auto rhythm = counts.has_one_size() ? counts.rhythm.result(working) : std::nullopt;
    if (!rhythm) continue;
    rhythm->item = item;
    rhythm->stalled_seconds = stall_at_end(counts.last_seconds, working, run_seconds);
    rhythms[item] = *rhythm;
  }
  const auto rank = [](const Pace& pace) {
    return std::tuple(pace.stalled_seconds > 0, pace.missed_ratio, pace.per_second);
  };
  std::optional<Rhythm> chosen;
  for (const auto& [item, rhythm] : rhythms) {
    // Two cameras with one trigger count together, until one fails.
    const bool has_failed = rhythm.stalled_seconds > 0 && rhythm.missed_ratio <= 0;
    if (!has_failed && comes_with_another(counts_.at(item), rhythms)) continue;
    if (!chosen || rank(rhythm) > rank(*chosen)) chosen = rhythm;
  }
  if (!chosen) return bursts_.result(working);
  // A stage behind a queue runs as fast as it can, and so does a main loop beside a sensor's thread.
  for (const auto& [item, counts] : counts_) {
    if (rhythms.contains(item) || !counts.has_one_size() || comes_with_another(counts, rhythms)) continue;
    const auto rate = counts.rhythm.steady_rate(working);
    if (!rate || !runs_apart_from(*chosen, *rate) || *rate >= chosen->free_per_second.value_or(HUGE_VAL)) continue;
    chosen->free_item = item;
    chosen->free_per_second = rate;
  }
  return chosen;
}

}  // namespace jetwatt
