#pragma once

#include "daemon/service/control_client.hpp"

namespace jetwatt {

struct SweptCommand;

// Runs a plan in this process, with `swept`, if given, in place of its loads. With `listen`, /metrics is served
// meanwhile.
RunResult run_locally(const config::Config& config, const Plan& plan, const std::optional<config::Endpoint>& listen,
                      const OnProgress& on_progress, const SweptCommand* swept);

}  // namespace jetwatt
