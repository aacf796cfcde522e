// The commands that start, ask and set up the service.

#include <fmt/core.h>
#include <fmt/format.h>

#include <filesystem>

#include "daemon/cli/command.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/config/plan_file.hpp"
#include "daemon/os/libarchive.hpp"
#include "daemon/os/log.hpp"
#include "daemon/report/terminal/config_check.hpp"
#include "daemon/service/control_client.hpp"
#include "daemon/service/discovery.hpp"
#include "daemon/service/service.hpp"
#include "daemon/store/restart_block.hpp"
#include "daemon/store/state_folder.hpp"
#include "sensors/snapshot.hpp"

namespace jetwatt::cli {
namespace {

std::string from_board(const config::Config& config) {
  Loop loop;
  Service service(loop, config, false);
  service.load_last_runs();
  service.sampler().when_ready([&] { loop.stop(); });
  loop.run();
  return service.metrics();
}

int print_metrics(const Arguments& arguments) {
  const auto config = config_for_control(arguments.overrides(), true);
  const auto scrape = metrics_in_daemon(config);
  print(scrape ? *scrape : from_board(config));
  return 0;
}

int stop(const Arguments& arguments) {
  const bool stopped = stop_active_run(config_for_control(arguments.overrides(), false));
  if (arguments.has("--json")) {
    print(stopped ? "{\"stopped\": true}\n" : "{\"stopped\": false}\n");
  } else {
    print(stopped ? "The run is stopped.\n" : "No run is active.\n");
  }
  return 0;
}

// The daemon finds the mark at its next commit, so it need not be running now.
int acknowledge_wear(const Arguments& arguments, const config::Config& config) {
  StateFolder(config.state_dir).append(StateFolder::kWearAcknowledged, "");
  commit_recorder(config);
  print(arguments.has("--json") ? "{\"acknowledged_wear\": true}\n"
                                : "The fan and the supply will be taken as normal, and learned again: within 10 s\nif "
                                  "the daemon is recording, and otherwise when it next does.\n");
  return 0;
}

int acknowledge(const Arguments& arguments) {
  const auto config = arguments.history_config();
  if (arguments.has("--wear")) return acknowledge_wear(arguments, config);
  std::vector<std::string> ids;
  for (const auto id : acknowledge_restarts(config)) ids.push_back(std::to_string(id));
  if (arguments.has("--json")) {
    print(fmt::format("{{\"acknowledged\": [{}]}}\n", text::join(ids, ", ")));
  } else if (ids.empty()) {
    print(fmt::format("No restart in {} blocks scheduled runs.\n", config.state_dir));
  } else {
    print(fmt::format("Acknowledged the restart during run {}. Scheduled runs may start again.\n",
                      text::join(ids, " and run ")));
  }
  return 0;
}

report::CheckedFile check_file(const Arguments& arguments) {
  const auto typed = arguments.text("FILE");
  if (!typed) return {arguments.config().file};
  std::error_code ignored;
  const bool is_file = *typed == "-" || typed->find_first_of("/.") != std::string::npos ||
                       std::filesystem::is_regular_file(*typed, ignored);
  if (!is_file) return {*typed, config::find_plan(*typed, arguments.config().file)};
  const auto yaml = config::Yaml::load(*typed);
  if (yaml.has("phases") || yaml.has("checks") || yaml.has("load") || yaml.has("name")) {
    return {*typed, config::read_plan(yaml, text::printable(std::filesystem::path(*typed).stem().string()))};
  }
  config::read_config(yaml);
  return {*typed};
}

int check_config(const Arguments& arguments) {
  if (const auto& action = arguments.values.at("ACTION"); !same_name(action, "check")) {
    throw InputError(
        fmt::format("unknown action \"{}\": write `jetwatt config check [FILE]`", text::printable(action)));
  }
  const auto checked = check_file(arguments);
  print(arguments.has("--json") ? report::checked_file_json(checked) : report::checked_file_text(checked, terminal()));
  return 0;
}

int snapshot(const Arguments& arguments) {
  std::vector<sensors::Problem> unread;
  const auto entries = sensors::take_snapshot(arguments.config().sources(), unread);
  if (entries.empty()) throw std::runtime_error("there is no file to copy: check --root, and that /sys is mounted");
  const auto& path = arguments.values.at("--output");
  write_file(path, tar_of(entries));
  for (const auto& problem : unread) {
    if (!problem.normal) log(Priority::kWarning, fmt::format("{}: {}", problem.what, problem.reason));
  }
  log(Priority::kInfo,
      fmt::format("wrote {} files and links to {}; unpacked, it works as --root", entries.size(), path));
  return 0;
}

}  // namespace

Command metrics_command() {
  return {"metrics",
          "Print one Prometheus scrape: the daemon's if it answers, or else a fresh one",
          "jetwatt metrics | grep power_watts",
          {},
          print_metrics};
}

Command daemon_command() {
  return {"daemon",
          "Record the board until stopped, serve the live page, /metrics and /healthz, and carry out the runs that "
          "other commands send",
          "jetwatt daemon --listen 0.0.0.0:9755",
          {{"--listen", "HOST:PORT", "The address to serve on [the configuration's, or else 127.0.0.1:9755]"}},
          [](const Arguments& arguments) {
            run_daemon(arguments.overrides());
            return 0;
          }};
}

Command stop_command() {
  return {"stop", "End the active run, and return once its load is gone", "jetwatt stop", {json_option()}, stop};
}

Command acknowledge_command() {
  return {"acknowledge",
          "Let scheduled runs start again after a restart in mid-run, or accept a changed fan or supply",
          "jetwatt acknowledge\n  jetwatt acknowledge --wear",
          {{"--wear", "", "Instead, end the events of wear, and learn again what is normal for the fan and the supply"},
           json_option()},
          acknowledge};
}

Command config_command() {
  return {"config",
          "Validate a configuration or a plan",
          "jetwatt config check my-plan.yaml",
          {{"ACTION", "check", "What to do, which is always check", true},
           {"FILE", "FILE|PLAN", "A configuration file, or a plan's file or name [the configuration in force]"},
           json_option()},
          check_config};
}

Command snapshot_command() {
  return {"snapshot",
          "Copy the files that jetwatt reads, without serial numbers or the names of processes, for a bug report",
          "sudo jetwatt snapshot -o board.tar",
          {{"-o,--output", "FILE.tar", "The archive to write", true}},
          snapshot};
}

}  // namespace jetwatt::cli
