#include "daemon/store/recorder/flight_recorder.hpp"

#include <cmath>
#include <utility>

#include "daemon/analysis/measure/board_summary.hpp"
#include "daemon/model/run_json.hpp"

namespace jetwatt {
namespace {

constexpr double kCommitSeconds = 8.5;  // So every ninth sample commits.
// While a danger lasts, every sample is committed. This allowance keeps a board that is always in danger from wearing
// out its flash memory.
constexpr double kMostEarlyCommits = 1200;
constexpr double kEarlyCommitsPerSecond = 2400.0 / 86400;

}  // namespace

FlightRecorder::FlightRecorder(const config::Config& config)
    : budget_watts_(config.run.budget_watts),
      writer_(config),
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
    writer_.begin(board);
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
    if (writer_.commit(std::move(*batch))) episodes_.forget_changes();
    batch_.samples = {};
    committed_at_seconds_ = batch_.segment.end_seconds;
  }
  if (then) writer_.after_commits(std::move(then));
}

void FlightRecorder::stop() {
  batch_.segment.stopped = true;
  commit();
}

RecorderHealth FlightRecorder::health() const {
  RecorderHealth health = writer_.health();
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
