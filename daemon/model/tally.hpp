#pragma once

// The items that the user's programs count, such as frames or tokens, and the steps that they time.

#include <cstddef>
#include <map>
#include <string>
#include <string_view>

#include "daemon/model/count_times.hpp"
#include "daemon/model/durations.hpp"
#include "text/names.hpp"

namespace jetwatt {

constexpr std::size_t kMostItemNames = 64;
constexpr std::size_t kMostTimerNames = 16;
constexpr std::size_t kLongestItemName = 100;  // In bytes.
constexpr double kMostItemsAtOnce = 1e15;

using Items = std::map<std::string, double>;  // By name.

// Printable UTF-8 without a space or any of : | = , ;
bool is_item_name(std::string_view name);

// Whether the name counts work that was not done, such as "dropped" or "decode_errors". Fewer of those are better.
bool counts_losses(std::string_view name);

JETWATT_ENUM(DropReason, "reason", kMalformed, kNotACounter, kTooLong, kTooManyNames)

// Running totals, which never fall.
struct Tally {
  Items items;
  std::map<std::string, double> dropped;    // Lines, by the name of their DropReason.
  std::map<std::string, CountTimes> times;  // Of the items that came through a socket.
  Timers timers;

  bool empty() const { return items.empty() && dropped.empty() && timers.empty(); }
  // These drop what is past a limit, or cannot be.
  void add(const std::string& item, double count);
  void add(const std::string& timer, const Durations& durations);
  void add(const Tally& more);
  // Says that all of its items were counted in one datagram.
  void stamp(const SendTime& sent);
  void drop(DropReason reason) { ++dropped[name(reason)]; }
  // The items and dropped lines since it was `earlier`. Items are whole, and a fraction is left for the next time.
  Tally since(const Tally& earlier) const;
};

// What was counted at about one moment of a sample.
struct CountMoment {
  double age_seconds = 0;  // At the sample's end.
  Tally counted;
};

}  // namespace jetwatt
