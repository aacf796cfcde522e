#pragma once

#include <deque>
#include <optional>

#include "daemon/model/sample.hpp"

namespace jetwatt {

// Too low for any supply. A monitor that reads about 0 V is dead, and the board is not.
bool is_low_input(double volts);

// Finds the sags of the supply in a sample a second, by the level that the supply itself has lately had.
// docs/how-it-works/recorder.md gives the rule.
class SagWatch {
 public:
  // How far back the supply's usual level is taken from.
  static constexpr double kMemorySeconds = 60;

  struct Finding {
    // The time that is now known to be a sag: this sample, or all of a dip that has just ended.
    std::optional<Sample> sag;
    std::optional<double> usual_volts;
    // The voltage is down, though it may yet turn out to be a charger that was unplugged.
    bool fallen = false;
  };
  Finding add(const Sample& sample);

 private:
  struct Reading {
    double end_seconds = 0;
    double volts = 0;
    double held_watts = 0;  // The most that the module drew, if the voltage did not fall.
  };
  // A fall that is a sag only if the voltage comes back.
  struct Dip {
    double from_volts = 0;
    Sample window;
  };

  std::optional<double> usual_volts() const;
  bool draws_more_than_lately(const Sample& sample) const;
  void follow_dip(const Sample& sample, Finding& finding);
  void restore_level(const Sample& sample);

  std::deque<Reading> recent_;
  std::optional<Dip> dip_;
  std::optional<double> volts_before_sag_;  // Until the voltage is back there.
  bool sagging_ = false;                    // In the sample before.
};

}  // namespace jetwatt
