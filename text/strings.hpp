#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jetwatt::text {

// Drops ASCII white space, NULs and no-break spaces from both ends.
std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
std::string upper(std::string_view text);

// Keeps empty fields.
std::vector<std::string_view> split(std::string_view text, char separator);
// The words between ASCII white space.
std::vector<std::string_view> words(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

// The whole text, less surrounding space, must be the number. Neither depends on the locale.
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<double> parse_number(std::string_view text);

// 1.084 is "+8.4 %".
std::string signed_percent(double ratio);

// Valid UTF-8 without control characters, safe for a terminal, a label or JSON. Other bytes become '?'.
std::string printable(std::string_view text);
// The columns that printable text takes in a terminal: two for a wide character, and none for a combining one.
std::size_t width(std::string_view text);
// The longest start of the text that fits in `columns`.
std::string clip(std::string_view text, std::size_t columns);

// The candidate with the least edit distance from `word`, ignoring case. Empty without candidates.
std::string nearest(std::string_view word, const std::vector<std::string>& candidates);

// Three digits and an SI prefix: 4.2426e12 in "B/s" is "4.24 TB/s".
std::string prefixed(double value, std::string_view unit);

}  // namespace jetwatt::text
