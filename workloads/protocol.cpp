#include "workloads/protocol.hpp"

#include <array>
#include <stdexcept>

#include "text/json_variant.hpp"
#include "text/strings.hpp"
#include "workloads/load_json.hpp"

namespace jetwatt::workloads {

JETWATT_JSON(Start, FIELD(protocol), FIELD(load), FIELD(cache_dir), FIELD(power_mode))
JETWATT_JSON(Lease, FIELD(seconds))
JETWATT_JSON(Pace, FIELD(duty))
JETWATT_JSON(Preparing, FIELD(step), FIELD(expected_seconds))
JETWATT_JSON(Ready, FIELD(hardware), FIELD(shape), FIELD(accumulator), FIELD(layout), FIELD(algorithm), FIELD(block),
             FIELD(product_seconds), FIELD(product_operations), FIELD(product_bytes), FIELD(notes), FIELD(tuned),
             FIELD(timing), FIELD(audit), FIELD(transfers), FIELD(preempted_ratio))
JETWATT_JSON(Progress, FIELD(stamp_seconds), FIELD(verified), FIELD(wrong), FIELD(busy_seconds), FIELD(cycles),
             FIELD(cycle_seconds))
JETWATT_JSON(Failure, FIELD(kind), FIELD(message))

namespace {

// In the order of the variants' alternatives.
constexpr std::array kCommandTypes{"start", "lease", "pace"};
constexpr std::array kReportTypes{"preparing", "ready", "progress", "failure"};

template <class Message, class Types>
std::string encode_as(const Message& message, const Types& types) {
  return dump(variant_json(message, types)) + '\n';
}

template <class Convert>
auto decoded(std::string_view line, const Convert& convert) {
  try {
    return convert(parse_json(line));
  } catch (const std::exception&) {
    throw std::runtime_error("not a protocol message: " + text::printable(line.substr(0, 80)));
  }
}

template <class Message, class Types>
Message decode_as(std::string_view line, const Types& types) {
  return decoded(line, [&](const Json& json) { return variant_from<Message>(json, types); });
}

}  // namespace

std::string encode(const Command& command) {
  return encode_as(command, kCommandTypes);
}

std::string encode(const Report& report) {
  return encode_as(report, kReportTypes);
}

Command decode_command(std::string_view line) {
  return decode_as<Command>(line, kCommandTypes);
}

Report decode_report(std::string_view line) {
  return decode_as<Report>(line, kReportTypes);
}

std::string encode(const CounterReport& report) {
  return dump(report) + '\n';
}

CounterReport decode_counter_report(std::string_view line) {
  return decoded(line, [](const Json& json) {
    if (!json.contains("readings")) throw std::runtime_error("no readings");
    return json.get<CounterReport>();
  });
}

}  // namespace jetwatt::workloads
