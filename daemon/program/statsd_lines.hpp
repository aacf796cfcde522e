#pragma once

#include <string_view>

#include "daemon/model/tally.hpp"

namespace jetwatt {

constexpr std::size_t kLongestDatagram = 8192;

// Adds the StatsD counters of one datagram, a line each: "frame:32|c", or "frame:32|c|@0.1|#camera:left" with a sample
// rate and tags. Tags are ignored. Any other line is dropped, and costs the rest of the datagram nothing.
void add_statsd_lines(std::string_view datagram, Tally& tally);

}  // namespace jetwatt
