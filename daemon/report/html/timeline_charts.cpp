#include <fmt/format.h>

#include <algorithm>

#include "daemon/analysis/diagnose/throttling.hpp"
#include "daemon/report/html/timeline.hpp"
#include "daemon/report/words.hpp"

namespace jetwatt::report {
namespace {

// A stretch of the recorder has the local time, in which it was asked for. An imported log has UTC, as which its stamps
// were read, so the axis shows the times that stand in the log.
Axis axis_for(const RunResult& run, const Timeline& timeline) {
  const double start = run.start_timestamp_seconds;
  if (run.kind == RunKind::kRecording) return clock_axis({start, local_time_zone(start + run.seconds)}, run.seconds);
  const double seconds = std::max(run.seconds, timeline.columns().back().sample.end_seconds);
  const bool is_dated_log = run.kind == RunKind::kImport && std::ranges::none_of(run.notes, [](const Note& note) {
                              return note.code == "log_without_date";
                            });
  return is_dated_log ? clock_axis({start, {0, "UTC"}}, seconds) : time_axis(seconds);
}

class TimelineCharts {
 public:
  TimelineCharts(const RunResult& run, const Timeline& timeline)
      : run_(run), timeline_(timeline), columns_(timeline.columns()), time_(axis_for(run, timeline)) {}

  Html all() const {
    Html charts = time_data(time_, {&columns_}) + phase_strip() +
                  draw(rate_panel("throughput", "Throughput", "OP/s", &Column::ops_per_second)) +
                  draw(rate_panel("bandwidth", "Data moved", "B/s", &Column::bytes_per_second)) + draw(items_panel()) +
                  draw(timers_panel()) + draw(power_panel()) + draw(clock_panel()) + draw(temperature_panel());
    if (is_recording()) charts += draw(throttling_panel()) + draw(alarm_panel());
    charts += draw(voltage_panel());
    for (auto& panel : channel_panels()) charts += draw(std::move(panel));
    return charts;
  }

 private:
  bool is_recording() const { return run_.kind == RunKind::kRecording; }

  Trace member(const char* label, const std::string& colour, Level Sample::*level) const {
    return trace_of(columns_, label, colour, [&](const Column& c) { return c.sample.*level; });
  }

  Trace constant(const std::string& label, const char* colour, std::optional<double> value) const {
    return trace_of(columns_, label, colour, [&](const Column&) { return Level::steady(value, 1); });
  }

  // Of several checks of a kind, that with the least margin.
  Trace check_limit(CheckKind kind) const {
    const CheckResult* nearest = nullptr;
    for (const auto& check : run_.checks) {
      if (check.name == name(kind) && check.margin && (nearest == nullptr || check.margin < nearest->margin))
        nearest = &check;
    }
    return constant(name(kind), "bad", nearest != nullptr ? nearest->limit : std::nullopt);
  }

  // Alarm counts advance about every 2 s, and a cooling device toggles at its trip, so steady throttling has short
  // gaps.
  Trace shade(const char* label, const char* colour, const std::function<bool(const Sample&)>& applies) const {
    constexpr double kLongestGapSeconds = 5;
    Trace trace = trace_of(columns_, label, colour,
                           [&](const Column& c) { return applies(c.sample) ? Level{.seconds = 1} : Level{}; });
    std::optional<std::size_t> last;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (!trace.levels[i]) continue;
      if (last && columns_[i].begin_seconds - columns_[*last].sample.end_seconds <= kLongestGapSeconds) {
        for (std::size_t between = *last + 1; between < i; ++between) trace.levels[between] = trace.levels[i];
      }
      last = i;
    }
    return trace;
  }

  Trace heat_shade() const {
    return shade("thermal throttling", "bad", [](const Sample& sample) { return sample.thermally_throttled.max > 0; });
  }

  Trace sag_shade() const {
    return shade("under-voltage events", "c3",
                 [](const Sample& sample) { return sample.under_voltage_events.rise() > 0; });
  }

  // A healthy board raises a few over-current alarms too, so they are shaded only where the analysis blames them.
  // Where the load counts its cycles, the analysis does that for the whole phase and not for each sample.
  Trace over_current_shade() const {
    const std::string cause = name(Limiter::kOverCurrent);
    return shade("over-current throttling", "warn", [&](const Sample& sample) {
      if (sample.over_current_events && sample.over_current_events.rise() <= 0) return false;
      if (sample.throttled_by.contains(cause) || sample.maybe_throttled_by.contains(cause)) return true;
      return !is_recording() && sample.over_current_events && sample.phase < run_.phases.size() &&
             throttle_causes(run_.phases[sample.phase]).contains(type_of(Limiter::kOverCurrent).throttle);
    });
  }

  Panel rate_panel(const char* id, const char* title, const char* unit, LevelsByName Column::*rates) const {
    const auto rates_of = [&](const Column& c) -> const LevelsByName& { return c.*rates; };
    return {.id = id, .title = title, .lines = traces_by_name(timeline_, rates_of), .prefixed_unit = unit};
  }

  // The most frequent names.
  Panel items_panel() const {
    constexpr std::size_t kMostLines = 8;
    Items totals;
    for (const Column& column : columns_) {
      for (const auto& [item, count] : column.sample.items) totals[item] += count;
    }
    for (const PhaseResult& phase : run_.phases) {
      for (const auto& [item, counted] : phase.counts) totals.try_emplace(item, counted.count);
    }
    std::vector<std::pair<std::string, double>> items(totals.begin(), totals.end());
    std::stable_sort(items.begin(), items.end(), [](const auto& a, const auto& b) { return a.second > b.second; });
    Panel panel{"items", "Items a second"};
    if (items.size() > kMostLines)
      panel.title += fmt::format(", the {} most frequent of {} names", kMostLines, items.size());
    items.resize(std::min(items.size(), kMostLines));
    for (const auto& entry : items) {
      panel.lines.push_back(trace_of(columns_, entry.first, series_colour(panel.lines.size()),
                                     [&](const Column& c) { return item_rate(run_, c, entry.first); }));
    }
    return panel;
  }

  Panel timers_panel() const {
    const auto times_of = [](const Column& c) -> const LevelsByName& { return c.timer_seconds; };
    return {.id = "timer-times", .title = "Timers, ms", .unit = 1e-3, .lines = traces_by_name(timeline_, times_of)};
  }

  Panel power_panel() const {
    auto rails = rail_traces(timeline_, run_.board);
    rails.outside.insert(rails.outside.begin(), member("module", "ink", &Sample::module_watts));
    return {.id = "power",
            .title = "Power, W",
            .lines = std::move(rails.outside),
            .limits = {member("budget", "warn", &Sample::budget_watts), member("target", "c3", &Sample::target_watts),
                       check_limit(parse<CheckKind>("max_power"))},
            .stacked = std::move(rails.stacked),
            .peak = timeline_.highest_watts()};
  }

  Panel clock_panel() const {
    return {.id = "clock",
            .title = "GPU clock, MHz",
            .unit = 1e6,
            .lines = {member("reported", "c1", &Sample::gpu_hertz), trace_of(columns_, "counted", "c0", counted_clock)},
            .limits = {member("cap", "faint", &Sample::gpu_cap_hertz)},
            .shades = {heat_shade(), over_current_shade(), sag_shade(),
                       shade("at the power limit", "faint",
                             [](const Sample& sample) { return sample.power_capped.max > 0; })}};
  }

  Panel temperature_panel() const {
    const PhaseResult* phase = run_.main_phase();
    return {.id = "temperature",
            .title = "Temperature, °C",
            .from_zero = false,
            .lines =
                traces_by_name(timeline_, [](const Column& c) -> const LevelsByName& { return c.sample.zone_celsius; }),
            .limits = {constant("throttles at", "warn",
                                phase != nullptr ? phase->conditions.throttle_celsius : std::nullopt),
                       check_limit(parse<CheckKind>("max_temperature"))},
            .shades = {heat_shade()},
            .peak = timeline_.highest_celsius()};
  }

  // The alarms' counts advance about every 2 s, so a rate or a cost is that of the columns of the last few seconds.
  Sample recent_alarms(const Column& column) const {
    constexpr double kLeastSeconds = 10;
    Sample window;
    for (const Column* at = &column;; --at) {
      window.merge({.seconds = at->sample.seconds, .alarm_events = at->sample.alarm_events});
      window.over_current_events.merge(at->sample.over_current_events);
      window.under_voltage_events.merge(at->sample.under_voltage_events);
      if (window.seconds >= kLeastSeconds - 0.5 || at == columns_.data() || at->after_gap) return window;
    }
  }

  // The share of each column, without the extremes: those of a yes or no would fill the chart.
  Panel throttling_panel() const {
    const auto share = [&](const char* label, const char* colour, Level Sample::*flag) {
      return trace_of(columns_, label, colour, [&](const Column& c) {
        return Level::steady((c.sample.*flag).known_mean(), (c.sample.*flag).seconds);
      });
    };
    const PhaseResult* phase = run_.main_phase();
    const Conditions conditions = phase != nullptr ? phase->conditions : Conditions{};
    const auto loss = [&](const char* label, const char* colour, Limiter cause) {
      return trace_of(columns_, label, colour, [&](const Column& c) {
        const Sample window = recent_alarms(c);
        // Just after a gap, one batch of events would look like a far greater loss.
        if (window.seconds < 2 * kCounterBatchSeconds) return Level{};
        return Level::steady(estimate_throttling(window, conditions)[cause].lost_ratio, c.sample.seconds);
      });
    };
    return {.id = "throttling",
            .title = "Time throttled, %",
            .unit = 0.01,
            .lines = {share("heat", "bad", &Sample::thermally_throttled),
                      share("power limit", "faint", &Sample::power_capped),
                      loss("lost to over-current, estimated", "warn", Limiter::kOverCurrent),
                      loss("lost to under-voltage, estimated", "c3", Limiter::kUnderVoltage)}};
  }

  Panel alarm_panel() const {
    const auto rate_of = [&](const char* label, const char* colour, Level Sample::*count) {
      return trace_of(columns_, label, colour, [&](const Column& c) {
        if (!(c.sample.*count)) return Level{};
        const Sample window = recent_alarms(c);
        return Level::steady((window.*count).rise() / window.seconds, c.sample.seconds);
      });
    };
    return {.id = "alarms",
            .title = "Alarm events a second",
            .lines = {rate_of("over-current", "warn", &Sample::over_current_events),
                      rate_of("under-voltage", "c3", &Sample::under_voltage_events)}};
  }

  Panel voltage_panel() const {
    return {.id = "voltage",
            .title = "Input voltage, V",
            .from_zero = false,
            .lines = {member("input", "c2", &Sample::input_volts)},
            .limits = {check_limit(parse<CheckKind>("min_input_voltage"))},
            .shades = {sag_shade()}};
  }

  // One for each chart that the channel table names.
  std::vector<Panel> channel_panels() const {
    std::vector<Panel> panels;
    for (const Channel& channel : kChannels) {
      const ChartSpec* spec = channel.chart;
      if (spec == nullptr) continue;
      auto panel = std::find_if(panels.begin(), panels.end(), [&](const Panel& each) { return each.id == spec->id; });
      if (panel == panels.end()) panel = panels.insert(panel, {spec->id, spec->title, spec->unit});
      Traces& lines = spec->stacked ? panel->stacked : panel->lines;
      if (channel.level != nullptr) {
        lines.push_back(member(channel.legend, series_colour(lines.size()), channel.level));
      } else {
        // Most engines sleep throughout, and would only fill the legend.
        for (auto& trace : traces_by_name(
                 timeline_, [&](const Column& c) -> const LevelsByName& { return c.sample.*channel.levels; })) {
          trace.label.insert(0, channel.legend);
          if (trace.whole.max > 0) lines.push_back(std::move(trace));
        }
      }
    }
    return panels;
  }

  // A run with very many working stretches lists only the first ones, so its end may stay unmarked.
  std::vector<NamedSpan> working_spans(const GpuResult& gpu) const {
    std::vector<NamedSpan> spans;
    double at = 0;
    double unmarked_seconds = gpu.working_seconds;
    for (const auto& span : gpu.working) {
      if (span.start_seconds > at) spans.push_back({at == 0 ? "start-up" : "idle", at, span.start_seconds});
      spans.push_back({"working", span.start_seconds, at = span.end_seconds});
      unmarked_seconds -= span.end_seconds - span.start_seconds;
    }
    if (at < run_.seconds && unmarked_seconds < 0.01) spans.push_back({"idle", at, run_.seconds});
    return spans;
  }

  Html phase_strip() const {
    if (time_.clock) {
      const auto words = is_recording() ? local_timestamp : timestamp;
      const double start = run_.start_timestamp_seconds;
      return element("p class='note'", fmt::format("From {} to {}.", words(start), words(start + run_.seconds)));
    }
    if (run_.phases.size() != 1 || !run_.phases.front().gpu) return strip_of(timeline_.phases(), run_, time_);
    return strip_of(working_spans(*run_.phases.front().gpu), time_);
  }

  Html draw(Panel panel) const { return draw_panel(std::move(panel), time_, timeline_.phases()); }

  const RunResult& run_;
  const Timeline& timeline_;
  const std::vector<Column>& columns_;
  Axis time_;
};

}  // namespace

Html timeline_charts(const RunResult& run, const Timeline& timeline) {
  if (timeline.columns().empty()) return element("p class='note'", "No samples were stored.");
  std::string note =
      "A line is the mean, and the band around it reaches the lowest and highest reading. A break means no data. "
      "Shading marks any throttling, however brief, and joins what is up to 5 s apart.";
  if (run.kind != RunKind::kRecording && run.kind != RunKind::kImport)
    note += " Set-up and settling are drawn, though the figures elsewhere leave them out.";
  return TimelineCharts(run, timeline).all() + element("p class='note'", note);
}

}  // namespace jetwatt::report
