#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <tuple>

#include "sensors/tegrastats/line.hpp"
#include "text/strings.hpp"

namespace jetwatt::sensors {
namespace {

constexpr std::string_view kDigits = "0123456789";

// Reads the parts of a stamp from the front of a text.
struct StampCursor {
  std::string_view rest;

  std::size_t digits_ahead() const { return std::min(rest.find_first_not_of(kDigits), rest.size()); }

  bool skip(std::string_view word) {
    if (!rest.starts_with(word)) return false;
    rest.remove_prefix(word.size());
    return true;
  }

  bool skip_one_of(std::string_view characters) {
    return !rest.empty() && characters.find(rest[0]) != std::string_view::npos && skip(rest.substr(0, 1));
  }

  // Takes from `fewest` to `most` digits.
  bool number(std::size_t fewest, std::size_t most, int& value) {
    const std::size_t count = std::min(digits_ahead(), most);
    if (count < fewest) return false;
    value = 0;
    for (const char digit : rest.substr(0, count)) value = 10 * value + (digit - '0');
    rest.remove_prefix(count);
    return true;
  }

  void add_fraction(std::string_view separators, LogStamp& stamp) {
    StampCursor ahead = *this;
    if (!ahead.skip_one_of(separators) || ahead.digits_ahead() == 0) return;
    double place = 0.1;
    for (int digit = 0; ahead.number(1, 1, digit); place /= 10) stamp.seconds += digit * place;
    stamp.fine = true;
    *this = ahead;
  }
};

// "1:31:54", "01:31:54,250", "01:31:54 PM". After a date also "013154" and "01-31-54".
std::optional<LogStamp> take_clock(StampCursor& at, bool after_date) {
  int hour = 0;
  int minute = 0;
  int second = 0;
  const auto separator = [&] { return at.skip_one_of(after_date ? ":-." : ":") || after_date; };
  if (!(at.number(1, 2, hour) && separator() && at.number(2, 2, minute) && separator() && at.number(2, 2, second)) ||
      at.digits_ahead() > 0 || hour > 23 || minute > 59 || second > 60) {
    return std::nullopt;
  }
  LogStamp stamp{.kind = LogStamp::Kind::kClock};
  at.add_fraction(".,:", stamp);
  const auto half_day = [&](std::string_view name) {
    StampCursor ahead = at;
    ahead.skip(" ");
    return hour >= 1 && hour <= 12 && ahead.skip(name) && (ahead.rest.empty() || ahead.skip_one_of(" ]):,"));
  };
  if (half_day("AM") || half_day("PM")) hour = hour % 12 + (half_day("PM") ? 12 : 0);
  stamp.seconds += hour * 3600 + minute * 60 + second;
  return stamp;
}

// "Z", " UTC", "+02:00", " -0700", "+02".
void add_time_zone(StampCursor& at, LogStamp& stamp) {
  StampCursor ahead = at;
  const bool spaced = ahead.skip(" ");
  if (!(ahead.skip("UTC") || (!spaced && ahead.skip("Z")))) {
    const int sign = ahead.rest.starts_with('-') ? -1 : 1;
    int hours = 0;
    int minutes = 0;
    if (!ahead.skip_one_of("+-") || !ahead.number(2, 2, hours) || hours > 14) return;
    ahead.skip(":");
    if (!ahead.number(2, 2, minutes) && spaced) return;
    stamp.seconds -= sign * (hours * 3600 + minutes * 60);
  }
  stamp.kind = LogStamp::Kind::kUtc;
  at = ahead;
}

std::optional<LogStamp> on_date(int year, int month, int day, std::optional<LogStamp> clock) {
  const std::chrono::year_month_day date{std::chrono::year(year), std::chrono::month(static_cast<unsigned>(month)),
                                         std::chrono::day(static_cast<unsigned>(day))};
  if (!clock || !date.ok()) return std::nullopt;
  clock->seconds += 86400 * static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
  clock->kind = LogStamp::Kind::kLocal;
  return clock;
}

// "04-19-2026 01:31:54".
std::optional<LogStamp> take_own_stamp(StampCursor& at) {
  int year = 0;
  int month = 0;
  int day = 0;
  if (!(at.number(2, 2, month) && at.skip("-") && at.number(2, 2, day) && at.skip("-") && at.number(4, 4, year) &&
        at.skip_one_of(" \t"))) {
    return std::nullopt;
  }
  at.rest = text::trim(at.rest);
  return on_date(year, month, day, take_clock(at, false));
}

// "2026-04-19T01:31:54.25+02:00", "2026/04/19 01:31:54", "20260419T013154Z".
std::optional<LogStamp> take_iso_stamp(StampCursor& at) {
  int year = 0;
  int month = 0;
  int day = 0;
  if (!at.number(4, 4, year) || year < 1970) return std::nullopt;
  const bool separated = at.skip_one_of("-/.");
  if (!(at.number(2, 2, month) && at.skip_one_of("-/.") == separated && at.number(2, 2, day) &&
        at.skip_one_of("T _-,\t"))) {
    return std::nullopt;
  }
  auto stamp = on_date(year, month, day, take_clock(at, true));
  if (stamp) add_time_zone(at, *stamp);
  return stamp;
}

// "APR 19 01:31:54", as syslog and ts write it.
std::optional<LogStamp> take_syslog_stamp(StampCursor& at) {
  constexpr std::array<std::string_view, 12> kMonths{"JAN ", "FEB ", "MAR ", "APR ", "MAY ", "JUN ",
                                                     "JUL ", "AUG ", "SEP ", "OCT ", "NOV ", "DEC "};
  constexpr int kLeapYear = 2000;
  const auto* month = std::find_if(kMonths.begin(), kMonths.end(), [&](auto name) { return at.skip(name); });
  at.skip(" ");
  int day = 0;
  if (month == kMonths.end() || !at.number(1, 2, day) || !at.skip(" ")) return std::nullopt;
  auto stamp = on_date(kLeapYear, static_cast<int>(month - kMonths.begin()) + 1, day, take_clock(at, false));
  if (stamp) stamp->kind = LogStamp::Kind::kClock;
  return stamp;
}

std::optional<LogStamp> take_bare_clock(StampCursor& at) {
  return take_clock(at, false);
}

// "1776562314.25", or the same in milliseconds, microseconds or nanoseconds.
std::optional<LogStamp> take_unix_stamp(StampCursor& at) {
  const std::size_t count = at.digits_ahead();
  if (count < 10 || count > 19 || count % 3 != 1 || (at.rest[0] != '1' && at.rest[0] != '2')) return std::nullopt;
  LogStamp stamp{text::parse_number(at.rest.substr(0, count)).value_or(0), LogStamp::Kind::kUtc, count > 10};
  at.rest.remove_prefix(count);
  at.add_fraction(".", stamp);
  stamp.seconds /= std::pow(10, count - 10);
  // A container's name in hexadecimal may begin with ten digits.
  return at.skip_one_of("ABCDEF") ? std::nullopt : std::optional(stamp);
}

// "[  812.250000]", as `journalctl -o short-monotonic` writes it.
std::optional<LogStamp> take_uptime_stamp(StampCursor& at) {
  if (!at.skip("[")) return std::nullopt;
  at.rest = text::trim(at.rest);
  int seconds = 0;
  if (!at.number(1, 9, seconds)) return std::nullopt;
  LogStamp stamp{static_cast<double>(seconds), LogStamp::Kind::kUptime};
  at.add_fraction(".", stamp);
  return stamp.fine && at.skip("]") ? std::optional(stamp) : std::nullopt;
}

bool tells_less(const LogStamp& a, const LogStamp& b) {
  const auto rank = [](const LogStamp& s) { return std::tuple(s.kind != LogStamp::Kind::kUptime, s.fine, s.kind); };
  return rank(a) < rank(b);
}

}  // namespace

LogStamps find_stamps(std::string_view prefix) {
  LogStamps found;
  StampCursor at{prefix};
  const auto take = [&](auto form) {
    StampCursor ahead = at;
    const std::optional<LogStamp> stamp = form(ahead);
    if (stamp) at = ahead;
    return stamp;
  };
  for (char before = ' '; !at.rest.empty();) {
    // A ^C, or a line that was cut short, may run into tegrastats' own date. Other stamps begin a word.
    if (const auto own = take(take_own_stamp)) {
      found.own = own;
      continue;
    }
    const bool in_word = (before >= '0' && before <= '9') || (before >= 'A' && before <= 'Z');
    std::optional<LogStamp> outer;
    for (const auto form : {take_iso_stamp, take_syslog_stamp, take_bare_clock, take_unix_stamp, take_uptime_stamp}) {
      if (!outer && !in_word) outer = take(form);
    }
    if (outer && !(found.outer && tells_less(*outer, *found.outer))) found.outer = outer;
    if (outer) continue;
    before = at.rest[0];
    at.rest.remove_prefix(1);
  }
  return found;
}

}  // namespace jetwatt::sensors
