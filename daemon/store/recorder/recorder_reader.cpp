#include "daemon/store/recorder/recorder_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "daemon/analysis/judge/conclusion.hpp"
#include "daemon/analysis/judge/failed_command.hpp"
#include "daemon/analysis/measure/analysis.hpp"
#include "daemon/analysis/run_types.hpp"
#include "daemon/model/rising_counts.hpp"
#include "daemon/store/recorder/placing.hpp"
#include "daemon/store/recorder/recorder_file.hpp"
#include "daemon/store/recorder/recorder_keys.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

// The latest of the settings in a stretch, less whatever differs between them.
RunResult common_setting(const std::vector<const RunResult*>& settings) {
  RunResult run = *settings.back();
  const auto keep_if_same = [](auto& kept, const auto& other) {
    if (other && kept != other) kept.reset();
  };
  for (const RunResult* other : settings) {
    run.simulated = run.simulated || other->simulated;
    keep_if_same(run.board.fan_profile, other->board.fan_profile);
    keep_if_same(run.board.clocks_pinned, other->board.clocks_pinned);
  }
  run.phases.at(0).conditions.clocks_pinned = run.board.clocks_pinned;
  return run;
}

bool is_simulated(const Segment& segment) {
  return SegmentSettings::read_latest(segment.description).simulated;
}

}  // namespace

RecorderReader::RecorderReader(const std::string& state_dir, const BoardTime& now,
                               std::optional<RecorderBatch> uncommitted, View view)
    : uncommitted_(std::move(uncommitted)), now_(now) {
  if (const StateFolder folder(state_dir); folder.may_have(StateFolder::kRecorder)) {
    has_writer_ = folder.is_locked(StateFolder::kLocks, 0);
    file_.emplace(state_dir);
    if (view == View::kStill) still_ = file_->hold_still();
    segments_ = file_->segments();
  }
  if (uncommitted_ && (segments_.empty() || segments_.back().start_seconds != uncommitted_->segment.start_seconds)) {
    segments_.push_back(uncommitted_->segment);
  }
  if (uncommitted_) segments_.back().description = uncommitted_->segment.description;
  now_seconds_ = place_in_time(segments_, now);
}

void RecorderReader::for_each_sample(const Stretch& stretch, double most_samples, const RecorderFile::Visit& visit) {
  read_samples(stretch, most_samples, [&](Sample& sample, const Segment&) {
    sample.phase = 0;
    visit(sample);
  });
}

void RecorderReader::read_samples(const Stretch& stretch, double most_samples,
                                  const std::function<void(Sample&, const Segment&)>& visit) {
  double recorded_seconds = 0;
  for (const Segment& segment : segments_) {
    recorded_seconds +=
        std::max(0.0, std::min(stretch.until_seconds - segment.boot_timestamp_seconds, segment.end_seconds) -
                          std::max(stretch.since_seconds - segment.boot_timestamp_seconds, segment.start_seconds));
  }
  std::size_t tier = 0;
  while (tier + 1 < kTierSeconds.size() && recorded_seconds / kTierSeconds[tier] > most_samples) ++tier;
  RisingCounts counts;
  double reached_seconds = -HUGE_VAL;
  for (const Segment& segment : segments_) {
    const double from = stretch.since_seconds - segment.boot_timestamp_seconds;
    const double to = stretch.until_seconds - segment.boot_timestamp_seconds;
    counts.skip_gap();
    const auto pass_on = [&](Sample sample) {
      sample.end_seconds -= from;
      // No time counts twice, as it would where two daemons of 0.2.0 recorded side by side.
      if (sample.end_seconds - sample.seconds / 2 < reached_seconds) return;
      reached_seconds = sample.end_seconds;
      counts.correct(sample);
      visit(sample, segment);
    };
    if (file_ && segment.id != 0 && from < segment.end_seconds && to > segment.start_seconds) {
      file_->for_each_sample(segment, tier, from, to, pass_on);
    }
    if (!uncommitted_ || &segment != &segments_.back()) continue;
    for (const Sample& sample : uncommitted_->samples[0]) {
      const double middle = sample.end_seconds - sample.seconds / 2;
      if (middle > from && middle < to) pass_on(sample);
    }
  }
}

RunResult RecorderReader::as_run(const Stretch& stretch, const RecorderFile::Visit& visit, double most_samples) {
  RunResult run{.kind = RunKind::kRecording, .plan = "recording", .phases = {PhaseResult{}}};
  const auto last = std::find_if(segments_.rbegin(), segments_.rend(), [&](const Segment& segment) {
    return segment.boot_timestamp_seconds + segment.start_seconds < stretch.until_seconds;
  });
  if (last != segments_.rend()) run = SegmentSettings::read_latest(last->description);
  Analysis analysis;
  analysis.begin_phase(run);
  std::map<const Segment*, std::vector<RunResult>> settings;
  std::vector<const RunResult*> in_force;  // In order of time.
  double first_seconds = 0;
  double last_seconds = 0;
  read_samples(stretch, most_samples, [&](Sample& sample, const Segment& segment) {
    auto& known = settings[&segment];
    if (known.empty()) {
      known = SegmentSettings::read(segment.description);
      if (!sample.reviewed) forget_later_setting(known.front(), segment, stretch);
    }
    // The daemon may have added a setting since the description was read.
    const RunResult& then = known[std::min(std::exchange(sample.phase, 0), known.size() - 1)];
    if (in_force.empty()) first_seconds = sample.end_seconds - sample.seconds;
    last_seconds = sample.end_seconds;
    if (in_force.empty() || in_force.back() != &then) in_force.push_back(&then);
    analysis.add(sample, then.phases.at(0));
    if (visit) visit(sample);
  });
  if (!in_force.empty()) run = common_setting(in_force);
  run.start_timestamp_seconds = stretch.since_seconds;
  run.seconds = stretch.until_seconds - stretch.since_seconds;
  PhaseResult& phase = run.phases.at(0);
  phase = analysis.result(phase);
  constexpr double kLongestFineSample = 1.5;
  const bool widened = std::max(-first_seconds, last_seconds - run.seconds) > kLongestFineSample;
  phase.start_seconds = widened ? first_seconds : std::max(first_seconds, 0.0);
  if (widened) {
    run.seconds = std::max(run.seconds, last_seconds);
    run.notes.emplace_back("stretch_widened",
                           "only whole minutes are kept of this time, so the stretch is widened to them");
  }
  phase.thermal.reset();  // A projection needs a steady load.
  analysis.name_power_mode(run);
  add_phase_notes(run);
  if (phase.seconds < 0.98 * run.seconds - 10) {
    run.notes.emplace_back(
        "stretch_incomplete",
        fmt::format("the recorder has {:.0f} % of this stretch, and the figures cover only that part",
                    std::floor(100 * phase.seconds / run.seconds)));
  }
  if (std::ranges::any_of(settings, [](const auto& entry) { return entry.first->time_estimated; })) {
    run.notes.emplace_back("clock_was_wrong",
                           "the board's clock was wrong for some of this stretch, so those times are estimates");
  }
  if (met_damage()) {
    run.notes.emplace_back("recorder_damaged",
                           "the flight recorder's file is damaged, and what cannot be read of it is left out");
  }
  return run;
}

// 0.2.0 kept only a segment's last setting, which does not hold for the time before a change.
void RecorderReader::forget_later_setting(RunResult& run, const Segment& segment, const Stretch& stretch) {
  constexpr std::size_t kMostEvents = 100000;
  const double from = std::max(stretch.since_seconds - segment.boot_timestamp_seconds, segment.start_seconds + 1);
  const auto is_change = [&](const Event& event) {
    return event.start_seconds > from &&
           (event.kind == EventKind::kModeChange || event.kind == EventKind::kClocksChange);
  };
  if (!file_ || std::ranges::none_of(file_->events(segment, from, segment.end_seconds + 1, kMostEvents), is_change))
    return;
  forget_setting(run.phases.at(0));
  run.board.power_mode.reset();
  run.board.clocks_pinned.reset();
}

double RecorderReader::placed(double timestamp_seconds, const std::string& boot_id,
                              std::optional<double> clocks_boot) const {
  constexpr double kUncommittedSeconds = 10;
  if (boot_id.empty()) return timestamp_seconds;
  const auto from_boot = [&](double boot) {
    const double step = boot - clocks_boot.value_or(boot);
    return timestamp_seconds + (std::abs(step) > kLeastClockStepSeconds ? step : 0);
  };
  if (clocks_boot && boot_id == now_.boot_id && timestamp_seconds - *clocks_boot <= now_.uptime_seconds)
    return from_boot(now_seconds_ - now_.uptime_seconds);
  for (auto segment = segments_.rbegin(); segment != segments_.rend(); ++segment) {
    if (segment->boot_id != boot_id) continue;
    const auto within = [&](double boot) {
      const double uptime = timestamp_seconds - boot;
      return uptime >= segment->start_seconds - 1 && uptime <= segment->end_seconds + kUncommittedSeconds;
    };
    // Where the clock is not known, it may be the one that the segment began with.
    if (!clocks_boot && within(segment->boot_timestamp_seconds)) break;
    if (!clocks_boot && within(segment->first_boot_timestamp_seconds))
      clocks_boot = segment->first_boot_timestamp_seconds;
    if (clocks_boot) return from_boot(segment->boot_timestamp_seconds);
  }
  return timestamp_seconds;
}

void RecorderReader::place_events(std::vector<Event> events, std::size_t segment_index, std::vector<Event>& all) const {
  constexpr double kStaleSeconds = 20;
  if (events.empty()) return;
  const Segment& segment = segments_[segment_index];
  const Segment* const before = segment_index > 0 ? &segments_[segment_index - 1] : nullptr;
  const double boot = segment.boot_timestamp_seconds;
  const bool last = &segment == &segments_.back();
  // A daemon that cannot write for a while has not ended its episodes.
  const bool alive =
      now_seconds_ < boot + segment.end_seconds + kStaleSeconds || (has_writer_ && segment.boot_id == now_.boot_id);
  const bool real_now = !simulated();
  const bool simulated_then = is_simulated(segment);
  for (Event& event : events) {
    event.ongoing = event.ongoing && last && (event.is_wear() || (alive && !segment.stopped));
    event.end_seconds += boot;
    event.start_seconds = std::min(event.start_seconds + boot, event.first_timestamp_seconds.value_or(HUGE_VAL));
    if (event.ongoing && event.is_wear()) event.end_seconds = std::max(event.end_seconds, now_seconds_);
    // A restart begins with the last sample of the boot before.
    const bool restart = event.kind == EventKind::kRestart && before != nullptr;
    if (restart) event.start_seconds = before->boot_timestamp_seconds + before->end_seconds;
    if (segment.time_estimated) event.detail += " (time estimated)";
    if (real_now && (simulated_then || (restart && is_simulated(*before)))) event.detail += " (simulated)";
    all.push_back(std::move(event));
  }
}

Event run_event(const RunResult& run) {
  Event event{.kind = EventKind::kRun,
              .start_seconds = run.start_timestamp_seconds,
              .end_seconds = run.start_timestamp_seconds + run.seconds,
              .ongoing = std::ranges::count(run.notes, "still_going", &Note::code) > 0,
              .detail = fmt::format("run {} ({})", run.id.value_or(0), run.plan),
              .run = run.id};
  if (run.verdict) {
    event.detail +=
        ": " + name(*run.verdict) + (run.reasons.empty() ? "" : ": " + text::join(words_of(run.reasons), "; "));
  }
  if (const auto status = failed_command_status(run)) {
    event.values["exit_status"] = *status;
    if (!run.verdict) event.detail += fmt::format(": its command failed with exit status {}", *status);
  }
  event.id = event_id(event, run.board.boot_id.value_or(""));
  return event;
}

std::optional<Event> RecorderReader::event_of(const RunResult& run) const {
  if (type_of(run.kind).work == RunType::kPastReadings) return std::nullopt;
  Event event = run_event(run);
  if (run.simulated && !simulated()) event.detail += " (simulated)";
  return event;
}

std::vector<Event> RecorderReader::events_written_after(std::int64_t position, double timestamp_seconds) {
  constexpr double kMarginSeconds = 1;  // The positions of one commit run a little ahead of its time.
  std::vector<Event> all;
  for (std::size_t i = 0; file_ && i < segments_.size(); ++i) {
    const Segment& segment = segments_[i];
    if (segment.id < segment_at(position)) continue;
    double from = std::min(timestamp_seconds - segment.boot_timestamp_seconds, segment.end_seconds);
    if (segment.id == segment_at(position)) from = std::max(from, seconds_at(position));
    place_events(file_->events(segment, from - kMarginSeconds, HUGE_VAL, SIZE_MAX), i, all);
  }
  return all;
}

bool RecorderReader::may_have_deleted_after(std::int64_t position) {
  constexpr double kRoundingSlackSeconds = 0.5;
  if (!file_ || segments_.empty()) return false;
  const Segment& oldest = segments_.front();
  if (segment_at(position) != oldest.id) return segment_at(position) < oldest.id;
  const double kept_from = file_->kept_from(oldest);
  return std::isfinite(kept_from) && seconds_at(position) + kRoundingSlackSeconds < kept_from;
}

std::vector<Event> RecorderReader::events(const Stretch& stretch, const std::vector<RunResult>& runs,
                                          std::size_t most) {
  std::vector<Event> all;
  for (std::size_t i = segments_.size(); i-- > 0 && all.size() < most;) {
    const Segment& segment = segments_[i];
    const double from = stretch.since_seconds - segment.boot_timestamp_seconds;
    const double to = stretch.until_seconds - segment.boot_timestamp_seconds;
    auto found = file_ && segment.id != 0 ? file_->events(segment, from, std::max(to, segment.start_seconds), most)
                                          : std::vector<Event>{};
    if (i + 1 == segments_.size() && uncommitted_) {
      for (const Event& event : uncommitted_->events) {
        std::erase_if(found, [&](const Event& old) { return old.id == event.id; });
        found.push_back(event);
      }
    }
    // Only wear can have begun before the segment that holds it.
    if (segment.start_seconds > to) std::erase_if(found, [](const Event& event) { return !event.is_wear(); });
    place_events(std::move(found), i, all);
  }
  for (const RunResult& run : runs) {
    if (auto event = event_of(run)) all.push_back(std::move(*event));
  }
  std::erase_if(all, [&](const Event& event) {
    return event.end_seconds < stretch.since_seconds || event.start_seconds > stretch.until_seconds;
  });
  std::stable_sort(all.begin(), all.end(),
                   [](const Event& a, const Event& b) { return a.start_seconds < b.start_seconds; });
  if (all.size() > most) all.erase(all.begin(), all.end() - static_cast<std::ptrdiff_t>(most));
  return all;
}

bool RecorderReader::simulated() const {
  return !segments_.empty() && is_simulated(segments_.back());
}

}  // namespace jetwatt
