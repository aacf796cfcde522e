#pragma once

#include "daemon/model/result.hpp"
#include "daemon/store/recorder/recorder_file.hpp"

namespace jetwatt {

// The board's clocks at one moment.
struct BoardTime {
  std::string boot_id;
  double uptime_seconds = 0;
  double timestamp_seconds = 0;
};

// Gives each segment the Unix time of its boot, and returns the present on the same scale. A boot's latest clock
// counts for all of it. A boot whose clock was never set, or contradicts its neighbours', is put next to them.
double place_in_time(std::vector<Segment>& segments, const BoardTime& now);

// A stretch of the flight recorder, in Unix time.
struct Stretch {
  double since_seconds = 0;
  double until_seconds = 0;
};

// Reads the flight recorder. It blocks on the disk, and throws StoreError.
class RecorderReader {
 public:
  // Enough for figures and charts, and quick to read.
  static constexpr double kSamplesOfAView = 5000;

  // Creates nothing. `uncommitted` is what a running recorder has not written yet.
  RecorderReader(const std::string& state_dir, const BoardTime& now,
                 std::optional<RecorderBatch> uncommitted = std::nullopt);

  // The present. It differs from the wall clock only while that is wrong.
  double now_seconds() const { return now_seconds_; }
  bool empty() const { return segments_.empty(); }

  // Samples are merged so that there are about `most_samples` at most, and keep their extremes. Their `end_seconds`
  // count from the stretch's start.
  void for_each_sample(const Stretch& stretch, double most_samples, const RecorderFile::Visit& visit);
  // The stretch as a run of kind `recording`, with one phase. `visit` sees the samples that it was measured from. Where
  // only minutes are kept, the phase may start before the stretch does.
  RunResult as_run(const Stretch& stretch, const RecorderFile::Visit& visit = nullptr,
                   double most_samples = kSamplesOfAView);
  // The events that touch the stretch, oldest first: the newest `most` of them. Those of runs come from `runs`.
  std::vector<Event> events(const Stretch& stretch, const std::vector<RunResult>& runs, std::size_t most);
  // Of the latest segment. An event from a simulated board before it says so in its words.
  bool simulated() const;

 private:
  // Here a sample's `phase` is still the number of its setting in the segment.
  void read_samples(const Stretch& stretch, double most_samples,
                    const std::function<void(Sample&, const Segment&)>& visit);
  void forget_later_setting(RunResult& run, const Segment& segment, const Stretch& stretch);
  double start_of(const RunResult& run) const;

  std::optional<RecorderFile> file_;
  std::optional<RecorderBatch> uncommitted_;
  std::vector<Segment> segments_;
  std::vector<double> seen_boot_timestamps_;  // Of each segment, before it was placed.
  BoardTime now_;
  double now_seconds_ = 0;
};

}  // namespace jetwatt
