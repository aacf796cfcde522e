#pragma once

#include "daemon/config/config.hpp"
#include "daemon/os/loop.hpp"
#include "daemon/os/shared_folder.hpp"

namespace jetwatt {

// The configured GPIO lines. Only one process can have a line, so a run beside the daemon leaves them to it, and
// follows its inhibit input through a lock.
class GpioLines {
 public:
  // Throws std::runtime_error if a line cannot be had.
  GpioLines(Loop& loop, const config::Config& config, bool fault);
  ~GpioLines();

  void set_marker(bool active) const { drive(marker_, active); }
  void set_fault(bool active) const { drive(fault_, active); }
  // Why no load may run, if none may.
  std::optional<std::string> inhibit() const;

 private:
  static void drive(const std::optional<sensors::GpioLine>& line, bool active);
  void on_edge();
  void read_inhibit();
  std::unique_ptr<BoardLock> claim(Claim what) const;

  config::GpioSettings settings_;
  std::string socket_;
  bool held_elsewhere_ = false;  // Another jetwatt has the lines.
  std::unique_ptr<BoardLock> held_lock_;
  std::unique_ptr<BoardLock> clear_lock_;
  std::optional<sensors::GpioLine> marker_;
  std::optional<sensors::GpioLine> fault_;
  std::optional<sensors::GpioLine> inhibit_;
  std::optional<ReadWaiter> edges_;
  std::optional<bool> inhibited_;  // Empty if the line cannot be read.
  bool debouncing_ = false;
  Timer debounce_;
};

}  // namespace jetwatt
