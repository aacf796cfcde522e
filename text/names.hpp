#pragma once

// Names for enums. JETWATT_ENUM(Colour, "colour", kRed, kLightGrey) defines one whose names are "red" and "light_grey".
// For any other names, define its table beside it, which argument-dependent lookup finds:
//
//   inline Names<Colour> names_of(Colour) { return {"colour", {{Colour::kGrey, "grey"}, {Colour::kGrey, "gray"}}}; }
//
// A value's first entry is its name. Later ones are spellings that are accepted too. Users see the names, so they stay.

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace jetwatt {

template <class Enum>
struct Names {
  std::string_view what;
  std::vector<std::pair<Enum, std::string>> entries;
};

// From "kRed, kLightGrey".
std::vector<std::string> names_in_list(std::string_view enumerators);

#define JETWATT_ENUM(Type, what, ...)                                            \
  enum class Type { __VA_ARGS__ };                                               \
  inline Names<Type> names_of(Type) {                                            \
    Names<Type> names{what, {}};                                                 \
    for (auto& each : names_in_list(#__VA_ARGS__))                               \
      names.entries.emplace_back(static_cast<Type>(names.entries.size()), each); \
    return names;                                                                \
  }

// Equal but for case, surrounding space, and '-' against '_' or ' '.
bool same_name(std::string_view a, std::string_view b);
[[noreturn]] void throw_unknown_name(std::string_view what, std::string_view typed,
                                     const std::vector<std::string>& known);

template <class Enum>
std::string name(Enum value) {
  static const auto names = names_of(Enum{});
  for (const auto& [entry, text] : names.entries) {
    if (entry == value) return text;
  }
  return {};
}

// Every value once, in the table's order.
template <class Enum>
std::vector<Enum> all_of() {
  std::vector<Enum> values;
  for (const auto& [entry, text] : names_of(Enum{}).entries) {
    if (name(entry) == text) values.push_back(entry);
  }
  return values;
}

// Throws InputError, listing the choices.
template <class Enum>
Enum parse(std::string_view typed) {
  const auto names = names_of(Enum{});
  for (const auto& [entry, text] : names.entries) {
    if (same_name(text, typed)) return entry;
  }
  std::vector<std::string> known;
  for (const Enum value : all_of<Enum>()) known.push_back(name(value));
  throw_unknown_name(names.what, typed, known);
}

}  // namespace jetwatt
