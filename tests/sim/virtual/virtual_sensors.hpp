#pragma once

#include "daemon/model/board.hpp"
#include "tests/sim/physics/machine.hpp"
#include "tests/sim/virtual/virtual_nvml.hpp"

namespace jetwatt::sim {

enum class PowerSensor {
  kRails,
  kNvml,  // One rail, with an energy counter.
};

// The readings that the daemon's sources would give of a Machine, each as old as its cadence leaves it.
class VirtualSensors {
 public:
  static constexpr double kPassSeconds = 0.1;

  VirtualSensors(const Parameters& parameters, PowerSensor sensor);

  // Call every kPassSeconds.
  void pass(Machine& machine);
  const Board& board() const { return board_; }

  VirtualNvml nvml;

 private:
  void read_rails(const Sensed& sensed);
  void read_nvml(double seconds, const Sensed& sensed);
  void read_state(const Sensed& sensed);
  void read_cores(const Sensed& sensed);
  void read_clocks(const Sensed& sensed, const ClockLimits& limits);
  void read_mode(const Sensed& sensed, const PowerMode& mode);

  Parameters parameters_;
  PowerSensor sensor_;
  Board board_;
  std::optional<Sensed> last_state_;
  std::uint64_t passes_ = 0;
};

}  // namespace jetwatt::sim
