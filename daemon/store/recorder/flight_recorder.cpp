#include "daemon/store/recorder/flight_recorder.hpp"

#include <cmath>
#include <utility>

#include "daemon/analysis/measure/board_summary.hpp"
#include "daemon/store/recorder/wear_events.hpp"

namespace jetwatt {
namespace {

constexpr double kCommitSeconds = 8.5;  // So every ninth sample commits.
// While a danger lasts, every sample is committed. This allowance keeps a board that is always in danger from wearing
// out its flash memory.
constexpr double kMostEarlyCommits = 1200;
constexpr double kEarlyCommitsPerSecond = 2400.0 / 86400;
// A longer gap inside a coarse sample would misplace its start, and a reader would take the second before it twice.
constexpr double kLeastGapSeconds = 0.25;

}  // namespace

FlightRecorder::FlightRecorder(const config::Config& config)
    : budget_watts_(config.run.budget_watts),
      writer_(config),
      episodes_(config.run.guard),
      early_commits_left_(kMostEarlyCommits) {}

bool FlightRecorder::reconfigure(const config::Config& config) {
  if (!writer_.reconfigure(config)) return false;
  budget_watts_ = config.run.budget_watts;
  episodes_.set_guard(config.run.guard);
  return true;
}

void FlightRecorder::add_to_tier(std::size_t tier, const Sample& finer) {
  if (tier == kTierSeconds.size()) return;
  Sample& open = open_[tier];
  // A coarse sample never spans a suspension or a change of setting.
  const bool gap = finer.end_seconds - finer.seconds > open.end_seconds + kLeastGapSeconds;
  if (open.seconds > 0 && (gap || finer.phase != open.phase)) close_sample(tier);
  open.merge(finer);
  if (open.seconds >= kTierSeconds[tier] - 0.5) close_sample(tier);
}

void FlightRecorder::close_sample(std::size_t tier) {
  add_to_tier(tier + 1, batch_.samples[tier].emplace_back(std::exchange(open_[tier], {})));
}

void FlightRecorder::note(Event event) {
  if (event.id.empty()) event.id = event_id(event, batch_.segment.boot_id);
  journal_.add(event, simulated_, batch_.segment.end_seconds);
  std::erase_if(batch_.events, [&](const Event& old) { return old.id == event.id; });
  batch_.events.push_back(std::move(event));
}

void FlightRecorder::take_findings() {
  DiskFindings found = writer_.take_findings();
  for (const Event& event : found.events) {
    if (event.is_wear()) {
      journal_.resume(event);
    } else {
      journal_.add(event, simulated_, batch_.segment.end_seconds);
    }
  }
  if (found.wear) wear_ = std::move(found.wear);
  if (!found.wear_acknowledged || !wear_) return;
  wear_->accept();
  wear_acknowledged_ = true;
  writer_.save_wear(wear_->save(), true);
}

bool FlightRecorder::follow_wear(const Sample& sample, const Board& board) {
  if (!wear_) return false;
  if (board.simulated() == simulated_) wear_->add(sample, board);
  if (wear_->worth_saving()) writer_.save_wear(wear_->save(), false);
  const auto changes = wear_changes(*wear_, journal_.ongoing(), sample.end_seconds, wear_acknowledged_);
  for (const Event& event : changes) note(event);
  return !changes.empty();
}

void FlightRecorder::add(Sample sample, const Board& board, const Throttling& throttling, const BoardTime& now) {
  Segment& segment = batch_.segment;
  const double boot_timestamp = now.timestamp_seconds - now.uptime_seconds;
  if (std::abs(boot_timestamp - segment.boot_timestamp_seconds) > kLeastClockStepSeconds)
    segment.boot_timestamp_seconds = boot_timestamp;
  segment.end_seconds = sample.end_seconds = now.uptime_seconds;
  const bool first = segment.description.empty();
  if (first) {
    segment.boot_id = now.boot_id;
    segment.start_seconds = now.uptime_seconds - sample.seconds;
    segment.first_boot_timestamp_seconds = segment.boot_timestamp_seconds;
    simulated_ = board.simulated();
    writer_.begin(board);
  }
  const PhaseResult phase = describe_phase("recording", board, budget_watts_);
  if (settings_.update(board, phase, budget_watts_)) segment.description = settings_.description();
  sample.phase = settings_.current();
  sample.measured = sample.aligned = true;
  review_.review(sample, phase, summarise(board));
  batch_.samples[0].push_back(sample);
  for (const auto& [item, count] : sample.items) item_names_.insert(item);
  for (const auto& [timer, durations] : sample.timers) item_names_.insert(timer);
  // Once merged, an impossible reading could not be told from the sound ones around it.
  const auto rest = without_impossible(sample);
  add_to_tier(1, rest ? *rest : sample);

  take_findings();
  const bool wear_changed = follow_wear(sample, board);
  using enum EpisodeFinder::Danger;
  const auto danger = episodes_.add(sample, board, throttling);
  for (Event& event : episodes_.take_changes()) note(std::move(event));
  early_commits_left_ = std::min(early_commits_left_ + kEarlyCommitsPerSecond * sample.seconds, kMostEarlyCommits);
  const bool due =
      first || wear_changed || danger == kNew || now.uptime_seconds - committed_at_seconds_ >= kCommitSeconds;
  if (!due && (danger == kNone || early_commits_left_ < 1)) return;
  if (!due) --early_commits_left_;
  commit();
}

void FlightRecorder::commit(std::function<void()> then) {
  auto batch = uncommitted();
  if (batch && (!batch->samples[0].empty() || batch->segment.stopped)) {
    if (writer_.commit(std::move(*batch))) batch_.events.clear();
    batch_.samples = {};
    committed_at_seconds_ = batch_.segment.end_seconds;
  }
  if (then) writer_.after_commits(std::move(then));
}

void FlightRecorder::stop() {
  constexpr double kLeastSavedSeconds = 60;  // A shorter life has taught the watch of wear next to nothing.
  Segment& segment = batch_.segment;
  journal_.stop(simulated_, segment.end_seconds);
  if (wear_ && segment.end_seconds - segment.start_seconds >= kLeastSavedSeconds)
    writer_.save_wear(wear_->save(), false);
  segment.stopped = true;
  commit();
}

bool FlightRecorder::has_too_many_items() const {
  constexpr std::size_t kMostItemsInSegment = 200;
  return item_names_.size() > kMostItemsInSegment;
}

RecorderHealth FlightRecorder::health() const {
  RecorderHealth health = writer_.health();
  health.uptime_seconds = batch_.segment.end_seconds;
  health.event_counts = journal_.counts();
  health.ongoing_events = journal_.ongoing();
  health.sag_seen_seconds = journal_.last_seen_seconds(EventKind::kUnderVoltage, health.uptime_seconds);
  return health;
}

std::optional<RecorderBatch> FlightRecorder::uncommitted() const {
  if (batch_.segment.description.empty()) return std::nullopt;
  return batch_;
}

}  // namespace jetwatt
