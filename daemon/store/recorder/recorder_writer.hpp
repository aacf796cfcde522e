#pragma once

#include "daemon/analysis/wear/wear_watch.hpp"
#include "daemon/config/config.hpp"
#include "daemon/model/board.hpp"
#include "daemon/store/recorder/recorder_file.hpp"

namespace jetwatt {

// What the writer has read from the disk for the flight recorder.
struct DiskFindings {
  // These two come once, with the first commit: the events since the last segment, with the wear that goes on from it.
  std::vector<Event> events;
  std::optional<WearWatch> wear;
  bool wear_acknowledged = false;
};

// Commits the flight recorder's batches and deletes what is too old, through the state folder's queue. It counts what
// the disk does not take. Only one at a time records a state folder.
class RecorderWriter {
 public:
  explicit RecorderWriter(const config::Config& config);

  // Takes the new limits. False if another folder or board is meant, or if another daemon had this folder.
  bool reconfigure(const config::Config& config);
  // Before the first commit, which compares this board with the one that was recorded last.
  void begin(const Board& board);
  // False if the batch is dropped, because too many are waiting.
  bool commit(RecorderBatch batch);
  // Each finding is given once.
  DiskFindings take_findings();
  // `acknowledged` if the watch has begun anew because of that finding.
  void save_wear(std::string state, bool acknowledged);
  // Calls `then` from another thread, once the waiting batches are written.
  void after_commits(std::function<void()> then) const { queue_.add(std::move(then)); }
  // False if the disk is still busy after `limit`.
  bool wait(Seconds limit) const { return queue_.wait(limit); }
  RecorderHealth health() const;

 private:
  struct Disk;

  std::shared_ptr<Disk> disk_;
  const WorkQueue& queue_;
};

}  // namespace jetwatt
