#pragma once

// The key of a row of the flight recorder is its segment and the millisecond of its end, or of its start for an event.
// So keys are in order of time, and no index is needed.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>

#include "daemon/store/sqlite.hpp"

namespace jetwatt {

constexpr std::int64_t kKeysInSegment = std::int64_t{1} << 38;
constexpr std::int64_t kKeysInEventMillisecond = 16;  // One for each kind.
constexpr std::int64_t kMostSegments = std::int64_t{1} << 20;

inline std::int64_t key_of(std::int64_t segment, double seconds) {
  return segment * kKeysInSegment + std::llround(std::clamp(seconds * 1000, 0.0, kKeysInSegment - 1.0));
}

inline double seconds_of(std::int64_t key) {
  return static_cast<double>(key % kKeysInSegment) / 1000;
}

// An event's position is on the scale of the keys of events, but it holds the time at which the event was first
// written. So an event that is found late still comes after all that were written before it. A row of an earlier
// release has no position, and its key stands for one.
inline std::int64_t position_of(std::int64_t segment, double seconds) {
  return key_of(segment, seconds) * kKeysInEventMillisecond;
}

inline std::int64_t segment_at(std::int64_t position) {
  return position / kKeysInEventMillisecond / kKeysInSegment;
}

inline double seconds_at(std::int64_t position) {
  return seconds_of(position / kKeysInEventMillisecond);
}

inline KeyRange keys_of(std::int64_t segment, double from = 0) {
  return {key_of(segment, from), key_of(segment, HUGE_VAL)};
}

inline KeyRange event_keys_of(std::int64_t segment, double to = HUGE_VAL) {
  return {key_of(segment, 0) * kKeysInEventMillisecond, (key_of(segment, to) + 1) * kKeysInEventMillisecond - 1};
}

inline std::string on_tier(std::string_view sql, std::size_t tier) {
  return fmt::format(fmt::runtime(sql), tier);
}

}  // namespace jetwatt
