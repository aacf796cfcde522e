#include "daemon/report/html/timeline.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "daemon/analysis/measure/doubts.hpp"
#include "daemon/report/rail_tree.hpp"
#include "daemon/report/words.hpp"
#include "text/strings.hpp"

namespace jetwatt::report {
namespace {

Level level_named(const LevelsByName& levels, const std::string& key) {
  const auto found = levels.find(key);
  return found == levels.end() ? Level{} : found->second;
}

std::vector<std::string> names_in(const Timeline& timeline,
                                  const std::function<const LevelsByName&(const Column&)>& levels_of) {
  std::set<std::string> names;
  for (const auto& column : timeline.columns()) {
    for (const auto& entry : levels_of(column)) names.insert(entry.first);
  }
  std::vector<std::string> ordered(names.begin(), names.end());
  std::ranges::stable_sort(ordered, {},
                           [](const std::string& name) { return text::parse_integer(name); });  // 2 before 10.
  return ordered;
}

// Unknown unless all of them were read.
Level rail_less(const Sample& sample, const std::string& rail, const std::vector<std::string>& children) {
  const Level whole = level_named(sample.rail_watts, rail);
  double rest = whole.mean;
  for (const auto& child : children) {
    const Level part = level_named(sample.rail_watts, child);
    if (!part) return {};
    rest = std::max(0.0, rest - part.mean);
  }
  return {whole.seconds, rest, rest, rest};
}

}  // namespace

void Timeline::add(Sample sample) {
  constexpr double kJitterSeconds = 0.05;
  counts_.correct(sample);
  sample = sound_sample(sample);
  const double begin = sample.end_seconds - sample.seconds;
  const double width = std::max(run_.seconds, sample.end_seconds) / most_columns_;
  // A gap much narrower than a column could not be seen.
  const bool gap =
      !columns_.empty() && begin - columns_.back().sample.end_seconds > std::max(kJitterSeconds, width / 2);
  if (columns_.empty() || gap || begin - columns_.back().begin_seconds >= width)
    columns_.push_back({.begin_seconds = begin, .after_gap = gap});

  if (!phases_.empty() && (begin - phases_.back().end_seconds > kJitterSeconds || phases_.back().phase != sample.phase))
    last_count_seconds_.clear();

  // A line of a log is a reading at its own time, however long it is until the next.
  const double spread = run_.kind == RunKind::kImport ? 0 : sample.seconds;
  const auto keep = [&](std::optional<HighestReading>& highest, const Level& level, const std::string& zone) {
    if (level && (!highest || level.max > highest->value)) highest = {level.max, begin, spread, zone};
  };
  keep(highest_watts_, sample.module_watts, "");
  for (const auto& [zone, celsius] : sample.zone_celsius) keep(highest_celsius_, celsius, zone);

  Column& column = columns_.back();
  for (const auto& [timer, times] : std::exchange(sample.timers, {}))
    column.timer_seconds[timer].merge(level_of(times));
  column.sample.merge(sample);
  add_work(column, sample);
  add_items(sample);

  if (phases_.empty() || phases_.back().phase != sample.phase) phases_.push_back({sample.phase, begin});
  phases_.back().end_seconds = sample.end_seconds;
  ++samples_;
}

void Timeline::add_work(Column& column, const Sample& sample) const {
  if (sample.phase >= run_.phases.size()) return;
  const auto& loads = run_.phases[sample.phase].workloads;
  for (std::size_t i = 0; i < std::min(loads.size(), sample.work.size()); ++i) {
    const Work& work = sample.work[i];
    const WorkloadResult& load = loads[i];
    if (work.seconds <= 0) continue;
    const double iterations_per_second = work.verified / work.seconds;
    if (load.bytes_per_second) {
      column.bytes_per_second[load.device.label()].merge(
          Level::steady(iterations_per_second * load.product_bytes, work.seconds));
    } else if (load.product_operations > 0) {
      column.ops_per_second[load.device.label() + ' ' + name(load.precision)].merge(
          Level::steady(iterations_per_second * load.product_operations, work.seconds));
    }
  }
  const auto counted = std::find_if(sample.work.begin(), sample.work.end(),
                                    [](const Work& work) { return work.cycles > 0 && work.cycle_seconds > 0; });
  if (counted != sample.work.end())
    column.counted_hertz.merge(Level::steady(counted->cycles / counted->cycle_seconds, counted->cycle_seconds));
}

Level counted_clock(const Column& column) {
  return column.counted_hertz ? column.counted_hertz : column.sample.counted_gpu_hertz;
}

// A count's items were done since the count before it, so they are spread over that time.
void Timeline::add_items(const Sample& sample) {
  for (const auto& [item, count] : sample.items) {
    const double end = sample.end_seconds - level_named(sample.item_ages, item).mean;
    const auto [last, is_first] = last_count_seconds_.try_emplace(item, end);
    const double begin = std::exchange(last->second, end);
    if (is_first || end <= begin) continue;
    for (auto column = columns_.rbegin(); column != columns_.rend() && column->sample.end_seconds > begin; ++column) {
      const double seconds = std::min(end, column->sample.end_seconds) - std::max(begin, column->begin_seconds);
      if (seconds > 0) column->items_per_second[item].merge(Level::steady(count / (end - begin), seconds));
    }
  }
}

Level item_rate(const RunResult& run, const Column& column, const std::string& item) {
  if (column.sample.phase < run.phases.size() && column.sample.measured && run.command) {
    const PhaseResult& phase = run.phases[column.sample.phase];
    const auto counted = phase.counts.find(item);
    if (counted != phase.counts.end() && counted->second.seconds >= phase.seconds)
      return Level::steady(counted->second.per_second, column.sample.seconds);
  }
  return level_named(column.items_per_second, item);
}

Trace trace_of(const std::vector<Column>& columns, std::string label, std::string colour,
               const std::function<Level(const Column&)>& level_of) {
  Trace trace{std::move(label), std::move(colour), &columns};
  for (const auto& column : columns) trace.whole.merge(trace.levels.emplace_back(level_of(column)));
  return trace;
}

std::vector<Trace> traces_by_name(const Timeline& timeline,
                                  const std::function<const LevelsByName&(const Column&)>& levels_of) {
  std::vector<Trace> traces;
  for (const auto& key : names_in(timeline, levels_of)) {
    traces.push_back(trace_of(timeline.columns(), key, series_colour(traces.size()),
                              [&](const Column& column) { return level_named(levels_of(column), key); }));
  }
  return traces;
}

RailTraces rail_traces(const Timeline& timeline, const BoardSummary& board) {
  const auto rails = names_in(timeline, [](const Column& c) -> const LevelsByName& { return c.sample.rail_watts; });
  auto unmetered =
      trace_of(timeline.columns(), "unmetered", "faint", [](const Column& c) { return c.sample.unmetered_watts; });
  const bool has_remainder = unmetered.whole && board.module_rails.size() == 1;
  std::set<std::string> inside(board.module_rails.begin(), board.module_rails.end());
  RailTraces traces;
  std::size_t colours = 0;
  for (const auto& line : rail_tree(rails, board.rail_parents, "")) {
    const std::string& rail = line.rail;
    if (!inside.contains(rail) &&
        !(board.rail_parents.contains(rail) && inside.contains(board.rail_parents.at(rail)))) {
      traces.outside.push_back(trace_of(timeline.columns(), rail, series_colour(colours++),
                                        [&](const Column& c) { return level_named(c.sample.rail_watts, rail); }));
      continue;
    }
    inside.insert(rail);
    if (has_remainder && rail == board.module_rails.front()) continue;
    std::vector<std::string> children;
    for (const auto& other : rails) {
      if (board.rail_parents.contains(other) && board.rail_parents.at(other) == rail) children.push_back(other);
    }
    traces.stacked.push_back(trace_of(timeline.columns(), children.empty() ? rail : "rest of " + rail,
                                      series_colour(colours++),
                                      [&](const Column& c) { return rail_less(c.sample, rail, children); }));
  }
  if (has_remainder) traces.stacked.push_back(std::move(unmetered));
  return traces;
}

}  // namespace jetwatt::report
