#pragma once

#include "daemon/model/settings.hpp"
#include "daemon/store/board_time.hpp"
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

// When a run was last saved. Of a run that 0.2.0 saved, only the wall clock is known.
struct SavedTime {
  std::int64_t id = 0;
  bool finished = false;
  BoardTime at;
  std::optional<double> boot_timestamp_seconds;  // By the clock that the run began with, and so dated its start by.
  double start_timestamp_seconds = 0;            // As it was first stored. It never changes.
};

// The runs of one state folder, in SQLite. Several processes may use it at once. Lists of runs and samples go round
// damage, and all else fails on it.
class History {
 public:
  static bool exists_in(const std::string& state_dir) { return StateFolder(state_dir).may_have(StateFolder::kHistory); }

  // Creates the history if there is none. One of a newer schema is refused untouched.
  explicit History(const std::string& state_dir);

  // One run at a time counts as running, for as long as this object lives. Every write is on disk when it returns.
  std::int64_t begin_run(const std::string& plan, double timestamp_seconds, const std::string& json);
  void append(std::int64_t id, const std::vector<Sample>& samples);
  void save_run(std::int64_t id, const std::string& json, bool finished, const BoardTime& now = {});
  // Deletes a run that was begun here, and returns its space to the disk.
  void discard_run(std::int64_t id);

  // Copies what is sound into a new file, and returns where the old one is kept. Empty if another process was first.
  std::optional<std::string> repair();
  bool met_damage() const { return database_.met_damage(); }
  // Whether the file has been deleted or replaced since it was opened.
  bool was_replaced() { return database_.was_replaced(); }
  // Goes on with the run that was begun in a history that was replaced. Returns its number here, which is the same if
  // that is free, or none if it can no longer be read.
  std::optional<std::int64_t> take_over_run(History& replaced, std::int64_t id);

  // A run without an end record died with the board, or alone: it was killed, or its disk was full. After the next boot
  // the two look alike, so this records, of each run that died in this boot, that the board did not restart under it.
  void mark_killed(const std::optional<std::string>& boot_id);

  // Deletes runs, the oldest first, and returns their space to the disk. Baselines and running runs stay.
  void prune(const Retention& retention, const BoardTime& now);

  // A key comes from baseline_key(). Setting replaces the baseline that has it. One that damage took stays, with
  // kLostRun for its run. If its key was lost too it has kUnknownKey, until any baseline is set or cleared.
  static constexpr std::int64_t kLostRun = 0;
  static constexpr const char* kUnknownKey = "";
  // Says so, with the remedy.
  static std::string loss_of_baseline(const std::string& key);
  void set_baseline(std::int64_t id, const std::string& key);
  void clear_baseline(const std::string& key);
  std::map<std::string, std::int64_t> baselines();  // By key.

  bool is_running(std::int64_t id) const { return folder_.is_locked(StateFolder::kLocks, id); }
  std::optional<StoredRun> find(std::int64_t id);
  // Newest first.
  std::vector<std::int64_t> newest(std::int64_t count, const std::optional<std::string>& plan = std::nullopt);
  std::vector<SavedTime> saved_times();
  // No run has a higher number, and the next one will. It is huge where that is unknown.
  std::int64_t last_id();
  std::vector<std::string> newest_plans(std::int64_t count);
  // As they were last saved, oldest first.
  std::vector<RunResult> interrupted();
  // Returns false if some were lost to damage.
  bool for_each_sample(std::int64_t id, const std::function<void(const Sample&)>& visit);

 private:
  // Newest first. The first column is the negated id, and `columns` follow.
  void for_each_run(const std::string& columns, const Database::VisitRow& visit);
  void copy_run(std::int64_t id, Database& to, std::int64_t new_id);

  StateFolder folder_;
  Database database_;
  Descriptor lock_;  // This and the encoder are of the run that was begun here.
  std::optional<SampleCodec> encoder_;
};

}  // namespace jetwatt
