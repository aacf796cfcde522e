// The text of a cursor is "c1-POSITION-TAG-RUN-TAG-EVENTS-RUNS-CHECKSUM". Numbers are hexadecimal, and each one in the
// two lists follows a dot.

#include "daemon/store/event_cursor.hpp"

#include <fmt/core.h>

#include <boost/crc.hpp>
#include <charconv>

#include "text/input_error.hpp"
#include "text/names.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

constexpr const char* kCursorRemedy = R"(give the `cursor` of an earlier `jetwatt events --json`, or "start")";

// Anything else gives 0, which the checksum then refuses.
template <class Number>
Number hexadecimal(std::string_view digits) {
  Number number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number, 16);
  return number;
}

template <class Number>
std::set<Number> hexadecimal_list(std::string_view list) {
  std::set<Number> numbers;
  for (const auto digits : text::split(list, '.')) {
    if (!digits.empty()) numbers.insert(hexadecimal<Number>(digits));
  }
  return numbers;
}

template <class Number>
std::string dotted(const std::set<Number>& numbers) {
  std::string list;
  for (const Number number : numbers) list += fmt::format(".{:x}", number);
  return list;
}

}  // namespace

std::uint32_t tag_of(std::string_view text) {
  boost::crc_32_type crc;
  crc.process_bytes(text.data(), text.size());
  return crc.checksum();
}

std::string cursor_text(const EventCursor& cursor) {
  const std::string body = fmt::format("c1-{:x}-{:x}-{:x}-{:x}-{}-{}", cursor.position, cursor.segment_tag, cursor.run,
                                       cursor.run_tag, dotted(cursor.open_events), dotted(cursor.open_runs));
  return fmt::format("{}-{:08x}", body, tag_of(body));
}

EventCursor parse_cursor(std::string_view typed) {
  constexpr std::size_t kCursorParts = 8;
  constexpr std::size_t kMostShownColumns = 80;
  constexpr std::size_t kLongestCursor = 4096;  // Each event or run that is still going on adds about 9 bytes.
  if (typed.size() > kLongestCursor)
    throw InputError(fmt::format("it is past a cursor's limit of {} bytes: {}", kLongestCursor, kCursorRemedy));
  const auto word = text::trim(typed);
  if (same_name(word, "start")) return {};
  if (const auto parts = text::split(word, '-'); parts.size() == kCursorParts) {
    EventCursor cursor{hexadecimal<std::int64_t>(parts[1]),       hexadecimal<std::uint32_t>(parts[2]),
                       hexadecimal<std::int64_t>(parts[3]),       hexadecimal<std::uint32_t>(parts[4]),
                       hexadecimal_list<std::uint32_t>(parts[5]), hexadecimal_list<std::int64_t>(parts[6])};
    if (cursor_text(cursor) == word) return cursor;
  }
  throw InputError(fmt::format(R"("{}" is not a cursor, or not all of one: {})",
                               text::clip(text::printable(word), kMostShownColumns), kCursorRemedy));
}

}  // namespace jetwatt
