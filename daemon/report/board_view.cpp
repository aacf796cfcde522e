#include "daemon/report/board_view.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "daemon/analysis/diagnose/board_limits.hpp"
#include "daemon/analysis/diagnose/throttling.hpp"
#include "daemon/analysis/measure/board_summary.hpp"
#include "daemon/report/rail_tree.hpp"
#include "daemon/report/words.hpp"

namespace jetwatt::report {
namespace {

constexpr double kGibibyte = 1 << 30;

// `value` in words, or nothing if it is unknown.
std::string if_known(std::string (*show)(std::optional<double>), std::optional<double> value) {
  return value ? show(value) : "";
}

std::string electrical(std::optional<double> value, std::string_view unit) {
  return value ? fmt::format("{:.2f} {}", *value, unit) : "";
}

std::string memory_size(std::optional<double> bytes) {
  if (!bytes) return "";
  return *bytes < kGibibyte ? fmt::format("{:.0f} MiB", *bytes / kGibibyte * 1024)
                            : fmt::format("{:.1f} GiB", *bytes / kGibibyte);
}

Figure against_limit(Figure figure, std::optional<double> ratio, const std::string& limit) {
  if (!ratio) return figure;
  figure.remark = percent(ratio) + " of " + limit;
  figure.ratio = ratio;
  figure.tone = Tone::kGood;
  if (ratio >= kNearLimitRatio) figure.tone = ratio > 1 ? Tone::kBad : Tone::kWarning;
  return figure;
}

FigureList power_figures(const BoardState& state) {
  const Figure drawn{"Power", if_known(watts, state.board.module_watts())};
  FigureList figures;
  for (const auto& budget : budgets(state.board, state.user_budget_watts)) {
    if (budget.ratio) figures.push_back(against_limit(drawn, budget.ratio, describe(budget)));
  }
  return figures.empty() ? FigureList{drawn} : figures;
}

// The rail's line, and under it one for each limit on its power or voltage.
void add_rail(std::vector<RailFigure>& lines, const Board& board, const std::string& label, const sensors::Rail& rail) {
  Figure power{label, watts(rail.watts)};
  for (const auto& limit : board.power->limits) {
    if (const auto use = limit_use(board, limit); use && limit.rail == rail.name)
      power = against_limit(power, use->ratio(), electrical(use->limit_amperes, "A"));
  }
  if (is_outside_total(rail.name, summarise(board)))
    power.remark += (power.remark.empty() ? "" : "; ") + std::string(kOutsideTotal);
  lines.push_back({power, electrical(rail.volts, "V"), electrical(rail.amperes, "A")});
  for (const auto& limit : board.power->rail_limits) {
    if (limit.rail != rail.name) continue;
    const Figure most{"  power limit", watts(limit.watts)};
    if (limit.watts) lines.push_back({against_limit(most, power_limit_ratio(board, limit), most.value), "", "", true});
    if (limit.min_volts) lines.push_back({{"  lower limit"}, electrical(limit.min_volts, "V"), "", true});
    if (limit.max_volts) lines.push_back({{"  upper limit"}, electrical(limit.max_volts, "V"), "", true});
  }
}

std::vector<RailFigure> rail_figures(const Board& board) {
  if (!board.power) return {};
  const auto& power = *board.power;
  std::vector<std::string> names;
  std::string divided_input;
  for (const auto& rail : power.rails) {
    names.push_back(rail.name);
    if (rail.parent == power.input_rail) divided_input = power.input_rail;
  }
  std::vector<RailFigure> lines;
  for (const auto& line : rail_tree(names, summarise(board).rail_parents, divided_input)) {
    if (line.rail.empty()) {
      lines.push_back({{line.label, watts(power.unmetered_watts), kUnmeteredFeeds}});
    } else {
      add_rail(lines, board, line.label, *board.rail(line.rail));
    }
  }
  for (const auto& limit : power.limits) {
    const auto use = limit_use(board, limit);
    if (!use || board.rail(limit.rail) != nullptr) continue;
    const Figure sum_of_rails = against_limit({limit.rail}, use->ratio(), electrical(use->limit_amperes, "A"));
    lines.push_back({sum_of_rails, "", electrical(use->amperes, "A"), true});
  }
  return lines;
}

void add_zones(BoardView& view) {
  const Board& board = view.state.board;
  view.hottest.name = "Hottest zone";
  std::optional<double> least;
  for (const auto& zone : board.zones) {
    Figure& figure = view.zones.emplace_back(Figure{zone.name, celsius(zone.celsius)});
    const double limit = zone.throttle_celsius.value_or(0);
    if (limit > 0) {
      const double headroom = limit - zone.celsius;
      least = std::min(least.value_or(headroom), headroom);
      figure = {figure.name, figure.value, celsius(headroom), zone.celsius / limit, Tone::kGood};
      if (headroom < kLittleHeadroomCelsius) figure.tone = headroom <= 0 ? Tone::kBad : Tone::kWarning;
    }
    if (&zone != board.hottest_zone()) continue;
    view.hottest = {"Hottest, " + zone.name, figure.value, limit > 0 ? "throttles at " + celsius(limit) : "",
                    figure.ratio, figure.tone};
  }
  view.least_headroom = if_known(celsius, least);
}

// Each cause that acts has a figure, and a warning unless it is only suspected.
void add_throttling(BoardView& view) {
  std::vector<std::string> harmless;
  for (const auto& [cause, throttle] : view.state.throttling) {
    const std::string who = throttle_cause_words(cause);
    const double events = throttle.events_per_second.value_or(0);
    const std::string pace = events > 0 ? fmt::format(", at {:.1f} events a second", events) : "";
    if (throttle.throttled() == false) {
      if (events > 0) harmless.push_back(who + pace);
      continue;
    }
    const std::string loss = describe_loss(throttle.lost_ratio, throttle.source);
    const std::string cost = loss.empty() ? "slows the board at an unknown cost" : "costs " + loss;
    if (throttle.active) {
      // The warning adds what the estimate rests on.
      const std::string brief = loss.empty() ? cost : "costs an estimated " + percent(throttle.lost_ratio);
      view.throttling.push_back({"Throttling", who, brief + pace, std::nullopt, Tone::kBad});
    } else {
      view.throttling.push_back({"May be throttling", who, "its cost is unknown" + pace, std::nullopt, Tone::kWarning});
      if (events <= 0) continue;
    }
    const char* remedy = type_of(cause).remedy;
    const bool said = std::ranges::count(view.warnings, std::string(remedy), &Warning::remedy) > 0;
    view.warnings.push_back(
        {"throttled", fmt::format("{}{}{} {}", who, pace, pace.empty() ? "" : ",", cost), said ? "" : remedy});
  }
  if (view.state.throttling.empty()) view.throttling.push_back({"Throttling"});
  if (!view.throttling.empty()) return;
  if (view.state.board.thermal_throttled() == true) {
    view.throttling.push_back({"Throttling", "heat", "costs under 1 % of the time", std::nullopt, Tone::kWarning});
  } else {
    view.throttling.push_back({"Throttling", "none seen", text::join(harmless, "; "), std::nullopt, Tone::kGood});
  }
}

// The causes that are no throttling, and that `warnings` cannot tell from one reading.
void add_slowing(BoardView& view) {
  for (const BoardLimit& limit : diagnose_board(view.state.latest, conditions_of(view.state.board))) {
    const bool paced = limit.cause == Limiter::kGovernor && !limit.lost_ratio;
    if (!paced && limit.cause != Limiter::kSwap) continue;
    view.warnings.push_back({name(limit.cause), limit.evidence.front(), limit.remedy.value_or("")});
  }
}

// "729 to 2202 of 2202 MHz"
Figure clock_figure(const std::string& name, const std::vector<sensors::ClockDomain>& clocks,
                    const Throttling& throttling) {
  Level hertz;
  std::optional<double> cap;
  for (const auto& clock : clocks) {
    hertz.merge(Level::steady(clock.hertz, 1));
    cap = std::max(cap, clock.max_hertz);
  }
  if (!hertz) return {name, cap ? "cap " + megahertz(cap) : ""};
  std::string range = fmt::format("{:.0f}", hertz.max / 1e6);
  if (hertz.rise() >= 1e6) range = fmt::format("{:.0f} to {}", hertz.min / 1e6, range);
  // The supply's throttles cut the CPU's and the GPU's clocks without showing in them.
  const auto cuts_clocks = [](const auto& entry) { return entry.second.active && entry.second.events_per_second; };
  if (name != "emc" && std::ranges::any_of(throttling, cuts_clocks))
    return {name, "throttled", "set to " + range + " MHz", std::nullopt, Tone::kBad};
  if (cap.value_or(0) <= 0) return {name, range + " MHz"};
  return {name, range + " of " + megahertz(cap), "", hertz.max / cap.value_or(1)};
}

bool shares_a_line(const sensors::ClockDomain& core, const sensors::ClockDomain& next) {
  const auto number = core.name.starts_with("cpu") ? text::parse_integer(core.name.substr(3)) : std::nullopt;
  return number && next.name == fmt::format("cpu{}", *number + 1) && megahertz(core.hertz) == megahertz(next.hertz) &&
         core.max_hertz == next.max_hertz;
}

FigureList clock_figures(const BoardState& state) {
  const auto& clocks = state.board.clocks;
  FigureList figures;
  for (std::size_t first = 0, last = 0; first < clocks.size(); first = ++last) {
    while (last + 1 < clocks.size() && shares_a_line(clocks[last], clocks[last + 1])) ++last;
    const std::string name = clocks[first].name + (last > first ? "-" + clocks[last].name.substr(3) : "");
    figures.push_back(clock_figure(name, {clocks[last]}, state.throttling));
  }
  return figures;
}

Figure load_figure(const std::string& name, std::optional<double> ratio, const sensors::DiscreteGpu* gpu = nullptr) {
  return {name, if_known(percent, ratio), gpu != nullptr && gpu->power_capped == true ? "power-capped" : "", ratio};
}

void add_processors(BoardView& view) {
  const Board& board = view.state.board;
  const auto activity = board.activity.value_or(sensors::Activity{});
  const auto clock_of = [&](const char* processor) {
    auto clocks = board.clocks;
    std::erase_if(clocks, [&](const auto& clock) { return !clock.name.starts_with(processor); });
    return clock_figure(processor, clocks, view.state.throttling);
  };
  view.gpu = {load_figure("gpu load", board.gpu_load_ratio(), board.first_gpu()), clock_of("gpu")};
  view.cpu = {load_figure("cpu load", activity.cpu_ratio), clock_of("cpu")};
  view.emc = {load_figure("emc load", activity.emc_ratio), clock_of("emc")};
  for (const auto& gpu : board.gpus) {
    if (&gpu != board.first_gpu())
      view.other_gpu_loads.push_back(load_figure(fmt::format("gpu{} load", gpu.index), gpu.load_ratio, &gpu));
  }
  for (const auto& core : board.cores()) {
    const std::string name = fmt::format("cpu{}", core.index);
    view.cores.push_back(core.online ? load_figure(name, core.load_ratio) : Figure{name, "off", "", {}, Tone::kFaint});
  }
  for (const auto& engine : board.engines) {
    const Figure load = load_figure("", engine.active ? engine.load_ratio : std::nullopt);
    view.engines.push_back({engine.name, engine.active, load, if_known(megahertz, engine.hertz)});
    if (const auto& awake = engine.active_seconds) view.engines.back().awake = *awake > 0 ? duration(*awake) : "never";
  }
}

void add_memory(BoardView& view) {
  const Board& board = view.state.board;
  const auto activity = board.activity.value_or(sensors::Activity{});
  const auto use = [](const char* name, std::optional<double> used, std::optional<double> total) {
    if (!used || !(total > 0)) return Figure{name};
    return Figure{name, fmt::format("{:.1f} of {:.1f} GiB", *used / kGibibyte, *total / kGibibyte), "", *used / *total};
  };
  view.memory = use("memory", board.memory_used_bytes(), activity.memory_total_bytes);
  view.swap = use("swap", activity.swap_used_bytes, activity.swap_total_bytes);
  view.gpu_memory = {"gpu mem", memory_size(board.gpu_memory_used_bytes())};
  if (!board.gpu_memory) return;
  FigureList& processes = view.gpu_processes.emplace();
  for (const auto& process : board.gpu_memory->processes)
    processes.push_back({process.name, memory_size(process.bytes), std::to_string(process.pid)});
  view.gpu_memory.remark = fmt::format("{} process{}", processes.size(), processes.size() == 1 ? "" : "es");
}

Figure fan_figure(const sensors::Fan& fan) {
  std::vector<std::string> speeds;
  if (fan.pwm_ratio) speeds.push_back(percent(fan.pwm_ratio));
  if (fan.rpm) speeds.push_back(fmt::format("{:.0f} rpm", *fan.rpm));
  return {"fan", text::join(speeds, ", "), fan.profile, fan.pwm_ratio};
}

}  // namespace

BoardView board_view(BoardState known) {
  BoardView view{std::move(known)};
  BoardState& state = view.state;
  const Board& board = state.board;
  if (state.run && state.run->budget_watts) state.user_budget_watts = state.run->budget_watts;
  if (auto governor = estimate_governor(state.latest)) {
    governor->lost_seconds.reset();
    state.throttling[Limiter::kGovernor] = *governor;
  }

  view.title = describe(summarise(board));
  if (view.title.empty()) view.title = "Unknown board";
  view.warnings = warnings(board, state.user_budget_watts, state.earlier_alarm_events, state.ongoing_events);
  add_throttling(view);
  add_slowing(view);
  for (const auto& fault : health_faults(board)) view.warnings.push_back({"sensors_down", fault});
  view.warnings.insert(view.warnings.end(), state.other_warnings.begin(), state.other_warnings.end());
  view.answer = board_answer(view);

  view.power = power_figures(state);
  view.rails = rail_figures(board);
  add_zones(view);
  for (const auto& [alarm, events] : board.overcurrent_events)
    view.alarms += fmt::format("{}{}: {:.0f}", view.alarms.empty() ? "" : ", ", alarm, events);
  view.clocks = clock_figures(state);
  add_processors(view);
  add_memory(view);
  if (board.fan) view.fan = fan_figure(*board.fan);
  return view;
}

}  // namespace jetwatt::report
