#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <ctime>

#include "daemon/model/result.hpp"
#include "daemon/os/log.hpp"
#include "daemon/os/shared_folder.hpp"

namespace jetwatt {

// The state folder, and the name of everything in it. docs/reference/files.md says what each file contains.
class StateFolder : public SharedFolder {
 public:
  using SharedFolder::SharedFolder;

  static constexpr const char* kHistory = "history.db";
  static constexpr const char* kRecorder = "recorder.db";
  // Only one damaged recorder is kept, so that a failing disk does not fill with them.
  static constexpr const char* kDamagedRecorder = "recorder-damaged.db";
  // Empty marks, for which a full disk still has room: the daemon started or stopped, and the recorder does not say so.
  static constexpr const char* kUnrecordedStart = "unrecorded-start";
  static constexpr const char* kUnrecordedStop = "unrecorded-stop";
  static constexpr const char* kBoots = "boots";
  static constexpr const char* kRestarts = "restarts";
  static constexpr const char* kEventCosts = "event-costs.json";
  static constexpr const char* kAfterOwed = "after-owed";
  // What the fan and the supply were like. A simulated board has a file of its own.
  static const char* wear_file(bool simulated) { return simulated ? "wear-simulated.json" : "wear.json"; }
  // An empty mark, which the daemon removes once it has begun to learn them again.
  static constexpr const char* kWearAcknowledged = "wear-acknowledged";
  static constexpr const char* kTuning = "tuning";
  // Byte 0 is locked by the daemon that records, and byte N while run N is recorded.
  static constexpr const char* kLocks = "state.lock";
  static constexpr std::int64_t kHistoryRepairByte = std::int64_t{1} << 62;

  bool has_active_run() const { return is_locked(kLocks, 1, kHistoryRepairByte - 1); }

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

  std::string unused_name_for_damaged_history() const {
    for (auto stamp = std::time(nullptr);; ++stamp) {
      if (auto name = fmt::format("history-damaged-{}.db", stamp); !has(name)) return name;
    }
  }
};

}  // namespace jetwatt
