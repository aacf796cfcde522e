// The only file that knows CLI11.

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <CLI/CLI.hpp>

#include "daemon/cli/command.hpp"
#include "daemon/cli/manual.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/cli/running.hpp"
#include "daemon/model/result.hpp"
#include "text/strings.hpp"

namespace jetwatt::cli {
namespace {

void declare(CLI::App& app, const std::vector<Option>& options, Arguments& arguments) {
  for (const auto& option : options) {
    const std::string key = option.name.substr(option.name.rfind(',') + 1);
    const auto keep = [&arguments, key](const std::string& value) { arguments.values[key] = value; };
    CLI::Option* added = nullptr;
    if (option.value.empty()) {
      const auto keep_flag = [keep] { keep(""); };
      added = app.add_flag_callback(option.name, keep_flag, option.help);
    } else if (option.repeats) {
      added = app.add_option(option.name, arguments.repeated[key], option.help)->allow_extra_args(false);
    } else {
      added = app.add_option_function<std::string>(option.name, keep, option.help)->required(option.required);
      if (key.starts_with('-')) added->take_last();
    }
    added->type_name(option.value);
  }
}

// What is wrong with the first word that CLI11 could not place.
std::string misplaced(const std::string& word, const Command* command) {
  if (word.starts_with('-')) {
    std::vector<std::string> known;
    for (const auto& options : {common_options(), command != nullptr ? command->options : std::vector<Option>{}}) {
      for (const auto& option : options) known.push_back(option.name.substr(option.name.rfind(',') + 1));
    }
    return fmt::format("unknown option {}: the nearest known one is {}", word, text::nearest(word, known));
  }
  if (command == nullptr) return unknown_command(word);
  return fmt::format("unexpected argument \"{}\": see `jetwatt {} --help`", word, command->name);
}

// `--hold 15 W`, `--check max_power=15 W` and `--since 2026-12-25 03:12` arrive as two words.
void join_units(std::vector<std::string>& words) {
  const auto units = text::words(
      "w mw wh kwh v mv j mj fps hz /s s us ms sec min m h d c °c % t tflops tflop/s tops g gflops gflop/s");
  for (std::size_t i = 2; i < words.size(); ++i) {
    const bool moment = words[i - 2] == "--since" || words[i - 2] == "--until";
    if (moment && (words[i].find(':') != std::string::npos || words[i] == "ago") && !words[i].starts_with('-')) {
      words[i - 1] += ' ' + words[i];
      words.erase(words.begin() + static_cast<std::ptrdiff_t>(i--));
      continue;
    }
    const bool unit = std::find(units.begin(), units.end(), text::lower(words[i])) != units.end();
    const std::string number = words[i - 1].substr(words[i - 2] == "--check" ? words[i - 1].rfind('=') + 1 : 0);
    if (!unit || !words[i - 2].starts_with("--") || !text::parse_number(number)) continue;
    words[i - 1] += words[i];
    words.erase(words.begin() + static_cast<std::ptrdiff_t>(i));
  }
}

// The next file to be opened would take the number of a closed stream, and get its output. Using what is put there
// fails as before, and a child finds the stream closed.
void reserve_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_PATH | O_CLOEXEC);
  }
}

}  // namespace

int dispatch(std::vector<std::string> words) {
  reserve_closed_streams();
  const auto commands = all_commands();
  Arguments arguments;
  const auto dashes = std::find(words.begin(), words.end(), "--");
  const bool has_dashes = dashes != words.end();
  if (has_dashes) arguments.rest.assign(dashes + 1, words.end());
  words.erase(dashes, words.end());
  join_units(words);

  auto app = std::make_unique<CLI::App>("", "jetwatt");
  app->allow_extras()->require_subcommand(0, 1);
  app->set_version_flag("--version", "jetwatt " + version());
  // For the install rules. CLI11 prints this exception's text and exits with 0.
  const auto print_on = [&](const char* flag, auto* text_of) {
    const auto show = [text_of] { throw CLI::CallForVersion(text_of(), 0); };
    app->add_flag_callback(flag, show);
  };
  print_on("--help-man", man_page);
  print_on("--help-bash", bash_completion);
  declare(*app, common_options(), arguments);
  for (const auto& command : commands) {
    auto* sub = app->add_subcommand(command.name);
    declare(*sub, command.options, arguments);
    declare(*sub, common_options(), arguments);
  }
  bool wants_help = false;
  try {
    std::reverse(words.begin(), words.end());
    app->parse(words);
  } catch (const CLI::CallForHelp&) {
    wants_help = true;
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app->exit(error);
    throw InputError(fmt::format("{}: see --help", error.what()));
  }

  const auto found =
      std::find_if(commands.begin(), commands.end(), [&](auto& c) { return app->got_subcommand(c.name); });
  const Command* command = found == commands.end() ? nullptr : &*found;
  if (wants_help) {
    print(help_text(command, terminal()));
    return 0;
  }
  if (const auto extra = app->remaining(true); !extra.empty()) throw InputError(misplaced(extra.front(), command));
  if (command == nullptr) {
    std::fputs(help_text(nullptr, terminal(STDERR_FILENO)).c_str(), stderr);
    return 2;
  }
  if (!arguments.rest.empty() && !command->takes_rest) throw InputError(misplaced(arguments.rest[0], command));
  refuse_clashing_outputs(arguments);
  app.reset();  // The daemon would keep it for ever.
  arguments.get("--junit", writable_path);
  try {
    // An empty variable in a script must not have jetwatt's own load judged in place of the command.
    if (has_dashes && command->takes_rest && arguments.rest.empty())
      throw InputError("give the command after --, as in `-- python3 infer.py`");
    return command->run(arguments);
  } catch (const std::exception& error) {
    if (!arguments.wrote_junit) write_error_as_junit(arguments, command->name, error);
    throw;
  }
}

}  // namespace jetwatt::cli
