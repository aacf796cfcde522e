#pragma once

// The board's diagnosis. It follows from samples alone, so it needs no load of jetwatt's.

#include "daemon/model/diagnosis.hpp"
#include "daemon/model/sample.hpp"

namespace jetwatt {

// Where the cost is unknown: an event costs up to 2.5 ms, so fewer than this stay within the clock's tolerance.
inline constexpr double kHarmlessEventsPerSecond = 10;

// A measured clock sits up to 2 % under its setting on a healthy board.
inline constexpr double kClockTolerance = 0.025;
// Over-current counts advance only about every 2 s, so causes are judged over blocks of at least this length.
inline constexpr double kBlockSeconds = 4;

// What held the board back during `window`: the supply, then the power limit, heat, the mode, the governor, the memory
// clock and swapping.
std::vector<BoardLimit> diagnose_board(const Sample& window, const Conditions& conditions);

// Adds what the readings say of one cause, apart from its alarms, whether or not it cost anything.
void add_board_evidence(std::vector<std::string>& evidence, Limiter cause, const Sample& window);

// The alarms of under-voltage or over-current in `window`, or else the reading that stands in for them, in words.
std::optional<std::string> sign_of_supply_limit(Limiter cause, const Sample& window);

// Why the driver itself reports a clock under the cap.
Limiter cause_of_low_clock(const Sample& block, double cap_hertz);
// The share of a discrete GPU's busy time in which neither its power limit nor heat was seen. 0 if that is under half,
// since the readings blur a load's ends, and on a Jetson.
double unexplained_share(const Sample& window);
// Why fewer cycles were counted than the driver reports, apart from those that over-current events explain.
Limiter cause_of_lost_cycles(const Sample& block, double cap_hertz);

std::optional<std::string> remedy_for(Limiter limiter, const Conditions& conditions);

}  // namespace jetwatt
