#pragma once

#include "daemon/model/board.hpp"
#include "daemon/model/plan.hpp"
#include "daemon/model/time.hpp"

namespace jetwatt {

// Follows the readings from a change of the caps until the end of their phase: did they take effect, and do they stay?
class CapWatch {
 public:
  struct Fault {
    // "not_set" if the board does not obey a cap, and "caps_changed" if another program has changed one.
    Note note;
    ClockCaps in_force;
  };

  explicit CapWatch(const CapSetting& setting) : setting_(setting) {}

  std::optional<Fault> observe(Instant now, const Board& board);
  bool confirmed() const { return confirmed_; }
  // True once, if the caps are late: a write can be lost to another program's, such as the one that udev starts when
  // the GPU first wakes.
  bool wants_second_write(Instant now);

 private:
  std::optional<Fault> shortfall(const Board& board) const;

  CapSetting setting_;
  std::optional<Instant> start_;  // The first reading after the change.
  Instant last_agreed_;
  bool confirmed_ = false;
  bool written_again_ = false;
  bool was_hot_ = false;
};

}  // namespace jetwatt
