#pragma once

// A run without an end record died with the board, or alone: it was killed, or its disk was full. After the next boot
// the two look alike, so the evidence for the second is gathered here.

#include "daemon/model/result.hpp"
#include "daemon/store/history/history.hpp"

namespace jetwatt {

// The run as it was last saved. Empty if it cannot be read: `show` reports that, and nothing else may stop for it.
std::optional<RunResult> checkpoint_of(const StoredRun& stored);

// Records, of each run that died in this boot, that the board did not restart under it. `history` must have no run of
// its own under way.
void mark_killed_runs(History& history, const std::string& state_dir, const std::optional<std::string>& boot_id);

// For when the history cannot be written. The mark is an empty file, which a full disk still has room for.
void mark_outlived(const std::string& state_dir, const RunResult& run);
bool is_marked_outlived(const std::string& state_dir, const RunResult& run);

// Whether the system's log of boots, /var/log/wtmp, shows that the boot of this moment ended in an orderly shutdown.
// Empty if the log does not show its end.
std::optional<bool> shut_down_orderly_after(const std::string& root, double timestamp_seconds);

}  // namespace jetwatt
