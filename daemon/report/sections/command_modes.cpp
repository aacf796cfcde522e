// The user's command in each power mode.

#include <fmt/format.h>

#include <algorithm>

#include "daemon/analysis/explain/curve.hpp"
#include "daemon/report/sections/sections.hpp"
#include "daemon/report/words.hpp"
#include "text/strings.hpp"

namespace jetwatt::report {
namespace {

using ModeCost = std::optional<double>(const CommandPoint&);

// A run that was cut off has stored none.
std::vector<CommandPoint> mode_points(const RunResult& run) {
  const auto stored = points_in<CommandPoint>(run.curve);
  return stored.empty() ? command_curve_of(run) : stored;
}

Row mode_row(const PhaseResult& phase, const std::vector<CommandPoint>& curve) {
  constexpr std::size_t kNameColumns = 17;
  Row row{clip(phase.name, kNameColumns)};
  const auto point = std::ranges::find(curve, phase.name, &CommandPoint::phase);
  if (point == curve.end() || point->failed) {
    row.push_back(aside(phase.skipped          ? "skipped"
                        : point == curve.end() ? "not finished"
                        : phase.exit_status    ? fmt::format("failed, with exit status {}", *phase.exit_status)
                                               : "failed"));
    if (point != curve.end()) row.back().tone = Tone::kBad;
    return row;
  }
  const auto tone = [](bool best) { return best ? Tone::kGood : Tone::kPlain; };
  row.insert(row.end(), {{figure(point->seconds, 1) + " s", tone(point->fastest && !point->item)},
                         watts(point->watts),
                         {scaled(point->joules, "J"), tone(point->best && !point->item)}});
  if (point->item) {
    row.emplace_back(items_a_second(point->items_per_second), tone(point->fastest));
    row.emplace_back(scaled(point->joules_each, "J"), tone(point->best));
  }
  const auto throttled = point->throttled_seconds;
  row.emplace_back(throttled > 0 ? duration(*throttled)
                   : throttled   ? "no"
                                 : "-",
                   throttled > 0 ? Tone::kWarning : Tone::kPlain);
  return row;
}

std::string mode_figures(const CommandPoint& point) {
  if (!point.item)
    return fmt::format("{} s and {} for the whole command", figure(point.seconds, 1), scaled(point.joules, "J"));
  return fmt::format("{} {}/s and {} each", items_a_second(point.items_per_second), *point.item,
                     scaled(point.joules_each, "J"));
}

void add_best_mode(Printer& page, const RunResult& run, const char* title, bool CommandPoint::*mark, ModeCost* cost) {
  constexpr double kTieRatio = 1.02;
  auto curve = mode_points(run);
  std::erase_if(curve, [&](const CommandPoint& point) { return !fits_budget(run, point); });
  const auto best = std::ranges::find_if(curve, mark);
  if (best == curve.end()) return;
  std::string line = best->phase + ", with " + mode_figures(*best);
  if (const auto budget = given_budget_watts(run)) line += ", within the budget of " + watts(budget);
  std::vector<std::string> ties;
  for (const auto& point : curve) {
    if (!(point.*mark) && cost(point) && cost(point) <= cost(*best).value_or(0) * kTieRatio)
      ties.push_back(point.phase);
  }
  if (!ties.empty()) line += ". Within 2 % of it, which may be chance: " + text::join(ties, ", ");
  page.paragraph({title, Tone::kStrong}, line);
}

Html mode_chart(const std::vector<CommandPoint>& curve, ModeCost* cost, bool CommandPoint::*mark, const char* quantity,
                const char* unit, const char* label) {
  std::vector<std::pair<const CommandPoint*, ChartPoint>> dots;
  ChartPoint most;
  for (const auto& point : curve) {
    const auto value = cost(point);
    if (!point.watts || !value) continue;
    dots.emplace_back(&point, ChartPoint{*point.watts, *value});
    most = {std::max(most.x, *point.watts), std::max(most.y, *value)};
  }
  if (dots.empty()) return {};
  const Prefix prefix = most.y < 1 ? Prefix{1e-3, "m"} : Prefix{};
  Axis power = value_axis(0, most.x);
  power.title = "Module power, W";
  Chart chart(power, value_axis(0, most.y * 1.05, prefix.unit));
  for (const auto& [point, at] : dots) {
    const auto tip = fmt::format("{}: {} at {}", point->phase, scaled(at.y, unit), watts(at.x));
    chart.dot(point->*mark ? "good" : "c0", at, tip, point->*mark ? label : "");
  }
  const auto& item = curve.front().item;
  return chart.figure(
      "", fmt::format("{} for {}, {}{}", quantity, item ? "each " + *item : "the whole command", prefix.symbol, unit));
}

}  // namespace

std::optional<std::string> command_modes_answer(const RunResult& run) {
  auto curve = points_in<CommandPoint>(run.curve);
  std::erase_if(curve, [&](const CommandPoint& point) { return !fits_budget(run, point); });
  const auto fastest = std::ranges::find_if(curve, &CommandPoint::fastest);
  const auto thriftiest = std::ranges::find_if(curve, &CommandPoint::best);
  if (fastest == curve.end()) return std::nullopt;
  const auto budget = given_budget_watts(run);
  const std::string lead = (budget ? fmt::format("Within {}, use ", watts(budget)) : "Use ") + fastest->phase;
  if (thriftiest == fastest)
    return fmt::format("{}: it is the fastest and takes the least energy, with {}.", lead, mode_figures(*fastest));
  if (thriftiest == curve.end()) {
    const std::string speed = fastest->item ? items_a_second(fastest->items_per_second) + ' ' + *fastest->item + "/s"
                                            : figure(fastest->seconds, 1) + " s for the whole command";
    const auto doubt = doubt_about_least_energy(run, points_in<CommandPoint>(run.curve));
    return fmt::format("{} for speed, with {}. The energy is unknown{}.", lead, speed, doubt ? ", as " + *doubt : "");
  }
  const std::string words = fmt::format("{} for speed, with {}.", lead, mode_figures(*fastest));
  return fmt::format("{} Use {} for the least energy, with {}.", words, thriftiest->phase, mode_figures(*thriftiest));
}

void add_command_modes(Printer& page, const RunResult& run) {
  constexpr std::size_t kItemColumns = 9;
  if (run.phases.empty()) return;
  const auto curve = mode_points(run);
  const auto ran = std::find_if(run.phases.begin(), run.phases.end(), [](const auto& phase) { return !phase.skipped; });
  const bool pinned = ran != run.phases.end() && ran->conditions.clocks_pinned == true;
  page.heading(fmt::format("The command by power mode, at {} clocks", pinned ? "pinned" : "dynamic"));
  if (run.command) page.paragraph("  Command: ", run.command->line);

  std::vector<std::string> columns{"Mode", "Time", "Power", "Energy", "Throttled"};
  if (const auto counted = std::ranges::find_if(curve, [](auto& point) { return point.item.has_value(); });
      counted != curve.end())
    columns.insert(columns.end() - 1, {clip(*counted->item, kItemColumns) + "/s", "Each"});
  std::vector<Row> rows{titles(columns)};
  for (const auto& phase : run.phases) rows.push_back(mode_row(phase, curve));
  page.table('l' + std::string(columns.size() - 1, 'r'), rows);

  page.gap();
  add_best_mode(page, run, "Best for speed: ", &CommandPoint::fastest, time_cost);
  add_best_mode(page, run, "Best for energy: ", &CommandPoint::best, energy_cost);
  for (const auto& phase : run.phases) {
    if (phase.throttled_seconds > 0)
      page.paragraph({"Throttled: ", Tone::kWarning}, phase.name + ", " + throttled_by(throttle_causes(phase)));
    if (phase.skipped) page.paragraph({"Skipped: ", Tone::kWarning}, phase.name + ": " + phase.skipped->words());
  }
}

Html command_mode_charts(const RunResult& run, const Timeline&) {
  const auto curve = mode_points(run);
  const Html charts = mode_chart(curve, time_cost, &CommandPoint::fastest, "Time", "s", "fastest") +
                      mode_chart(curve, energy_cost, &CommandPoint::best, "Energy", "J", "least energy");
  return charts.empty() ? charts : element("div class='pair'", charts);
}

}  // namespace jetwatt::report
