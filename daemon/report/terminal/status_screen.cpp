// The dense form of `status --watch`, which fits 80 by 24 on the largest boards.

#include <fmt/core.h>

#include <algorithm>

#include "daemon/report/terminal/status_parts.hpp"

namespace jetwatt::report {
namespace {

constexpr std::size_t kLabelColumns = 10;

// Blank lines are left out when a screen is full, so they do not count.
std::size_t filled_rows(const std::string& text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text::split(text, '\n'), [](auto line) { return !line.empty(); }));
}

// To what is left of a row after its label.
std::string cut_to_row(const Page& page, const std::string& words, std::size_t label_columns = kLabelColumns) {
  const std::size_t room = std::max(page.columns(), label_columns + 1) - label_columns;
  return width(words) <= room ? words : clip(words, room - 1) + "…";
}

// Wraps between the parts, and leaves out the empty ones.
void add_row(Page& page, std::string_view label, const std::vector<std::string>& parts) {
  std::vector<Row> rows;
  for (const auto& part : parts) {
    if (part.empty()) continue;
    if (!rows.empty() && kLabelColumns + width(rows.back()[1].text) + 3 + width(part) <= page.columns()) {
      rows.back()[1] = rows.back()[1].text + "   " + part;
    } else {
      rows.push_back({{rows.empty() ? label : "", Tone::kStrong}, cut_to_row(page, part)});
    }
  }
  for (Row& row : rows) row[0].text.resize(kLabelColumns - 2, ' ');  // A table has two spaces between its columns.
  page.table("ll", rows, 0);
}

// Nothing if there are no words.
std::string labelled(const char* label, const std::string& words) {
  return words.empty() ? "" : label + words;
}

Page rail_pane(const Page& page, const BoardView& view) {
  std::vector<Row> rows;
  for (const auto& rail : view.rails) {
    if (!rail.is_limit) rows.push_back({rail.power.name, rail.power.value, rail.volts});
  }
  return page.pane("", "lrr", rows);
}

Page zone_pane(const Page& page, const BoardView& view) {
  constexpr std::size_t kInARow = 3;
  std::vector<Row> rows;
  for (const Figure& zone : view.zones) {
    if (rows.empty() || rows.back().size() == kInARow) rows.emplace_back();
    rows.back().emplace_back(zone.name + ' ' + without_unit(zone.value), zone.tone);
  }
  return page.pane("Temperature, °C" + labelled(", headroom ", without_unit(view.least_headroom)), "rrr", rows, 0);
}

void add_processor_row(Page& page, std::string_view label, const ProcessorFigures& processor) {
  add_row(page, label, {labelled("load ", processor.load.value), value_and_remark(processor.clock)});
}

// An active engine reads as in tegrastats: "vic 41%@729".
void add_engine_rows(Page& page, const BoardView& view) {
  std::vector<std::string> parts;
  std::vector<std::string> suspended;
  for (const auto& engine : view.engines) {
    const std::string load = engine.load.ratio ? without_unit(engine.load.value) + '%' : "on";
    if (engine.active) {
      parts.push_back(engine.name + ' ' + load + labelled("@", without_unit(engine.clock)));
    } else {
      suspended.push_back(engine.name);
    }
  }
  parts.push_back(labelled("off: ", text::join(suspended, " ")));
  add_row(page, "Engines", parts);
  if (!view.gpu_processes) return;
  std::vector<std::string> processes;
  for (const Figure& process : *view.gpu_processes)
    processes.push_back((process.name.empty() ? process.remark : process.name) + " " + process.value);
  add_row(page, "On GPU", {processes.empty() ? "no process" : text::join(processes, ", ")});
}

Page dense_body(const BoardView& view, const RecentBoards& recent, Terminal terminal) {
  Page page(terminal);
  if (view.state.board.power) page.table("lll", {budget_rows(page, view).front()}, 0);
  page.side_by_side(rail_pane(page, view), zone_pane(page, view));
  // The last trace's figures are short, which leaves room for the length of time.
  if (History history = recent_history(page, recent); !history.rows.empty()) {
    Cell& figures = history.rows.back().back();
    const std::string with_time = figures.text + ", " + text::lower(history.title);
    if (kLabelColumns + width(history.rows.back()[1].text) + 2 + width(with_time) <= page.columns())
      figures = with_time;
    page.table("lll", history.rows, 0);
  }
  add_processor_row(page, "GPU", view.gpu);
  add_processor_row(page, "CPU", view.cpu);
  page.table("ll", core_rows(page, view, {"Cores, %", Tone::kStrong}), 0);
  add_row(page, "Memory",
          {view.memory.value, labelled("swap ", view.swap.value), labelled("GPU ", view.gpu_memory.value)});
  add_processor_row(page, "EMC", view.emc);
  add_engine_rows(page, view);
  if (view.fan.value.empty()) {
    add_row(page, "Alarms", {view.alarms});
  } else {
    add_row(page, "Fan", {value_and_remark(view.fan), labelled("alarms ", view.alarms)});
  }
  return page;
}

// With their remedies if `rows` allow it, and otherwise one row each, as far as they go.
Page dense_warnings(const BoardView& view, Terminal terminal, std::size_t rows) {
  auto warnings = view.warnings;
  const bool unread = std::ranges::any_of(view.state.board.sources, [](const SourceHealth& source) {
    return !std::ranges::all_of(source.problems, &sensors::Problem::normal);
  });
  if (unread) warnings.push_back({.what = "some sensors cannot be read", .remedy = "`jetwatt status` lists them"});
  Page whole(terminal);
  for (const auto& warning : warnings) add_warning(whole, warning);
  if (filled_rows(whole.text()) <= rows) return whole;
  Page page(terminal);
  const std::size_t shown = warnings.size() <= rows ? warnings.size() : rows - 1;
  for (const auto& warning : std::span(warnings).first(shown))
    add_warning(page, {.what = cut_to_row(page, warning.words())});
  if (shown < warnings.size())
    add_warning(page,
                {.what = fmt::format("{} not shown here", warnings.size() - shown), .remedy = "run `jetwatt status`"});
  return page;
}

// Whole if `rows` allow it, or else the decision alone, or else one row of that.
std::string dense_answer(Answer answer, Terminal terminal, std::size_t rows) {
  if (filled_rows(answer_text(answer, terminal)) > rows) answer.sentences.resize(1);
  if (filled_rows(answer_text(answer, terminal)) > rows)
    answer.sentences.front() = cut_to_row(Page(terminal), answer.sentences.front(), 0);
  return answer_text(answer, terminal);
}

}  // namespace

std::string status_screen(const BoardView& view, const RecentBoards& recent, Terminal terminal) {
  const Terminal unscrolled{terminal.colour, terminal.columns};
  if (std::string full = status_text(view, recent, unscrolled); filled_rows(full) <= terminal.rows) return full;
  Page head(terminal);
  add_status_head(head, view);
  const Page body = dense_body(view, recent, terminal);
  const auto rows_left = [&](std::size_t taken) { return std::max(terminal.rows, taken + 1) - taken; };
  const std::size_t taken = filled_rows(head.text()) + filled_rows(body.text());
  const std::string answer = dense_answer(view.answer, terminal, rows_left(taken + view.warnings.size()));
  const Page warnings = dense_warnings(view, terminal, rows_left(taken + filled_rows(answer)));
  return answer + head.text() + warnings.text() + body.text();
}

}  // namespace jetwatt::report
