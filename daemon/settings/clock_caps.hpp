#pragma once

// The files that cap the CPU's, the GPU's and the memory's clocks on JetPack 5, 6 and 7. Only a reading shows whether a
// write took effect. A call that fails throws std::runtime_error, naming the clock or the file.

#include <array>

#include "daemon/model/board.hpp"
#include "daemon/model/plan.hpp"
#include "daemon/settings/mode_file.hpp"
#include "daemon/settings/setting_files.hpp"

namespace jetwatt {

class ClockCapFiles {
 public:
  explicit ClockCapFiles(std::string root);

  // Fills in the steps, the original setting, and notes on what is left out. The steps reach from the lowest floor of
  // any power mode up to the present mode's caps, or with `past_mode` up to the highest cap of any mode.
  void describe(const Board& board, bool past_mode, SearchPlan& plan) const;

  // The caps, floors and flags that `unpin` and `write` change, in the order in which to write them back.
  std::vector<FileSetting> read_limits(const Board& board) const;
  // Lowers the floors to the lowest step, and frees the memory clock. After jetson_clocks it also turns the idle states
  // and the GPU's rail gating back on.
  void unpin(bool after_jetson_clocks) const;
  void write(const ClockCaps& caps) const;

 private:
  struct Clock {
    std::vector<std::string> caps;  // A CPU has one for each cluster.
    std::vector<std::string> floors;
    double hertz_per_unit = 1;
    std::vector<double> table_hertz;  // Rising, and from the lowest floor of any mode.
  };

  void find_cpu();
  void find_gpu();
  void find_memory();
  std::vector<double> table_in(const std::string& path, double hertz_per_unit) const;
  std::optional<double> hertz_in(const Clock& clock, const std::string& path) const;
  std::optional<double> original_hertz(const Clock& clock) const;
  bool has_raised_floor(const Clock& clock) const;
  void require_writable(const Clock& clock, const char* title) const;

  std::string root_;
  ModeFile modes_;
  std::array<Clock, std::size(kClockTypes)> clocks_;  // In that order.
  std::vector<std::string> pinning_flags_;
};

// Whether the file is the cap of a clock.
bool is_cap_file(const std::string& path);

}  // namespace jetwatt
