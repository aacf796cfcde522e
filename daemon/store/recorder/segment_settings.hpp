#pragma once

#include "daemon/model/result.hpp"

namespace jetwatt {

// The distinct settings that the board had during one segment of the flight recorder, each as a run with one phase.
// A recorded sample's `phase` is the number of its setting.
//
// They are stored as the segment's description: the JSON of the latest, with all of them under "settings" if there are
// several.
class SegmentSettings {
 public:
  static std::vector<RunResult> read(const std::string& description);

  // Returns whether the setting has changed. `phase` describes the board now.
  bool update(const Board& board, const PhaseResult& phase);
  std::size_t current() const { return current_; }
  std::string description() const;

 private:
  // What tells one setting from another.
  struct Key {
    std::optional<std::string> power_mode;
    std::optional<std::string> mode_mismatch;
    std::optional<double> throttle_celsius;
    std::optional<bool> clocks_pinned;
    std::string fan_profile;
    bool has_rails = false;
    std::size_t measured_costs = 0;

    bool operator==(const Key&) const = default;
  };

  std::vector<Key> keys_;
  std::vector<std::string> runs_;  // In JSON, one for each key.
  std::size_t current_ = 0;
};

}  // namespace jetwatt
