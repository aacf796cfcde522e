#include "daemon/cli/manual.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "daemon/cli/output.hpp"
#include "daemon/model/result.hpp"
#include "daemon/report/assets.hpp"
#include "text/strings.hpp"

namespace jetwatt::cli {
namespace {

constexpr std::size_t kCommandColumns = 15;
constexpr std::size_t kOptionColumns = 27;

// A name that is too long for its column gets a line of its own.
void add_help_entry(report::Page& page, std::string name, std::size_t columns, const std::string& words) {
  name.insert(0, "  ");
  if (name.size() + 2 > columns) page.paragraph(std::exchange(name, ""), "");
  name.resize(columns, ' ');
  page.paragraph(name, words);
}

void add_help_options(report::Page& page, const char* title, const std::vector<Option>& options) {
  if (options.empty()) return;
  page.heading(title);
  for (const auto& option : options) add_help_entry(page, with_value(option), kOptionColumns, option.help);
}

// A long example goes on after a backslash, so that it can be pasted. It breaks only before an option.
void add_help_example(report::Page& page, std::string_view example) {
  std::string line = " ";
  while (!example.empty()) {
    const auto piece = example.substr(0, example.find(" -", 1));
    example.remove_prefix(piece.size());
    if (line != " " && text::width(line) + text::width(piece) + 2 > page.columns())
      page.paragraph(std::exchange(line, "     ") + " \\", "");
    line.append(" ").append(text::trim(piece));
  }
  page.paragraph(line, "");
}

void add_command_list(report::Page& page) {
  page.paragraph("Power and thermal profiling for NVIDIA Jetson");
  page.paragraph("Usage: ", "jetwatt COMMAND [OPTIONS]");
  std::string job;
  for (const auto& command : all_commands()) {
    if (std::exchange(job, command.job) != command.job) page.heading(job);
    add_help_entry(page, command.name, kCommandColumns, command.summary);
  }
  page.gap();
  page.paragraph(
      "`jetwatt help COMMAND` gives a command's options and an example, and `jetwatt --version` the release.");
}

int print_help(const Arguments& arguments) {
  const auto commands = all_commands();
  const auto typed = arguments.text("COMMAND");
  const auto found = std::ranges::find(commands, typed.value_or(""), &Command::name);
  if (typed && found == commands.end()) throw InputError(unknown_command(*typed));
  print(help_text(typed ? &*found : nullptr, terminal()));
  return 0;
}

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

Command help_command() {
  return {"help",
          "List the commands, or the options of one",
          "jetwatt help soak",
          {{"COMMAND", "NAME", "The command to describe"}},
          print_help};
}

std::string with_value(const Option& option) {
  if (option.value.empty()) return option.name;
  return option.name + (option.name.starts_with('-') ? ' ' + option.value : " (" + option.value + ')');
}

std::string usage(const Command& command) {
  std::string line = "jetwatt " + command.name + " [OPTIONS]";
  for (const auto& option : command.options) {
    if (!option.name.starts_with('-')) {
      // An operand with one choice is typed as it stands, as in `config check`.
      const std::string& word = literal_choices(option) == option.value ? option.value : option.name;
      line += option.required ? ' ' + word : " [" + word + ']';
    } else if (option.required) {
      line += fmt::format(" {} {}", text::split(option.name, ',').front(), option.value);
    }
  }
  return command.takes_rest ? line + " [-- COMMAND]" : line;
}

std::string help_text(const Command* command, report::Terminal terminal) {
  report::Page page(terminal);
  if (command == nullptr) {
    add_command_list(page);
    return page.text();
  }
  page.paragraph(command->summary);
  page.paragraph("Usage: ", usage(*command));
  add_help_options(page, "Options, with their defaults in brackets", command->options);
  auto common = common_options();
  common.push_back({"-h,--help", "", "Print this help"});
  add_help_options(page, "Common options", common);
  page.heading("Example");
  for (const auto line : text::split(command->example, '\n')) add_help_example(page, text::trim(line));
  return page.text();
}

std::string unknown_command(const std::string& word) {
  std::vector<std::string> known;
  for (const auto& command : all_commands()) known.push_back(command.name);
  return fmt::format("unknown command \"{}\": the nearest known one is {}", word, text::nearest(word, known));
}

std::string man_page() {
  std::string lines = man_options(common_options()) + ".SH COMMANDS\n";
  for (const auto& command : all_commands()) {
    lines += fmt::format(".SS jetwatt {}\n{}.\n{}.PP\n.EX\n", command.name, roff(command.summary),
                         man_options(command.options));
    for (const auto line : text::split(command.example, '\n')) lines += roff(text::trim(line)) + '\n';
    lines += ".EE\n";
  }
  constexpr std::string_view kVersionMark = "@VERSION@";
  std::string page = report::filled_asset("man_page", lines);
  return page.replace(page.find(kVersionMark), kVersionMark.size(), version());
}

std::string bash_completion() {
  const auto common = common_options();
  std::string names;
  std::string rows;
  for (const auto& command : all_commands()) {
    names += command.name + ' ';
    rows += completion_rows(command.name, command.options, common);
  }
  return report::filled_asset("completion", completion_rows("", {}, common, names) + rows);
}

}  // namespace jetwatt::cli
