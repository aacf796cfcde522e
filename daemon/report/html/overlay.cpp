#include <algorithm>

#include "daemon/analysis/judge/comparison.hpp"
#include "daemon/report/html/timeline.hpp"

namespace jetwatt::report {
namespace {

Level rise_level(const Column& column, const RunResult& run) {
  const Level hottest = column.sample.hottest_zone();
  const auto ambient = run.ambient_celsius();
  return ambient ? Level{hottest.seconds, hottest.mean - *ambient, hottest.min - *ambient, hottest.max - *ambient}
                 : Level{};
}

Level total_rate_level(const Column& column, const RunResult&) {
  std::optional<double> sum;
  for (const auto& load : column.ops_per_second) sum = sum.value_or(0) + load.second.mean;
  return Level::steady(sum, column.sample.seconds);
}

Level item_rate_level(const Column& column, const RunResult& run) {
  std::optional<double> sum;
  for (const auto& entry : run.phases.at(column.sample.phase).counts) {
    if (const Level rate = item_rate(run, column, entry.first)) sum = sum.value_or(0) + rate.mean;
  }
  return Level::steady(sum, column.sample.seconds);
}

Level gpu_clock_level(const Column& column, const RunResult&) {
  const Level counted = counted_clock(column);
  return counted ? counted : column.sample.gpu_hertz;
}

template <Level Sample::*Member>
Level sampled_level(const Column& column, const RunResult&) {
  return column.sample.*Member;
}

struct Overlay {
  Panel panel;
  Level (*level_of)(const Column&, const RunResult&);
};

std::vector<Overlay> overlays() {
  return {
      {{"rise", "Hottest zone over ambient, °C", 1, false}, rise_level},
      {{"temperature", "Hottest zone, °C", 1, false}, [](auto& column, auto&) { return column.sample.hottest_zone(); }},
      {{"power", "Module power, W"}, sampled_level<&Sample::module_watts>},
      {{.id = "throughput", .title = "Throughput of all loads", .prefixed_unit = "OP/s"}, total_rate_level},
      {{"items", "Items a second"}, item_rate_level},
      {{"clock", "GPU clock, counted where it can be, MHz", 1e6}, gpu_clock_level},
      {{"fan", kFanChart.title}, sampled_level<&Sample::fan_rpm>},
      {{"voltage", "Input voltage, V", 1, false}, sampled_level<&Sample::input_volts>},
      {{"current", kCurrentChart.title}, sampled_level<&Sample::input_amperes>}};
}

class OverlaidCharts {
 public:
  OverlaidCharts(const Timeline& first, const Timeline& second, RunNames names)
      : timelines_{&first, &second}, names_(std::move(names)) {
    double at = 0;
    for (const PhasePair& pair : matching_phases(first.run(), second.run())) {
      const double end = std::max(append_phase(0, pair.first, at), append_phase(1, pair.second, at));
      if (end > at) spans_.push_back({pair.first, at, end});
      at = end;
    }
    time_ = time_axis(at);
  }

  Html all() const {
    if (spans_.empty()) return element("p class='note'", "The runs have no samples of a phase that both have.");
    Html charts =
        time_data(time_, {&columns_.front(), &columns_.back()}) + strip_of(spans_, timelines_[0]->run(), time_);
    for (const Overlay& overlay : overlays()) charts += draw(overlay);
    return charts + element("p class='note'",
                            "Each phase begins at the same place for both runs, with its set-up, and is as wide as the "
                            "longer of the two. A line ends where its run's phase did. Its band reaches the lowest and "
                            "highest reading.");
  }

 private:
  // Moves a run's columns of the phase to begin at `at`. Returns where they end.
  double append_phase(std::size_t side, std::size_t phase, double at) {
    std::optional<double> shift;
    for (const Column& column : timelines_.at(side)->columns()) {
      if (column.sample.phase != phase) continue;
      Column& moved = columns_.at(side).emplace_back(column);
      if (!shift) {
        shift = at - column.begin_seconds;
        moved.after_gap = true;
      }
      moved.begin_seconds += *shift;
      at = std::max(at, moved.sample.end_seconds += *shift);
    }
    return at;
  }

  Html draw(const Overlay& overlay) const {
    Panel panel = overlay.panel;
    panel.names_missing_lines = true;
    for (std::size_t side = 0; side < names_.size(); ++side) {
      const auto level_of = [&](const Column& column) { return overlay.level_of(column, timelines_.at(side)->run()); };
      panel.lines.push_back(trace_of(columns_.at(side), names_.at(side), series_colour(side), level_of));
      panel.lines.back().side = side;
    }
    return draw_panel(std::move(panel), time_, spans_);
  }

  std::array<const Timeline*, 2> timelines_;
  RunNames names_;
  std::array<std::vector<Column>, 2> columns_;
  std::vector<PhaseSpan> spans_;  // With the first run's phases.
  Axis time_;
};

}  // namespace

Html overlaid_charts(const Timeline& first, const Timeline& second, const RunNames& names) {
  return OverlaidCharts(first, second, names).all();
}

}  // namespace jetwatt::report
