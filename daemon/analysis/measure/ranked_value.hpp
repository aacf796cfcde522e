#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace jetwatt {

// The value that `share` of the others lie below: with 0.5, the median. There must be at least one.
template <class Number>
Number ranked_value(std::vector<Number> values, double share) {
  const auto rank = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), rank, values.end());
  return *rank;
}

}  // namespace jetwatt
