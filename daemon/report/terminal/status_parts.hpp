#pragma once

// What the full and the dense form of `status` share.

#include "daemon/report/board_view.hpp"

namespace jetwatt::report {

// The figure's bar, as wide as the page has room for, or nothing.
Cell gauge(const Page& page, const Figure& figure);
// "throttled, set to 918 MHz"
std::string value_and_remark(const Figure& figure);
// "41" of "41 %"
std::string without_unit(const std::string& value);

// The board, whether it is simulated, and the active run.
void add_status_head(Page& page, const BoardView& view);
void add_warning(Page& page, const Warning& warning);
std::vector<Row> budget_rows(const Page& page, const BoardView& view);
// Each core's load in percent, or "off", in as many rows as the page's width needs. The first begins with `label`.
std::vector<Row> core_rows(const Page& page, const BoardView& view, const Cell& label);

struct History {
  std::string title;  // "Last 44 s"
  std::vector<Row> rows;
};
History recent_history(const Page& page, const RecentBoards& recent);

}  // namespace jetwatt::report
