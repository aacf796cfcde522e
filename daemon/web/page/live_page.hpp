#pragma once

// The page that the daemon serves at "/". It draws what it is given, which must have passed through made_public().

#include <string>
#include <vector>

#include "daemon/model/event.hpp"
#include "daemon/report/board_view.hpp"
#include "daemon/report/html/html.hpp"

namespace jetwatt::page {

// What is known without the disk.
struct LivePresent {
  report::BoardView view;
  std::map<std::string, CountResult> counts;  // Of the last few seconds.
  double timestamp_seconds = 0;
  Latency latency;  // Of the last minute.
};

// What the flight recorder has of one range of time.
struct LivePast {
  static constexpr std::size_t kMostEvents = 10000;
  static constexpr std::size_t kMostRunEvents = 100;  // Each of them is read in full.

  std::vector<std::string> notes;  // Such as why a part is missing.
  report::Html charts;
  std::optional<std::vector<Event>> events;  // Oldest first. Unset if they could not be read.
  bool simulated = false;
};

// The newest runs, whatever the range.
struct LiveHistory {
  static constexpr std::size_t kMostRuns = 20;

  std::string note;                            // Why some or all are missing.
  std::optional<std::vector<RunResult>> runs;  // Newest first. Unset if they could not be read.
};

// The three parts of the page, each of which its script refreshes at a pace of its own.
report::Html present_html(const LivePresent& present);
report::Html past_html(const LivePast& past, double range_seconds);
report::Html history_html(const LiveHistory& history);
std::string live_page(const LivePresent& present, const report::Html& past_and_history);

// The live page has no login. These take out what only a user of the board may see.

// Without the private detail of its notes, its command line, and the name of the user's program or file.
RunResult made_public(RunResult run);
// Likewise, and without the private detail of its warnings and the names of the GPU's processes.
report::BoardState made_public(report::BoardState state);

}  // namespace jetwatt::page
