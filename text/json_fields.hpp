#pragma once

// JSON in both directions from one list of a struct's fields:
//
//   JETWATT_JSON(Point, FIELD(x), FIELD(y), field("colour", value.color))
//
// Use it in the struct's own namespace. An empty optional is null. A missing key keeps the member's default and an
// unknown key is ignored, so that records outlive a release. nlohmann-json is slow to compile: include this in few
// files.

#include <limits>
#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace jetwatt {
using Json = nlohmann::ordered_json;

inline std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

// Refuses deep nesting, which would overflow the stack when the value is copied.
inline Json parse_json(std::string_view text) {
  return Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
    constexpr int kDeepest = 32;
    if (depth > kDeepest) throw std::runtime_error("JSON is nested too deeply");
    return true;
  });
}

// The library would cast a number that an integer cannot hold, which is undefined. It reads containers by itself, so
// this looks inside them.
template <class T>
void check_whole_numbers(const Json& json) {
  if constexpr (std::is_integral_v<T>) {
    const double number = json.is_number_float() ? json.get<double>() : 0;
    if (number < static_cast<double>(std::numeric_limits<T>::min()) ||
        number >= static_cast<double>(std::numeric_limits<T>::max()))
      throw std::runtime_error("a whole number is out of range");
  } else if constexpr (requires { typename T::second_type; }) {
    check_whole_numbers<typename T::first_type>(json.at(0));
    check_whole_numbers<typename T::second_type>(json.at(1));
  } else if constexpr (requires { typename T::mapped_type; }) {
    // A map with names is an object, and any other is an array of pairs.
    for (const Json& each : json) {
      if (json.is_object()) check_whole_numbers<typename T::mapped_type>(each);
      if (json.is_array()) check_whole_numbers<typename T::value_type>(each);
    }
  } else if constexpr (requires { typename T::iterator; } && !std::is_same_v<T, Json>) {
    for (const Json& each : json) check_whole_numbers<typename T::value_type>(each);
  }
}

template <class T>
void read_value(const Json& json, T& value) {
  check_whole_numbers<T>(json);
  json.get_to(value);
}
}  // namespace jetwatt

template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(jetwatt::Json& json, const std::optional<T>& value) {
    json = value ? jetwatt::Json(*value) : jetwatt::Json(nullptr);
  }
  static void from_json(const jetwatt::Json& json, std::optional<T>& value) {
    value.reset();
    if (!json.is_null()) jetwatt::read_value(json, value.emplace());
  }
};

// An enum is its name, from text/names.hpp.
template <class Enum>
struct nlohmann::adl_serializer<Enum, std::enable_if_t<std::is_enum_v<Enum>>> {
  static void to_json(jetwatt::Json& json, Enum value) { json = jetwatt::name(value); }
  static void from_json(const jetwatt::Json& json, Enum& value) {
    value = jetwatt::parse<Enum>(json.get<std::string>());
  }
};

#define FIELD(name) field(#name, value.name)

#define JETWATT_JSON(Type, ...)                                                          \
  inline void to_json(::jetwatt::Json& json, const Type& value) {                        \
    json = ::jetwatt::Json::object();                                                    \
    const auto field = [&](const char* key, const auto& item) { json[key] = item; };     \
    __VA_ARGS__;                                                                         \
  }                                                                                      \
  inline void from_json(const ::jetwatt::Json& json, Type& value) { /* NOLINT */         \
    const auto field = [&](const char* key, auto& item) {                                \
      const auto found = json.find(key);                                                 \
      if (found != json.end() && !found->is_null()) ::jetwatt::read_value(*found, item); \
    };                                                                                   \
    __VA_ARGS__;                                                                         \
  }
