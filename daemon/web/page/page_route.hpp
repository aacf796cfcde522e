#pragma once

#include <cstdint>
#include <string_view>

namespace jetwatt::page {

// What a request's target asks of the live page.
struct PageRoute {
  enum class Kind { kUnknown, kPage, kPresent, kScript, kReport };
  static constexpr double kShortestRangeSeconds = 300;
  static constexpr double kLongestRangeSeconds = 30 * 86400;

  Kind kind = Kind::kUnknown;
  double range_seconds = kShortestRangeSeconds;  // Of the page.
  std::int64_t run = 0;                          // Of a report.
};

// "/", "/?range=6h", "/now", "/page.js" or "/runs/17". Throws InputError for a bad parameter of a known path.
PageRoute parse_page_route(std::string_view target);

}  // namespace jetwatt::page
