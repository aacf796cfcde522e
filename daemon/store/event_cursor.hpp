#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

namespace jetwatt {

// Which events a reader has been given. It holds no time of the wall clock. The default is before the first event.
struct EventCursor {
  // In the flight recorder: see recorder_keys.hpp. A tag tells a segment or a run from one with the same number in
  // another file, and is 0 if it is unknown.
  std::int64_t position = 0;
  std::uint32_t segment_tag = 0;
  // In the history.
  std::int64_t run = 0;
  std::uint32_t run_tag = 0;
  // Those that were given while they were ongoing: the tags of the events' ids, and the runs' numbers.
  std::set<std::uint32_t> open_events;
  std::set<std::int64_t> open_runs;

  bool operator==(const EventCursor&) const = default;
};

// The same in every release and on every machine.
std::uint32_t tag_of(std::string_view text);

// One word, which needs no quotes in a shell or a URL.
std::string cursor_text(const EventCursor& cursor);
// Also takes "start". Throws InputError.
EventCursor parse_cursor(std::string_view typed);

}  // namespace jetwatt
