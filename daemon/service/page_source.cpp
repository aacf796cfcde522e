#include "daemon/service/service.hpp"

namespace jetwatt {
namespace {

report::BoardState state_of(Service& service) {
  const auto* watch = service.watch();
  auto state = board_state(service.sampler().board(), service.config(), service.live(),
                           watch != nullptr ? watch->throttling() : Throttling{});
  if (const auto* recorder = service.recorder(); recorder != nullptr && !recorder->health().up) {
    state.other_warnings.push_back({"recorder_down",
                                    "the flight recorder cannot write, so the timelines will have a gap",
                                    "check its disk, and the daemon's log"});
  }
  return state;
}

std::optional<page::PastRequest> past_of(Service& service, double range_seconds) {
  if (service.watch() == nullptr) return std::nullopt;
  page::PastRequest request{service.config(), range_seconds, service.watch()->time()};
  if (const auto* recorder = service.recorder()) request.uncommitted = recorder->uncommitted();
  return request;
}

}  // namespace

page::PageSource Service::page_source() {
  return {config_, [this] { return state_of(*this); },
          [this] { return watch_ ? watch_->recent_counts() : std::map<std::string, CountResult>{}; }, stored_warnings,
          [this](double seconds) { return past_of(*this, seconds); }};
}

}  // namespace jetwatt
