// `follow` asks for the progress twice a second and keeps no connection, so the run never depends on it.

#include <fmt/core.h>

#include <chrono>
#include <cmath>
#include <thread>

#include "daemon/cli/output.hpp"
#include "daemon/cli/running.hpp"
#include "daemon/model/run_json.hpp"
#include "daemon/os/log.hpp"
#include "daemon/os/unix_socket.hpp"
#include "daemon/service/control_client.hpp"
#include "daemon/service/discovery.hpp"
#include "daemon/store/history/run_reader.hpp"

namespace jetwatt::cli {
namespace {

constexpr Seconds kFollowPeriod{0.5};

// A process that is ending drops the request, and one that is suspended is late.
Reply ask_until_answered(const std::string& socket, std::int64_t run_key) {
  constexpr int kMostAttempts = 12;
  for (int attempt = 1;; ++attempt) {
    try {
      return ask_to_follow(socket, run_key);
    } catch (const std::runtime_error&) {
      if (attempt == (run_key == 0 ? 2 : kMostAttempts)) throw;
    }
    std::this_thread::sleep_for(kFollowPeriod);
  }
}

// Waits for the end of a run that is still being written, as an import is.
RunResult stored_result(const config::Config& config, std::int64_t id) {
  for (History history(config.state_dir);; std::this_thread::sleep_for(kFollowPeriod)) {
    const auto stored = history.find(id);
    if (!stored || stored->state != StoredRun::State::kRunning) return open_history(config).run(id);
  }
}

RunResult follow_to_its_end(config::Config config, const std::string& socket, reply::Progress seen) {
  log(Priority::kInfo,
      fmt::format("following {}; Ctrl-C leaves it running", seen.id ? fmt::format("run {}", *seen.id) : "the run"));
  for (ProgressLine progress;;) {
    progress.show(live_from_json(seen.body));
    std::this_thread::sleep_for(kFollowPeriod);
    const Reply reply = ask_until_answered(socket, seen.run_key);
    if (const auto* result = std::get_if<reply::Result>(&reply)) return run_from_json(result->body);
    if (!std::holds_alternative<reply::Progress>(reply)) break;
    seen = std::get<reply::Progress>(reply);
  }
  // Its process has ended, or has seen a later run end.
  config.state_dir = seen.state_dir;
  if (seen.id) return stored_result(config, *seen.id);
  // It may have got its number since the last answer.
  const Seconds age = std::chrono::steady_clock::now().time_since_epoch() - std::chrono::nanoseconds(seen.run_key);
  for (const auto& run : open_history(config).newest(1, std::nullopt)) {
    const bool same = std::abs(wall_clock_seconds() - age.count() - run.start_timestamp_seconds) < 1;
    if (same && run.id) return stored_result(config, *run.id);
  }
  throw std::runtime_error(fmt::format(
      "the run has ended, and the history in {} does not have its result: see the output of the command that ran it",
      config.state_dir));
}

// The daemon's last run may be missing from this history: its disk was full, or it has another state folder.
RunResult last_result(const Arguments& arguments, const reply::Result* from_daemon) {
  const auto last_stored = [&] {
    const auto config = arguments.history_config();
    return stored_result(config, open_history(config).resolve("last"));
  };
  if (from_daemon == nullptr) return last_stored();
  RunResult remembered = run_from_json(from_daemon->body);
  try {
    RunResult stored = last_stored();
    const bool comparable = remembered.id && from_daemon->state_dir == arguments.config().state_dir;
    if (comparable ? stored.id > remembered.id : stored.start_timestamp_seconds > remembered.start_timestamp_seconds) {
      return stored;
    }
  } catch (const std::runtime_error&) {
    return remembered;
  }
  return remembered;
}

RunResult followed_result(const Arguments& arguments) {
  const auto config = config_for_control(arguments.overrides(), true);
  const std::string local = local_run_socket(config.socket);
  const auto from_daemon = ask_until_answered(config.socket, 0);
  if (const auto* seen = std::get_if<reply::Progress>(&from_daemon))
    return follow_to_its_end(config, config.socket, *seen);
  const Reply from_local_run = ask_until_answered(local, 0);
  if (const auto* seen = std::get_if<reply::Progress>(&from_local_run)) return follow_to_its_end(config, local, *seen);
  log(Priority::kInfo, "no run is active, so this is the last one");
  return last_result(arguments, std::get_if<reply::Result>(&from_daemon));
}

int follow_run(const Arguments& arguments) {
  arguments.get("--script", writable_path);
  RunResult run = followed_result(arguments);
  // An exec that ended before its command started has neither a verdict nor a status.
  if (!run.verdict && run.command && !run.command->exit_status) run.verdict = Verdict::kInterrupted;
  return conclude(arguments, run);
}

}  // namespace

Command follow_command() {
  return {"follow",
          "Show the active run's progress and result, or the last run. Leaving does not stop the run",
          "jetwatt soak enclosure --detach\n  jetwatt follow --junit result.xml",
          {junit_option(), script_option(), json_option()},
          follow_run};
}

}  // namespace jetwatt::cli
