#include "daemon/store/recorder/recorder_writer.hpp"

#include <fmt/core.h>

#include <cmath>
#include <filesystem>

#include "daemon/model/run_json.hpp"
#include "daemon/os/log.hpp"
#include "daemon/store/history/killed_runs.hpp"
#include "daemon/store/recorder/episodes.hpp"

namespace jetwatt {

// Only the queue's thread touches the file.
class RecorderWriter::Disk {
 public:
  explicit Disk(config::Config config) : config_(std::move(config)) {}

  void begin(const Board& board) { first_board_ = board; }

  void commit(RecorderBatch batch) {
    constexpr double kPruneSeconds = 600;
    keep(batch.events);
    attempt(seconds_in(batch), [&] { write(batch); });
    // Also after a failure, since deleting frees pages for the next commit.
    if (!file_ || batch.segment.end_seconds < next_prune_seconds_ || batch.segment.stopped) return;
    next_prune_seconds_ = batch.segment.end_seconds + kPruneSeconds;
    attempt(0, [&] { file_->prune(config_.recorder.retention); });
  }

  static double seconds_in(const RecorderBatch& batch) {
    double seconds = 0;
    for (const Sample& sample : batch.samples[0]) seconds += sample.seconds;
    return seconds;
  }

  void report(const std::optional<std::string>& error, double lost_seconds) {
    const std::lock_guard lock(mutex_);
    if (error && health_.up) log(Priority::kWarning, "the flight recorder cannot write, and keeps trying: " + *error);
    if (!error && !health_.up) log(Priority::kInfo, "the flight recorder writes again");
    health_.up = !error;
    health_.lost_seconds += lost_seconds;
  }

  RecorderHealth health() const {
    const std::lock_guard lock(mutex_);
    return health_;
  }

 private:
  // Events are few and small, so they wait for the disk to recover.
  void keep(const std::vector<Event>& events) {
    constexpr std::size_t kMostUnwrittenEvents = 1000;
    for (const Event& event : events) unwritten_events_[{event.start_seconds, event.kind}] = event;
    while (unwritten_events_.size() > kMostUnwrittenEvents) unwritten_events_.erase(unwritten_events_.begin());
  }

  void write(RecorderBatch& batch) {
    if (!file_) file_.emplace(config_.state_dir);
    if (!begun_) keep(look_back(batch.segment));
    batch.events.clear();
    for (const auto& [key, event] : unwritten_events_) batch.events.push_back(event);
    file_->commit(batch);
    unwritten_events_.clear();
    begun_ = true;
    report(std::nullopt, 0);
  }

  void attempt(double seconds_at_stake, const std::function<void()>& step) {
    try {
      step();
    } catch (const std::exception& error) {
      report(error.what(), seconds_at_stake);
      const auto* stored = dynamic_cast<const StoreError*>(&error);
      if (stored != nullptr && stored->damaged()) start_anew();
    }
  }

  std::vector<Event> look_back(const Segment& segment) {
    constexpr double kLastSeconds = 10;
    auto segments = file_->segments();
    if (segments.empty()) return {};
    const Segment& last = segments.back();
    EarlierSegment earlier{
        .rebooted = !same_boot(last, segment),
        .orderly = shut_down_orderly_after(config_.root, last.boot_timestamp_seconds + last.end_seconds),
        .stopped = last.stopped,
        .board = run_from_json(last.description).board};
    // The log of boots cannot be searched by a clock that was never set.
    if (last.boot_timestamp_seconds + last.end_seconds < kEarliestRealTimestamp) earlier.orderly.reset();
    file_->for_each_sample(last, 0, last.end_seconds - kLastSeconds, HUGE_VAL,
                           [&](const Sample& sample) { earlier.last_samples.push_back(sample); });
    auto events = events_since(earlier, first_board_, segment.start_seconds);
    // If only the daemon restarted, the board's restart is in the first segment of this boot.
    auto first = segments.end() - 1;
    while (first != segments.begin() && same_boot(*std::prev(first), *first)) --first;
    for (const Event& event : earlier.rebooted ? events : file_->events(*first, 0, first->start_seconds, 10)) {
      const std::lock_guard lock(mutex_);
      if (event.kind == EventKind::kRestart) health_.restart = event;
    }
    return events;
  }

  // Only one damaged file is kept, so that a failing disk does not fill with them.
  void start_anew() {
    file_.reset();
    begun_ = false;
    std::error_code ignored;
    const std::string kept = config_.state_dir + "/recorder-damaged.db";
    for (const char* suffix : {"-wal", "-shm", ""}) {
      std::filesystem::rename(RecorderFile::path_in(config_.state_dir) + suffix, kept + suffix, ignored);
    }
    log(Priority::kWarning,
        fmt::format("the flight recorder's file was damaged: it is kept as {}, and a new one begins", kept));
  }

  config::Config config_;
  Board first_board_;
  std::optional<RecorderFile> file_;
  bool begun_ = false;
  std::map<std::pair<double, EventKind>, Event> unwritten_events_;  // By start and kind.
  double next_prune_seconds_ = 0;
  mutable std::mutex mutex_;
  RecorderHealth health_;
};

RecorderWriter::RecorderWriter(const config::Config& config) : disk_(std::make_shared<Disk>(config)) {}

void RecorderWriter::begin(const Board& board) {
  disk_->begin(board);
}

bool RecorderWriter::commit(RecorderBatch batch) {
  const double seconds = Disk::seconds_in(batch);
  if (queue_.add([disk = disk_, taken = std::move(batch)]() mutable { disk->commit(std::move(taken)); })) return true;
  disk_->report("the disk does not answer", seconds);
  return false;
}

RecorderHealth RecorderWriter::health() const {
  return disk_->health();
}

}  // namespace jetwatt
