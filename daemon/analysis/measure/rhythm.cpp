#include "daemon/analysis/measure/rhythm.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "daemon/analysis/measure/ranked_value.hpp"

namespace jetwatt {
namespace {

using Times = std::vector<double>;

constexpr std::size_t kStretchEvents = 257;
constexpr std::size_t kMostStretches = 16;
// A stretch is judged in pieces, so that one stall spoils only a piece.
constexpr std::size_t kPieceGaps = 64;
constexpr std::size_t kFewestGaps = 10;
// Those that cameras and lidars usually have, and their halves.
constexpr double kUsualRates[] = {1.,         2.,  5.,  7.5, 10.,        12.5, 15., 20.,  24., 25.,
                                  30 / 1.001, 30., 40., 50., 60 / 1.001, 60.,  90., 100., 120.};

double median(std::vector<double> values) {
  return ranked_value(std::move(values), 0.5);
}

std::vector<double> gaps_of(const Times& times) {
  std::vector<double> gaps;
  for (std::size_t i = 1; i < times.size(); ++i) gaps.push_back(times[i] - times[i - 1]);
  return gaps;
}

const Times& longest_of(const std::vector<Times>& stretches) {
  return *std::ranges::max_element(stretches, {}, std::ranges::size);
}

// 1 if every event comes at the same moment of a period, and near 0 if they come at any.
double concentration(std::span<const double> times, double period) {
  std::complex<double> sum;
  for (const double time : times) sum += std::polar(1.0, 2 * std::numbers::pi * (time - times.front()) / period);
  return std::abs(sum) / static_cast<double>(times.size());
}

// The period that the events keep, of which they may miss two in three.
std::optional<double> period_of(std::span<const double> times) {
  constexpr double kLeastConcentration = 0.35;
  constexpr double kNearBestRatio = 0.85;
  const std::size_t gaps = times.size() - 1;
  const double seconds = times.back() - times.front();
  std::vector<double> fits;
  for (std::size_t periods = gaps; periods <= 3 * gaps; ++periods)
    fits.push_back(concentration(times, seconds / static_cast<double>(periods)));
  // Random events reach this in one of about 50 pieces.
  const double by_chance = std::sqrt((std::log(fits.size()) + 4) / static_cast<double>(times.size()));
  const double beyond_chance = std::max(kLeastConcentration, by_chance);
  const double least = std::max(beyond_chance, kNearBestRatio * std::ranges::max(fits));
  const auto best = std::ranges::find_if(fits, [&](double fit) { return fit >= least; });
  if (best == fits.end()) return std::nullopt;
  std::size_t periods = gaps + static_cast<std::size_t>(best - fits.begin());
  // Two kinds of frame whose delays are half a period apart fit half of the period better still.
  for (const std::size_t parts : {3, 2}) {
    const std::size_t fewer = (periods + parts / 2) / parts;
    if (fewer >= gaps && fits[fewer - gaps] >= beyond_chance) periods = fewer;
  }
  return seconds / static_cast<double>(periods);
}

// The first or the last event may be one of a few that are late, which bends a period that is taken from those two.
double refined(const Times& times, double period) {
  const std::size_t apart = times.size() * 3 / 4;
  std::vector<double> periods;
  for (std::size_t i = apart; i < times.size(); ++i) {
    const double seconds = times[i] - times[i - apart];
    periods.push_back(seconds / std::max(std::round(seconds / period), 1.0));
  }
  return median(periods);
}

// How far events that are `apart` events apart usually are from a whole number of periods apart.
double usual_error(const Times& times, double period, std::size_t apart) {
  std::vector<double> errors;
  for (std::size_t i = apart; i < times.size(); ++i)
    errors.push_back(std::abs(std::remainder(times[i] - times[i - apart], period)));
  return median(errors);
}

// How far a period is from that of the nearest usual rate.
double seconds_off_usual(double period) {
  double least = period;
  for (const double rate : kUsualRates) least = std::min(least, std::abs(period - 1 / rate));
  return least;
}

bool is_usual(double period) {
  constexpr double kClockErrorRatio = 0.003;
  return seconds_off_usual(period) <= kClockErrorRatio * period;
}

bool keeps_time(const std::vector<Times>& stretches, double period, bool exact) {
  // The drift is about 1 under an outside clock. In a loop that runs free it grows with the root of the events' number.
  constexpr double kMostDrift = 1.7;
  constexpr double kGapsThatShowDrift = 100;
  constexpr double kLeastErrorSeconds = 1e-6;
  // Waking from a sleep takes longer than this, so a loop that runs free is further off.
  constexpr double kExactPeriodSeconds = 20e-6;
  if (seconds_off_usual(period) <= kExactPeriodSeconds) return true;
  std::vector<double> drifts;
  std::vector<double> period_errors;
  double gaps = 0;
  for (const Times& times : stretches) {
    if (times.size() <= kFewestGaps) continue;
    const double next_error = std::max(usual_error(times, period, 1), kLeastErrorSeconds);
    const double quarter_error = usual_error(times, period, times.size() / 4);
    drifts.push_back(std::max(quarter_error, usual_error(times, period, times.size() / 2)) / next_error);
    period_errors.push_back(3 * next_error / static_cast<double>(times.size()));
    gaps += static_cast<double>(times.size() - 1);
  }
  if (median(drifts) > kMostDrift) return false;
  if (gaps < kGapsThatShowDrift) return seconds_off_usual(period) <= median(period_errors);
  return exact || is_usual(period);
}

std::vector<std::span<const double>> pieces_of(const std::vector<Times>& stretches) {
  std::vector<std::span<const double>> pieces;
  for (const Times& times : stretches) {
    if (times.size() <= kFewestGaps) continue;
    const std::size_t gaps = times.size() - 1;
    const std::size_t count = (gaps + kPieceGaps - 1) / kPieceGaps;
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t first = gaps * i / count;
      pieces.push_back(std::span(times).subspan(first, gaps * (i + 1) / count - first + 1));
    }
  }
  return pieces;
}

std::optional<Pace> pace_of(const std::vector<Times>& stretches, bool exact) {
  constexpr double kSamePeriodRatio = 0.05;
  const auto pieces = pieces_of(stretches);
  std::vector<std::optional<double>> periods;
  std::vector<double> found;
  for (const auto piece : pieces) {
    if (const auto period = periods.emplace_back(period_of(piece))) found.push_back(*period);
  }
  if (2 * found.size() <= pieces.size()) return std::nullopt;

  const double usual_period = median(found);
  double seconds = 0;
  double due = 0;
  double missed = 0;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const double own_period = periods[i].value_or(usual_period);
    const bool agrees = std::abs(own_period / usual_period - 1) <= kSamePeriodRatio;
    const double length = pieces[i].back() - pieces[i].front();
    const double due_in_piece = std::round(length / (agrees ? own_period : usual_period));
    seconds += length;
    due += due_in_piece;
    missed += due_in_piece - static_cast<double>(pieces[i].size() - 1);
  }
  const double period = refined(longest_of(stretches), seconds / due);
  if (missed < -1 || !keeps_time(stretches, period, exact)) return std::nullopt;
  // Exactly one event in every two or three periods is a slower rhythm, with frames of unequal delays.
  const double each = std::round(due / (due - missed));
  if (each >= 2 && std::abs(due - each * (due - missed)) <= each && is_usual(each * period))
    return Pace{.per_second = 1 / (each * period)};
  // One period either way may be the first or the last event's own delay.
  return Pace{.per_second = 1 / period, .missed_ratio = missed > 1 ? missed / due : 0};
}

std::vector<Times> each_nth(const std::vector<Times>& stretches, std::size_t n) {
  std::vector<Times> fewer;
  for (const Times& times : stretches) {
    Times& kept = fewer.emplace_back();
    for (std::size_t i = 0; i < times.size(); i += n) kept.push_back(times[i]);
  }
  return fewer;
}

// Whether each of the n gaps in a period is about as long as the others.
bool evenly_spaced(const Times& times, std::size_t n) {
  constexpr double kMostSpread = 1.3;
  std::vector<double> sums(n);
  for (std::size_t i = 0; i < (times.size() - 1) / n * n; ++i) sums[i % n] += times[i + 1] - times[i];
  return std::ranges::max(sums) <= kMostSpread * std::ranges::min(sums);
}

// The events before the first few that are evenly spaced, as while a model is compiled or tuned.
std::size_t warm_up_events(const Times& times, double most_ratio) {
  constexpr std::size_t kEvenGaps = 8;
  constexpr double kMostUnevenRatio = 0.4;
  if (times.size() <= kFewestGaps + 2) return 0;
  const auto gaps = gaps_of(times);
  const double usual = median({gaps.end() - static_cast<std::ptrdiff_t>(gaps.size() / 4), gaps.end()});
  std::size_t even = 0;
  for (std::size_t i = 0;
       i < gaps.size() && static_cast<double>(i - even) <= most_ratio * static_cast<double>(gaps.size()); ++i) {
    even = std::abs(gaps[i] / usual - 1) <= kMostUnevenRatio ? even + 1 : 0;
    if (even == kEvenGaps) return i + 1 - even;
  }
  // The first frames wait for a model's first run.
  return 2;
}

// A period may have several events, as with two cameras, or two models for each frame.
std::optional<Pace> pace_in_groups(const std::vector<Times>& stretches, bool exact) {
  constexpr std::size_t kMostEventsInAPeriod = 8;
  for (std::size_t n = 2; n <= kMostEventsInAPeriod; ++n) {
    auto pace = pace_of(each_nth(stretches, n), exact);
    if (!pace || pace->missed_ratio > 0 || !is_usual(1 / pace->per_second)) continue;
    // Then it is one event a period after all, whose delay varies much.
    if (evenly_spaced(longest_of(stretches), n)) pace->per_second *= static_cast<double>(n);
    return pace;
  }
  return std::nullopt;
}

// Two cameras of different rates under one name look like a faster one that misses frames. But their rates add up to
// that of the counts, and each has its share of the events at one moment of its own period.
std::optional<Pace> pace_of_two_cameras(const std::vector<Times>& stretches, double counts_per_event) {
  constexpr double kSameRateRatio = 0.01;
  constexpr double kLeastFasterRatio = 1.05;
  constexpr double kLeastRatioOfShare = 0.8;
  const auto pieces = pieces_of(stretches);
  double counts = 0;
  double seconds = 0;
  for (const auto piece : pieces) {
    counts += static_cast<double>(piece.size() - 1) * counts_per_event;
    seconds += piece.back() - piece.front();
  }
  const auto has_its_share = [&](double rate, double both) {
    std::vector<double> fits;
    fits.reserve(pieces.size());
    for (const auto piece : pieces) fits.push_back(concentration(piece, 1 / rate));
    return median(fits) >= kLeastRatioOfShare * rate / both;
  };
  for (const double slower : kUsualRates) {
    for (const double faster : kUsualRates) {
      const double both = slower + faster;
      if (faster >= kLeastFasterRatio * slower && std::abs(counts - both * seconds) < kSameRateRatio * counts &&
          has_its_share(slower, both) && has_its_share(faster, both))
        return Pace{.per_second = both};
    }
  }
  return std::nullopt;
}

}  // namespace

void RhythmMeter::add(double seconds) {
  // The items of one batch may be counted one by one.
  constexpr double kLeastGapSeconds = 1e-3;
  ++counts_;
  if (!stretch_open_) begin_stretch();
  if (!stretches_.back().empty() && seconds - stretches_.back().back() < kLeastGapSeconds) return;
  stretches_.back().push_back(seconds);
  ++events_;
  if (stretches_.back().size() < kStretchEvents) return;
  begin_stretch();
  stretches_.back().push_back(seconds);
}

void RhythmMeter::begin_stretch() {
  if (!last_is_kept_) stretches_.pop_back();
  if (stretches_.size() == kMostStretches) {
    for (std::size_t i = 1; i < kMostStretches / 2; ++i) stretches_[i] = std::move(stretches_[2 * i]);
    stretches_.resize(kMostStretches / 2);
    kept_one_in_ *= 2;
  }
  last_is_kept_ = begun_++ % kept_one_in_ == 0;
  stretches_.emplace_back();
  stretch_open_ = true;
}

std::vector<Times> RhythmMeter::stretches_in(WorkingSpan working) const {
  std::vector<Times> stretches = stretches_;
  for (Times& times : stretches)
    std::erase_if(times, [&](double time) { return time < working.start_seconds || time > working.end_seconds; });
  std::erase(stretches, Times{});
  return stretches;
}

std::optional<double> RhythmMeter::steady_rate(WorkingSpan working) const {
  // Of random events' time, about a third lies in gaps from half to twice the usual one.
  constexpr double kLeastUsualRatio = 0.8;
  std::vector<double> gaps;
  for (const Times& times : stretches_in(working)) std::ranges::copy(gaps_of(times), std::back_inserter(gaps));
  if (gaps.size() < 2 * kFewestGaps) return std::nullopt;
  const double usual = median(gaps);
  double seconds = 0;
  double usual_seconds = 0;
  for (const double gap : gaps) {
    seconds += gap;
    if (gap >= usual / 2 && gap <= 2 * usual) usual_seconds += gap;
  }
  if (usual_seconds < kLeastUsualRatio * seconds) return std::nullopt;
  return static_cast<double>(gaps.size()) / seconds;
}

bool RhythmMeter::comes_with(const RhythmMeter& other, double seconds) const {
  constexpr double kLeastNearRatio = 0.8;
  if (events_ >= other.events_) return false;
  double compared = 0;
  double near = 0;
  for (const Times& others : other.stretches_) {
    if (others.empty()) continue;
    for (const Times& times : stretches_in({others.front(), others.back()})) {
      compared += static_cast<double>(times.size());
      for (const double time : times)
        near += *std::ranges::lower_bound(others, time - seconds) <= time + seconds ? 1 : 0;
    }
  }
  return near > kLeastNearRatio * compared;
}

std::optional<Rhythm> RhythmMeter::result(WorkingSpan working) const {
  constexpr double kFastestCamera = 61;
  // Tuning a model makes many bursts of work, but no counts.
  constexpr double kMostWarmUpCounts = 0.15;
  constexpr double kMostWarmUpBursts = 0.7;
  auto stretches = stretches_in(working);
  if (stretches.empty()) return std::nullopt;
  Times& first = stretches.front();
  const std::size_t warm_up = warm_up_events(first, exact_ ? kMostWarmUpCounts : kMostWarmUpBursts);
  first.erase(first.begin(), first.begin() + static_cast<std::ptrdiff_t>(warm_up));

  auto pace = pace_of(stretches, exact_);
  const bool of_camera = pace && pace->per_second < kFastestCamera && is_usual(1 / pace->per_second);
  if (!pace || (pace->missed_ratio > 0 && !of_camera)) {
    if (const auto in_groups = pace_in_groups(stretches, exact_)) pace = in_groups;
  }
  if (exact_ && pace && pace->missed_ratio > 0)
    pace = pace_of_two_cameras(stretches, counts_ / events_).value_or(*pace);
  if (!pace) return std::nullopt;
  return Rhythm{*pace, warm_up > 0 ? first.front() : working.start_seconds};
}

}  // namespace jetwatt
