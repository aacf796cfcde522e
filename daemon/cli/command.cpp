#include "daemon/cli/command.hpp"

#include <fmt/core.h>

#include "daemon/settings/board_settings.hpp"
#include "daemon/store/history/history.hpp"
#include "files/ownership.hpp"

namespace jetwatt::cli {

std::vector<Command> all_commands() {
  std::vector<Command> commands;
  const auto add = [&](const char* job, std::initializer_list<Command> group) {
    for (const Command& command : group) commands.emplace_back(command).job = job;
  };
  add("See what the board is doing, and what it did", {status_command(), events_command(), import_command()});
  add("Find why your program is slow, and what it costs",
      {exec_command(), profile_command(), optimize_command(), count_command()});
  add("Find what the GPU can do, and in which power mode",
      {explain_command(), curve_command(), bench_command(), transfer_command()});
  add("Test a board, an enclosure or a supply",
      {check_command(), soak_command(), follow_command(), stop_command(), acknowledge_command()});
  add("Read and compare results",
      {runs_command(), show_command(), report_command(), compare_command(), export_command(), baseline_command()});
  add("Monitor a fleet, and get help", {daemon_command(), metrics_command(), config_command(), snapshot_command(),
                                        first_board_command(), help_command()});
  return commands;
}

std::vector<Option> common_options() {
  return {{"--config", "FILE", "The configuration file [$JETWATT_CONFIG, or else /etc/jetwatt/jetwatt.yaml]"},
          {"--root", "DIR", "Read the board's files under this folder, such as an unpacked snapshot [$JETWATT_ROOT]"},
          {"--state-dir", "DIR",
           "The folder of the history, the flight recorder and the tuning cache [$JETWATT_STATE_DIR]"},
          {"--socket", "PATH", "The daemon's control socket [$JETWATT_SOCKET]"},
          {"--worker", "PATH", "The program that runs the loads, jetwatt-worker [$JETWATT_WORKER]"}};
}

std::optional<std::string> Arguments::text(const std::string& option) const {
  return get(option, config::as_text);
}

config::Config Arguments::config() const {
  auto loaded = config::load_config(overrides());
  undo_killed_search(loaded);
  return loaded;
}

config::Config Arguments::history_config() const {
  auto loaded = config();
  if (config::is_barred_from_system_state(loaded) && !History::exists_in(loaded.state_dir)) {
    throw std::runtime_error(
        fmt::format("cannot use jetwatt's history in {}: {}", config::kSystemStateDir, kJoinGroupRemedy));
  }
  return loaded;
}

config::Overrides Arguments::overrides() const {
  return {text("--config"), text("--root"),   text("--state-dir"),
          text("--socket"), text("--worker"), get("--listen", config::parse_endpoint)};
}

}  // namespace jetwatt::cli
