#pragma once

#include "daemon/config/config.hpp"
#include "daemon/model/event.hpp"
#include "daemon/model/result.hpp"
#include "daemon/os/unix_socket.hpp"
#include "daemon/service/control_protocol.hpp"

namespace jetwatt {

// One conversation with a running jetwatt.
class ControlConnection {
 public:
  // Takes over the descriptor, which is connected to `socket`. Silence and the end of the connection come as a
  // reply::Error. `on_reply` may destroy this object.
  ControlConnection(Loop& loop, int descriptor, const std::string& socket, std::function<void(const Reply&)> on_reply);

  // Throws InputError for a request that is too long.
  void send(const Request& request);
  bool backed_up() const { return channel_.backed_up(); }
  // From now on, a longer silence is an error. Without `patience`, none is.
  void expect_replies(std::optional<Seconds> patience);

 private:
  LineChannel channel_;
  Timer silence_;
  Seconds silent_{0};
  std::optional<Seconds> patience_;
};

// A daemon that has just started may still be waiting for NVML.
constexpr Seconds kLongestDaemonSilence{30};

// Throws InputError for reply::Invalid, and std::runtime_error for reply::Error.
void throw_if_failed(const Reply& reply);
request::Run run_request(const config::Config& config, const Plan& plan);
void mention_other_state_dir(const config::Config& config, const std::string& state_dir);

// Hands the plan to the daemon and returns reply::Detached, or reply::Result if the run has ended already. Throws
// InputError if there is no daemon, or it declines.
Reply detach_in_daemon(const config::Config& config, const Plan& plan);

// reply::Progress or reply::Result for that run. Otherwise reply::Idle, also if no one listens at `socket`.
Reply ask_to_follow(const std::string& socket, std::int64_t run_key);

// The run that is active, in the daemon or outside it. Nothing also where neither can be asked.
std::optional<LiveRun> active_run(const config::Config& config);

// Nothing if no daemon watches this board, or it cannot be asked.
std::optional<Throttling> throttling_in_daemon(const config::Config& config);

// Likewise. Their times count from the boot.
std::vector<Event> ongoing_events_in_daemon(const config::Config& config);

// Likewise. The daemon's scrape has the counters and the active run.
std::optional<std::string> metrics_in_daemon(const config::Config& config);

// Has the daemon write the flight recorder's last few seconds. If it cannot be asked, they are missing.
void commit_recorder(const config::Config& config);

// Returns once the load has ended. False if no run was active.
bool stop_active_run(const config::Config& config);

}  // namespace jetwatt
