#pragma once

#include "daemon/model/settings.hpp"
#include "daemon/store/sample_codec.hpp"
#include "daemon/store/state_folder.hpp"

namespace jetwatt {

struct StoredRun {
  enum class State { kFinished, kRunning, kInterrupted };

  std::int64_t id = 0;
  State state = State::kFinished;
  std::string json;  // The result; until the run has finished, its last checkpoint.

  // The run as it was last saved. Empty if it cannot be read: `show` reports that, and nothing else may stop for it.
  std::optional<RunResult> saved() const;
};

// The runs of one state folder, in SQLite. Several processes may use it at once.
class History {
 public:
  static bool exists_in(const std::string& state_dir) { return StateFolder(state_dir).may_have(StateFolder::kHistory); }

  // Creates the history if there is none. One of a newer schema is refused untouched.
  explicit History(const std::string& state_dir);

  // One run at a time counts as running, for as long as this object lives. Every write is on disk when it returns.
  std::int64_t begin_run(const std::string& plan, double timestamp_seconds, const std::string& json);
  void append(std::int64_t id, const std::vector<Sample>& samples);
  void save_run(std::int64_t id, const std::string& json, bool finished);
  // Deletes a run that was begun here, and returns its space to the disk.
  void discard_run(std::int64_t id);

  // A run without an end record died with the board, or alone: it was killed, or its disk was full. After the next boot
  // the two look alike, so this records, of each run that died in this boot, that the board did not restart under it.
  void mark_killed(const std::optional<std::string>& boot_id);

  // Deletes runs, the oldest first, and returns their space to the disk. Baselines and running runs stay.
  void prune(const Retention& retention, double now_timestamp_seconds);

  // A key comes from baseline_key(). Setting replaces the baseline that has it.
  void set_baseline(std::int64_t id, const std::string& key);
  void clear_baseline(const std::string& key);
  std::map<std::string, std::int64_t> baselines();  // By key.

  bool is_running(std::int64_t id) const { return folder_.is_locked(StateFolder::kLocks, id); }
  std::optional<StoredRun> find(std::int64_t id);
  // Newest first.
  std::vector<std::int64_t> newest(std::int64_t count, const std::optional<std::string>& plan = std::nullopt);
  // Those that may have been active after that time.
  std::vector<std::int64_t> saved_since(double timestamp_seconds, std::int64_t count);
  std::vector<std::string> newest_plans(std::int64_t count);
  // As they were last saved, oldest first.
  std::vector<RunResult> interrupted();
  void for_each_sample(std::int64_t id, const std::function<void(const Sample&)>& visit);

 private:
  StateFolder folder_;
  Database database_;
  Descriptor lock_;  // This and the encoder are of the run that was begun here.
  std::optional<SampleCodec> encoder_;
};

}  // namespace jetwatt
