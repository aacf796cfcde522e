#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/report/html/html.hpp"
#include "daemon/report/words.hpp"

namespace jetwatt::report {

struct Tick {
  double value = 0;
  std::string label;
};

// How an axis of seconds tells the time of day.
struct AxisClock {
  double start_timestamp_seconds = 0;
  TimeZone zone;
};

struct Axis {
  double low = 0;
  double high = 1;
  std::vector<Tick> ticks;
  std::string title;
  double unit = 1;  // Its labels are multiples of this.
  bool long_labels = false;
  std::optional<AxisClock> clock;

  double ratio(double value) const { return (value - low) / (high - low); }
};

// Round figures that enclose the range, labelled in multiples of `unit`.
Axis value_axis(double low, double high, double unit = 1);
Axis time_axis(double seconds);
// The same from 0 to `seconds`, but labelled with the time of day, or the date.
Axis clock_axis(const AxisClock& clock, double seconds);
// A moment on either: "2 min 5 s", or "Apr 19 03:12:45 UTC".
std::string moment_words(const Axis& time, double seconds);

// The SI prefix that suits a value.
struct Prefix {
  double unit = 1;
  std::string symbol;
};
Prefix prefix_for(double value);

struct ChartPoint {
  double x = 0;
  double y = 0;
};

// Unbroken stretches. Nothing is drawn between them.
using Strokes = std::vector<std::vector<ChartPoint>>;

// The style sheet's class for a series.
std::string series_colour(std::size_t index);

// Inline SVG that stretches to any width while its text and lines keep their size. It is complete without a script.
// assets/charts.js adds the readout and the zoom, from the dots' tips and from the values that the keys carry.
class Chart {
 public:
  Chart(Axis x, Axis y) : x_(std::move(x)), y_(std::move(y)) {}

  // `style` is a colour's class and one of line, dashed, band, area and shade. The last three are filled outlines.
  void draw(const std::string& style, const Strokes& strokes);
  // `data` is the attributes that hold a series' values for charts.js.
  void key(const std::string& style, const std::string& label, const std::string& remark = "",
           std::string_view data = "");
  // `tip` is the dot's readout: what it stands for, and both of its values with their units.
  void dot(const std::string& colour, ChartPoint point, const std::string& tip, const std::string& label = "");
  // A ring on the chart, and `words` in its caption.
  void peak(ChartPoint point, const std::string& words);
  void boundary(double x);

  const Axis& y() const { return y_; }
  Html figure(std::string_view id, const std::string& title) const;

 private:
  Axis x_;
  Axis y_;
  Html paths_;
  Html marks_;
  Html legend_;
};

}  // namespace jetwatt::report
