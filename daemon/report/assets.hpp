#pragma once

#include <string>
#include <string_view>

namespace jetwatt::report {

// A file of assets/, by its name without the suffix.
std::string asset(std::string_view name);
// The same, with `lines` in place of its example, which runs from the line with BEGIN EXAMPLE to that with END EXAMPLE.
std::string filled_asset(std::string_view name, std::string_view lines);
// "'sha256-…'", by which a Content-Security-Policy allows charts.js inside a page, and no other script.
std::string charts_script_hash();

}  // namespace jetwatt::report
