#pragma once

#include <set>
#include <string>

#include "daemon/analysis/measure/sample_review.hpp"
#include "daemon/config/config.hpp"
#include "daemon/store/recorder/episodes.hpp"
#include "daemon/store/recorder/event_journal.hpp"
#include "daemon/store/recorder/recorder_file.hpp"
#include "daemon/store/recorder/recorder_reader.hpp"
#include "daemon/store/recorder/recorder_writer.hpp"

namespace jetwatt {

// Keeps the board's samples and events on disk, for as long as the daemon lives. The caller never waits for the disk.
// It takes its time as an argument.
class FlightRecorder {
 public:
  explicit FlightRecorder(const config::Config& config);

  // Takes new limits, guards and a new budget without ending the segment or its episodes. False if these settings
  // need a new recorder.
  bool reconfigure(const config::Config& config);

  // `sample` ends at `now`, and lasts about a second.
  void add(Sample sample, const Board& board, const Throttling& throttling, const BoardTime& now);
  // Writes what is waiting, then calls `then` from another thread.
  void commit(std::function<void()> then = nullptr);
  // Commits for the last time.
  void stop();
  // False if the disk is still busy after `limit`.
  bool wait(Seconds limit) const { return writer_.wait(limit); }

  // Each row has a place for every item that its segment has counted. With too many, a new recorder should follow.
  bool has_too_many_items() const;
  RecorderHealth health() const;
  // Empty until its state has been read from the disk.
  const std::optional<WearWatch>& wear() const { return wear_; }
  // Empty before the first sample.
  std::optional<RecorderBatch> uncommitted() const;

 private:
  // Merges a sample of the tier before into this one.
  void add_to_tier(std::size_t tier, const Sample& finer);
  void close_sample(std::size_t tier);
  void take_findings();
  // Returns whether an event of wear began, changed or ended.
  bool follow_wear(const Sample& sample, const Board& board);
  // Logs a change of an event, and keeps it for the next commit.
  void note(Event event);

  std::optional<double> budget_watts_;
  RecorderWriter writer_;
  EpisodeFinder episodes_;
  EventJournal journal_;
  std::optional<WearWatch> wear_;
  bool simulated_ = false;
  RecorderBatch batch_;
  std::array<Sample, kTierSeconds.size()> open_;  // The coarse samples that are not complete yet.
  SegmentSettings settings_;
  SampleReview review_;
  std::set<std::string> item_names_;
  double committed_at_seconds_ = 0;
  double early_commits_left_;
  bool wear_acknowledged_ = false;
};

}  // namespace jetwatt
