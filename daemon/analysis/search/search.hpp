#pragma once

// Which setting of the clocks to measure next, and which is the answer. Both follow from the trials alone.

#include "daemon/model/search.hpp"

namespace jetwatt {

struct NextTrial {
  ClockCaps caps;
  bool original = false;  // The board is to be as it was before the search. `caps` are then Search::original.
};

// Empty once the trials are used up, or more of them would not change the answer.
std::optional<NextTrial> next_trial(const Search& search, const std::vector<Trial>& trials);

SearchFindings findings_of(const Search& search, const std::vector<Trial>& trials);

}  // namespace jetwatt
