// Draws one chart against time, and writes its values into the page for assets/charts.js.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "daemon/report/html/timeline.hpp"
#include "daemon/report/words.hpp"
#include "text/strings.hpp"

namespace jetwatt::report {
namespace {

constexpr std::size_t kMostMarkedPhases = 60;

// Adjacent columns of a trace, merged to what a chart can show before it is zoomed.
struct DrawnStep {
  double begin_seconds = 0;
  double end_seconds = 0;
  bool after_gap = false;
  Level level;
};
using DrawnSteps = std::vector<DrawnStep>;

DrawnSteps steps_of(const Trace& trace, const Axis& time) {
  const double width = time.high / Timeline::kDrawnColumns;
  DrawnSteps steps;
  for (std::size_t i = 0; i < trace.levels.size(); ++i) {
    const Column& column = (*trace.columns)[i];
    if (steps.empty() || column.after_gap || column.begin_seconds - steps.back().begin_seconds >= width)
      steps.push_back({.begin_seconds = column.begin_seconds, .after_gap = column.after_gap});
    steps.back().end_seconds = column.sample.end_seconds;
    steps.back().level.merge(trace.levels[i]);
  }
  return steps;
}

// Follows the means along each stretch of known steps, or else outlines the space between minima and maxima.
Strokes strokes_of(const DrawnSteps& steps, bool outline) {
  Strokes strokes;
  for (std::size_t first = 0, end = 1; first < steps.size(); first = end++) {
    if (!steps[first].level) continue;
    while (end < steps.size() && steps[end].level && !steps[end].after_gap) ++end;
    const auto along = [&](double Level::*member) {
      std::vector<ChartPoint> points{{steps[first].begin_seconds, steps[first].level.*member}};
      for (std::size_t i = first; i < end; ++i)
        points.push_back({(steps[i].begin_seconds + steps[i].end_seconds) / 2, steps[i].level.*member});
      points.push_back({steps[end - 1].end_seconds, steps[end - 1].level.*member});
      return points;
    };
    auto& stroke = strokes.emplace_back(along(outline ? &Level::max : &Level::mean));
    if (!outline) continue;
    const auto bottom = along(&Level::min);
    stroke.insert(stroke.end(), bottom.rbegin(), bottom.rend());
  }
  return strokes;
}

// "7.5 to 12.0", in multiples of `unit`.
std::string extremes_of(const Level& level, double unit) {
  if (!level) return "no data";
  const std::string low = signed_figure(level.min, unit);
  const std::string high = signed_figure(level.max, unit);
  return low == high ? low : low + " to " + high;
}

double highest_sum(const Traces& layers) {
  std::vector<double> sums(layers.front().levels.size());
  for (const auto& layer : layers) {
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += layer.levels[i].known_mean().value_or(0);
  }
  return std::ranges::max(sums);
}

// Puts a layer on top of those before it: its minimum becomes its floor and its maximum its ceiling.
DrawnSteps piled_on(std::vector<double>& tops, DrawnSteps layer) {
  tops.resize(layer.size());
  for (std::size_t i = 0; i < layer.size(); ++i) {
    Level& level = layer[i].level;
    if (!level) continue;
    level.min = tops[i];
    level.max = tops[i] += level.mean;
  }
  return layer;
}

// The attributes of a series' key. Spaces part the columns. A column is "mean", "mean,lowest,highest", or empty if
// it has no data. The script shows these figures as they are written here.
std::string series_data(const Trace& trace, const Axis& y, bool with_extremes) {
  // Three digits are too few for an axis from 5.00 to 5.10 V.
  const int decimals = std::max(0, static_cast<int>(std::ceil(std::log10(100 * y.unit / (y.high - y.low)))));
  const auto written = [&](double value) {
    return y.low > 0 ? fmt::format("{:.{}f}", value / y.unit, std::max(decimals, 1)) : signed_figure(value, y.unit);
  };
  std::vector<std::string> columns;
  for (const Level& level : trace.levels) {
    std::string& column = columns.emplace_back(level ? written(level.mean) : "");
    if (!level || !with_extremes) continue;
    const std::string low = written(level.min);
    const std::string high = written(level.max);
    if (low != high) column += fmt::format(",{},{}", low, high);
  }
  return fmt::format("data-side='{}' data-values='{}'", trace.side, text::join(columns, " "));
}

// A sample of the recorder's older tiers is a minute or more long, and does not say when in it the peak came.
std::string peak_words(const HighestReading& peak, const Axis& time) {
  constexpr double kLongestMomentSeconds = 2;
  const std::string moment = moment_words(time, peak.begin_seconds);
  return fmt::format("peak {} {}", peak.zone.empty() ? watts(peak.value) : celsius(peak.value) + " (" + peak.zone + ")",
                     peak.seconds <= kLongestMomentSeconds
                         ? "at " + moment
                         : fmt::format("in the {} from {}", duration(peak.seconds), moment));
}

}  // namespace

Html draw_panel(Panel panel, const Axis& time, const std::vector<PhaseSpan>& phases) {
  const auto unknown = [](const Trace& trace) { return !trace.whole; };
  for (Traces* traces : {&panel.limits, &panel.stacked, &panel.shades}) std::erase_if(*traces, unknown);
  if (std::ranges::all_of(panel.lines, unknown) && panel.stacked.empty()) return {};
  if (!panel.names_missing_lines) std::erase_if(panel.lines, unknown);
  Level range;
  for (const Traces* traces : {&panel.lines, &panel.limits}) {
    for (const auto& trace : *traces) range.merge(trace.whole);
  }
  if (!panel.stacked.empty()) range.max = std::max(range.max, highest_sum(panel.stacked));
  if (panel.prefixed_unit != nullptr) {
    const Prefix prefix = prefix_for(range.max);
    panel.unit = prefix.unit;
    panel.title += fmt::format(", {}{}", prefix.symbol, panel.prefixed_unit);
  }

  Chart chart(time, value_axis(panel.from_zero ? std::min(range.min, 0.0) : range.min, range.max, panel.unit));
  for (auto& trace : panel.shades) {
    for (auto& level : trace.levels) level = {level.seconds, 0, chart.y().low, chart.y().high};
    chart.draw(trace.colour + " shade", strokes_of(steps_of(trace, time), true));
  }
  std::vector<double> tops;
  for (const auto& trace : panel.stacked) {
    chart.draw(trace.colour + " area", strokes_of(piled_on(tops, steps_of(trace, time)), true));
    chart.key(trace.colour + " area", trace.label, "mean " + signed_figure(trace.whole.mean, panel.unit),
              series_data(trace, chart.y(), false));
  }
  const auto draw_line = [&](const Trace& trace, const char* style, bool with_band) {
    const DrawnSteps steps = steps_of(trace, time);
    if (with_band) chart.draw(trace.colour + " band", strokes_of(steps, true));
    chart.draw(trace.colour + style, strokes_of(steps, false));
    chart.key(trace.colour + style, trace.label, extremes_of(trace.whole, panel.unit),
              series_data(trace, chart.y(), with_band));
  };
  for (const auto& trace : panel.lines) draw_line(trace, " line", true);
  for (const auto& trace : panel.limits) draw_line(trace, " dashed", false);
  for (const auto& trace : panel.shades)
    chart.key(trace.colour + " shade", trace.label, "", series_data(trace, {}, false));
  if (phases.size() <= kMostMarkedPhases) {
    for (std::size_t i = 1; i < phases.size(); ++i) chart.boundary(phases[i].begin_seconds);
  }
  if (const auto& peak = panel.peak)
    chart.peak({std::max(0.0, peak->begin_seconds + peak->seconds / 2), peak->value}, peak_words(*peak, time));
  return chart.figure(panel.id, panel.title);
}

Html strip_of(const std::vector<NamedSpan>& spans, const Axis& time) {
  if (spans.size() < 2) return {};
  std::vector<std::string> names;
  Html caption;
  Html boxes;
  for (const auto& span : spans) {
    const auto index = static_cast<std::size_t>(std::ranges::find(names, span.name) - names.begin());
    const Html label = element("b", std::to_string(index + 1)) + element("span", span.name);
    if (index == names.size()) {
      names.push_back(span.name);
      caption += element("span", label);
    }
    boxes += element(fmt::format("div style='--from:{:.4f}%;--to:{:.4f}%'", 100 * time.ratio(span.begin_seconds),
                                 100 * time.ratio(span.end_seconds)),
                     label);
  }
  return element("figure id='phase-strip'",
                 element("figcaption", caption) + element("div class='plot' aria-hidden='true'",
                                                          element("div class='marks'", element("div", boxes))));
}

Html strip_of(const std::vector<PhaseSpan>& phases, const RunResult& run, const Axis& time) {
  if (phases.size() > kMostMarkedPhases)
    return element("p class='note'", fmt::format("The {} phases are too many to mark.", phases.size()));
  std::vector<NamedSpan> spans;
  for (const auto& span : phases) {
    if (span.phase < run.phases.size())
      spans.push_back({run.phases[span.phase].name, span.begin_seconds, span.end_seconds});
  }
  return strip_of(spans, time);
}

Html time_data(const Axis& time, const std::vector<const std::vector<Column>*>& sides) {
  std::vector<std::string> lists;
  for (const auto* columns : sides) {
    std::vector<std::string> times;
    for (const Column& column : *columns) {
      times.push_back(fmt::format("{:.2f},{:.2f}{}", column.begin_seconds, column.sample.end_seconds,
                                  column.after_gap ? ",1" : ""));
    }
    lists.push_back(text::join(times, " "));
  }
  std::string opening = fmt::format("p class='note' id='time-data' data-seconds='{:.3f}' data-columns='{}'", time.high,
                                    text::join(lists, ";"));
  if (const auto& clock = time.clock) {
    opening += fmt::format(" data-start='{:.3f}' data-zone='{}' data-ahead='{:.0f}'", clock->start_timestamp_seconds,
                           clock->zone.name, clock->zone.seconds_ahead_of_utc);
  }
  return element(opening,
                 "Point at a chart or touch it to read its values. To zoom, drag across it with the mouse, or touch it "
                 "and press +. With the keyboard, use Tab, the arrows, + and −.");
}

}  // namespace jetwatt::report
