#include <cmath>

#include "daemon/program/statsd_socket.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace jetwatt::testing {

void fuzz(std::string_view input) {
  Tally tally;
  add_statsd_lines(input, tally);
  require(tally.items.size() <= kMostItemNames, "names are within their limit");
  for (const auto& [item, count] : tally.items) {
    require(is_item_name(item), "a name is plain text");
    require(std::isfinite(count) && count >= 0, "a count only rises");
  }
  require(tally.timers.size() <= kMostTimerNames, "timers are within their limit");
  for (const auto& [timer, times] : tally.timers) {
    require(is_item_name(timer) && times.is_sound(), "a timer is sound");
    require(times.percentile_seconds(0.5) <= times.percentile_seconds(0.99), "percentiles are in order");
  }
  // Counts are passed on as lines again.
  Tally passed_on;
  for (std::string lines; !(lines = take_statsd_lines(tally)).empty();) {
    require(lines.size() <= kLongestDatagram, "the lines fit a datagram");
    add_statsd_lines(lines, passed_on);
  }
}

}  // namespace jetwatt::testing
