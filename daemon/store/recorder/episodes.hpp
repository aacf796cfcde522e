#pragma once

#include <utility>

#include "daemon/analysis/diagnose/sag.hpp"
#include "daemon/model/event.hpp"
#include "daemon/model/result.hpp"
#include "daemon/model/sample.hpp"
#include "daemon/model/settings.hpp"

namespace jetwatt {

// Turns a sample a second into events. An episode lasts until its cause has been absent for 10 s.
class EpisodeFinder {
 public:
  explicit EpisodeFinder(const GuardSettings& guard) : guard_(guard) {}

  void set_guard(const GuardSettings& guard) { guard_ = guard; }

  enum class Danger { kNone, kLasting, kNew };
  // Returns whether the board could go down at any moment: from under-voltage, heat or lack of memory.
  Danger add(const Sample& sample, const Board& board, const Throttling& throttling);

  // The events that began, changed or ended since the last call.
  std::vector<Event> take_changes() { return std::exchange(changes_, {}); }

 private:
  struct Episode {
    Event event;
    Sample window;
    Level lost_ratio;
    std::optional<double> usual_volts;  // Of the supply, when the episode began.
    bool listed = false;
  };

  bool follow(EventKind kind, bool active, const Sample& sample, std::optional<double> lost_ratio = std::nullopt);
  void follow_settings(const Sample& sample, const Board& board);
  void note(const Event& event) { changes_.push_back(event); }

  GuardSettings guard_;
  SagWatch sags_;
  Sample previous_;
  std::optional<double> usual_volts_;
  std::map<EventKind, Episode> episodes_;
  std::vector<Event> changes_;
  std::optional<std::string> mode_;
  std::optional<bool> pinned_;
  double pinned_differs_seconds_ = 0;
  std::optional<Event> unpinned_;
  double worst_celsius_ = 0;
  double least_memory_bytes_ = 0;
};

// What is known of how the recorder's last segment ended.
struct EarlierSegment {
  static constexpr double kLastSeconds = 10;  // A restart gives the readings of these.
  static constexpr double kNeededSeconds = kLastSeconds + SagWatch::kMemorySeconds;

  bool rebooted = false;
  std::optional<bool> orderly;      // By the system's log of boots.
  bool stopped = false;             // The daemon was asked to stop.
  std::vector<bool> later_orderly;  // By that log, of the boots since that recorded nothing.
  double pause_seconds = 0;         // From its end to the present, by the wall clock.
  BoardSummary board;
  std::vector<Sample> last_samples;  // Of its last kNeededSeconds, if the disk took those.
};

// The restart, and the changes of mode and clocks, that happened while nothing was recorded.
std::vector<Event> events_since(const EarlierSegment& earlier, const Board& board, double at_seconds);

}  // namespace jetwatt
