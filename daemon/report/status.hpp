#pragma once

// The layouts of `status`.

#include <deque>

#include "daemon/report/board_view.hpp"

namespace jetwatt::report {

// What `status --watch` remembers of its refreshes.
struct RecentBoards {
  struct Moment {
    std::optional<double> module_watts;
    std::optional<double> hottest_celsius;
    std::optional<double> gpu_ratio;
    std::map<std::string, double> alarm_events;
  };

  // Forgets what no screen is wide enough to show.
  void add(const Board& board);
  std::map<std::string, double> earlier_alarm_events() const;

  double interval_seconds = 1;
  std::deque<Moment> moments;  // Oldest first.
};

std::string status_text(const BoardView& view, const RecentBoards& recent, Terminal terminal);
// The same for a screen that is redrawn. Where the terminal has too few rows for it, in a denser form.
std::string status_screen(const BoardView& view, const RecentBoards& recent, Terminal terminal);
std::string status_json(const BoardView& view);

}  // namespace jetwatt::report
