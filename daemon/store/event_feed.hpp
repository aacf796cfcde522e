#pragma once

#include <cmath>

#include "daemon/store/event_cursor.hpp"
#include "daemon/store/history/run_reader.hpp"

namespace jetwatt {

// Gathers the events after a cursor, and moves the cursor past them. Each event is given when it is first found, and
// once more at its end if it was ongoing then. It blocks on the disk.
class EventFeed {
 public:
  struct Item {
    Event event;
    EventCursor cursor;  // Just after this event.
  };

  // It gives at most `most` events, and passes over those that ended before `since_seconds`.
  EventFeed(EventCursor cursor, std::size_t most, double since_seconds = -HUGE_VAL)
      : cursor_(std::move(cursor)), most_(most), since_seconds_(since_seconds) {}

  // The reader must have RecorderReader::View::kStill.
  void read_recorder(RecorderReader& recorder);
  void read_runs(RunReader& history, const RecorderReader& recorder);

  const std::vector<Item>& items() const { return items_; }
  const EventCursor& cursor() const { return cursor_; }
  // The limit was reached before the end.
  bool has_more() const { return has_more_; }
  // Why events after the first cursor may be lost or repeated.
  const std::vector<std::string>& gaps() const { return gaps_; }

 private:
  void check_position(RecorderReader& recorder);
  void move_to(std::int64_t position, const RecorderReader& recorder);
  bool is_full();

  EventCursor cursor_;
  std::size_t most_;
  double since_seconds_;
  std::vector<Item> items_;
  bool has_more_ = false;
  std::vector<std::string> gaps_;
};

}  // namespace jetwatt
