#pragma once

#include "daemon/config/config.hpp"
#include "daemon/model/result.hpp"
#include "daemon/service/control_protocol.hpp"

namespace jetwatt {

using OnProgress = std::function<void(const LiveRun&)>;

// The one answer to a request, or nothing if no one listens at `socket`.
std::optional<Reply> ask(const std::string& socket, RequestType type, const config::Config& config);

// Hands the plan to the daemon and follows it to its end. Nothing if there is no daemon, or it declines.
std::optional<RunResult> run_in_daemon(const config::Config& config, const Plan& plan, const OnProgress& on_progress);

// Hands the plan to the daemon and returns kDetached, or kResult if the run has ended already. Throws InputError if
// there is no daemon, or it declines.
Reply detach_in_daemon(const config::Config& config, const Plan& plan);

// The answer to kFollow, or nothing if no one listens at `socket`.
std::optional<Reply> ask_to_follow(const std::string& socket, std::int64_t run_key);

// The run that is active, in the daemon or outside it. Nothing also where neither can be asked.
std::optional<LiveRun> active_run(const config::Config& config);

// Nothing if no daemon watches this board, or it cannot be asked.
std::optional<Throttling> throttling_in_daemon(const config::Config& config);

// Returns once the load has ended. False if no run was active.
bool stop_active_run(const config::Config& config);

}  // namespace jetwatt
