#include "daemon/store/restart_block.hpp"

#include <fmt/core.h>

#include <map>

#include "daemon/store/history/run_reader.hpp"

namespace jetwatt {
namespace {

// A run's number and the second of its start: numbers begin again with a new history.
using Restart = std::pair<std::int64_t, std::int64_t>;
enum class RestartState { kNew, kBlocking, kAcknowledged };
using Restarts = std::map<Restart, RestartState>;

// The file only grows, by lines like "held 12 1767225600", so a power cut can spoil no more than its last line.
Restarts open_restarts(const config::Config& config) {
  Restarts restarts;
  for (const auto& run : open_history(config).cut_off_by_restart()) {
    restarts[{run.id.value_or(0), static_cast<std::int64_t>(run.start_timestamp_seconds)}] = RestartState::kNew;
  }
  const std::string lines = StateFolder(config.state_dir).read(StateFolder::kRestarts);
  for (const auto line : text::split(lines, '\n')) {
    const auto words = text::words(line);
    if (words.size() != 3) continue;
    const auto id = text::parse_integer(words[1]);
    const auto start = text::parse_integer(words[2]);
    if (!id || !start) continue;
    auto& state = restarts[{*id, *start}];
    state = std::max(state, words[0] == "acknowledged" ? RestartState::kAcknowledged : RestartState::kBlocking);
  }
  std::erase_if(restarts, [](const auto& entry) { return entry.second == RestartState::kAcknowledged; });
  return restarts;
}

void append_restart(const config::Config& config, std::string_view state, const Restart& restart) {
  StateFolder(config.state_dir)
      .append(StateFolder::kRestarts, fmt::format("\n{} {} {}", state, restart.first, restart.second));
}

}  // namespace

std::optional<Warning> restart_block(const config::Config& config) {
  const auto restarts = open_restarts(config);
  if (restarts.empty()) return std::nullopt;
  const auto id = restarts.rbegin()->first.first;
  return Warning{"restart_hold", fmt::format("the board restarted during run {}, so scheduled runs are blocked", id),
                 fmt::format("see `jetwatt show {}` and check the supply, then run `jetwatt acknowledge`", id)};
}

std::optional<Warning> record_restart_block(const config::Config& config) {
  for (const auto& entry : open_restarts(config)) {
    if (entry.second != RestartState::kNew) continue;
    log_failure(Priority::kWarning, "the next run tries again", [&] { append_restart(config, "held", entry.first); });
  }
  return restart_block(config);
}

std::vector<std::int64_t> acknowledge_restarts(const config::Config& config) {
  std::vector<std::int64_t> ids;
  for (const auto& [restart, state] : open_restarts(config)) {
    append_restart(config, "acknowledged", restart);
    ids.push_back(restart.first);
  }
  return ids;
}

}  // namespace jetwatt
