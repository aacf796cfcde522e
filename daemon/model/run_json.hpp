#pragma once

#include "daemon/model/result.hpp"

namespace jetwatt {

// The readers throw std::exception for text that is not such a value.

std::string run_json(const RunResult& run);
RunResult run_from_json(std::string_view text);

// The JSON of a stored run as it is, but for that key.
std::string with_battery(std::string_view run, const BatteryResult& battery);

std::string live_json(const LiveRun& live);
LiveRun live_from_json(std::string_view text);

std::string throttling_json(const Throttling& throttling);
Throttling throttling_from_json(std::string_view text);

std::string measured_costs_json(const MeasuredCosts& costs);
MeasuredCosts measured_costs_from_json(std::string_view text);

// The same JSON, indented for people, with a final newline.
std::string indented(std::string_view json);

}  // namespace jetwatt
