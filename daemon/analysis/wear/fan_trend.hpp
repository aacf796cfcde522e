#pragma once

#include <array>
#include <map>
#include <optional>

#include "daemon/analysis/wear/lasting_change.hpp"

namespace jetwatt {

// The fan's speed at one duty: the one that it has lately run at most.
struct FanWear {
  double duty_ratio = 0;
  double before_rpm = 0;
  double now_rpm = 0;
  bool worn = false;
};

// Compares the fan's speed with the speed that it first had at the same duty. WearWatch owns one.
class FanTrend {
 public:
  // The mean of speed over duty, in a narrow band of duty.
  struct Band {
    double weight = 0;
    double rpm_per_duty = 0;
  };
  using Curve = std::map<int, Band>;

  // What outlives a restart.
  struct State {
    Curve reference;  // Weighted by periods.
    Curve period;     // Weighted by seconds.
    double period_seconds = 0;
    double learned_periods = 0;
    double duty_ratio = 0;
    double before_rpm = 0;
    LastingChange change;  // Its figure is the speed as a share of the reference.

    bool valid() const;
  };

  void add(double duty_ratio, double rpm, double seconds);
  std::optional<FanWear> finding() const;

  State state;

 private:
  static constexpr std::size_t kBlockSamples = 9;

  void end_block();
  void end_period();
  double compare_period();

  FreezeCheck freeze_;
  std::array<double, kBlockSamples> duties_{};
  std::array<double, kBlockSamples> speeds_{};
  std::size_t filled_ = 0;
  double block_seconds_ = 0;
  double last_duty_ratio_ = 0;  // Of the block before.
};

}  // namespace jetwatt
