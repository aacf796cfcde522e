#include <fmt/core.h>

#include <cmath>
#include <ctime>
#include <optional>

#include "daemon/config/quantity.hpp"
#include "text/input_error.hpp"
#include "text/strings.hpp"

namespace jetwatt::config {
namespace {

constexpr std::size_t kLongestMoment = 64;

// Takes what fits the format from the front of `rest`.
bool take_fields(const char*& rest, const char* format, std::tm& fields) {
  std::tm read = fields;
  const char* after = strptime(rest, format, &read);
  if (after == nullptr) return false;
  rest = after;
  fields = read;
  return true;
}

// Empty for a day that does not exist, such as 30 February.
std::optional<double> unix_seconds(std::tm fields, bool zoned) {
  const int day = fields.tm_mday;
  const auto offset = fields.tm_gmtoff;
  fields.tm_isdst = -1;
  const std::time_t seconds = zoned ? timegm(&fields) - offset : std::mktime(&fields);
  return fields.tm_mday == day ? std::optional(static_cast<double>(seconds)) : std::nullopt;
}

std::optional<double> parse_calendar(const std::string& typed, double now_seconds) {
  std::tm fields{};
  const auto now = static_cast<std::time_t>(now_seconds);
  localtime_r(&now, &fields);
  fields.tm_hour = fields.tm_min = fields.tm_sec = 0;
  const char* rest = typed.c_str();
  // "25-12-26" could be in any order.
  const bool dated = typed.find('-') == 4 && take_fields(rest, "%Y-%m-%d", fields);
  if (dated && *rest == 'T') ++rest;
  const bool timed = take_fields(rest, " %H:%M:%S", fields) || take_fields(rest, " %H:%M", fields);
  double fraction = 0;
  if (timed && (*rest == '.' || *rest == ',')) {
    for (double place = 0.1; *++rest >= '0' && *rest <= '9'; place /= 10) fraction += place * (*rest - '0');
  }
  bool zoned = dated && timed && take_fields(rest, " %z", fields);
  if (dated && timed && !zoned && take_fields(rest, " UTC", fields)) {
    zoned = true;
    fields.tm_gmtoff = 0;
  }
  if ((!dated && !timed) || *rest != '\0') return std::nullopt;
  auto seconds = unix_seconds(fields, zoned);
  if (!dated && seconds > now_seconds) {
    --fields.tm_mday;
    fields.tm_isdst = -1;
    seconds = static_cast<double>(std::mktime(&fields));
  }
  return seconds ? std::optional(*seconds + fraction) : std::nullopt;
}

std::optional<double> parse_any_moment(std::string_view typed, double now_seconds) {
  const std::string folded = text::upper(typed);
  if (folded == "NOW") return now_seconds;
  if (folded.starts_with('@')) return text::parse_number(folded.substr(1));
  if (const auto seconds = parse_calendar(folded, now_seconds)) return seconds;
  if (folded.ends_with(" AGO")) typed.remove_suffix(4);
  if (typed.starts_with('-')) typed.remove_prefix(1);
  // A bare number could be seconds ago, minutes ago or Unix time.
  if (text::parse_number(typed)) return std::nullopt;
  try {
    return now_seconds - parse_seconds(typed);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

double parse_moment(std::string_view typed, double now_seconds) {
  constexpr double kFurthestSeconds = 1e11;
  const auto seconds = typed.size() <= kLongestMoment ? parse_any_moment(text::trim(typed), now_seconds) : std::nullopt;
  if (seconds && std::abs(*seconds) < kFurthestSeconds) return *seconds;
  throw InputError(fmt::format(
      R"("{}" is not a time: write it like 90m (ago), 03:12, "2026-12-25 03:12", 2026-12-25T03:12:00Z or @1798168320)",
      text::printable(typed.substr(0, kLongestMoment))));
}

}  // namespace jetwatt::config
