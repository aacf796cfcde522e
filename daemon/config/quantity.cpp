#include "daemon/config/quantity.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>

#include "text/input_error.hpp"
#include "text/strings.hpp"

namespace jetwatt::config {
namespace {

struct Spelling {
  std::string_view spellings;  // In lower case, between spaces.
  double factor;
};

struct Kind {
  std::string_view what;
  std::string_view examples;
  std::vector<Spelling> units;
  bool signed_values = false;
  bool compound = false;  // "1h30m"
};

[[noreturn]] void refuse(std::string_view typed, std::string_view what, std::string_view examples) {
  const std::string_view hint = typed.find(',') == std::string_view::npos ? "" : ", with a decimal point and no comma";
  throw InputError(
      fmt::format("\"{}\" is not {}: write it like {}{}", text::printable(typed.substr(0, 80)), what, examples, hint));
}

// Takes the number at the front of `rest`, with its exponent if it has one.
std::optional<double> take_number(std::string_view& rest) {
  std::size_t end = std::min(rest.find_first_not_of("0123456789.", 1), rest.size());
  if (end + 1 < rest.size() && rest[end] == 'e' && rest.find_first_of("0123456789+-", end) == end + 1) {
    end = std::min(rest.find_first_not_of("0123456789", end + 2), rest.size());
  }
  const auto number = text::parse_number(rest.substr(0, end));
  rest = text::trim(rest.substr(end));
  return number;
}

std::optional<double> factor_of(std::string_view unit, const Kind& kind) {
  for (const auto& [spellings, factor] : kind.units) {
    const auto known = text::split(spellings, ' ');
    if (std::find(known.begin(), known.end(), unit) != known.end()) return factor;
  }
  return std::nullopt;
}

double parse_quantity(std::string_view typed, const Kind& kind) {
  const std::string folded = text::lower(text::trim(typed));
  std::string_view rest = folded;
  double total = 0;
  for (bool first = true; first || !rest.empty(); first = false) {
    const auto number = take_number(rest);
    const std::size_t end = kind.compound ? std::min(rest.find_first_of("0123456789."), rest.size()) : rest.size();
    const auto unit = text::trim(rest.substr(0, end));
    rest.remove_prefix(end);
    // "1h30" could mean minutes or seconds.
    const auto factor = first || !unit.empty() ? factor_of(unit, kind) : std::nullopt;
    if (!number || !factor || (*number < 0 && !kind.signed_values) || (unit.empty() && !rest.empty())) {
      refuse(typed, kind.what, kind.examples);
    }
    total += *number * *factor;
  }
  if (total > 1e30) refuse(typed, kind.what, kind.examples);
  return total;
}

}  // namespace

// A leading space in a list of spellings admits the bare number.

double parse_seconds(std::string_view typed) {
  return parse_quantity(typed, {.what = "a duration",
                                .examples = "90s, 15m or 1h30m",
                                .units = {{"us µs μs", 1e-6},
                                          {"ms msec", 1e-3},
                                          {" s sec secs second seconds", 1},
                                          {"m min mins minute minutes", 60},
                                          {"h hr hrs hour hours", 3600},
                                          {"d day days", 86400}},
                                .compound = true});
}

double parse_watts(std::string_view typed) {
  return parse_quantity(typed, {"a power", "15W or 15000mW", {{" w watt watts", 1}, {"mw", 1e-3}, {"kw", 1e3}}});
}

double parse_watt_hours(std::string_view typed) {
  const Kind kind{
      "a battery's energy", "100Wh, which is its volts times its Ah", {{"wh", 1}, {"mwh", 1e-3}, {"kwh", 1e3}}};
  const double watt_hours = parse_quantity(typed, kind);
  if (watt_hours <= 0) refuse(typed, kind.what, kind.examples);
  return watt_hours;
}

double parse_per_second(std::string_view typed) {
  const Kind kind{"a number of items a second", "30, 30fps or 0.5/s", {{" /s fps hz", 1}, {"k k/s khz", 1e3}}};
  const double per_second = parse_quantity(typed, kind);
  if (per_second <= 0) refuse(typed, kind.what, kind.examples);
  return per_second;
}

double parse_joules(std::string_view typed) {
  return parse_quantity(
      typed, {"an energy", "250mJ or 1.5J", {{"j joule joules", 1}, {"mj", 1e-3}, {"uj µj μj", 1e-6}, {"kj", 1e3}}});
}

double parse_celsius(std::string_view typed) {
  return parse_quantity(typed, {"a temperature in °C", "23C or 85C", {{" c °c ºc ℃ ° degc celsius", 1}}, true});
}

double parse_operations(std::string_view typed) {
  std::string bare = text::lower(text::trim(typed));
  for (const std::string_view unit : {"/s", "flops", "flop", "ops", "op"}) {
    if (bare.ends_with(unit)) bare.resize(bare.size() - unit.size());
  }
  try {
    return parse_quantity(bare, {"", "", {{" ", 1}, {"k", 1e3}, {"m", 1e6}, {"g", 1e9}, {"t", 1e12}, {"p", 1e15}}});
  } catch (const InputError&) {
    refuse(typed, "a number of operations", "7.9T, 850G or 7.9e12");
  }
}

double parse_rate(std::string_view typed) {
  const double rate = parse_operations(typed);
  if (rate < 1e6) refuse(typed, "a rate with its unit", "7.9T, 7.9 TFLOPS or 850G");
  return rate;
}

double parse_volts(std::string_view typed) {
  return parse_quantity(typed, {"a voltage", "4.75V or 4750mV", {{" v volt volts", 1}, {"mv", 1e-3}}});
}

double parse_ambient(std::string_view typed) {
  return within(parse_celsius, -60, 125, "°C")(typed);
}

double parse_zone_celsius(std::string_view typed) {
  return within(parse_celsius, -60, 150, "°C")(typed);
}

double parse_percent(std::string_view typed) {
  return parse_quantity(typed, {"a percentage", "80%", {{"% percent", 0.01}}});
}

double parse_bytes(std::string_view typed) {
  return parse_quantity(typed, {"a size",
                                "500MB or 2GiB",
                                {{"b", 1},
                                 {"k kb", 1e3},
                                 {"m mb", 1e6},
                                 {"g gb", 1e9},
                                 {"kib", 1U << 10U},
                                 {"mib", 1U << 20U},
                                 {"gib", 1U << 30U}}});
}

bool parse_switch(std::string_view typed) {
  const std::string word = text::lower(text::trim(typed));
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  refuse(typed, "a switch", "true or false");
}

std::int64_t parse_count(std::string_view typed, std::int64_t least, std::int64_t most) {
  const auto count = text::parse_integer(typed);
  if (count && *count >= least && *count <= most) return *count;
  throw InputError(
      fmt::format("\"{}\" is not a whole number from {} to {}", text::printable(typed.substr(0, 80)), least, most));
}

std::function<double(std::string_view)> within(double (*parser)(std::string_view), double least, double most,
                                               const char* unit) {
  return [=](std::string_view typed) {
    const double value = parser(typed);
    if (value >= least && value <= most) return value;
    throw InputError(fmt::format("{:g} {} is outside the range from {:g} to {:g} {}", value, unit, least, most, unit));
  };
}

std::string Endpoint::text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

Endpoint parse_endpoint(std::string_view typed) {
  const auto address = text::trim(typed);
  const std::size_t colon = address.rfind(':');
  const auto port = colon == std::string_view::npos ? std::nullopt : text::parse_integer(address.substr(colon + 1));
  std::string host = text::lower(text::trim(address.substr(0, colon)));
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  if (host.empty()) host = "0.0.0.0";
  if (host == "localhost") host = "127.0.0.1";
  in6_addr parsed{};
  if (!port || *port < 1 || *port > 65535 || inet_pton(bracketed ? AF_INET6 : AF_INET, host.c_str(), &parsed) != 1) {
    refuse(typed, "an IP address and port", "127.0.0.1:9755 or [::1]:9755");
  }
  return {host, static_cast<std::uint16_t>(*port)};
}

}  // namespace jetwatt::config
