#include "daemon/analysis/measure/spike_meter.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace jetwatt {
namespace {

constexpr std::size_t kMostRecentSamples = 512;
constexpr std::size_t kMostSeries = 64;
constexpr std::size_t kMostListedSpikes = 3;
constexpr float kNoTime = std::numeric_limits<float>::quiet_NaN();

// A longer sample, as of the recorder's older days, has more spikes and more conditions for that reason alone.
bool can_be_compared(const Sample& sample) {
  constexpr double kLongestSeconds = 2.5;
  return sample.seconds <= kLongestSeconds;
}

double least_spike_seconds(double usual_seconds) {
  constexpr double kLeastRatio = 1.5;
  constexpr double kLeastExcessSeconds = 1e-3;
  return std::max(kLeastRatio * usual_seconds, usual_seconds + kLeastExcessSeconds);
}

// Small spikes do not count beside many large ones. If every sample has a spike, that is the usual time, and there is
// nothing to compare.
double least_spike_among(const std::vector<float>& longest_seconds) {
  const double usual = quantile(longest_seconds, 0.25);
  const double large = quantile(longest_seconds, 0.95);
  return std::max(least_spike_seconds(usual), usual + (large - usual) / 4);
}

// A condition that never changes, or holds only once, cannot be told from chance.
bool is_tested(const CoincidenceCounts& counts) {
  const auto either = [&](bool holds) { return counts.samples(true, holds) + counts.samples(false, holds); };
  return either(true) > 1 && either(false) > 0 && counts.samples(true, true) + counts.samples(true, false) > 0;
}

// In a long run, even a slight connection is beyond chance.
bool is_strong(const Coincidence& found, const SpikeResult& of) {
  constexpr double kLeastSpikeRatio = 0.2;
  constexpr double kLeastGain = 1.3;
  const double in_spikes = found.spike_samples / of.spike_samples;
  return in_spikes >= kLeastSpikeRatio && in_spikes * of.other_samples >= kLeastGain * found.other_samples;
}

}  // namespace

void SpikeMeter::add(const Sample& sample) {
  if (series_.empty() && sample.timers.empty() && sample.item_gaps.empty()) return;
  if (recent_.size() == kMostRecentSamples) count_oldest(kMostRecentSamples / 2);
  if (can_be_compared(sample)) recent_.emplace_back(sample);
  for (const auto& [timer, times] : sample.timers) note(SpikeKind::kTimer, timer, times, sample);
  for (const auto& [item, gap] : sample.item_gaps) {
    // The first gap may have begun before the samples did.
    const double seconds = series_.contains({SpikeKind::kGap, item}) ? gap.max : sample.inner_gap_seconds(item);
    if (gap) note(SpikeKind::kGap, item, Durations::of(std::clamp(seconds, 0.0, Durations::kLongestSeconds)), sample);
  }
}

void SpikeMeter::note(SpikeKind kind, const std::string& name, const Durations& times, const Sample& sample) {
  if (series_.size() == kMostSeries && !series_.contains({kind, name})) return;
  Series& series = series_[{kind, name}];
  series.usual.merge(times);
  auto& worst = series.worst;
  worst.insert(std::ranges::upper_bound(worst, times.max_seconds, std::greater(), &Spike::seconds),
               {sample.end_seconds, times.max_seconds});
  if (worst.size() > kMostListedSpikes) worst.pop_back();
  if (!can_be_compared(sample)) return;
  // A time that is longer than a sample also stands for the empty samples before it that it covers.
  auto& longest = series.longest_seconds;
  longest.resize(recent_.size(), kNoTime);
  double left_seconds = times.max_seconds;
  for (auto each = longest.rbegin(); each != longest.rend() && std::isnan(*each) && left_seconds >= 0; ++each) {
    *each = static_cast<float>(times.max_seconds);
    left_seconds -= sample.seconds;
  }
}

void SpikeMeter::count_oldest(std::size_t samples) {
  const auto conditions = conditions_in(recent_);
  const auto counted = static_cast<std::ptrdiff_t>(samples);
  for (auto& [key, series] : series_) {
    auto& longest = series.longest_seconds;
    longest.resize(recent_.size(), kNoTime);
    const double least_seconds = least_spike_among(longest);
    for (std::size_t i = 0; i < samples; ++i) {
      if (std::isnan(longest[i])) continue;
      const bool spike = longest[i] >= least_seconds;
      for (std::size_t c = 0; c < kSpikeConditions; ++c)
        series.counts[c].add(series.after_spike, spike, conditions[i][c]);
      series.after_spike = spike;
    }
    longest.erase(longest.begin(), longest.begin() + counted);
  }
  recent_.erase(recent_.begin(), recent_.begin() + counted);
}

std::vector<SpikeResult> SpikeMeter::results() const {
  // Of naming anything in a run whose spikes have nothing to do with any condition.
  constexpr double kGreatestChance = 0.03;
  SpikeMeter all = *this;
  all.count_oldest(recent_.size());
  double tests = 0;
  for (const auto& [key, series] : all.series_)
    tests += static_cast<double>(std::ranges::count_if(series.counts, is_tested));

  std::vector<SpikeResult> results;
  for (const auto& [key, series] : all.series_) {
    // Only the longest gap of each sample is known, so the usual gap is one of the shorter of those.
    const double usual_seconds = series.usual.percentile_seconds(key.first == SpikeKind::kGap ? 0.25 : 0.5);
    SpikeResult result{key.second, key.first, usual_seconds, series.worst};
    std::erase_if(result.worst, [&](const Spike& spike) { return spike.seconds < least_spike_seconds(usual_seconds); });
    if (result.worst.empty()) continue;
    result.spike_samples = series.counts[0].samples(true, true) + series.counts[0].samples(true, false);
    result.other_samples = series.counts[0].samples(false, true) + series.counts[0].samples(false, false);
    for (std::size_t c = 0; c < kSpikeConditions; ++c) {
      const CoincidenceCounts& counts = series.counts[c];
      if (!is_tested(counts)) continue;
      const Coincidence found{static_cast<SpikeCondition>(c), counts.samples(true, true), counts.samples(false, true),
                              counts.chance() * tests};
      if (found.chance_ratio > kGreatestChance || !is_strong(found, result)) continue;
      auto& listed = result.coincidences;
      listed.insert(std::ranges::upper_bound(listed, found.chance_ratio, {}, &Coincidence::chance_ratio), found);
    }
    results.push_back(std::move(result));
  }
  return results;
}

}  // namespace jetwatt
