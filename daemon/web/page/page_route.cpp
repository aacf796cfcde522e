#include <fmt/core.h>

#include "daemon/config/quantity.hpp"
#include "daemon/web/page/page_server.hpp"
#include "text/input_error.hpp"
#include "text/strings.hpp"

namespace jetwatt::page {

PageRoute parse_page_route(std::string_view target) {
  using Kind = PageRoute::Kind;
  constexpr std::size_t kLongestTarget = 100;
  constexpr std::string_view kRuns = "/runs/";
  constexpr std::string_view kRange = "range=";
  const auto mark = target.find('?');
  const auto path = target.substr(0, mark);
  const auto query = mark == std::string_view::npos ? std::string_view() : target.substr(mark + 1);
  PageRoute route{path == "/"               ? Kind::kPage
                  : path == "/now"          ? Kind::kPresent
                  : path == "/runs"         ? Kind::kHistory
                  : path == "/page.js"      ? Kind::kScript
                  : path.starts_with(kRuns) ? Kind::kReport
                                            : Kind::kUnknown};
  if (route.kind == Kind::kUnknown) return route;
  if (target.size() > kLongestTarget)
    throw InputError(fmt::format("the address is longer than the limit of {} bytes", kLongestTarget));
  if (route.kind == Kind::kReport) {
    route.run = text::parse_integer(path.substr(kRuns.size())).value_or(0);
    if (route.run < 1) throw InputError("a report's address ends in the number of a run, as in /runs/17");
  }
  if (query.empty()) return route;
  if (route.kind != Kind::kPage || !query.starts_with(kRange) || query.find('&') != std::string_view::npos)
    throw InputError("the only parameter is the range of the page, as in /?range=6h");
  route.range_seconds = config::parse_seconds(query.substr(kRange.size()));
  if (route.range_seconds < PageRoute::kShortestRangeSeconds || route.range_seconds > PageRoute::kLongestRangeSeconds)
    throw InputError("the range must be from 5m to 30d, as in /?range=6h");
  return route;
}

}  // namespace jetwatt::page
