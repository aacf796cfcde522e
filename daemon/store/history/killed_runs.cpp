#include "daemon/store/history/killed_runs.hpp"

#include "daemon/model/run_json.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utmp.h>
#include <cstring>
#include <fstream>

namespace jetwatt {
namespace {

// Numbers begin again with a new history, so the start is part of the name.
std::string outlived_mark(const std::string& state_dir, const RunResult& run) {
  return fmt::format("{}/board-outlived-run-{}-{:.0f}", state_dir, run.id.value_or(0), run.start_timestamp_seconds);
}

}  // namespace

std::optional<RunResult> checkpoint_of(const StoredRun& stored) {
  try {
    RunResult run = run_from_json(stored.json);
    run.id = stored.id;
    return run;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

void mark_killed_runs(History& history, const std::string& state_dir, const std::optional<std::string>& boot_id) {
  for (const auto id : history.unfinished()) {
    const auto stored = history.find(id);
    if (!stored || stored->state != StoredRun::State::kInterrupted) continue;
    auto run = checkpoint_of(*stored);
    if (!run || run->board_restarted.has_value()) continue;

    if ((!boot_id || run->board.boot_id != boot_id) && !is_marked_outlived(state_dir, *run)) continue;
    mark_outlived(state_dir, *run);
    run->board_restarted = false;
    history.save_run(id, run_json(*run), false);
    unlink(outlived_mark(state_dir, *run).c_str());
  }
}

void mark_outlived(const std::string& state_dir, const RunResult& run) {
  mknod(outlived_mark(state_dir, run).c_str(), S_IFREG | 0644, 0);
}

bool is_marked_outlived(const std::string& state_dir, const RunResult& run) {
  return access(outlived_mark(state_dir, run).c_str(), F_OK) == 0;
}

// Boots are counted, not timed: a board without a clock battery boots in 1970.
std::optional<bool> shut_down_orderly_after(const std::string& root, double timestamp_seconds) {
  std::ifstream file(root + "/var/log/wtmp", std::ios::binary);
  int boots = 0;
  for (utmp entry{}; file.read(reinterpret_cast<char*>(&entry), sizeof entry);) {
    if (entry.ut_type == BOOT_TIME) ++boots;
    if (entry.ut_type != RUN_LVL || std::strncmp(entry.ut_user, "shutdown", sizeof entry.ut_user) != 0) continue;
    if (static_cast<double>(entry.ut_tv.tv_sec) + 1 >= timestamp_seconds) return boots == 1;
    boots = 0;
  }
  return boots > 1 ? std::optional(false) : std::nullopt;
}

}  // namespace jetwatt
