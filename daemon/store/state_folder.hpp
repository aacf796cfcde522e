#pragma once

#include <fmt/core.h>

#include <ctime>

#include "daemon/model/result.hpp"
#include "daemon/os/log.hpp"
#include "daemon/os/shared_folder.hpp"

namespace jetwatt {

// The state folder, and the name of everything in it. docs/architecture.md says what each file contains.
class StateFolder : public SharedFolder {
 public:
  using SharedFolder::SharedFolder;

  static constexpr const char* kHistory = "history.db";
  static constexpr const char* kRecorder = "recorder.db";
  static constexpr const char* kRestarts = "restarts";
  static constexpr const char* kEventCosts = "event-costs.json";
  static constexpr const char* kAfterOwed = "after-owed";
  static constexpr const char* kTuning = "tuning";
  // Byte 0 is locked by the daemon that records, and byte N while run N is recorded.
  static constexpr const char* kLocks = "state.lock";

  // Numbers begin again with a new history, so the start is part of the name.
  static std::string outlived_mark(const RunResult& run) {
    return fmt::format("board-outlived-run-{}-{:.0f}", run.id.value_or(0), run.start_timestamp_seconds);
  }

  // Queues a small change and waits briefly for it, as the loop may. A failure is only logged, with its consequence.
  void change(const char* consequence, std::function<void(const StateFolder&)> work,
              Seconds limit = Seconds(0.5)) const {
    const auto done = queue().ask(limit, [folder = *this, consequence, work = std::move(work)] {
      log_failure(Priority::kWarning, consequence, [&] { work(folder); });
      return true;
    });
    if (!done) log(Priority::kWarning, fmt::format("{} did not answer in time; {}", path(), consequence));
  }

  // These rename a damaged database, which the caller has closed, and return its new path. Only one recorder is kept,
  // so that a failing disk does not fill with them.
  std::string set_recorder_aside() const { return set_aside(kRecorder, "recorder-damaged.db"); }
  std::string set_history_aside() const {
    for (auto stamp = std::time(nullptr);; ++stamp) {
      if (const auto kept = fmt::format("history-damaged-{}.db", stamp); !has(kept)) return set_aside(kHistory, kept);
    }
  }

 private:
  // The log goes first: a new database must never meet it.
  std::string set_aside(const std::string& name, const std::string& kept) const {
    for (const char* suffix : {"-wal", "-shm", ""}) rename(name + suffix, kept + suffix);
    return path_of(kept);
  }
};

}  // namespace jetwatt
