// Runs that step through sizes, precisions or powers: bench, curve and transfer.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "daemon/analysis/explain/curve.hpp"
#include "daemon/report/answers/run_answer.hpp"
#include "daemon/report/sections/sections.hpp"
#include "daemon/report/words.hpp"
#include "text/strings.hpp"

namespace jetwatt::report {
namespace {

// Discrete GPUs that run together each have a rail of their own.
std::optional<double> watts_of(const PhaseResult& phase, const WorkloadResult& workload) {
  const auto own = phase.rails.find(text::upper(workload.device.label()));
  return own == phase.rails.end() ? phase.module_power_watts.mean : own->second.mean;
}

Row sustained_cells(const PhaseResult& phase, const WorkloadResult& workload) {
  const auto power = watts_of(phase, workload);
  std::optional<double> per_joule;
  if (workload.ops_per_joule && workload.ops_per_second && power > 0) per_joule = *workload.ops_per_second / *power;
  return {{figure(workload.ops_per_second, 1e12), Tone::kStrong},
          figure(workload.gemm()->burst_ops_per_second, 1e12),
          percent(workload.peak_ratio),
          figure(workload.counted_clock_hertz, 1e6),
          figure(power, 1),
          figure(per_joule, 1e9),
          figure(workload.ops_per_byte, 1)};
}

Row timing_cells(const PhaseResult&, const WorkloadResult& workload) {
  Row cells;
  if (const auto& timing = workload.gemm()->timing) {
    for (const double seconds : {timing->min_seconds, timing->median_seconds, timing->mean_seconds,
                                 timing->deviation_seconds, timing->p95_seconds}) {
      cells.emplace_back(figure(seconds, 1e-3));
    }
  }
  return cells;
}

Row tuning_cells(const PhaseResult&, const WorkloadResult& workload) {
  const auto& tuned = workload.gemm()->tuned;
  if (!tuned || tuned->default_ops_per_second <= 0) return {};
  return {figure(tuned->default_ops_per_second, 1e12), figure(tuned->best_ops_per_second, 1e12),
          fmt::format("{:.2f}x", tuned->best_ops_per_second / tuned->default_ops_per_second),
          workload.gemm()->layout.value_or("-"), tuned->cached ? "cached" : std::to_string(tuned->candidates)};
}

void add_bench_table(Printer& page, const RunResult& run, const std::string& heading, std::vector<std::string> columns,
                     Row (*cells_of)(const PhaseResult&, const WorkloadResult&)) {
  columns.insert(columns.begin(), {"", "size"});
  std::vector<Row> rows{titles(columns)};
  for (const auto& phase : run.phases) {
    for (const auto& workload : phase.workloads) {
      Row cells = phase.settled && workload.gemm() != nullptr ? cells_of(phase, workload) : Row{};
      if (cells.empty()) continue;
      const std::string device = phase.workloads.size() > 1 ? workload.device.label() + ' ' : "";
      cells.insert(cells.begin(), {device + name(workload.precision), shape(workload.gemm()->shape)});
      rows.push_back(std::move(cells));
    }
  }
  if (rows.size() == 1) return;
  page.heading(heading);
  page.table('l' + std::string(columns.size() - 1, 'r'), rows);
}

// A run that was cut off has stored none.
std::vector<LoadPoint> points_of(const RunResult& run) {
  const auto stored = points_in<LoadPoint>(run.curve);
  return stored.empty() ? curve_of(run) : stored;
}

void add_curve_table(Printer& page, const std::vector<LoadPoint>& curve, workloads::Precision precision) {
  constexpr std::size_t kNameColumns = 17;
  constexpr std::size_t kBarColumns = 10;
  double fastest = 0;
  for (const auto& point : curve) fastest = std::max(fastest, point.ops_per_second.value_or(0));
  std::vector<Row> rows{titles({"Point", "Power", "Rate", "", "Efficiency", "Gain per W"})};
  for (const auto& point : curve) {
    Row& row = rows.emplace_back(Row{{clip(point.phase, kNameColumns), point.best ? Tone::kGood : Tone::kPlain},
                                     watts(point.watts),
                                     point.ops_per_second == 0 ? "-" : rate(point.ops_per_second, precision)});
    if (point.out_of_reach) {
      row.push_back(aside(point.out_of_reach == OutOfReach::kAbove ? "unreachable: above the full load"
                                                                   : "unreachable: below the lightest load"));
      continue;
    }
    row.emplace_back(bar(fastest > 0 ? point.ops_per_second.value_or(0) / fastest : 0, kBarColumns));
    row.emplace_back(efficiency(point.ops_per_joule, precision));
    row.emplace_back(scaled(point.marginal_ops_per_joule, ""));
  }
  page.table("lrrlrr", rows);
}

bool is_below_cliff(const WorkloadResult& workload, const workloads::Transfer& row) {
  return std::ranges::any_of(workload.transfer()->cliffs, [&](const Cliff& cliff) {
    return cliff.direction == row.direction && cliff.memory == row.memory && cliff.to_bytes == row.bytes;
  });
}

// A row for each size, and three columns for each kind of memory.
void add_direction(Printer& page, const WorkloadResult& workload, const std::string& direction) {
  std::vector<std::string> columns{"size"};
  std::map<std::int64_t, Row> by_size;
  for (const auto& row : workload.transfer()->transfers) {
    if (row.direction != direction) continue;
    if (std::find(columns.begin(), columns.end(), row.memory) == columns.end()) {
      columns.insert(columns.end(), {row.memory, "µs", "±"});
    }
    Row& cells = by_size.try_emplace(row.bytes, Row{payload_size(row.bytes)}).first->second;
    cells.emplace_back(figure(row.bytes_per_second, 1e9),
                       is_below_cliff(workload, row) ? Tone::kWarning : Tone::kStrong);
    cells.emplace_back(figure(row.mean_seconds, 1e-6));
    cells.emplace_back(fmt::format("{:.0f}%", 100 * row.deviation_seconds / row.mean_seconds), Tone::kFaint);
  }
  std::vector<Row> rows{titles(columns)};
  for (const auto& entry : by_size) rows.push_back(entry.second);
  const std::size_t widest = std::ranges::max_element(rows, {}, [](const Row& row) { return row.size(); })->size();
  page.heading(fmt::format("{} {}: GB/s, mean time and its deviation", workload.device.label(), spaced(direction)));
  page.table(std::string(widest, 'r'), rows, 1);
}

// The workloads that timed any copies.
std::vector<const WorkloadResult*> transfer_loads(const RunResult& run) {
  std::vector<const WorkloadResult*> loads;
  for (const auto& phase : run.phases) {
    for (const auto& load : phase.workloads) {
      if (load.transfer() != nullptr && !load.transfer()->transfers.empty()) loads.push_back(&load);
    }
  }
  return loads;
}

Html curve_chart(const std::vector<LoadPoint>& curve, std::optional<double> LoadPoint::*quantity, const char* title,
                 const char* unit, const std::string& colour) {
  std::vector<const LoadPoint*> drawn;
  Strokes line(1);
  ChartPoint most;
  for (const auto& point : curve) {
    if (point.out_of_reach || !point.watts || !(point.*quantity)) continue;
    drawn.push_back(&point);
    line[0].push_back({*point.watts, *(point.*quantity)});
    most = {std::max(most.x, *point.watts), std::max(most.y, *(point.*quantity))};
  }
  if (drawn.empty()) return {};
  const Prefix prefix = prefix_for(most.y);
  Axis power = value_axis(0, most.x);
  power.title = "Module power, W";
  Chart chart(power, value_axis(0, most.y * 1.05, prefix.unit));
  chart.draw(colour + " line", line);
  for (std::size_t i = 0; i < drawn.size(); ++i) {
    const ChartPoint at = line[0][i];
    const auto tip = fmt::format("{}: {} at {}", drawn[i]->phase, scaled(at.y, unit), watts(at.x));
    chart.dot(drawn[i]->best ? "good" : colour, at, tip, drawn[i]->best ? "most efficient" : "");
  }
  return chart.figure("", fmt::format("{}, {}{}", title, prefix.symbol, unit));
}

Html transfer_chart(const WorkloadResult& load) {
  constexpr double kLargestDrawnBytes = 1e18;  // A run file can hold any size.
  std::map<std::string, std::vector<ChartPoint>> paths;
  Axis size{.low = 64, .high = 0, .title = "Payload"};
  double fastest = 0;
  for (const auto& row : load.transfer()->transfers) {
    const double exponent = std::log2(std::clamp(static_cast<double>(row.bytes), 1.0, kLargestDrawnBytes));
    paths[spaced(row.direction) + ", " + row.memory].push_back({exponent, row.bytes_per_second});
    size.low = std::min(size.low, std::floor(exponent));
    size.high = std::max({size.high, std::ceil(exponent), size.low + 1});
    fastest = std::max(fastest, row.bytes_per_second);
  }
  for (auto exponent = std::lround(size.low); exponent <= std::lround(size.high); exponent += 2)
    size.ticks.push_back({static_cast<double>(exponent), payload_size(std::int64_t{1} << exponent)});
  Chart chart(size, value_axis(0, fastest, 1e9));
  std::size_t index = 0;
  for (const auto& [label, points] : paths) {
    const auto colour = series_colour(index++);
    chart.draw(colour + " line", {points});
    chart.key(colour + " line", label);
    for (const auto& point : points) {
      const std::string payload = payload_size(std::llround(std::exp2(point.x)));
      chart.dot(colour, point, fmt::format("{}, {}: {}", payload, label, scaled(point.y, "B/s")));
    }
  }

  return chart.figure("", load.device.label() + ", GB/s");
}

}  // namespace

std::optional<std::string> bench_answer(const RunResult& run) {
  if (run.kind != RunKind::kBench) return std::nullopt;
  std::map<workloads::Precision, const WorkloadResult*> fastest;
  for (const auto& phase : run.phases) {
    for (const auto& load : phase.workloads) {
      if (!phase.settled || load.gemm() == nullptr || !load.ops_per_second) continue;
      const WorkloadResult*& best = fastest[load.precision];
      if (best == nullptr || load.ops_per_second > best->ops_per_second) best = &load;
    }
  }
  if (fastest.empty()) return std::nullopt;
  std::vector<std::string> rates;
  rates.reserve(fastest.size());
  for (const auto& [precision, load] : fastest) rates.push_back(fmt::format("{} in {}", speed(*load), name(precision)));
  return fmt::format("The best sustained {} {}.", rates.size() > 1 ? "rates are" : "rate is", listed(rates));
}

std::optional<std::string> curve_answer(const RunResult& run) {
  const auto curve = points_in<LoadPoint>(run.curve);
  const auto best = std::ranges::find_if(curve, &LoadPoint::best);
  const auto loaded =
      std::ranges::find_if(run.phases, [](const PhaseResult& phase) { return !phase.workloads.empty(); });
  if (best == curve.end() || loaded == run.phases.end()) return std::nullopt;
  const auto precision = loaded->workloads.front().precision;
  const auto budget = given_budget_watts(run);
  return fmt::format("The most efficient point{} is \"{}\", with {}: {} at {}.",
                     budget && fits_budget(run, *best) ? " within the budget of " + watts(budget) : "", best->phase,
                     efficiency(best->ops_per_joule, precision), rate(best->ops_per_second, precision),
                     watts(best->watts));
}

std::optional<std::string> transfer_answer(const RunResult& run) {
  const auto loads = transfer_loads(run);
  if (run.kind != RunKind::kTransfer || loads.empty()) return std::nullopt;
  const TransferDetails& details = *loads.front()->transfer();
  std::map<std::string, const workloads::Transfer*> fastest;
  for (const auto& row : details.transfers) {
    const workloads::Transfer*& best = fastest[row.direction];
    if (best == nullptr || row.bytes_per_second > best->bytes_per_second) best = &row;
  }
  std::vector<std::string> rates;
  rates.reserve(fastest.size());
  for (const auto& [direction, row] : fastest) {
    rates.push_back(fmt::format("{} from {} ({} memory, {})", scaled(row->bytes_per_second, "B/s"), spaced(direction),
                                row->memory, payload_size(row->bytes)));
  }
  return fmt::format("Copies reach {}. {}", listed(rates),
                     details.cliffs.empty() ? "No size is clearly slower than the one before it."
                                            : "Mind the size: " + describe(details.cliffs.front()) + '.');
}

void add_bench_tables(Printer& page, const RunResult& run) {
  add_bench_table(page, run, "Rate in TOP/s, sustained with every product verified",
                  {"sustained", "burst", "of peak", "MHz", "W", "GOP/J", "OP/B"}, sustained_cells);
  add_bench_table(page, run, "Time of one product in a burst, in ms", {"min", "median", "mean", "deviation", "p95"},
                  timing_cells);
  add_bench_table(page, run, "Tuning, in TOP/s", {"default", "tuned", "gain", "layout", "tried"}, tuning_cells);
  page.gap();
  for (const auto& phase : run.phases) {
    if (phase.skipped)
      page.paragraph({"Skipped ", Tone::kFaint}, fmt::format("{}: {}", phase.name, phase.skipped->words()));
  }
}

void add_curve(Printer& page, const RunResult& run) {
  const auto curve = points_of(run);
  const auto loaded = std::find_if(run.phases.begin(), run.phases.end(),
                                   [](const PhaseResult& phase) { return phase.settled && !phase.workloads.empty(); });
  if (loaded != run.phases.end()) {
    const auto precision = loaded->workloads.front().precision;
    const bool by_mode = run.kind == RunKind::kModeSweep;
    page.heading(!by_mode                                   ? "Throughput against power"
                 : loaded->conditions.clocks_pinned == true ? "Throughput by power mode, at pinned clocks"
                                                            : "Throughput by power mode, at dynamic clocks");
    page.paragraph("  ", describe(loaded->workloads.front()));
    add_curve_table(page, curve, precision);
  }
  for (const auto& phase : run.phases) {
    if (phase.skipped) page.paragraph({"Skipped: ", Tone::kWarning}, phase.name + ": " + phase.skipped->words());
  }
}

void add_transfer_tables(Printer& page, const RunResult& run) {
  for (const WorkloadResult* load : transfer_loads(run)) {
    std::string direction;
    for (const auto& row : load->transfer()->transfers) {
      if (row.direction == direction) continue;
      direction = row.direction;
      add_direction(page, *load, direction);
    }
    page.gap();
    if (load->transfer()->cliffs.empty()) page.paragraph("No cliff between sizes.");
    for (const Cliff& cliff : load->transfer()->cliffs) page.paragraph({"Cliff: ", Tone::kWarning}, describe(cliff));
  }
}

Html curve_charts(const RunResult& run, const Timeline&) {
  const auto curve = points_of(run);
  const Html charts = curve_chart(curve, &LoadPoint::ops_per_second, "Throughput", "OP/s", "c0") +
                      curve_chart(curve, &LoadPoint::ops_per_joule, "Efficiency", "OP/J", "c1");
  return charts.empty() ? charts : element("div class='pair'", charts);
}

Html transfer_charts(const RunResult& run, const Timeline&) {
  Html charts;
  for (const WorkloadResult* load : transfer_loads(run)) charts += transfer_chart(*load);
  return charts;
}

}  // namespace jetwatt::report
