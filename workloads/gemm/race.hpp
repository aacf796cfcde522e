#pragma once

// Ranks candidates by their sustained rate, in turns that follow one another without a rest.

#include <optional>
#include <vector>

#include "workloads/gemm/trials.hpp"

namespace jetwatt::workloads {

// At its power limit an H100 takes 60 ms to leave the clock of the last candidate, so only the second half of a turn
// counts. The clock then wanders by about 1 % over tenths of a second, so many short turns tell more than a few long.
constexpr double kTurnSeconds = 0.12;

struct RaceResult {
  std::optional<std::size_t> winner;  // Its place in the list. Empty if no entrant's products repeated.
  // Of each entrant, as if all had run in the winner's rounds. 0 if its products did not repeat.
  std::vector<double> ops_per_second;
};

// Each round gives every entrant one turn. An entrant leaves once it is sure not to win, and the race ends when one is
// left or another round would pass `end_seconds`. Of entrants that are about as fast, the first in the list wins.
RaceResult race(const Trials& trials, const std::vector<Candidate>& entrants, double turn_seconds, double end_seconds);

// What a turn takes with products of this length.
double seconds_of_turn(double turn_seconds, double product_seconds);

}  // namespace jetwatt::workloads
