#include "daemon/store/recorder/recorder_writer.hpp"

#include <fmt/core.h>

#include <cmath>

#include "daemon/model/run_json.hpp"
#include "daemon/os/log.hpp"
#include "daemon/store/boot_log.hpp"
#include "daemon/store/recorder/episodes.hpp"

namespace jetwatt {

// Only the queue's thread touches the file.
struct RecorderWriter::Disk {
  explicit Disk(config::Config its_config) : config(std::move(its_config)), folder(config.state_dir) {}

  void commit(RecorderBatch& batch, double seconds) {
    constexpr double kPruneSeconds = 600;
    if (left_to_another) return;
    keep(batch.events);
    attempt(seconds, [&] { write(batch); });
    if (batch.segment.stopped) {
      file.reset();
      lock = Descriptor();
    }
    // Also after a failure, since deleting frees pages for the next commit.
    if (!file || batch.segment.end_seconds < next_prune_seconds) return;
    next_prune_seconds = batch.segment.end_seconds + kPruneSeconds;
    attempt(0, [&] { file->prune(config.recorder.retention); });
  }

  void report(const std::optional<std::string>& fault, double lost_seconds) {
    const std::lock_guard guard(mutex);
    if (fault && health.up) log(Priority::kWarning, "the flight recorder " + *fault);
    if (!fault && !health.up) log(Priority::kInfo, "the flight recorder writes again");
    health.up = !fault;
    health.lost_seconds += lost_seconds;
  }

  // Events are few and small, so they wait for the disk to recover.
  void keep(const std::vector<Event>& events) {
    constexpr std::size_t kMostUnwrittenEvents = 1000;
    for (const Event& event : events) unwritten_events[{event.start_seconds, event.kind}] = event;
    while (unwritten_events.size() > kMostUnwrittenEvents) unwritten_events.erase(unwritten_events.begin());
  }

  void write(RecorderBatch& batch) {
    if (!lock) lock = folder.try_lock(StateFolder::kLocks, 0);
    // It does not take over later, as its samples of minutes would overlap the other's.
    left_to_another = !lock;
    if (left_to_another) {
      const char* const remedy = ": choose another --state-dir, or stop that daemon and reload this one";
      return report("is off, as another daemon records " + folder.path() + remedy, 0);
    }
    if (!file) file.emplace(config.state_dir);
    if (!begun) keep(look_back(batch.segment));
    batch.events.clear();
    for (const auto& [key, event] : unwritten_events) batch.events.push_back(event);
    file->commit(batch);
    unwritten_events.clear();
    begun = true;
    report(std::nullopt, 0);
  }

  void attempt(double seconds_at_stake, const std::function<void()>& step) {
    try {
      step();
    } catch (const std::exception& error) {
      report(fmt::format("cannot write, and keeps trying: {}", error.what()), seconds_at_stake);
      const auto* stored = dynamic_cast<const StoreError*>(&error);
      if (stored == nullptr || !stored->damaged()) return;
      file.reset();
      begun = false;
      const std::string lead = "the flight recorder's file was damaged, so a new one begins: the old one is kept as ";
      attempt(0, [&] { log(Priority::kWarning, lead + folder.set_recorder_aside()); });
    }
  }

  std::vector<Event> look_back(const Segment& segment) {
    constexpr double kLastSeconds = 10;
    auto segments = file->segments();
    if (segments.empty()) return {};
    const Segment& last = segments.back();
    EarlierSegment earlier{
        .rebooted = !same_boot(last, segment),
        .orderly = shut_down_orderly_after(config.root, last.boot_timestamp_seconds + last.end_seconds),
        .stopped = last.stopped,
        .board = run_from_json(last.description).board};
    // The log of boots cannot be searched by a clock that was never set.
    if (last.boot_timestamp_seconds + last.end_seconds < kEarliestRealTimestamp) earlier.orderly.reset();
    file->for_each_sample(last, 0, last.end_seconds - kLastSeconds, HUGE_VAL,
                          [&](const Sample& sample) { earlier.last_samples.push_back(sample); });
    auto events = events_since(earlier, first_board, segment.start_seconds);
    // If only the daemon restarted, the board's restart is in the first segment of this boot.
    auto first = segments.end() - 1;
    while (first != segments.begin() && same_boot(*std::prev(first), *first)) --first;
    for (const Event& event : earlier.rebooted ? events : file->events(*first, 0, first->start_seconds, 10)) {
      const std::lock_guard guard(mutex);
      if (event.kind == EventKind::kRestart) health.restart = event;
    }
    return events;
  }

  config::Config config;
  StateFolder folder;
  Board first_board;
  Descriptor lock;
  bool left_to_another = false;
  std::optional<RecorderFile> file;
  bool begun = false;
  std::map<std::pair<double, EventKind>, Event> unwritten_events;  // By start and kind.
  double next_prune_seconds = 0;
  std::mutex mutex;  // For `health`.
  RecorderHealth health;
};

RecorderWriter::RecorderWriter(const config::Config& config)
    : disk_(std::make_shared<Disk>(config)), queue_(disk_->folder.queue()) {}

void RecorderWriter::begin(const Board& board) {
  disk_->first_board = board;
}

bool RecorderWriter::commit(RecorderBatch batch) {
  double seconds = 0;
  for (const Sample& sample : batch.samples[0]) seconds += sample.seconds;
  const bool last = batch.segment.stopped;
  auto task = [disk = disk_, taken = std::move(batch), seconds]() mutable { disk->commit(taken, seconds); };
  if (queue_.add(std::move(task), last)) return true;
  disk_->report("cannot write, and keeps trying: the disk does not answer", seconds);
  return false;
}

RecorderHealth RecorderWriter::health() const {
  const std::lock_guard guard(disk_->mutex);
  return disk_->health;
}

}  // namespace jetwatt
