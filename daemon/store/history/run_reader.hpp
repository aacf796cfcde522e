#pragma once

#include "daemon/config/config.hpp"
#include "daemon/model/result.hpp"
#include "daemon/store/history/history.hpp"
#include "daemon/store/recorder/recorder_reader.hpp"

namespace jetwatt {

// Reads runs from the history. One without an end record is rebuilt from its samples.
class RunReader {
 public:
  // Creates no history where there is none.
  explicit RunReader(const config::Config& config);

  // An id or "last". Throws InputError if there is no such run.
  std::int64_t resolve(std::string_view typed);
  // Exactly what the run printed.
  std::string json(std::int64_t id);
  RunResult run(std::int64_t id);
  // Returns false, with a warning, if some were lost to damage.
  bool for_each_sample(std::int64_t id, const std::function<void(const Sample&)>& visit);
  // Newest first. A run that cannot be read is left out with a warning.
  std::vector<RunResult> newest(std::int64_t count, const std::optional<std::string>& plan);
  // The newest of those that may have been active after that time. Their starts are on the recorder's scale.
  std::vector<RunResult> since(double timestamp_seconds, std::int64_t count, const RecorderReader& recorder);
  // The steps of since(), for a caller that chooses the runs itself. The list has the newest first.
  std::vector<SavedTime> saved_times() { return history_ ? history_->saved_times() : std::vector<SavedTime>{}; }
  static bool ended_before(const SavedTime& saved, double timestamp_seconds, const RecorderReader& recorder);
  std::optional<RunResult> placed(const SavedTime& saved, const RecorderReader& recorder);
  bool is_running(std::int64_t id) const { return history_ && history_->is_running(id); }
  // Whether this history is known never to have reached that number.
  bool never_had(std::int64_t id) { return history_ && history_->last_id() < id; }
  // Whether some of what was asked for so far could not be read.
  bool met_damage() const { return history_ && history_->met_damage(); }

  // By plan.
  std::map<std::string, std::int64_t> baselines();
  // Oldest first, passing over those that were skipped or are running.
  std::vector<RunResult> last_of_each_plan(std::size_t most);
  // The runs under which the board restarted.
  std::vector<RunResult> cut_off_by_restart();
  // Whether the last run that passed, failed or was interrupted did not pass.
  bool last_judged_failed();
  // The only call that writes: see History::mark_killed.
  void mark_killed();

 private:
  std::vector<RunResult> all_readable(const std::vector<std::int64_t>& ids);
  std::optional<bool> restarted_under(const RunResult& checkpoint) const;
  RunResult rebuild(const StoredRun& stored);

  std::string state_dir_;
  std::string root_;
  std::optional<std::string> boot_id_;  // The board's now, to tell whether it restarted under an interrupted run.
  std::unique_ptr<History> history_;
  bool warned_of_samples_ = false;
};

std::optional<std::string> read_boot_id(const config::Config& config);
inline RunReader open_history(const config::Config& config) {
  return RunReader(config);
}

}  // namespace jetwatt
