#include "daemon/store/event_cursor.hpp"

#include <fmt/core.h>

#include "tests/fuzz/fuzz.hpp"
#include "text/input_error.hpp"

namespace jetwatt::testing {

void fuzz(std::string_view input) {
  // The second has a right checksum, which a fuzzer would seldom find.
  for (const std::string& typed : {std::string(input), fmt::format("{}-{:08x}", input, tag_of(input))}) {
    attempt<InputError>([&] {
      const EventCursor cursor = parse_cursor(typed);
      require(cursor.position >= 0 && cursor.run >= 0, "a cursor is not before the start");
      require(parse_cursor(cursor_text(cursor)) == cursor, "a cursor survives its own text");
    });
  }
}

}  // namespace jetwatt::testing
