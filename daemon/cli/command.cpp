#include "daemon/cli/command.hpp"

#include <fmt/core.h>

#include "daemon/settings/board_settings.hpp"
#include "daemon/store/history/history.hpp"
#include "files/ownership.hpp"

namespace jetwatt::cli {

std::optional<std::string> Arguments::text(const std::string& option) const {
  return get(option, config::as_text);
}

config::Config Arguments::config() const {
  auto loaded = config::load_config(overrides());
  undo_killed_search(loaded);
  return loaded;
}

config::Config Arguments::history_config() const {
  auto loaded = config();
  if (config::is_barred_from_system_state(loaded) && !History::exists_in(loaded.state_dir)) {
    throw std::runtime_error(
        fmt::format("cannot use jetwatt's history in {}: {}", config::kSystemStateDir, kJoinGroupRemedy));
  }
  return loaded;
}

config::Overrides Arguments::overrides() const {
  return {text("--config"), text("--root"),   text("--state-dir"),
          text("--socket"), text("--worker"), get("--listen", config::parse_endpoint)};
}

}  // namespace jetwatt::cli
