#pragma once

// Quantities as people type them. Each function throws InputError with an example of what it accepts.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace jetwatt::config {

// "90s", "1h30m", "1.5 min", "500ms", "30d". A bare number is seconds.
double parse_seconds(std::string_view typed);
// "15W", "15 W", "15000mW". A bare number is watts.
double parse_watts(std::string_view typed);
// "100Wh", "0.1 kWh". A bare number is refused, as it could be mAh.
double parse_watt_hours(std::string_view typed);
// "30", "30fps", "30/s", "30 Hz", "1.5k".
double parse_per_second(std::string_view typed);
// "250mJ", "1.5 J". A bare number is refused, as its unit is a guess.
double parse_joules(std::string_view typed);
// "85", "85C", "85 °C".
double parse_celsius(std::string_view typed);
// "1.1T", "850 GFLOP", "1.1e12".
double parse_operations(std::string_view typed);
// "7.9T", "7.9 TFLOPS", "850 GFLOP/s", "7.9e12". A bare number under a million is refused, as its unit is a guess.
double parse_rate(std::string_view typed);
// "4.75V", "4750 mV".
double parse_volts(std::string_view typed);
// A temperature that air can have.
double parse_ambient(std::string_view typed);
// A temperature that a chip can have. A limit in kelvin or in sysfs's millidegrees would pass every run.
double parse_zone_celsius(std::string_view typed);
// "80%", "80 %", as 0.8.
double parse_percent(std::string_view typed);
// "500MB", "2 GiB". A bare number is refused, as its unit is a guess.
double parse_bytes(std::string_view typed);
bool parse_switch(std::string_view typed);
std::int64_t parse_count(std::string_view typed, std::int64_t least, std::int64_t most);

// `parser`, refusing values outside a range.
std::function<double(std::string_view)> within(double (*parser)(std::string_view), double least, double most,
                                               const char* unit);

struct Endpoint {
  std::string host;
  std::uint16_t port = 0;

  std::string text() const;
  bool operator==(const Endpoint&) const = default;
};

// "127.0.0.1:9755", "[::1]:9755", "localhost:9755"; ":9755" is every IPv4 address.
Endpoint parse_endpoint(std::string_view typed);

// A moment as people type it, in Unix seconds: "90m" or "2d" (ago), "03:12" (the last such time), "2026-12-25 03:12",
// ISO 8601 with a zone, "@1798168320", "now". Without a zone it is local time. Throws InputError.
double parse_moment(std::string_view typed, double now_seconds);

}  // namespace jetwatt::config
