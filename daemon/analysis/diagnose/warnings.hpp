#pragma once

#include "daemon/model/board.hpp"
#include "daemon/model/diagnosis.hpp"
#include "daemon/model/event.hpp"

namespace jetwatt {

// Something about the board that its owner would want to act on.
struct Warning {
  std::string kind;  // For scripts: "fan_stalled".
  std::string what;  // Public, as is the remedy: the live page shows them without a login.
  std::string remedy;
  std::string detail;  // Private: paths, commands and the words of an error.

  // "what: detail"
  std::string words() const { return detail.empty() ? what : what + ": " + detail; }
  std::string with_remedy() const { return remedy.empty() ? words() : words() + " → " + remedy; }
};

// It is driven, and stands still.
bool fan_is_stalled(const Board& board);
// A fan needs a moment to spin up, so a record tells only of a stall that lasts this long.
inline constexpr double kShortestFanStallSeconds = 20;
inline constexpr const char* kFanStallWords = "the fan was driven but stood still";
inline constexpr const char* kFanStallRemedy = "check that it is plugged in and free to turn";

// What is wrong now, gravest first. Over-current alarms count from boot, so only a rise over `earlier_events` warns.
// A sag and wear show only over time, so they come from the flight recorder's `ongoing_events`.
std::vector<Warning> warnings(const Board& board, std::optional<double> user_budget_watts,
                              const std::map<std::string, double>& earlier_events = {},
                              const std::vector<Event>& ongoing_events = {});

// Of a board whose GPU would reach `super_gpu_hertz` with them.
std::string without_super_modes(double super_gpu_hertz);
inline constexpr const char* kSuperModesRemedy =
    "flash the Super configuration, if the carrier's supply and cooling allow it";

// 5 % under a 5 V supply. Orin Nano and NX throttle at about 4.5 V.
inline constexpr double kLeastInputVolts = 4.75;
inline constexpr double kNearLimitRatio = 0.95;
inline constexpr double kLittleHeadroomCelsius = 5;

}  // namespace jetwatt
