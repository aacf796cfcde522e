#pragma once

// A variant in JSON: the fields of its alternative, and that alternative's name as "type". `types` is an array of
// those names, in the variant's order.

#include <variant>

#include "text/json_fields.hpp"

namespace jetwatt {

template <class Variant, class Types>
Json variant_json(const Variant& variant, const Types& types) {
  static_assert(std::tuple_size_v<Types> == std::variant_size_v<Variant>);
  Json json;
  std::visit(
      [&]<class Body>(const Body& body) {
        if constexpr (!std::is_empty_v<Body>) json = body;
      },
      variant);
  json["type"] = types[variant.index()];
  return json;
}

// Throws std::exception for JSON that is no such variant.
template <class Variant, std::size_t Index = 0, class Types>
Variant variant_from(const Json& json, const Types& types) {
  if constexpr (Index == std::variant_size_v<Variant>) {
    throw std::runtime_error("unknown type");
  } else {
    if (json.at("type") != types[Index]) return variant_from<Variant, Index + 1>(json, types);
    std::variant_alternative_t<Index, Variant> body{};
    if constexpr (!std::is_empty_v<decltype(body)>) json.get_to(body);
    return body;
  }
}

}  // namespace jetwatt
