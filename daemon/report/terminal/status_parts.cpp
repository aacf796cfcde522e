#include "daemon/report/terminal/status_parts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "daemon/report/run_report.hpp"
#include "daemon/report/words.hpp"

namespace jetwatt::report {
namespace {

using Moment = RecentBoards::Moment;

struct HistoryRow {
  const char* label;
  std::optional<double> Moment::*member;
  std::string (*show)(std::optional<double>);
  bool from_zero;
  double least_span;  // Keeps noise from filling the height.
};

constexpr HistoryRow kTraces[] = {{"power", &Moment::module_watts, watts, true, 1},
                                  {"hottest", &Moment::hottest_celsius, celsius, false, 10},
                                  {"gpu load", &Moment::gpu_ratio, percent, true, 1}};
constexpr std::size_t kColumnsBesideTrace = 36;

}  // namespace

void RecentBoards::add(const Board& board) {
  constexpr std::size_t kMostMoments = 300;
  const auto* zone = board.hottest_zone();
  moments.push_back({board.module_watts(), zone != nullptr ? std::optional(zone->celsius) : std::nullopt,
                     board.gpu_load_ratio(), board.overcurrent_events});
  if (moments.size() > kMostMoments) moments.pop_front();
}

std::map<std::string, double> RecentBoards::earlier_alarm_events() const {
  // The alarms' counters advance in batches, so a look at the last refresh alone would flicker.
  constexpr double kAlarmSeconds = 10;
  if (moments.empty()) return {};
  const auto back = static_cast<std::size_t>(std::ceil(kAlarmSeconds / interval_seconds)) + 1;
  return moments[moments.size() - std::min(back, moments.size())].alarm_events;
}

Cell gauge(const Page& page, const Figure& figure) {
  return figure.ratio ? bar(*figure.ratio, page.columns() < 100 ? 8 : 16, figure.tone) : "";
}

std::string value_and_remark(const Figure& figure) {
  return figure.remark.empty() ? figure.value : figure.value + ", " + figure.remark;
}

std::string without_unit(const std::string& value) {
  return value.substr(0, value.find(' '));
}

void add_status_head(Page& page, const BoardView& view) {
  const auto& run = view.state.run;
  page.heading(view.title);
  if (view.state.board.simulated()) page.paragraph({kSimulatedNotice, Tone::kWarning});
  if (run) page.paragraph({"Running: ", Tone::kGood}, run->plan + ", " + progress_line(*run));
}

void add_warning(Page& page, const Warning& warning) {
  page.paragraph({"Warning: ", Tone::kBad}, warning.with_remedy());
}

std::vector<Row> budget_rows(const Page& page, const BoardView& view) {
  std::vector<Row> rows;
  for (const Figure& power : view.power) {
    const Cell title{power.name + ' ' + (power.value.empty() ? "(no total)" : power.value), Tone::kStrong};
    rows.push_back({rows.empty() ? title : "", gauge(page, power), power.remark});
  }
  return rows;
}

std::vector<Row> core_rows(const Page& page, const BoardView& view, const Cell& label) {
  constexpr std::size_t kColumnsBesideCores = 16;
  const std::size_t in_a_row =
      std::max<std::size_t>((std::max(page.columns(), kColumnsBesideCores) - kColumnsBesideCores) / 4, 1);
  std::vector<Row> rows;
  std::size_t listed = 0;
  for (const Figure& core : view.cores) {
    if (listed++ % in_a_row == 0) rows.push_back({rows.empty() ? label : "", ""});
    std::string& line = rows.back().back().text;
    line += fmt::format("{:>{}}", core.value.empty() ? "-" : without_unit(core.value), line.empty() ? 3 : 4);
  }
  return rows;
}

History recent_history(const Page& page, const RecentBoards& recent) {
  if (recent.moments.empty() || page.columns() <= kColumnsBesideTrace) return {};
  const std::size_t columns = page.columns() - kColumnsBesideTrace;
  const std::size_t count = std::min(columns, recent.moments.size());
  std::vector<Row> rows;
  for (const auto& trace : kTraces) {
    std::vector<std::optional<double>> values(columns - count);
    Level range;
    for (std::size_t i = recent.moments.size() - count; i < recent.moments.size(); ++i)
      range.merge(Level::steady(values.emplace_back(recent.moments[i].*trace.member), 1));
    if (!range) continue;
    const double bottom = trace.from_zero ? 0 : range.min;
    const std::string least = trace.show(range.min);
    const std::string most = trace.show(range.max);
    rows.push_back({trace.label, sparkline(values, bottom, std::max(range.max, bottom + trace.least_span)),
                    least == most ? least : fmt::format("{} to {}", least, most)});
  }
  return {"Last " + duration(static_cast<double>(count) * recent.interval_seconds), rows};
}

}  // namespace jetwatt::report
