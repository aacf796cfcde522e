#include "daemon/web/page/page_server.hpp"
#include "tests/fuzz/fuzz.hpp"
#include "text/input_error.hpp"

namespace jetwatt::testing {

using namespace page;

void fuzz(std::string_view input) {
  attempt<InputError>([&] {
    const PageRoute route = parse_page_route(input);
    require(route.range_seconds >= PageRoute::kShortestRangeSeconds &&
                route.range_seconds <= PageRoute::kLongestRangeSeconds,
            "a range is within its limits");
    require((route.kind == PageRoute::Kind::kReport) == (route.run > 0), "only a report names a run");
  });
}

}  // namespace jetwatt::testing
