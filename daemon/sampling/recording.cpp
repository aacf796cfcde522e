#include "daemon/sampling/recording.hpp"

#include <algorithm>

namespace jetwatt {

// Readings come in the same order each time, so the guess is nearly always right.
std::size_t Recording::place_of(const Channel& channel, const std::string& label, std::size_t guess) {
  for (std::size_t i = 0; i < series_.size(); ++i) {
    const std::size_t place = (guess + i) % series_.size();
    if (series_[place].channel == &channel && series_[place].label == label) return place;
  }
  series_.push_back({&channel, label});
  return series_.size() - 1;
}

Recording::Total Recording::total_at(const Series& series, Instant at) const {
  if (!series.value) return series.total;
  const double seconds = std::min(at - observed_, valid_for_).count();
  return {series.total.sum + *series.value * seconds, series.total.seconds + seconds};
}

void Recording::observe(Instant at, const Board& board, Seconds valid_for) {
  at = std::max(at, observed_);
  for (Subscription* subscription : subscriptions_) {
    if (at > subscription->last_cut_) subscription->note_extremes();
  }
  for (Series& series : series_) {
    series.total = total_at(series, at);
    series.value.reset();
  }
  observed_ = at;
  valid_for_ = valid_for;
  std::size_t next = 0;
  const Channel* channel = nullptr;
  const Channel::Put put = [&](const std::string& label, std::optional<double> value) {
    if (!value) return;
    next = place_of(*channel, label, next);
    series_[next++].value = value;
  };
  for (const Channel& each : kChannels) (channel = &each)->read_all(board, put);
}

Recording::Subscription::Subscription(Recording& recording, Instant start, std::optional<double> user_budget_watts)
    : recording_(recording), start_(start), last_cut_(start), user_budget_watts_(user_budget_watts) {
  for (const Series& series : recording_.series_) marks_.push_back({recording_.total_at(series, start)});
  recording_.subscriptions_.push_back(this);
}

Recording::Subscription::~Subscription() {
  std::erase(recording_.subscriptions_, this);
}

void Recording::Subscription::note_extremes() {
  marks_.resize(recording_.series_.size());
  for (std::size_t i = 0; i < marks_.size(); ++i) {
    const auto value = recording_.series_[i].value;
    if (!value) continue;
    marks_[i].min = std::min(marks_[i].min.value_or(*value), *value);
    marks_[i].max = std::max(marks_[i].max, value);
  }
}

Sample Recording::Subscription::cut(Instant at) {
  at = std::max(at, last_cut_);
  Sample sample{.end_seconds = (at - start_).count(), .seconds = (at - last_cut_).count()};
  last_cut_ = at;
  note_extremes();
  for (std::size_t i = 0; i < marks_.size(); ++i) {
    const Series& series = recording_.series_[i];
    const auto [before, min, max] = std::exchange(marks_[i], {recording_.total_at(series, at)});
    const double seconds = marks_[i].total.seconds - before.seconds;
    if (seconds <= 0 || !min || !max) continue;
    const double mean = std::clamp((marks_[i].total.sum - before.sum) / seconds, *min, *max);
    series.channel->in(sample, series.label) =
        series.channel->mean_only ? Level::steady(mean, seconds) : Level{seconds, mean, *min, *max};
  }
  if (const auto watts = user_budget_watts_) sample.budget_watts = {sample.seconds, *watts, *watts, *watts};
  return sample;
}

}  // namespace jetwatt
