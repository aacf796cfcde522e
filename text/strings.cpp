#include "text/strings.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>

namespace jetwatt::text {
namespace {

constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

bool is_space(char c) {
  return c == ' ' || c == '\0' || (c >= '\t' && c <= '\r');
}

template <class Number>
std::optional<Number> parse(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

struct Character {
  std::string_view bytes;
  utf8proc_int32_t code = -1;  // Negative for a byte that is not UTF-8.
};

// Removes the first character from `text`.
Character take_character(std::string_view& text) {
  Character first;
  const auto length =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &first.code);
  first.bytes = text.substr(0, length > 0 ? length : 1);
  text.remove_prefix(first.bytes.size());
  return first;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

std::string shift_case(std::string_view text, char from, char to) {
  std::string result(text);
  for (char& c : result) {
    if (c >= from && c < from + 26) c = static_cast<char>(c - from + to);
  }
  return result;
}

}  // namespace

std::string_view trim(std::string_view text) {
  while (!text.empty() && (is_space(text.front()) || text.starts_with(kNoBreakSpace))) {
    text.remove_prefix(is_space(text.front()) ? 1 : 2);
  }
  while (!text.empty() && (is_space(text.back()) || text.ends_with(kNoBreakSpace))) {
    text.remove_suffix(is_space(text.back()) ? 1 : 2);
  }
  return text;
}

std::string lower(std::string_view text) {
  return shift_case(text, 'A', 'a');
}

std::string upper(std::string_view text) {
  return shift_case(text, 'a', 'A');
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> fields;
  for (std::size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    fields.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  fields.push_back(text);
  return fields;
}

std::vector<std::string_view> words(std::string_view text) {
  std::vector<std::string_view> found;
  for (const auto* at = text.begin(); (at = std::find_if_not(at, text.end(), is_space)) != text.end();) {
    const auto* end = std::find_if(at, text.end(), is_space);
    found.emplace_back(at, end);
    at = end;
  }
  return found;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  return parse<std::int64_t>(text);
}

std::optional<double> parse_number(std::string_view text) {
  const auto value = parse<double>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::string signed_percent(double ratio) {
  // Adding zero turns -0.0 into 0.0.
  return fmt::format("{:+.1f} %", std::round((ratio - 1) * 1000) / 10 + 0.0);
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto [bytes, code] = take_character(text);
    // XML forbids U+FFFE and U+FFFF.
    const bool refused = code < 0x20 || (code >= 0x7F && code < 0xA0) || code == 0xFFFE || code == 0xFFFF;
    result += refused ? "?" : bytes;
  }
  return result;
}

std::size_t width(std::string_view text) {
  std::size_t columns = 0;
  while (!text.empty()) columns += utf8proc_charwidth(take_character(text).code);
  return columns;
}

std::string clip(std::string_view text, std::size_t columns) {
  std::string result;
  for (std::size_t used = 0; !text.empty();) {
    const auto [bytes, code] = take_character(text);
    used += utf8proc_charwidth(code);
    if (used > columns) break;
    result += bytes;
  }
  return result;
}

std::string nearest(std::string_view word, const std::vector<std::string>& candidates) {
  constexpr std::size_t kLongestCompared = 64;
  const std::string wanted = lower(word.substr(0, kLongestCompared));
  const auto distance = [&](const std::string& candidate) { return edit_distance(wanted, lower(candidate)); };
  const auto best = std::ranges::min_element(candidates, {}, distance);
  return best == candidates.end() ? std::string{} : *best;
}

std::string prefixed(double value, std::string_view unit) {
  constexpr std::array kPrefixes{"n", "µ", "m", "", "k", "M", "G", "T", "P"};
  std::size_t prefix = 3;
  for (; std::abs(value) >= 999.5 && prefix + 1 < kPrefixes.size(); ++prefix) value /= 1000;
  for (; value != 0 && std::abs(value) < 0.9995 && prefix > 0; --prefix) value *= 1000;
  const int decimals = std::abs(value) >= 99.95 ? 0 : std::abs(value) >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}{}", value, decimals, kPrefixes[prefix], unit);
}

}  // namespace jetwatt::text
