#include "daemon/store/recorder/flight_recorder.hpp"

#include <fmt/core.h>

#include <cmath>
#include <filesystem>

#include "daemon/analysis/measure/board_summary.hpp"
#include "daemon/model/run_json.hpp"
#include "daemon/os/log.hpp"
#include "daemon/store/history/killed_runs.hpp"

namespace jetwatt {
namespace {

constexpr double kCommitSeconds = 8.5;  // So every ninth sample commits.
// While a danger lasts, every sample is committed. This allowance keeps a board that is always in danger from wearing
// out its flash memory.
constexpr double kMostEarlyCommits = 1200;
constexpr double kEarlyCommitsPerSecond = 2400.0 / 86400;
constexpr std::size_t kMostWaitingCommits = 64;

}  // namespace

// Only the queue's thread touches the file.
class FlightRecorder::Disk {
 public:
  explicit Disk(config::Config config) : config_(std::move(config)) {}

  void begin(const Board& board) { first_board_ = board; }

  void commit(RecorderBatch batch) {
    constexpr double kPruneSeconds = 600;
    try {
      if (!file_) file_.emplace(config_.state_dir);
      if (!begun_) unwritten_events_ = look_back(batch.segment);
      batch.events.insert(batch.events.begin(), unwritten_events_.begin(), unwritten_events_.end());
      unwritten_events_.clear();
      file_->commit(batch);
      begun_ = true;
      report(std::nullopt, 0);
      batch.samples[0].clear();
      batch.events.clear();
      if (batch.segment.end_seconds < next_prune_seconds_ || batch.segment.stopped) return;
      next_prune_seconds_ = batch.segment.end_seconds + kPruneSeconds;
      file_->prune(config_.recorder.retention);
    } catch (const std::exception& error) {
      // Events are few and small, so they wait for the disk to recover.
      constexpr std::size_t kMostUnwrittenEvents = 1000;
      if (batch.events.size() <= kMostUnwrittenEvents) unwritten_events_ = batch.events;
      report(error.what(), seconds_in(batch));
      const auto* stored = dynamic_cast<const StoreError*>(&error);
      if (stored != nullptr && stored->damaged()) start_anew();
    }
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
  std::vector<Event> unwritten_events_;
  double next_prune_seconds_ = 0;
  mutable std::mutex mutex_;
  RecorderHealth health_;
};

FlightRecorder::FlightRecorder(const config::Config& config)
    : budget_watts_(config.run.budget_watts),
      disk_(std::make_shared<Disk>(config)),
      queue_(kMostWaitingCommits),
      episodes_(config.run.guard),
      early_commits_left_(kMostEarlyCommits) {}

void FlightRecorder::describe(const Board& board, const BoardTime& now) {
  Segment& segment = batch_.segment;
  const double boot_timestamp = now.timestamp_seconds - now.uptime_seconds;
  if (std::abs(boot_timestamp - segment.boot_timestamp_seconds) > 0.5) segment.boot_timestamp_seconds = boot_timestamp;
  segment.end_seconds = now.uptime_seconds;
  // A source that is down for a moment changes nothing.
  const bool changed = (board.mode && board.mode->name != described_.power_mode) ||
                       (board.clocks_pinned && board.clocks_pinned != described_.clocks_pinned) ||
                       (board.fan && !board.fan->profile.empty() && board.fan->profile != described_.fan_profile) ||
                       (board.power && described_.module_rails.empty() && !board.power->module_rails.empty());
  if (!changed && !segment.description.empty()) return;
  RunResult run = begin_result(RunKind::kRecording, "recording", board, 0);
  PhaseResult& phase = run.phases.emplace_back();
  phase.name = "recording";
  phase.budget = main_budget(board, budget_watts_);
  phase.conditions = conditions_of(board);
  described_ = run.board;
  segment.description = run_json(run);
}

void FlightRecorder::add_to_tier(std::size_t tier, const Sample& sample) {
  batch_.samples[tier].push_back(sample);
  if (++tier == kTierSeconds.size()) return;
  Sample& open = open_[tier];
  // A coarse sample never spans a suspension.
  const bool gap = open.seconds > 0 && sample.end_seconds - sample.seconds > open.end_seconds + 1;
  if (gap) add_to_tier(tier, std::exchange(open, {}));
  open.merge(sample);
  if (open.seconds >= kTierSeconds[tier] - 0.5) add_to_tier(tier, std::exchange(open, {}));
}

void FlightRecorder::add(Sample sample, const Board& board, const Throttling& throttling, const BoardTime& now) {
  sample.end_seconds = now.uptime_seconds;
  sample.measured = sample.aligned = true;
  const bool first = batch_.segment.description.empty();
  describe(board, now);
  if (first) {
    batch_.segment.boot_id = now.boot_id;
    batch_.segment.start_seconds = now.uptime_seconds - sample.seconds;
    batch_.segment.first_boot_timestamp_seconds = batch_.segment.boot_timestamp_seconds;
    disk_->begin(board);
  }
  add_to_tier(0, sample);
  using enum EpisodeFinder::Danger;
  const auto danger = episodes_.add(sample, board, throttling);
  early_commits_left_ = std::min(early_commits_left_ + kEarlyCommitsPerSecond * sample.seconds, kMostEarlyCommits);
  const bool due = first || danger == kNew || now.uptime_seconds - committed_at_seconds_ >= kCommitSeconds;
  if (!due && (danger == kNone || early_commits_left_ < 1)) return;
  if (!due) --early_commits_left_;
  commit();
}

void FlightRecorder::commit(std::function<void()> then) {
  auto batch = uncommitted();
  if (batch && (!batch->samples[0].empty() || batch->segment.stopped)) {
    const double seconds = Disk::seconds_in(*batch);
    if (queue_.add([disk = disk_, taken = std::move(*batch)]() mutable { disk->commit(std::move(taken)); })) {
      episodes_.forget_changes();
    } else {
      disk_->report("the disk does not answer", seconds);
    }
    batch_.samples = {};
    committed_at_seconds_ = batch_.segment.end_seconds;
  }
  if (then) queue_.add(std::move(then));
}

void FlightRecorder::stop() {
  batch_.segment.stopped = true;
  commit();
}

RecorderHealth FlightRecorder::health() const {
  RecorderHealth health = disk_->health();
  health.uptime_seconds = batch_.segment.end_seconds;
  return health;
}

std::optional<RecorderBatch> FlightRecorder::uncommitted() const {
  if (batch_.segment.description.empty()) return std::nullopt;
  RecorderBatch batch = batch_;
  batch.events = episodes_.changes();
  return batch;
}

}  // namespace jetwatt
