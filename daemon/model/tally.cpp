#include "daemon/model/tally.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "text/strings.hpp"

namespace jetwatt {
namespace {

Items whole_rises(const Items& before, const Items& after) {
  Items rises;
  for (const auto& [key, total] : after) {
    const auto known = before.find(key);
    const double rise = std::round(total) - (known == before.end() ? 0 : std::round(known->second));
    if (rise > 0) rises[key] = rise;
  }
  return rises;
}

}  // namespace

bool counts_losses(std::string_view name) {
  constexpr std::array kLossWords{"drop", "missed", "misses", "skip", "lost", "discard", "error", "fail", "timeout"};
  const std::string folded = text::lower(name);
  return std::ranges::any_of(kLossWords, [&](const char* word) { return folded.find(word) != std::string::npos; });
}

bool is_item_name(std::string_view name) {
  return !name.empty() && name.size() <= kLongestItemName && name.find_first_of(" :|=,;") == std::string_view::npos &&
         text::printable(name) == name;
}

void Tally::add(const std::string& item, double count) {
  const bool known = items.contains(item);
  if (std::isnan(count) || count < 0 || count > kMostItemsAtOnce || (!known && !is_item_name(item)))
    return drop(DropReason::kMalformed);
  if (!known && items.size() >= kMostItemNames) return drop(DropReason::kTooManyNames);
  items[item] += count;
}

void Tally::add(const std::string& timer, const Durations& durations) {
  const bool known = timers.contains(timer);
  if (!durations.is_sound() || (!known && !is_item_name(timer))) return drop(DropReason::kMalformed);
  if (!known && timers.size() >= kMostTimerNames) return drop(DropReason::kTooManyNames);
  timers[timer].merge(durations);
}

void Tally::stamp(const SendTime& sent) {
  for (const auto& [item, count] : items) {
    if (count > 0) times[item] = CountTimes::of(sent);
  }
}

void Tally::add(const Tally& more) {
  for (const auto& [item, count] : more.items) add(item, count);
  for (const auto& [item, later] : more.times) {
    if (!items.contains(item) || !later.is_sound()) continue;
    if (const auto [known, is_new] = times.try_emplace(item, later); !is_new) known->second.merge(later);
  }
  for (const auto& [timer, durations] : more.timers) add(timer, durations);
  if (more.dropped.empty()) return;
  for (const DropReason reason : all_of<DropReason>()) {
    const auto lines = more.dropped.find(name(reason));
    if (lines != more.dropped.end() && lines->second > 0) dropped[lines->first] += lines->second;
  }
}

Tally Tally::since(const Tally& earlier) const {
  return {whole_rises(earlier.items, items), whole_rises(earlier.dropped, dropped)};
}

}  // namespace jetwatt
