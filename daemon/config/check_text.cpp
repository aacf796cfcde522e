#include "daemon/config/check_text.hpp"

#include <fmt/core.h>

#include "daemon/config/quantity.hpp"
#include "daemon/model/tally.hpp"
#include "text/input_error.hpp"
#include "text/strings.hpp"

namespace jetwatt::config {
namespace {

// Timers are sent in milliseconds, and a limit of 40 s or 40 min would pass every run.
double parse_latency(std::string_view typed) {
  std::string_view number = text::trim(typed);
  if (number.ends_with('m') || number.ends_with('M')) number.remove_suffix(1);
  if (text::parse_number(number))
    throw InputError(
        fmt::format("{0} could be {1}ms, {1}s or {1}min: write the unit so", text::trim(typed), text::trim(number)));
  return parse_seconds(typed);
}

double parse_limit(std::string_view typed, const CheckType& type) {
  switch (type.unit) {
    case Unit::kOpsPerSecond:
      return parse_rate(typed);
    case Unit::kRatio:
      return parse_percent(typed);
    case Unit::kWatts:
      return parse_watts(typed);
    case Unit::kVolts:
      return within(parse_volts, 1, 60, "V")(typed);  // 0.95 is meant as 95%.
    case Unit::kCelsius:
      return type.scope == CheckType::kHeated ? parse_ambient(typed) : parse_zone_celsius(typed);
    case Unit::kSeconds:
      return type.names_item() ? parse_latency(typed) : parse_seconds(typed);
    case Unit::kPerSecond:
      return parse_per_second(typed);
    case Unit::kJoules:
      return parse_joules(typed);
    case Unit::kCount:
      break;
  }
  if (parse_count(typed, 0, 1000000000) != 0) throw InputError("must be 0: the first wrong product fails any run");
  return 0;
}

}  // namespace

std::string parse_item_name(std::string_view typed) {
  typed = text::trim(typed);
  if (is_item_name(typed)) return std::string(typed);
  throw InputError(
      fmt::format("\"{}\" cannot name an item: use 1 to {} bytes of text without a space or : | = , ; as in frame",
                  text::printable(typed.substr(0, kLongestItemName)), kLongestItemName));
}

Check parse_check(std::string_view title, std::string_view limit) {
  constexpr std::size_t kLongestCheck = 256;
  if (title.size() + limit.size() > kLongestCheck)
    throw InputError(fmt::format("a check and its limit may have {} bytes at most", kLongestCheck));
  const std::size_t dot = title.find('.');  // An item's name may have more.
  Check check{.kind = parse<CheckKind>(title.substr(0, dot))};
  const CheckType& type = type_of(check.kind);
  if (dot != std::string_view::npos) {
    if (!type.names_item()) throw InputError(fmt::format("{} takes no name of an item: leave that out", type.name));
    check.item = parse_item_name(title.substr(dot + 1));
  } else if (type.names_item()) {
    const bool of_timer = type.scope == CheckType::kTimer;
    throw InputError(fmt::format("{0} needs the name of a {1}, as in {0}.{2}", type.name,
                                 of_timer ? "timer" : "counter", of_timer ? "infer" : "frame"));
  }
  check.of_supply = type.unit == Unit::kVolts && limit.find('%') != std::string_view::npos;
  check.limit = check.of_supply ? parse_percent(limit) : parse_limit(limit, type);
  return check;
}

Check parse_check_option(std::string_view typed) {
  const auto parts = text::split(typed, '=');
  if (parts.size() != 2) throw InputError("give a check and its limit, as in max_mean_power=15W");
  return parse_check(parts[0], parts[1]);
}

}  // namespace jetwatt::config
