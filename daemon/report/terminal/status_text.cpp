#include <fmt/core.h>

#include <algorithm>

#include "daemon/report/terminal/status_parts.hpp"
#include "text/strings.hpp"

namespace jetwatt::report {
namespace {

std::vector<Row> rail_rows(const Page& page, const BoardView& view) {
  std::vector<Row> rows;
  for (const auto& [power, volts, amperes, is_limit] : view.rails) {
    Row& row = rows.emplace_back(
        Row{is_limit && amperes.empty() ? aside(power.name) : power.name, power.value, volts, amperes});
    if (power.ratio) {
      row.insert(row.end(), {gauge(page, power), power.remark});
    } else if (!power.remark.empty()) {
      if (volts.empty() && amperes.empty()) row.erase(row.begin() + 2, row.end());
      row.push_back(aside(power.remark));
    }
  }
  return rows;
}

Page temperature_pane(const Page& page, const BoardView& view) {
  std::vector<Row> rows;
  for (const Figure& zone : view.zones) rows.push_back({zone.name, zone.value, gauge(page, zone), zone.remark});
  return page.pane("Temperature and headroom", "lrlr", rows);
}

Page activity_pane(const Page& page, const BoardView& view) {
  FigureList figures = view.clocks;
  figures.push_back(view.gpu.load);
  figures.insert(figures.end(), view.other_gpu_loads.begin(), view.other_gpu_loads.end());
  figures.insert(figures.end(), {view.cpu.load, view.emc.load, view.memory, view.swap, view.gpu_memory, view.fan});
  std::vector<Row> rows;
  for (const Figure& figure : figures) {
    if (figure.tone == Tone::kBad) {
      rows.push_back({figure.name, {figure.value, figure.tone}, figure.remark});
    } else if (!figure.value.empty()) {
      rows.push_back({figure.name, gauge(page, figure), value_and_remark(figure)});
    }
  }
  return page.pane("Clocks and load", "lll", rows);
}

Page engine_pane(const Page& page, const BoardView& view) {
  std::vector<Row> rows;
  for (const auto& engine : view.engines) {
    rows.push_back({engine.name, engine.active ? Cell("on", Tone::kGood) : Cell("off", Tone::kFaint), engine.load.value,
                    engine.clock, engine.awake});
  }
  return page.pane("Engines and time awake", "llrrr", rows);
}

Page process_pane(const Page& page, const BoardView& view) {
  constexpr std::size_t kMostShown = 10;
  if (!view.gpu_processes) return page.pane("", "", {});
  const FigureList& processes = *view.gpu_processes;
  std::vector<Row> rows;
  for (const Figure& process : std::span(processes).first(std::min(processes.size(), kMostShown)))
    rows.push_back({process.remark, clip(process.name, 16), process.value});
  if (processes.size() > kMostShown)
    rows.push_back({aside(fmt::format("and {} more in --json", processes.size() - kMostShown))});
  if (processes.empty()) rows.push_back({aside("none")});
  return page.pane("GPU processes", "rlr", rows);
}

// Files that fail for one reason share a line.
void add_problems(Page& page, const Board& board) {
  std::map<std::string, std::vector<std::string>> by_reason;
  std::size_t normal = 0;
  for (const auto& source : board.sources) {
    for (const auto& problem : source.problems) {
      if (problem.normal) {
        ++normal;
      } else {
        by_reason[problem.reason].push_back(problem.what);
      }
    }
  }
  if (normal > 0 || !by_reason.empty()) page.gap();
  for (const auto& [reason, files] : by_reason)
    page.paragraph({"Not read: ", Tone::kWarning}, text::join(files, ", ") + ": " + reason);
  if (normal == 0) return;
  page.paragraph({fmt::format("{} {} powered down or absent, as is normal; --json lists {}.", normal,
                              normal == 1 ? "sensor is" : "sensors are", normal == 1 ? "it" : "them"),
                  Tone::kFaint});
}

}  // namespace

std::string status_text(const BoardView& view, const RecentBoards& recent, Terminal terminal) {
  Page page(terminal);
  add_status_head(page, view);
  if (view.state.board.power) {
    page.gap();
    page.table("lll", budget_rows(page, view), 0);
    page.table("lrrrll", rail_rows(page, view));
  }
  if (!view.alarms.empty()) {
    page.paragraph({"  over-current events since boot  ", Tone::kFaint},
                   view.alarms + (view.throttling.front().tone == Tone::kGood ? "; not throttled" : ""));
  }
  page.side_by_side(temperature_pane(page, view), activity_pane(page, view));
  if (!view.cores.empty()) page.gap();
  page.table("ll", core_rows(page, view, {"Core load, %", Tone::kStrong}), 0);
  page.side_by_side(engine_pane(page, view), process_pane(page, view));
  const History history = recent_history(page, recent);
  if (!history.rows.empty()) page.heading(history.title);
  page.table("lll", history.rows);
  add_problems(page, view.state.board);
  if (!view.warnings.empty()) page.gap();
  for (const auto& warning : view.warnings) add_warning(page, warning);
  return answer_and_evidence(view.answer, page.text(), terminal);
}

}  // namespace jetwatt::report
