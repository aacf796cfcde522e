#include "daemon/store/event_feed.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "daemon/store/recorder/recorder_keys.hpp"

namespace jetwatt {
namespace {

std::uint32_t segment_tag_at(std::int64_t position, const std::vector<Segment>& segments) {
  const auto segment = std::ranges::find(segments, segment_at(position), &Segment::id);
  if (segment == segments.end() || segment->boot_id == kLostBootId) return 0;
  return tag_of(fmt::format("{} {:.3f}", segment->boot_id, segment->start_seconds));
}

std::uint32_t run_tag_of(const SavedTime& run) {
  return tag_of(fmt::format("{:.3f}", run.start_timestamp_seconds));
}

}  // namespace

bool EventFeed::is_full() {
  has_more_ = items_.size() >= most_;
  return has_more_;
}

void EventFeed::move_to(std::int64_t position, const RecorderReader& recorder) {
  if (position <= cursor_.position) return;
  cursor_.position = position;
  cursor_.segment_tag = segment_tag_at(position, recorder.segments());
}

void EventFeed::check_position(RecorderReader& recorder) {
  if (cursor_.position == 0) return;
  const std::uint32_t tag = segment_tag_at(cursor_.position, recorder.segments());
  const bool is_ahead = segment_at(cursor_.position) > recorder.segments().back().id && !recorder.met_damage();
  if (is_ahead || (tag != 0 && cursor_.segment_tag != 0 && tag != cursor_.segment_tag)) {
    gaps_.emplace_back(
        "the cursor is of another flight recorder, or of one that was deleted: this one's events are given from its "
        "start");
    cursor_.position = 0;
    cursor_.segment_tag = 0;
  } else if (recorder.may_have_deleted_after(cursor_.position)) {
    gaps_.emplace_back("the flight recorder no longer reaches back to the cursor, so events may be missing");
  }
}

void EventFeed::read_recorder(RecorderReader& recorder) {
  // The file is also away for a moment while it is repaired, so the cursor waits for it.
  if (recorder.empty()) return;
  check_position(recorder);
  auto events = recorder.events_written_after(cursor_.position, since_seconds_);
  std::ranges::sort(events, {}, &Event::position);
  std::set<std::uint32_t> found;
  for (const Event& event : events) found.insert(tag_of(event.id));
  if (recorder.met_damage()) {
    gaps_.emplace_back("the flight recorder's file is damaged, so events may be missing");
  } else {
    std::erase_if(cursor_.open_events, [&](std::uint32_t tag) { return !found.contains(tag); });
  }

  for (const Event& event : events) {
    const std::uint32_t tag = tag_of(event.id);
    const bool is_due = cursor_.open_events.contains(tag) ? !event.ongoing
                                                          : event.position > cursor_.position &&
                                                                (event.ongoing || event.end_seconds >= since_seconds_);
    if (is_due && is_full()) return;
    move_to(event.position, recorder);
    if (!is_due) continue;
    cursor_.open_events.erase(tag);
    if (event.ongoing) cursor_.open_events.insert(tag);
    items_.push_back({event, cursor_});
  }
  // The cursor keeps up through quiet weeks, so that the age limit does not overtake it.
  const Segment& last = recorder.segments().back();
  move_to(position_of(last.id, last.end_seconds) - 1, recorder);
}

void EventFeed::read_runs(RunReader& history, const RecorderReader& recorder) {
  auto runs = history.saved_times();
  std::ranges::reverse(runs);
  const auto last_given = std::ranges::find(runs, cursor_.run, &SavedTime::id);
  if (last_given != runs.end() ? run_tag_of(*last_given) != cursor_.run_tag : history.never_had(cursor_.run)) {
    gaps_.emplace_back(
        "the cursor is of another history of runs, or of one that was deleted: this one's runs are given from its "
        "start");
    cursor_.run = 0;
    cursor_.open_runs.clear();
  }
  if (!runs.empty())
    std::erase_if(cursor_.open_runs,
                  [&](std::int64_t id) { return std::ranges::count(runs, id, &SavedTime::id) == 0; });

  const auto is_new_run = [&](const SavedTime& saved) { return saved.id > cursor_.run; };
  // Runs are numbered in a row.
  if (cursor_.run != 0 && !runs.empty() && std::ranges::count_if(runs, is_new_run) < runs.back().id - cursor_.run)
    gaps_.emplace_back("the history no longer has all runs since the cursor");

  for (const SavedTime& saved : runs) {
    const bool is_new = is_new_run(saved);
    if (!is_new && (!cursor_.open_runs.contains(saved.id) || history.is_running(saved.id))) continue;
    if (is_full()) return;
    if (is_new) {
      cursor_.run = saved.id;
      cursor_.run_tag = run_tag_of(saved);
    }
    cursor_.open_runs.erase(saved.id);
    if (RunReader::ended_before(saved, since_seconds_, recorder)) continue;
    const auto run = history.placed(saved, recorder);
    if (!run) gaps_.push_back(fmt::format("run {} is left out", saved.id));
    const auto event = run ? recorder.event_of(*run) : std::nullopt;
    if (!event || (!event->ongoing && event->end_seconds < since_seconds_)) continue;
    if (event->ongoing) cursor_.open_runs.insert(saved.id);
    items_.push_back({*event, cursor_});
  }
}

}  // namespace jetwatt
