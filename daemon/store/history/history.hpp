#pragma once

#include <functional>
#include <set>

#include "daemon/model/settings.hpp"
#include "daemon/os/shared_file.hpp"
#include "daemon/store/sample_codec.hpp"

namespace jetwatt {

constexpr std::int64_t kSchemaVersion = 1;

struct StoredRun {
  enum class State { kFinished, kRunning, kInterrupted };

  std::int64_t id = 0;
  State state = State::kFinished;
  std::string json;  // The result; until the run has finished, its last checkpoint.
};

// The runs of one state folder, in SQLite. Several processes may use it at once.
class History {
 public:
  static std::string path_in(const std::string& state_dir) { return state_dir + "/history.db"; }
  static bool exists_in(const std::string& state_dir);

  // Creates the history if there is none. One of a newer schema is refused untouched.
  explicit History(const std::string& state_dir);

  // The run counts as running for as long as this object lives. Every write is on disk when it returns.
  std::int64_t begin_run(const std::string& plan, double timestamp_seconds, const std::string& json);
  void append(std::int64_t id, const std::vector<Sample>& samples);
  void save_run(std::int64_t id, const std::string& json, bool finished);
  // Deletes a run that was begun here, and returns its space to the disk.
  void discard_run(std::int64_t id);

  // Deletes runs, the oldest first, and returns their space to the disk. Baselines and running runs stay.
  void prune(const Retention& retention, double now_timestamp_seconds);

  // A key comes from baseline_key(). Setting replaces the baseline that has it.
  void set_baseline(std::int64_t id, const std::string& key);
  void clear_baseline(const std::string& key);
  std::map<std::string, std::int64_t> baselines();  // By key.

  std::optional<StoredRun> find(std::int64_t id);
  // Newest first.
  std::vector<std::int64_t> newest(std::int64_t count, const std::optional<std::string>& plan = std::nullopt);
  // Those that may have been active after that time.
  std::vector<std::int64_t> saved_since(double timestamp_seconds, std::int64_t count);
  std::vector<std::string> newest_plans(std::int64_t count);
  std::vector<std::int64_t> unfinished();
  void for_each_sample(std::int64_t id, const std::function<void(const Sample&)>& visit);

 private:
  std::vector<StoredChannel> channels(std::int64_t id);

  SharedFile running_;  // Byte N is locked while run N is being recorded.
  Database database_;
  std::set<std::int64_t> own_;  // Begun here and not finished. A lock does not show to its holder.
  std::map<std::int64_t, SampleCodec> encoders_;
};

}  // namespace jetwatt
