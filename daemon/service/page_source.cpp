#include "daemon/service/service.hpp"
#include "daemon/web/page/public_values.hpp"

namespace jetwatt {
namespace {

using report::made_public;

report::LivePresent present_of(Service& service) {
  report::LivePresent present{.board = service.sampler().board(),
                              .user_budget_watts = service.config().run.budget_watts,
                              .timestamp_seconds = wall_clock_seconds()};
  if (const auto live = service.live()) {
    present.run = made_public(*live);
    if (live->budget_watts) present.user_budget_watts = live->budget_watts;
  }
  if (const auto* watch = service.watch()) {
    present.throttling = watch->throttling();
    present.counts = watch->recent_counts();
  }
  present.warnings = warnings(present.board, present.user_budget_watts);
  for (const auto& fault : health_faults(present.board)) present.warnings.push_back({.what = fault});
  if (const auto* recorder = service.recorder(); recorder != nullptr && !recorder->health().up) {
    present.warnings.push_back({.what = "the flight recorder cannot write, so the timelines will have a gap",
                                .remedy = "check its disk, and the daemon's log"});
  }
  for (Warning& warning : present.warnings) {
    warning.what = made_public(warning.what);
    warning.remedy = made_public(warning.remedy);
  }
  return present;
}

std::optional<PastRequest> past_of(Service& service, double range_seconds) {
  if (service.watch() == nullptr) return std::nullopt;
  PastRequest request{service.config(), range_seconds, service.watch()->time()};
  if (const auto* recorder = service.recorder()) request.uncommitted = recorder->uncommitted();
  return request;
}

}  // namespace

PageSource Service::page_source() {
  return {config_, [this] { return present_of(*this); }, [this](double seconds) { return past_of(*this, seconds); }};
}

}  // namespace jetwatt
