#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "daemon/analysis/wear/fan_trend.hpp"
#include "daemon/analysis/wear/supply_trend.hpp"
#include "daemon/model/sample.hpp"

namespace jetwatt {

// What the watch uses of one sample of about a second.
struct WearReading {
  double seconds = 1;
  std::optional<double> input_volts;
  std::optional<double> input_amperes;
  std::optional<double> fan_duty_ratio;
  std::optional<double> fan_rpm;
};

// Follows the fan and the supply over months, and finds a lasting change for the worse. It reads no clock: all times
// are time that was sampled. It learns what is normal in the first 72 hours, and a change must then last 60 hours. A
// speed or a voltage that never changes at all is taken for a frozen sensor.
// docs/how-it-works/wear.md gives the method.
class WearWatch {
 public:
  WearWatch() = default;
  // Goes on from a text of save(). Throws std::runtime_error if the text is damaged.
  explicit WearWatch(std::string_view saved);

  // The board gives the fan's duty and speed, which it reads together.
  void add(const Sample& sample, const Board& board);
  void add(const WearReading& reading);

  // Each is empty until its reference is learned and compared, and for good on a board that lacks the sensors.
  std::optional<FanWear> fan() const { return fan_.finding(); }
  std::optional<SupplyWear> supply() const { return supply_.finding(); }

  // Takes the present as normal: ends both findings, and learns both references again.
  void accept();

  // True at once when `worn` changes or after accept(). Otherwise it is true every 6 minutes after a start, and ever
  // more seldom, down to once an hour. It is never true on a board that gives nothing to follow.
  bool worth_saving() const;
  // A few kilobytes of JSON. It resets worth_saving().
  std::string save();

 private:
  std::pair<bool, bool> worn_parts() const { return {fan_.state.change.worn, supply_.worn()}; }

  FanTrend fan_;
  SupplyTrend supply_;
  double seconds_ = 0;  // With something to follow, since this object was made.
  double saved_at_seconds_ = 0;
  std::pair<bool, bool> saved_worn_;
  bool accepted_ = false;  // Since the last save.
};

}  // namespace jetwatt
