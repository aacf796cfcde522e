// The command that searches the clocks, and writes its answer as a power mode.

#include <fmt/format.h>

#include <filesystem>

#include "daemon/analysis/judge/conclusion.hpp"
#include "daemon/analysis/search/plan.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/cli/running.hpp"
#include "daemon/config/check_text.hpp"
#include "daemon/os/log.hpp"
#include "daemon/settings/board_settings.hpp"

namespace jetwatt::cli {
namespace {

// The work of each trial, the goal and the item, as far as the options give them.
SearchPlan search_from(const Arguments& arguments, const Items& declared) {
  SearchPlan plan;
  const auto parse_trials = [](std::string_view typed) {
    return config::parse_count(typed, kFewestTrials, kMostTrials);
  };
  plan.search.most_trials = static_cast<int>(arguments.get("--trials", parse_trials).value_or(plan.search.most_trials));
  plan.search.goal.budget_watts = arguments.get("--budget", config::parse_watts);
  plan.trial.seconds = arguments.get("--duration", config::within(config::parse_seconds, 0.1, 3600, "s")).value_or(10);
  plan.trial.settle_seconds =
      arguments.get("--settle", config::within(config::parse_seconds, 0, 3600, "s")).value_or(2);
  if (arguments.rest.empty()) {
    if (arguments.has("--item") || arguments.has("--as-root") || !declared.empty())
      throw InputError("--count, --item and --as-root need a command, as in `jetwatt optimize -- python3 infer.py`");
    const auto groups = loads_from(arguments);
    if (groups.size() != 1) throw InputError("optimize takes one precision and one size: run it once for each");
    plan.trial.loads = groups[0];
    plan.search.goal.per_second = arguments.get("--rate", config::parse_rate);
    return plan;
  }
  refuse_load_options(arguments);
  plan.search.goal.per_second = arguments.get("--rate", config::parse_per_second);
  plan.item = arguments.get("--item", config::parse_item_name);
  plan.trial.program = ProgramWork{.runs_on = true};
  if (declared.empty()) return plan;
  if (plan.item && !declared.contains(*plan.item)) throw InputError("--item must be one of the names of --count");
  if (!plan.item && declared.size() > 1 && plan.search.goal.per_second)
    throw InputError("--rate could be of any name of --count: choose one with --item");
  run_once_for_each_trial(plan.trial, true);
  return plan;
}

void refuse_installed_file(const std::string& path, const std::string& root, const ModeFile& modes) {
  for (const std::string& installed : {modes.path(), std::string(sensors::kStockModeFile)}) {
    if (is_same_file(path, root + installed))
      throw InputError(
          "--write-mode: that is the board's own mode file, and jetwatt installs nothing: choose another name");
  }
}

// Returns what to tell the user.
std::string write_mode(const std::string& path, const ModeFile& modes, const Search& search, const RunResult& run) {
  const auto mode = modes.with_mode(mode_of_answer(search, run));
  write_file(path, mode.content);
  return fmt::format(
      "Wrote the board's modes, with the answer as mode {1}, {2}.\n{5}"
      "Nothing is installed. To check the file, install it with a backup of the old\n"
      "one, and select the mode:\n"
      "  sudo nvpmodel -p -f {0} --verbose\n"
      "  sudo install -m 644 --backup=numbered {0} \"$(readlink -f {3})\"\n"
      "  sudo nvpmodel -m {1}\n{4}",
      command_line({std::filesystem::absolute(path).lexically_normal()}), mode.id, mode.name,
      command_line({modes.path()}),
      search.original_pinned ? "  sudo reboot  # The clocks are pinned, and nvpmodel does not free the memory's.\n"
                             : "",
      run.simulated ? "The file is of a SIMULATED board, so do not run the commands below here.\n" : "");
}

int conclude_and_write(const Arguments& arguments, const RunResult& run, const ModeFile& modes, const Search& search) {
  std::string advice;
  bool failed = false;
  try {
    if (run.search && run.search->optimum) advice = write_mode(*arguments.text("--write-mode"), modes, search, run);
  } catch (const std::runtime_error& error) {
    log(Priority::kError, error.what());
    failed = true;
  }
  const int status = conclude(arguments, run);
  if (advice.empty() && !failed) log(Priority::kInfo, "there is no answer, so no mode file was written");
  if (!advice.empty()) arguments.has("--json") ? write_error_stream(advice) : print('\n' + advice);
  return failed && status == 0 ? 1 : status;
}

int optimize(const Arguments& arguments) {
  const Items declared = declared_counts(arguments);
  SearchPlan search = search_from(arguments, declared);
  const auto mode_path = arguments.get("--write-mode", writable_path);
  arguments.get("--battery", config::parse_watt_hours);
  std::optional<ProgramSpec> program;
  if (!arguments.rest.empty()) program = program_as_load(arguments);

  const auto config = arguments.config();
  require_root(config, "the clocks");
  if (!undo_earlier_change(config)) return exit_status(Verdict::kSkipped);
  if (auto& budget_watts = search.search.goal.budget_watts; !budget_watts) budget_watts = config.run.budget_watts;
  add_board_to_search(config, search);
  Plan plan = search_plan(search);
  plan.program.counts = declared;
  if (!mode_path) return execute(arguments, plan, program);

  const ModeFile modes = read_mode_file(config.root);
  refuse_installed_file(*mode_path, config.root, modes);
  try {
    modes.with_mode({.caps = search.search.original});
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(std::string("--write-mode: ") + error.what());
  }
  return execute(arguments, plan, program, [&](const Arguments& typed, const RunResult& run) {
    return conclude_and_write(typed, run, modes, search.search);
  });
}

}  // namespace

Command optimize_command() {
  auto options = run_options(
      {{"--rate", "N",
        "Find the least power that keeps this many items a second. Without a command, give a rate such as 5T"},
       {"--trials", "N", "The most settings to measure, repeats included, from 3 to 100 [20]"},
       {"--duration", "TIME", "Measured time of each trial [10s]"},
       {"--settle", "TIME", "The wait after each change of the clocks, in which the sensors catch up [2s]"},
       count_option(),
       {"--item", "NAME", "The counter to judge by, where there are several [the most numerous]"},
       as_root_option(),
       {"--write-mode", "FILE",
        "Write the board's nvpmodel file with the answer as one more mode. It is not installed"},
       battery_option()},
      {"--device", "--precision", "--size", "--tune", "--data"});
  std::ranges::find(options, "--budget", &Option::name)->help = "Find the fastest setting within this power";
  return {
      "optimize",
      "As root, find the best clock caps for a power budget or a rate, with your program after -- or a verified load",
      "sudo jetwatt optimize --budget 15W -- python3 infer.py\n  sudo jetwatt optimize --rate 30 --write-mode "
      "mode.conf -- python3 infer.py",
      options,
      optimize,
      true};
}

}  // namespace jetwatt::cli
