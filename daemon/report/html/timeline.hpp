#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daemon/model/result.hpp"
#include "daemon/model/rising_counts.hpp"
#include "daemon/model/sample.hpp"
#include "daemon/report/html/chart.hpp"

namespace jetwatt::report {

// Adjacent samples, as one step along a chart. Each level keeps its extremes.
struct Column {
  double begin_seconds = 0;
  bool after_gap = false;  // Nothing was recorded just before it.
  Sample sample;
  std::map<std::string, Level> ops_per_second;  // By device and precision.
  std::map<std::string, Level> bytes_per_second;
  Level counted_hertz;
  LevelsByName items_per_second;
  LevelsByName timer_seconds;  // In place of the histograms of `sample`, which would take much memory.
};

// The GPU's clock as the load's own cycles show it, or else the hardware counters.
Level counted_clock(const Column& column);

struct PhaseSpan {
  std::size_t phase = 0;
  double begin_seconds = 0;  // Of its set-up.
  double end_seconds = 0;
};

// The highest reading of a quantity, and the first sample that has it.
struct HighestReading {
  double value = 0;
  double begin_seconds = 0;
  double seconds = 0;
  std::string zone;  // Of a temperature.
};

// A run's samples, thinned as they stream past to a number of columns that does not grow with the run's length.
class Timeline {
 public:
  // A chart is drawn with the first number of columns, and zooming shows the second. Uneven samples and gaps can make
  // up to twice as many.
  static constexpr double kDrawnColumns = 500;
  static constexpr double kColumns = 2000;

  // The run must outlive it.
  explicit Timeline(const RunResult& run, double columns = kColumns) : run_(run), most_columns_(columns) {}

  void add(Sample sample);

  const RunResult& run() const { return run_; }
  const std::vector<Column>& columns() const { return columns_; }
  const std::vector<PhaseSpan>& phases() const { return phases_; }
  std::size_t samples() const { return samples_; }
  const std::optional<HighestReading>& highest_watts() const { return highest_watts_; }
  const std::optional<HighestReading>& highest_celsius() const { return highest_celsius_; }

 private:
  void add_work(Column& column, const Sample& sample) const;
  void add_items(const Sample& sample);

  const RunResult& run_;
  double most_columns_;
  std::vector<Column> columns_;
  std::vector<PhaseSpan> phases_;
  std::size_t samples_ = 0;
  std::optional<HighestReading> highest_watts_;
  std::optional<HighestReading> highest_celsius_;
  RisingCounts counts_;
  std::map<std::string, double> last_count_seconds_;  // By item, since the last gap or the start of the phase.
};

// The quantities of a timeline, ready to draw.

struct Trace {
  std::string label;
  std::string colour;
  const std::vector<Column>* columns = nullptr;
  std::vector<Level> levels;  // One for each column.
  Level whole;
  std::size_t side = 0;  // Which of the lists of columns in time_data() it has.
};
using Traces = std::vector<Trace>;

Trace trace_of(const std::vector<Column>& columns, std::string label, std::string colour,
               const std::function<Level(const Column&)>& level_of);

// One chart against time. Traces that were never known are left out, and so is a panel without any.
struct Panel {
  std::string_view id;
  std::string title;
  double unit = 1;
  bool from_zero = true;
  Traces lines;
  Traces limits;
  Traces stacked;
  Traces shades;
  const char* prefixed_unit = nullptr;  // "OP/s": it follows the title, with the SI prefix that suits the values.
  bool names_missing_lines = false;
  std::optional<HighestReading> peak;
};

Html draw_panel(Panel panel, const Axis& time, const std::vector<PhaseSpan>& phases);

struct NamedSpan {
  std::string name;
  double begin_seconds = 0;
  double end_seconds = 0;
};
// A row of boxes to stand above the panels. Each has a number, and its name if that fits. The caption has all names.
Html strip_of(const std::vector<NamedSpan>& spans, const Axis& time);
Html strip_of(const std::vector<PhaseSpan>& phases, const RunResult& run, const Axis& time);
// What charts.js needs for all the panels of a page: their axis, and when each column begins and ends. It shows as a
// line that says how to use the charts, and only if the script runs.
Html time_data(const Axis& time, const std::vector<const std::vector<Column>*>& sides);

// An item's rate in a column of `run`. Where only a whole command has a rate, as with `--count`, it is that one.
Level item_rate(const RunResult& run, const Column& column, const std::string& item);

// One for each name that any column has.
std::vector<Trace> traces_by_name(const Timeline& timeline,
                                  const std::function<const LevelsByName&(const Column&)>& levels_of);

struct RailTraces {
  // The parts of the module's power, which do not overlap: a rail with children stands only for what they leave of it.
  std::vector<Trace> stacked;
  std::vector<Trace> outside;  // Rails that are no part of it.
};

RailTraces rail_traces(const Timeline& timeline, const BoardSummary& board);

// Every chart against time for which the timeline has data. Of the run it needs only the board, phases and checks.
Html timeline_charts(const RunResult& run, const Timeline& timeline);

using RunNames = std::array<std::string, 2>;

// Charts with a line for each run, over the phases that both have. Each phase begins at the same place for both.
Html overlaid_charts(const Timeline& first, const Timeline& second, const RunNames& names);

}  // namespace jetwatt::report
