#pragma once

// `stop`, `status` and `metrics` must reach a running jetwatt although its configuration file has since been broken,
// deleted or given another `socket`. So a running jetwatt tells its paths to whoever names the same file and flags.
// It does so on an abstract socket, which needs no path itself and takes no requests.

#include "daemon/config/config.hpp"
#include "daemon/os/loop.hpp"

namespace jetwatt {

class DiscoveryServer {
 public:
  // `config` must outlive this object. It does nothing if another jetwatt with that configuration answers already.
  DiscoveryServer(Loop& loop, const config::Config& config);

 private:
  std::optional<ReadWaiter> listener_;
};

// The configuration with the socket at which a jetwatt listens, if one does. If the file is bad, this warns and goes
// on without it. As every start does, it puts back the clocks of a killed search. It throws the file's InputError only
// if nothing listens and `needs_file_otherwise` is set.
config::Config config_for_control(const config::Overrides& overrides, bool needs_file_otherwise);

}  // namespace jetwatt
