#pragma once

#include <functional>
#include <map>

#include "daemon/config/config.hpp"

namespace jetwatt::cli {

struct Option {
  std::string name;   // "--duration", "-o,--output", or a bare word for a positional argument.
  std::string value;  // How the help shows its value. A flag has none.
  std::string help;   // A default goes last, in brackets.
  bool required = false;
  bool repeats = false;  // Each use counts. Otherwise the last one does.
};

// What was typed, by an option's last name: "--output".
class Arguments {
 public:
  std::map<std::string, std::string> values;
  std::map<std::string, std::vector<std::string>> repeated;
  std::vector<std::string> rest;  // After "--".
  // The file of --junit has this command's result, so a later error, as of the output, must not replace it.
  mutable bool wrote_junit = false;

  bool has(const std::string& option) const { return values.contains(option); }
  std::optional<std::string> text(const std::string& option) const;

  // The parsed value, if the option was given. An error names the option.
  template <class Parse>
  auto get(const std::string& option, Parse&& parser) const -> std::optional<decltype(parser(option))> {
    if (!has(option)) return std::nullopt;
    try {
      return parser(values.at(option));
    } catch (const InputError& error) {
      throw InputError(option + ": " + error.what());
    }
  }

  config::Overrides overrides() const;
  // As nearly every command begins with this, it also puts back the clocks that a killed search has left.
  config::Config config() const;
  // For a command that reads the history. Throws rather than pass off the user's empty one as the board's.
  config::Config history_config() const;
};

struct Command {
  std::string name;
  std::string summary;
  std::string example;  // One command on each line.
  std::vector<Option> options;
  std::function<int(const Arguments&)> run;  // Returns the exit status.
  bool takes_rest = false;
  std::string job;  // The heading that it stands under in --help.
};

inline Option json_option() {
  return {"--json", "", "Print the result as JSON"};
}

inline Option junit_option() {
  return {"--junit", "FILE", "Also write the verdict and the checks as JUnit XML"};
}

inline Option script_option() {
  return {"--script", "FILE.py", "Also write a PyTorch program that times the advice of `explain`"};
}

inline Option detach_option() {
  return {"--detach", "",
          "Hand the run to the daemon and return at once. `jetwatt follow` shows its progress and result"};
}

Command baseline_command();
Command acknowledge_command();
Command bench_command();
Command compare_command();
Command check_command();
Command curve_command();
Command config_command();
Command count_command();
Command daemon_command();
Command events_command();
Command exec_command();
Command explain_command();
Command export_command();
Command first_board_command();
Command follow_command();
Command help_command();
Command import_command();
Command metrics_command();
Command optimize_command();
Command profile_command();
Command report_command();
Command runs_command();
Command show_command();
Command snapshot_command();
Command soak_command();
Command status_command();
Command stop_command();
Command transfer_command();

// In the order of --help.
std::vector<Command> all_commands();
// The options that every command takes.
std::vector<Option> common_options();

// Parses the command line and runs what it names. Returns the exit status.
int dispatch(std::vector<std::string> words);

}  // namespace jetwatt::cli
