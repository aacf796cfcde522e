#include "daemon/analysis/measure/item_meter.hpp"

#include <algorithm>
#include <utility>

#include "daemon/analysis/measure/doubts.hpp"
#include "sensors/readings.hpp"

namespace jetwatt {
namespace {

// Work that was under way at the edge of a span may change its figures by this share.
constexpr double kMostEdgeRatio = 0.05;
constexpr double kGapJitter = 1.25;                     // A gap may be this much longer than the longest so far.
constexpr std::size_t kShortestWindowSamples = 10;      // Of the current figures.
constexpr std::size_t kMostNames = 3 * kMostItemNames;  // Names come and go in a long stretch.

// For `count` items that took all of `window`.
CountResult cost_of_items(double count, const Sample& window) {
  CountResult result{.count = count, .seconds = window.seconds};
  if (window.seconds <= 0) return result;
  result.per_second = count / window.seconds;
  const auto known = [&](const Level& watts) {
    return watts.seconds >= kLeastCheckedCoverage * window.seconds && watts.mean > 0;
  };
  if (count <= 0 || !known(window.module_watts)) return result;
  result.joules_each = window.module_watts.mean / *result.per_second;
  if (!known(window.idle_watts)) return result;
  result.idle_watts = window.idle_watts.mean;
  result.joules_each_above_idle = std::max(window.module_watts.mean - *result.idle_watts, 0.0) / *result.per_second;
  return result;
}

}  // namespace

void ItemMeter::Totals::add(const Totals& more, double factor) {
  for (const auto member : {&Totals::seconds, &Totals::read_seconds, &Totals::joules, &Totals::items, &Totals::counts})
    this->*member += more.*member * factor;
}

void ItemMeter::add(const Sample& sample) {
  constexpr double kLeastGapSeconds = 0.25;
  if (sample.end_seconds - sample.seconds > std::exchange(end_seconds_, sample.end_seconds) + kLeastGapSeconds)
    ++piece_;
  add_gaps(sample);
  const Level& watts = sample.module_watts;
  const Totals own{sample.seconds, watts.seconds, watts.mean * watts.seconds};
  totals_.add(own);
  const auto before_end = [&](double age_seconds) {
    Totals at = totals_;
    if (sample.seconds > 0) at.add(own, -std::clamp(age_seconds / sample.seconds, 0.0, 1.0));
    return at;
  };
  for (const auto& [age_seconds, counted] : sample.moments) {
    for (const auto& [item, items] : counted.items) count(item, items, before_end(age_seconds));
  }
  if (!sample.moments.empty()) return;
  for (const auto& [item, items] : sample.items) {
    const auto age = sample.item_ages.find(item);
    count(item, items, before_end(age == sample.item_ages.end() ? 0 : age->second.mean));
  }
}

void ItemMeter::add_gaps(const Sample& sample) {
  for (const auto& [item, gap] : sample.item_gaps) {
    const auto name = names_.find(item);
    if (name == names_.end() && names_.size() >= kMostNames) continue;
    // The gap before a name's first count began before the window, or in a gap in the samples.
    const bool counted_before = name != names_.end() && name->second.piece == piece_;
    gaps_.add_gap(item, counted_before ? gap.max : sample.inner_gap_seconds(item));
  }
}

void ItemMeter::count(const std::string& item, double items, const Totals& at) {
  if (items <= 0 || (names_.size() >= kMostNames && !names_.contains(item))) return;
  const auto [place, is_new] = names_.try_emplace(item, Name{.first_seconds = at.seconds});
  Name& name = place->second;
  name.items += items;
  name.largest_count = std::max(name.largest_count, items);
  Totals gap = at;
  gap.add(std::exchange(name.at_last_count, at), -1);
  // The first count after a gap in the samples may be of work in that gap.
  if (std::exchange(name.piece, piece_) != piece_ || is_new) return;
  if (gap.seconds > 2 * name.between_counts.seconds) name.starts.push_back({name.between_counts});
  gap.add({.items = items, .counts = 1});
  const Totals before = name.between_counts;
  name.between_counts.add(gap);
  const auto settle = [&](Start& start) {
    constexpr double kSettlingSeconds = 3 * sensors::kJetsonLagSeconds;
    if (!start.settled && name.between_counts.seconds - start.at.seconds >= kSettlingSeconds)
      start.settled = name.between_counts;
  };
  std::ranges::for_each(name.starts, settle);
  settle(name.after_longest);
  name.longest_since_seconds = std::max(name.longest_since_seconds, gap.seconds);
  if (gap.seconds <= name.longest_gap_seconds) return;
  name.longest_gap_seconds = gap.seconds;
  name.before_longest = before;
  name.after_longest = {name.between_counts};
  name.longest_end_seconds = at.seconds;
  name.longest_since_seconds = 0;
}

double ItemMeter::longest_silent_edge(const Name& name) const {
  return std::max(name.first_seconds, totals_.seconds - name.at_last_count.seconds);
}

std::optional<CountResult> ItemMeter::count_to_count(const Name& name, const Sample& window, bool of_command) const {
  constexpr double kShortestSeconds = 1;
  constexpr double kFewestCounts = 3;
  constexpr double kManyCounts = 32;
  constexpr double kLeastPauseRatio = 4;
  // The span begins when the first round of counts is over: a batch may be counted item by item, or by several workers.
  Totals span = name.between_counts;
  const auto after_round = std::find_if(name.starts.rbegin(), name.starts.rend(), [&](const Start& each) {
    return each.at.counts == 0 || span.items - each.at.items >= name.items / 2;
  });
  if (after_round == name.starts.rend()) return std::nullopt;
  Start start = *after_round;
  double silent_seconds = of_command ? name.first_seconds : longest_silent_edge(name);
  double longest_gap_seconds = name.longest_gap_seconds;
  // A few items before one long pause were a trial, as before a model is compiled.
  const double items_before_pause = name.items - span.items + name.before_longest.items;
  if (of_command && items_before_pause <= kMostEdgeRatio * name.items &&
      longest_gap_seconds > std::max(kShortestSeconds, kLeastPauseRatio * name.longest_since_seconds)) {
    start = name.after_longest;
    silent_seconds = name.longest_end_seconds;
    longest_gap_seconds = name.longest_since_seconds;
  }
  span.add(start.at, -1);
  if (span.seconds < kShortestSeconds) return std::nullopt;

  // Workers that each count once, when they end, look like a program that starts slowly and then counts a few times.
  // So the longer nothing was counted, the more counts it takes, and the more evenly spaced.
  const bool even = longest_gap_seconds <= 2 * span.seconds / span.counts;
  const bool enough = span.counts >= std::max(kFewestCounts, 2 * silent_seconds / span.seconds);
  const bool fills_window = !of_command && silent_seconds <= kGapJitter * longest_gap_seconds;
  if (span.counts < kManyCounts && !(even && enough) && !fills_window) return std::nullopt;

  const double idle_ratio = window.idle_watts.seconds / window.seconds;
  Sample between{.seconds = span.seconds,
                 .idle_watts = Level::steady(window.idle_watts.mean, idle_ratio * span.seconds)};
  // After a command's start-up the readings are still rising, so the power is that of the rest of the span.
  Totals settled = name.between_counts;
  settled.add(start.settled.value_or(start.at), -1);
  const Totals& power = of_command && settled.read_seconds >= kShortestSeconds ? settled : span;
  if (window.module_watts && span.read_seconds > 0)
    between.module_watts = Level::steady(power.joules / power.read_seconds, span.read_seconds);
  CountResult result = cost_of_items(span.items, between);
  result.count = name.items;
  result.seconds_after_last_count = totals_.seconds - name.at_last_count.seconds;
  return result;
}

CountResult ItemMeter::result_of(const std::string& item, const Name& name, const Sample& window,
                                 const ItemScope& scope) const {
  constexpr double kLongestBatchSeconds = 300;
  if (scope.refusal) return {.count = name.items, .refusal = scope.refusal};
  const auto between = std::ranges::count(scope.counted_once_each, item) > 0
                           ? std::nullopt
                           : count_to_count(name, window, scope.of_command);
  // Counts that come in rounds may be of one batch each, however small each count is.
  const bool in_rounds = between && name.longest_gap_seconds > kMostEdgeRatio * window.seconds &&
                         longest_silent_edge(name) <= kGapJitter * name.longest_gap_seconds;
  const bool small_counts = name.largest_count <= kMostEdgeRatio * name.items && !in_rounds;
  const bool silent_edges =
      std::min(name.first_seconds, totals_.seconds - name.at_last_count.seconds) >= kLongestBatchSeconds;
  if (!scope.of_command && (small_counts || silent_edges)) return cost_of_items(name.items, window);
  if (between) return *between;
  if (scope.whole_command) return cost_of_items(name.items, window);
  return {.count = name.items, .refusal = "it was counted too seldom in this time to tell how long the work took"};
}

ItemCosts ItemMeter::results(const Sample& window, const ItemScope& scope) const {
  ItemCosts costs;
  for (const auto& [item, name] : names_) {
    costs[item] = result_of(item, name, window, scope);
    if (!scope.of_command) costs[item].edge_silence_seconds = longest_silent_edge(name);
  }
  for (const auto& [item, items] : scope.declared) costs[item] = cost_of_items(items, window);
  for (const auto& [item, seconds] : gaps_.longest_gap_seconds) {
    if (!scope.refusal && costs.contains(item)) costs[item].longest_gap_seconds = seconds;
  }
  return costs;
}

ItemCosts ItemMeter::current_results(const Sample& window) const {
  constexpr double kLeastSilenceSeconds = 2;
  ItemCosts costs;
  for (const auto& [item, name] : names_) {
    const double silent_seconds = totals_.seconds - name.at_last_count.seconds;
    const auto between = count_to_count(name, window, false);
    if (!between) continue;
    const bool stopped = silent_seconds > std::max(kLeastSilenceSeconds, 2 * name.longest_gap_seconds);
    costs[item] = stopped ? cost_of_items(0, {.seconds = silent_seconds}) : *between;
  }
  return costs;
}

void keep_for_item_costs(std::deque<Sample>& samples, const Sample& sample) {
  constexpr std::size_t kMostSamples = 120;
  samples.push_back({.end_seconds = sample.end_seconds,
                     .seconds = sample.seconds,
                     .module_watts = sample.module_watts,
                     .idle_watts = sample.idle_watts,
                     .item_ages = sample.item_ages,
                     .items = sample.items,
                     .moments = sample.moments});
  if (samples.size() > kShortestWindowSamples) samples[samples.size() - kShortestWindowSamples - 1].moments = {};
  // Until something is counted, the samples only have to show that nothing was.
  const bool counted = !std::ranges::all_of(samples, &Items::empty, &Sample::items);
  while (samples.size() > (counted ? kMostSamples : kShortestWindowSamples)) samples.pop_front();
}

ItemCosts current_item_costs(const std::deque<Sample>& samples) {
  ItemCosts costs;
  Sample window;
  for (const std::size_t length : {kShortestWindowSamples, 3 * kShortestWindowSamples, samples.size()}) {
    ItemMeter meter;
    window = {};
    for (std::size_t i = samples.size() - std::min(length, samples.size()); i < samples.size(); ++i) {
      meter.add(samples[i]);
      window.merge(samples[i]);
    }
    costs.merge(meter.current_results(sound_window(window, doubt_sensors(window, {}))));
  }
  for (const auto& [item, items] : window.items) costs.try_emplace(item, CountResult{.count = items});
  return costs;
}

}  // namespace jetwatt
