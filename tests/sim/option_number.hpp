#pragma once

#include <fmt/core.h>

#include <string_view>

#include "text/input_error.hpp"
#include "text/strings.hpp"

namespace jetwatt::sim {

// The value of a command-line option. Throws InputError unless it is a number from `least` to `most`.
inline double option_number(std::string_view option, std::string_view typed, double least, double most) {
  const auto number = text::parse_number(typed);
  if (number && *number >= least && *number <= most) return *number;
  throw InputError(fmt::format("{} takes a number from {:g} to {:g}, without a unit, not \"{}\"", option, least, most,
                               text::printable(typed)));
}

// The same, for a whole number.
inline int option_integer(std::string_view option, std::string_view typed, int least, int most) {
  const auto number = text::parse_integer(typed);
  if (number && *number >= least && *number <= most) return static_cast<int>(*number);
  throw InputError(
      fmt::format("{} takes a whole number from {} to {}, not \"{}\"", option, least, most, text::printable(typed)));
}

}  // namespace jetwatt::sim
