#include "text/names.hpp"

#include <fmt/core.h>

#include "text/input_error.hpp"
#include "text/strings.hpp"

namespace jetwatt {

std::vector<std::string> names_in_list(std::string_view enumerators) {
  std::vector<std::string> names;
  for (const auto enumerator : text::split(enumerators, ',')) {
    std::string words;
    for (const char letter : text::trim(enumerator).substr(1))
      words += letter >= 'A' && letter <= 'Z' ? std::string{'_', letter} : std::string{letter};
    names.push_back(text::lower(words.substr(1)));
  }
  return names;
}

bool same_name(std::string_view a, std::string_view b) {
  const auto fold = [](std::string_view typed) {
    std::string folded = text::lower(text::trim(typed));
    for (char& c : folded) c = c == '-' || c == ' ' ? '_' : c;
    return folded;
  };
  return fold(a) == fold(b);
}

void throw_unknown_name(std::string_view what, std::string_view typed, const std::vector<std::string>& known) {
  throw InputError(fmt::format("unknown {} \"{}\": choose from {}", what, text::printable(typed.substr(0, 80)),
                               text::join(known, ", ")));
}

}  // namespace jetwatt
