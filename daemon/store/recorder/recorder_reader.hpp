#pragma once

#include "daemon/model/result.hpp"
#include "daemon/store/board_time.hpp"
#include "daemon/store/recorder/recorder_file.hpp"

namespace jetwatt {

// A stretch of the flight recorder, in Unix time.
struct Stretch {
  double since_seconds = 0;
  double until_seconds = 0;
};

// Reads the flight recorder. It blocks on the disk, goes round damage, and throws StoreError for other faults.
class RecorderReader {
 public:
  // Enough for figures and charts, and quick to read.
  static constexpr double kSamplesOfAView = 5000;

  // Whether all reads see the file as it was at the start. Meanwhile its log cannot be emptied, so be brief.
  enum class View { kLive, kStill };

  // Creates nothing. `uncommitted` is what a running recorder has not written yet.
  RecorderReader(const std::string& state_dir, const BoardTime& now,
                 std::optional<RecorderBatch> uncommitted = std::nullopt, View view = View::kLive);

  // The present. It differs from the wall clock only while that is wrong.
  double now_seconds() const { return now_seconds_; }
  bool empty() const { return segments_.empty(); }
  // Whether some of what was asked for so far could not be read.
  bool met_damage() const { return file_ && file_->met_damage(); }
  // A time that the board's clock gave, on this reader's scale: the clock may have been set since. `clocks_boot` is
  // when the board had booted by that clock.
  double placed(double timestamp_seconds, const std::string& boot_id, std::optional<double> clocks_boot) const;

  // Samples are merged so that there are about `most_samples` at most, and keep their extremes. Their `end_seconds`
  // count from the stretch's start.
  void for_each_sample(const Stretch& stretch, double most_samples, const RecorderFile::Visit& visit);
  // The stretch as a run of kind `recording`, with one phase. `visit` sees the samples that it was measured from. Where
  // only minutes are kept, the phase may start before the stretch does.
  RunResult as_run(const Stretch& stretch, const RecorderFile::Visit& visit = nullptr,
                   double most_samples = kSamplesOfAView);
  // The events that touch the stretch, oldest first: the newest `most` of them. Those of runs come from `runs`.
  std::vector<Event> events(const Stretch& stretch, const std::vector<RunResult>& runs, std::size_t most);
  // In no order: all that are ongoing or were written after both that position and that time, and a few more.
  std::vector<Event> events_written_after(std::int64_t position, double timestamp_seconds);
  // Empty for a run that only reads past readings, such as an import.
  std::optional<Event> event_of(const RunResult& run) const;
  // Oldest first.
  const std::vector<Segment>& segments() const { return segments_; }
  // Whether something that was written after that position may have been deleted since.
  bool may_have_deleted_after(std::int64_t position);
  // Of the latest segment. An event from a simulated board before it says so in its words.
  bool simulated() const;

 private:
  // Here a sample's `phase` is still the number of its setting in the segment.
  void read_samples(const Stretch& stretch, double most_samples,
                    const std::function<void(Sample&, const Segment&)>& visit);
  void forget_later_setting(RunResult& run, const Segment& segment, const Stretch& stretch);
  // Puts the events of a segment on this reader's scale of time, and adds them to `all`.
  void place_events(std::vector<Event> events, std::size_t segment_index, std::vector<Event>& all) const;

  std::optional<RecorderFile> file_;
  std::optional<Statement> still_;
  bool has_writer_ = false;  // A daemon records this state folder.
  std::optional<RecorderBatch> uncommitted_;
  std::vector<Segment> segments_;
  BoardTime now_;
  double now_seconds_ = 0;
};

Event run_event(const RunResult& run);

}  // namespace jetwatt
