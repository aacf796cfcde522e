#include "daemon/report/html/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace jetwatt::report {
namespace {

// Paths are in whole steps of a square of this side, which keeps them short.
constexpr double kChartSide = 4000;

double round_step(double least) {
  const double decade = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * decade >= least) return factor * decade;
  }
  return 10 * decade;
}

// A title ends with its unit, after a comma: "Power, W".
std::string_view unit_in(std::string_view title) {
  if (title.find(" a second") != std::string_view::npos) return "a second";
  const auto comma = title.rfind(", ");
  return comma == std::string_view::npos || title.ends_with("stacked") ? "" : title.substr(comma + 2);
}

}  // namespace

Axis value_axis(double low, double high, double unit) {
  const double range = std::max(high - low, high == 0 ? unit : std::abs(high) * 0.02);
  const double step = round_step(range / unit / 5) * unit;
  const double first = std::floor(low / step);
  const double steps = std::max(1.0, std::ceil(high / step + 0.02) - first);
  const int decimals = std::max(0, static_cast<int>(std::ceil(-std::log10(step / unit) - 1e-6)));
  Axis axis{.low = first * step, .high = (first + steps) * step, .unit = unit};
  for (int i = 0; i <= steps; ++i)
    axis.ticks.push_back({(first + i) * step, fmt::format("{:.{}f}", (first + i) * step / unit, decimals)});
  return axis;
}

Axis time_axis(double seconds) {
  Axis axis{0, std::max(seconds, 1e-3)};
  const bool hours = seconds > 5 * 3600;
  const bool minutes = seconds > 5 * 60;
  const double unit = hours ? 3600 : minutes ? 60 : 1;
  const double step = round_step(axis.high / unit / 10);
  for (int i = 0; i * step * unit <= axis.high; ++i)
    axis.ticks.push_back({i * step * unit, fmt::format("{:g} {}", i * step, hours ? "h" : minutes ? "min" : "s")});
  return axis;
}

Axis clock_axis(const AxisClock& clock, double seconds) {
  constexpr double kDay = 86400;
  constexpr double kMostTicks = 6;
  constexpr std::array<double, 17> kSteps{1,   2,    5,    15,   30,    60,    120,   300,  600,
                                          900, 1800, 3600, 7200, 10800, 14400, 21600, 43200};
  Axis axis{0, std::max(seconds, 1e-3)};
  const double least = axis.high / kMostTicks;
  const auto found = std::lower_bound(kSteps.begin(), kSteps.end(), least);
  const double step = found != kSteps.end() ? *found : kDay * std::ceil(least / kDay);
  const double start = clock.start_timestamp_seconds + clock.zone.seconds_ahead_of_utc;
  const double first = std::ceil(start / step) * step;
  for (int i = 0; i <= kMostTicks && first + i * step <= start + axis.high; ++i) {
    const double at = first + i * step;
    const char* format = std::fmod(at, kDay) == 0 ? "%b %d" : step < 60 ? "%T" : "%R";
    axis.ticks.push_back({at - start, calendar_words(format, at) + (i == 0 ? " " + clock.zone.name : "")});
  }
  axis.long_labels = true;
  axis.clock = clock;
  return axis;
}

std::string moment_words(const Axis& time, double seconds) {
  if (!time.clock) return duration(std::max(seconds, 0.0));
  const auto& [start, zone] = *time.clock;
  return calendar_words("%b %d %T ", std::round(start + seconds) + zone.seconds_ahead_of_utc) + zone.name;
}

Prefix prefix_for(double value) {
  return value >= 1e12 ? Prefix{1e12, "T"} : value >= 1e9 ? Prefix{1e9, "G"} : Prefix{1e6, "M"};
}

std::string series_colour(std::size_t index) {
  return fmt::format("c{}", index % 8);
}

void Chart::draw(const std::string& style, const Strokes& strokes) {
  std::string path;
  for (const auto& stroke : strokes) {
    char command = 'M';
    for (const auto& point : stroke) {
      path += fmt::format("{}{},{}", std::exchange(command, ' '), std::lround(x_.ratio(point.x) * kChartSide),
                          std::lround((1 - y_.ratio(point.y)) * kChartSide));
    }
  }
  if (!path.empty()) paths_ += element(fmt::format("path class='{}' d='{}'", style, path));
}

void Chart::key(const std::string& style, const std::string& label, const std::string& remark, std::string_view data) {
  legend_ += element(data.empty() ? "span" : fmt::format("span {}", data),
                     element(fmt::format("i class='{}'", style)) + label + " " + element("small", remark));
}

void Chart::dot(const std::string& colour, ChartPoint point, const std::string& tip, const std::string& label) {
  const double x = 100 * x_.ratio(point.x);
  const double y = 100 * (1 - y_.ratio(point.y));
  marks_ +=
      element(fmt::format("circle class='{}' cx='{:.2f}%' cy='{:.2f}%' r='{}'", colour, x, y, label.empty() ? 4 : 6),
              element("title", tip));
  if (label.empty()) return;
  marks_ += element(fmt::format("text class='label' x='{:.2f}%' y='{:.2f}%' dy='-10' text-anchor='{}'", x, y,
                                x > 50 ? "end" : "start"),
                    label);
}

void Chart::peak(ChartPoint point, const std::string& words) {
  marks_ += element(fmt::format("circle class='peak' cx='{:.4f}%' cy='{:.2f}%' r='4'", 100 * x_.ratio(point.x),
                                100 * (1 - y_.ratio(point.y))));
  legend_ = element("span class='peak'", element("i") + words) + legend_;
}

void Chart::boundary(double x) {
  marks_ += element(fmt::format("line class='boundary' x1='{0:.4f}%' x2='{0:.4f}%' y2='100%'", 100 * x_.ratio(x)));
}

Html Chart::figure(std::string_view id, const std::string& title) const {
  Html axes;
  for (const auto& tick : y_.ticks) {
    const double y = 100 * (1 - y_.ratio(tick.value));
    axes += element(fmt::format("line x2='100%' y1='{0:.2f}%' y2='{0:.2f}%'", y));
    axes += element(fmt::format("text x='-7' y='{:.2f}%' dy='4' text-anchor='end'", y), tick.label);
  }
  Html x_labels;
  for (std::size_t i = 0; i < x_.ticks.size(); ++i) {
    const bool minor = x_.ticks.size() > (x_.long_labels ? 3U : 6U) && i % 2 == 1;  // A phone leaves it out.
    x_labels += element(fmt::format("text{} x='{:.2f}%' y='100%' dy='15' text-anchor='middle'",
                                    minor ? " class='minor'" : "", 100 * x_.ratio(x_.ticks[i].value)),
                        x_.ticks[i].label);
  }
  if (!x_.title.empty()) axes += element("text x='50%' y='100%' dy='32' text-anchor='middle'", x_.title);
  const Html drawing =
      element(fmt::format("svg viewBox='0 0 {0:.0f} {0:.0f}' preserveAspectRatio='none'", kChartSide), paths_);
  const Html layers = element("svg", axes + element("g class='unzoomed'", x_labels + drawing)) +
                      element("div class='marks'", element("svg", marks_));
  const std::string plot = fmt::format("div class='plot' tabindex='0' data-low='{:g}' data-high='{:g}' data-unit='{}'",
                                       y_.low / y_.unit, y_.high / y_.unit, Html(unit_in(title)).source());
  return element(id.empty() ? "figure" : fmt::format("figure id='{}'", id),
                 element("figcaption", element("b", title) + legend_) + element(plot, layers)) +
         Html::markup("\n");
}

}  // namespace jetwatt::report
