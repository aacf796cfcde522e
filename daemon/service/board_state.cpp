#include "daemon/analysis/run_types.hpp"
#include "daemon/sampling/recording.hpp"
#include "daemon/service/service.hpp"
#include "daemon/settings/saved_mode.hpp"
#include "daemon/store/restart_block.hpp"

namespace jetwatt {

report::BoardState board_state(Board board, const config::Config& config, std::optional<LiveRun> run,
                               Throttling throttling) {
  // A run that changes the settings differs from the mode on purpose, and setting the mode again would disturb it.
  if (run && type_of(run->kind).changes_settings && board.mode && !board.mode->mismatches.empty()) {
    board.mode->mismatches.clear();
    board.mode->checked = false;
  }
  Recording recording;
  Recording::Subscription samples(recording, Instant());
  recording.observe(Instant(), board);
  return {std::move(board), samples.cut(Instant(Seconds(1))), config.run.budget_watts, std::move(run),
          std::move(throttling)};
}

std::vector<Warning> stored_warnings(const config::Config& config, const std::optional<LiveRun>& run) {
  std::vector<Warning> found;
  const bool sweeping = run && type_of(run->kind).changes_settings;
  if (!sweeping && has_abandoned_mode(config.root)) found.push_back(saved_mode_warning(config.root));
  try {
    if (const auto block = restart_block(config)) found.push_back(*block);
  } catch (const std::exception&) {
    // The board's status does not depend on the history, which this user may not be allowed to read.
  }
  return found;
}

namespace {

report::BoardState state_of(Service& service) {
  const auto* watch = service.watch();
  auto state = board_state(service.sampler().board(), service.config(), service.live(),
                           watch != nullptr ? watch->throttling() : Throttling{});
  const auto* recorder = service.recorder();
  const RecorderHealth health = recorder != nullptr ? recorder->health() : RecorderHealth{};
  state.ongoing_events = health.ongoing_events;
  if (!health.up) {
    state.other_warnings.push_back({"recorder_down",
                                    "the flight recorder cannot write, so the timelines will have a gap",
                                    "check its disk, and the daemon's log"});
  }
  return state;
}

std::optional<page::PastRequest> past_of(Service& service, double range_seconds) {
  if (service.watch() == nullptr) return std::nullopt;
  page::PastRequest request{service.config(), range_seconds, service.watch()->time()};
  if (const auto* recorder = service.recorder(); recorder != nullptr && recorder->health().up)
    request.uncommitted = recorder->uncommitted();
  return request;
}

}  // namespace

page::PageSource Service::page_source() {
  return {config_,
          [this] { return state_of(*this); },
          [this] { return watch_ ? watch_->recent_counts() : std::map<std::string, CountResult>{}; },
          [this] { return items_.recent_latency(now()); },
          stored_warnings,
          [this](double seconds) { return past_of(*this, seconds); }};
}

}  // namespace jetwatt
