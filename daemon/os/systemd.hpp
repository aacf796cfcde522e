#pragma once

#include <string>

#include "daemon/os/loop.hpp"

namespace jetwatt {

// Tells systemd how the daemon is doing. Outside a Type=notify service it does nothing and never wakes.
class ServiceManager {
 public:
  // `status` gives the line that `systemctl status` shows. It is refreshed with each sign of life.
  ServiceManager(Loop& loop, std::function<std::string()> status);

  void ready() const { notify("READY=1"); }
  void reloading() const { notify("RELOADING=1"); }
  void stopping() const { notify("STOPPING=1"); }

 private:
  void notify(const std::string& state) const;

  std::function<std::string()> status_;
  Timer watchdog_;  // On the loop, so that a stuck loop falls silent.
};

}  // namespace jetwatt
