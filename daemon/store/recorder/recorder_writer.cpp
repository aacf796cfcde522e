#include "daemon/store/recorder/recorder_writer.hpp"

#include <fmt/core.h>

#include <atomic>
#include <cmath>
#include <utility>

#include "daemon/os/log.hpp"
#include "daemon/store/boot_log.hpp"
#include "daemon/store/recorder/episodes.hpp"

namespace jetwatt {

// Only the queue's thread touches the file.
struct RecorderWriter::Disk {
  static constexpr double kPruneSeconds = 600;

  explicit Disk(const config::Config& config)
      : root(config.root), folder(config.state_dir), retention(config.recorder.retention) {}

  void commit(RecorderBatch& batch, double seconds) {
    if (left_to_another) return;
    uptime_seconds = batch.segment.end_seconds;
    keep(batch.events);
    auto fault = attempt([&] { write(batch); });
    if (left_to_another) {
      const char* const remedy = ": choose another --state-dir, or stop that daemon and reload this one";
      return report("is off, as another daemon records " + folder.path() + remedy, 0);
    }
    report(fault ? std::optional("cannot write, and keeps trying: " + *fault) : std::nullopt, fault ? seconds : 0);
    // Events and the segment's own row are small, and tell how the boot ended. So a low disk still takes them.
    batch.samples = {};
    if (!fault || !attempt([&] { write(batch); })) in_last_recorded_boot = true;
    mark_life(batch.segment, !fault);
    if (batch.segment.stopped) return close(batch.segment);
    if (looked_back && folder.has(StateFolder::kWearAcknowledged)) {
      const std::lock_guard guard(mutex);
      findings.wear_acknowledged = true;
    }
    // Also after a failure, since deleting frees pages for the next commit.
    if (!file || uptime_seconds < next_prune_seconds) return;
    next_prune_seconds = uptime_seconds + kPruneSeconds;
    if (const auto failure = attempt([&] { file->prune(retention); }))
      log(Priority::kWarning, "the flight recorder cannot delete its oldest data: " + *failure);
  }

  void close(const Segment& segment) {
    note_boot(folder, root, segment.boot_id);
    if (file) file->checkpoint();
    file.reset();
    lock = Descriptor();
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
    for (const Event& event : events) {
      lasting_events.erase(event.kind);
      if (event.ongoing) lasting_events[event.kind] = event;
    }
  }

  void write(RecorderBatch& batch) {
    if (file && file->follow_path()) {
      log(Priority::kWarning, folder.path_of(StateFolder::kRecorder) +
                                  " was deleted or replaced, and the flight recorder goes on in a new file");
      for (const auto& [kind, event] : lasting_events) unwritten_events[{event.start_seconds, kind}] = event;
      lock = Descriptor();  // Its file may have gone too.
    }
    if (!lock) lock = folder.try_lock(StateFolder::kLocks, 0);
    // It does not take over later, as its samples of minutes would overlap the other's.
    left_to_another = !lock;
    if (left_to_another) return;
    if (!file) file.emplace(folder.path());
    if (!looked_back) {
      auto events = look_back(batch.segment);
      keep(events);
      hand_over(std::move(events));
      note_boot(folder, root, batch.segment.boot_id);
      looked_back = true;
    }
    batch.events.clear();
    for (const auto& [key, event] : unwritten_events) batch.events.push_back(event);
    file->commit(batch);
    unwritten_events.clear();
  }

  // Returns why the step failed. A damaged file is repaired, and a step that the damage stopped is done again.
  std::optional<std::string> attempt(const std::function<void()>& step) {
    try {
      try {
        step();
      } catch (const StoreError& error) {
        if (!error.damaged() || !repair()) throw;
        step();
      }
    } catch (const std::exception& error) {
      return error.what();
    }
    if (file && file->met_damage()) repair();
    return std::nullopt;
  }

  bool repair() {
    if (!file || uptime_seconds < next_repair_seconds) return false;
    bool repaired = false;
    log_failure(Priority::kWarning, "the flight recorder tries again in ten minutes", [&] {
      file->repair();
      repaired = true;
      log(Priority::kWarning,
          "the flight recorder's file was damaged: what is sound is now in a new one, and the old one is kept as " +
              folder.path_of(StateFolder::kDamagedRecorder));
    });
    if (!repaired) next_repair_seconds = uptime_seconds + kPruneSeconds;
    return repaired;
  }

  // If the disk takes no samples, an empty file says so, and whether the daemon was running at the end of the last
  // recorded boot.
  void mark_life(const Segment& segment, bool recorded) {
    std::string wanted;
    if (!recorded) wanted = segment.stopped ? StateFolder::kUnrecordedStop : StateFolder::kUnrecordedStart;
    if (!in_last_recorded_boot || wanted == life_mark) return;
    life_mark = wanted;
    folder.remove(StateFolder::kUnrecordedStart);
    folder.remove(StateFolder::kUnrecordedStop);
    if (!recorded)
      log_failure(Priority::kWarning, "the next restart may be misjudged", [&] { folder.append(wanted, ""); });
  }

  std::vector<Event> look_back(const Segment& segment) {
    auto segments = file->segments();
    if (segments.empty() || segments.back().boot_id == kLostBootId) return {};
    const Segment& last = segments.back();
    in_last_recorded_boot = same_boot(last, segment);
    const bool unrecorded_stop = folder.has(StateFolder::kUnrecordedStop);
    const bool has_its_end = !unrecorded_stop && !folder.has(StateFolder::kUnrecordedStart);
    EarlierSegment earlier{.rebooted = !in_last_recorded_boot,
                           .stopped = has_its_end ? last.stopped : unrecorded_stop,
                           .pause_seconds = segment.boot_timestamp_seconds + segment.start_seconds -
                                            last.boot_timestamp_seconds - last.end_seconds,
                           .board = SegmentSettings::read_latest(last.description).board};
    if (earlier.rebooted) {
      const BootLog boot_log(folder, root);
      earlier.orderly = boot_log.ended_in_shutdown(last.boot_id);
      earlier.later_orderly = boot_log.later_boots_ended_in_shutdown(last.boot_id);
    }
    if (has_its_end) {
      file->for_each_sample(last, 0, last.end_seconds - EarlierSegment::kNeededSeconds, HUGE_VAL,
                            [&](const Sample& sample) { earlier.last_samples.push_back(sample); });
    }
    auto events = events_since(earlier, first_board, segment.start_seconds);
    for (Event& event : events) event.id = event_id(event, segment.boot_id);
    carry_wear(last, segment, events);
    // If only the daemon restarted, the board's restart is in the first segment of this boot.
    auto first = segments.end() - 1;
    while (first != segments.begin() && same_boot(*std::prev(first), *first)) --first;
    for (const Event& event : earlier.rebooted ? events : file->events(*first, 0, first->start_seconds, 10)) {
      const std::lock_guard guard(mutex);
      if (event.kind == EventKind::kRestart) health.restart = event;
    }
    return events;
  }

  // The row of ongoing wear moves on to each new segment, so that it is one event and outlasts the age limit.
  void carry_wear(const Segment& last, const Segment& segment, std::vector<Event>& events) {
    if (SegmentSettings::read_latest(last.description).simulated != first_board.simulated()) return;
    for (Event& event : file->events(last, HUGE_VAL, HUGE_VAL, SIZE_MAX)) {
      if (!event.is_wear()) continue;
      if (!event.first_timestamp_seconds)
        event.first_timestamp_seconds = last.boot_timestamp_seconds + event.start_seconds;
      event.start_seconds = event.end_seconds = segment.start_seconds;
      events.push_back(event);
    }
  }

  void hand_over(std::vector<Event> events) {
    const char* const wear_file = StateFolder::wear_file(first_board.simulated());
    WearWatch wear;
    log_failure(Priority::kWarning, "what is normal for the fan and the supply is learned again", [&] {
      if (folder.has(wear_file)) wear = WearWatch(folder.read(wear_file));
    });
    const std::lock_guard guard(mutex);
    findings = {std::move(events), std::move(wear)};
  }

  void save_wear(const std::string& state, bool acknowledged) {
    if (!lock) return;
    try {
      folder.replace(StateFolder::wear_file(first_board.simulated()), state);
      if (acknowledged) folder.remove(StateFolder::kWearAcknowledged);
      wear_is_saved = true;
    } catch (const std::exception& error) {
      if (std::exchange(wear_is_saved, false))
        log(Priority::kWarning, fmt::format("{}; a restart would lose the latest figures of wear", error.what()));
    }
  }

  const std::string root;
  const StateFolder folder;
  Retention retention;
  Board first_board;
  Descriptor lock;
  std::atomic<bool> left_to_another = false;
  std::optional<RecorderFile> file;
  bool looked_back = false;
  bool in_last_recorded_boot = false;
  std::optional<std::string> life_mark;                            // Unknown at first, and empty for none.
  std::map<std::pair<double, EventKind>, Event> unwritten_events;  // By start and kind.
  std::map<EventKind, Event> lasting_events;
  double uptime_seconds = 0;  // Of the batch at hand.
  double next_prune_seconds = 0;
  double next_repair_seconds = 0;
  bool wear_is_saved = true;
  std::mutex mutex;  // For the two below.
  RecorderHealth health;
  DiskFindings findings;
};

RecorderWriter::RecorderWriter(const config::Config& config)
    : disk_(std::make_shared<Disk>(config)), queue_(disk_->folder.queue()) {}

bool RecorderWriter::reconfigure(const config::Config& config) {
  if (config.state_dir != disk_->folder.path() || config.root != disk_->root || disk_->left_to_another) return false;
  return queue_.add([disk = disk_, retention = config.recorder.retention] {
    disk->retention = retention;
    disk->next_prune_seconds = 0;
  });
}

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

DiskFindings RecorderWriter::take_findings() {
  const std::lock_guard guard(disk_->mutex);
  return std::exchange(disk_->findings, {});
}

void RecorderWriter::save_wear(std::string state, bool acknowledged) {
  queue_.add([disk = disk_, text = std::move(state), acknowledged] { disk->save_wear(text, acknowledged); });
}

RecorderHealth RecorderWriter::health() const {
  const std::lock_guard guard(disk_->mutex);
  return disk_->health;
}

}  // namespace jetwatt
