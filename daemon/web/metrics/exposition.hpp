#pragma once

#include "daemon/model/board.hpp"
#include "daemon/model/event.hpp"
#include "daemon/model/tally.hpp"
#include "daemon/web/metrics/run_totals.hpp"

namespace jetwatt::metrics {

// What only a running jetwatt knows.
struct Watched {
  std::optional<RecorderHealth> recorder;
  Throttling throttling;
  Tally tally;
};

// One scrape in Prometheus's text format.
std::string exposition(const Board& board, std::optional<double> user_budget_watts, const RunTotals& totals,
                       const std::optional<LiveRun>& live, const Watched& watched = {});

}  // namespace jetwatt::metrics
