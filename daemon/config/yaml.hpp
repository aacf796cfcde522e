#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "text/input_error.hpp"
#include "text/strings.hpp"

namespace jetwatt::config {

constexpr std::size_t kLargestYamlBytes = 256U << 10U;
constexpr std::size_t kDeepestYaml = 16;
constexpr std::size_t kMostYamlValues = 100000;  // With every alias expanded.

// A place in a YAML file. Whatever is wrong there becomes an InputError that starts with the file, line and key.
class Yaml {
 public:
  struct Node;
  using Reader = std::function<void(const Yaml&)>;
  struct Key {
    std::string name;
    Reader read;
  };

  // The parser decodes the bytes: UTF-8, or UTF-16 or UTF-32 with a byte-order mark.
  static Yaml parse(const std::string& bytes, const std::string& file);
  static Yaml load(const std::string& file);

  // Reads a mapping, in the order of `keys`. Case and '-' against '_' do not matter; an empty value is the same as no
  // key. A key that is unknown or given twice is refused.
  void read(const std::vector<Key>& keys) const;
  // A list's items. Any other value is a list of one.
  std::vector<Yaml> items() const;
  bool has(std::string_view key) const;
  // Of a mapping, as they were typed.
  std::vector<std::string> keys() const;
  // The value of a key, unless it is missing or empty.
  std::optional<Yaml> find(std::string_view key) const;
  bool is_scalar() const;
  const std::string& text() const;

  // Applies a parser of text, adding this place to its error.
  template <class Parse>
  auto as(Parse&& parser) const {
    const std::string& typed = text();
    return as_whole([&] { return parser(typed); });
  }

  // Adds this place to the error of a step.
  template <class Step>
  auto as_whole(Step&& step) const {
    try {
      return step();
    } catch (const InputError& error) {
      refuse(error.what());
    }
  }

  [[noreturn]] void refuse(std::string_view message) const;

 private:
  Yaml(std::shared_ptr<const Node> node, std::string file, std::string path);

  std::shared_ptr<const Node> node_;
  std::string file_;
  std::string path_;
};

// A key whose text is parsed into `target`.
template <class Target, class Parse>
Yaml::Key key(std::string name, Target& target, Parse parser) {
  return {std::move(name), [&target, parser](const Yaml& value) { target = value.as(parser); }};
}

// A key whose items are parsed and appended to `target`.
template <class Item, class Parse>
Yaml::Key list(std::string name, std::vector<Item>& target, Parse parser) {
  return {std::move(name), [&target, parser](const Yaml& value) {
            for (const auto& item : value.items()) target.push_back(item.as(parser));
          }};
}

// A key whose value is a mapping of `keys`.
inline Yaml::Key section(std::string name, std::vector<Yaml::Key> keys) {
  return {std::move(name), [keys = std::move(keys)](const Yaml& value) { value.read(keys); }};
}

inline std::string as_text(std::string_view typed) {
  return std::string(typed);
}

// Without the space around it.
inline std::string as_word(std::string_view typed) {
  return std::string(text::trim(typed));
}

}  // namespace jetwatt::config
