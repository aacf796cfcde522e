#pragma once

#include <map>
#include <string>
#include <vector>

#include "daemon/model/event.hpp"

namespace jetwatt {

// One entry of the log, as the journal gets it.
struct EventEntry {
  std::string message;
  std::vector<std::string> fields;  // "NAME=value"
};

// `left_out` is how many events of this kind were not logged since the last one that was.
EventEntry event_entry(const Event& event, bool simulated, int left_out = 0);
void log_event(const Event& event, bool simulated, int left_out = 0);

// Logs each event when it begins and when it ends, counts it, and knows which are ongoing. The flight recorder owns
// one. It never waits, and uses no disk.
class EventJournal {
 public:
  // Takes every change of an event.
  void add(const Event& event, bool simulated, double uptime_seconds);
  // For an event whose beginning an earlier daemon has logged.
  void resume(const Event& event) { kinds_[event.kind].ongoing = event; }
  // Logs the end of the episodes, which end with the recording.
  void stop(bool simulated, double uptime_seconds);

  // Every kind that can begin while the daemon runs has a count, so that an alert sees the first event as a rise.
  std::map<EventKind, double> counts() const;
  std::vector<Event> ongoing() const;
  // When the latest event of that kind ended, or `uptime_seconds` if it lasts.
  std::optional<double> last_seen_seconds(EventKind kind, double uptime_seconds) const;

 private:
  // A fault that comes and goes all day must not fill the journal.
  static constexpr double kMostEventsInARow = 20;
  static constexpr double kSecondsForEachFurtherEvent = 300;

  struct OfKind {
    std::optional<Event> ongoing;
    std::optional<double> end_seconds;
    double count = 0;
    int left_out = 0;  // Since the last one that was logged, and including the latest.
    double allowance = kMostEventsInARow;
    double allowance_at_seconds = 0;
  };

  std::map<EventKind, OfKind> kinds_;
};

}  // namespace jetwatt
