#include <fmt/format.h>

#include "daemon/cli/command.hpp"
#include "daemon/model/result.hpp"
#include "daemon/report/assets.hpp"
#include "text/strings.hpp"

namespace jetwatt::cli {
namespace {

// One line, which no leading dot turns into a request.
std::string roff(std::string_view line) {
  std::string result = "\\&";
  for (const char c : line) result += c == '\\' ? "\\e" : c == '-' ? "\\-" : std::string(1, c);
  return result;
}

std::string man_options(const std::vector<Option>& options) {
  std::string result;
  for (const auto& option : options)
    result += fmt::format(".TP\n\\fB{}\\fR {}\n{}\n", roff(option.name), roff(option.value), roff(option.help));
  return result;
}

// The words that can be typed as they stand: "cuda" and "cpu" of "cuda|cpu", but only "last" of "ID|last".
std::string literal_choices(const Option& option) {
  auto choices = text::split(option.value, '|');
  std::erase_if(choices, [](std::string_view choice) {
    return choice.find_first_not_of("abcdefghijklmnopqrstuvwxyz") != std::string_view::npos;
  });
  return fmt::format("{}", fmt::join(choices, " "));
}

// One command's rows of the table in completion.bash.
std::string completion_rows(const std::string& command, std::vector<Option> options, const std::vector<Option>& common,
                            std::string operands = "") {
  options.insert(options.end(), common.begin(), common.end());
  const auto row = [&](std::string_view key, const std::string& words) {
    return fmt::format("    [\"{}:{}\"]=\"{}\"\n", command, key, words);
  };
  std::string rows;
  std::string flags = "--help";
  for (const auto& option : options) {
    if (!option.name.starts_with('-')) {
      operands += literal_choices(option) + ' ';
      continue;
    }
    for (const auto name : text::split(option.name, ',')) {
      flags.append(" ").append(name);
      if (!option.value.empty()) rows += row(name, literal_choices(option));
    }
  }
  return rows + row("options", flags) + row("operands", operands);
}

}  // namespace

std::string man_page(const std::vector<Command>& commands, const std::vector<Option>& common) {
  std::string lines = man_options(common) + ".SH COMMANDS\n";
  for (const auto& command : commands) {
    lines += fmt::format(".SS jetwatt {}\n{}.\n{}.PP\n.EX\n", command.name, roff(command.summary),
                         man_options(command.options));
    for (const auto line : text::split(command.example, '\n')) lines += roff(text::trim(line)) + '\n';
    lines += ".EE\n";
  }
  constexpr std::string_view kVersionMark = "@VERSION@";
  std::string page = report::filled_asset("man_page", lines);
  return page.replace(page.find(kVersionMark), kVersionMark.size(), version());
}

std::string bash_completion(const std::vector<Command>& commands, const std::vector<Option>& common) {
  std::string names;
  std::string rows;
  for (const auto& command : commands) {
    names += command.name + ' ';
    rows += completion_rows(command.name, command.options, common);
  }
  return report::filled_asset("completion", completion_rows("", {}, common, names) + rows);
}

}  // namespace jetwatt::cli
