#pragma once

// The page that the daemon serves at "/". It draws what it is given, which must have passed through made_public().

#include <string>
#include <vector>

#include "daemon/analysis/diagnose/warnings.hpp"
#include "daemon/model/event.hpp"
#include "daemon/model/result.hpp"
#include "daemon/report/html/html.hpp"

namespace jetwatt::report {

// What is known without the disk.
struct LivePresent {
  Board board;
  std::optional<double> user_budget_watts;
  Throttling throttling;
  std::map<std::string, CountResult> counts;  // Of the last few seconds.
  std::vector<Warning> warnings;
  std::optional<LiveRun> run;
  double timestamp_seconds = 0;
};

// What was read from the disk for one range of time.
struct LivePast {
  static constexpr std::size_t kMostEvents = 100;
  static constexpr std::size_t kMostRuns = 20;

  std::vector<std::string> notes;  // Such as why a part is missing.
  Html charts;
  std::optional<std::vector<Event>> events;    // Oldest first. Unset if they could not be read.
  std::optional<std::vector<RunResult>> runs;  // Newest first. Likewise.
};

Html present_html(const LivePresent& present);
Html past_html(const LivePast& past, double range_seconds);
std::string live_page(const LivePresent& present, const Html& past);

}  // namespace jetwatt::report
