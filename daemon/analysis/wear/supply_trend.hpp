#pragma once

#include <array>
#include <optional>
#include <vector>

#include "daemon/analysis/wear/lasting_change.hpp"

namespace jetwatt {

// The resistance of the supply, its cable and the carrier.
struct SupplyWear {
  double volts = 0;  // Without load. It tells a battery from a dock.
  double before_ohms = 0;
  double now_ohms = 0;
  bool worn = false;
};

// Compares how far the input's voltage falls at a step of its current with how far it first fell. WearWatch owns one.
class SupplyTrend {
 public:
  // Supplies of different voltages are followed apart.
  struct Source {
    double volts = 0;
    double used_at_seconds = 0;
    double period_start_seconds = 0;
    // One value for each step of this period.
    std::vector<double> step_ohms;
    std::vector<double> step_amperes;
    // One value for each of the first periods: the least, the likeliest and the most that the resistance was.
    std::vector<double> low_ohms;
    std::vector<double> middle_ohms;
    std::vector<double> high_ohms;
    LastingChange change;  // Its figure is the resistance.
  };

  // What outlives a restart.
  struct State {
    double seconds = 0;
    std::vector<Source> sources;

    bool valid() const;
  };

  void add(double volts, double amperes, double seconds);
  std::optional<SupplyWear> finding() const;
  bool worn() const;

  State state;

 private:
  static constexpr std::size_t kBlockSamples = 3;

  struct Point {
    double volts = 0;
    double amperes = 0;
  };

  // A few minutes, of which only the largest step is kept.
  struct Slot {
    double seconds = 0;
    double blocks = 0;
    double jitter_amperes = 0;  // Summed over the blocks.
    Point light;                // The end of the step that has less current.
    Point heavy;
  };

  void end_block();
  void end_slot();
  Source& source_at(double volts);
  bool worn_and_in_use(const Source& source) const;

  FreezeCheck freeze_;
  std::array<double, kBlockSamples> volts_{};
  std::array<double, kBlockSamples> amperes_{};
  std::size_t filled_ = 0;
  std::optional<Point> last_block_;
  Slot slot_;
};

}  // namespace jetwatt
