#include "daemon/web/metrics/exposition.hpp"

#include "daemon/analysis/measure/board_summary.hpp"
#include "daemon/model/result.hpp"
#include "daemon/web/metrics/scrape.hpp"

namespace jetwatt::metrics {
namespace {

void add_parts(Scrape& scrape, const sensors::Power& power, const sensors::Rail& rail) {
  auto watts = rail.watts;
  for (const auto& inner : power.rails) {
    if (inner.parent != rail.name) continue;
    // Rails are read one after another, so a step in the load can leave a rail below those inside it.
    watts = inner.watts && watts >= inner.watts ? std::optional(*watts - *inner.watts) : std::nullopt;
    add_parts(scrape, power, inner);
  }
  scrape.add("module_part_power_watts", watts, {rail.name});
}

void add_power(Scrape& scrape, const Board& board, std::optional<double> user_budget_watts) {
  const auto known = budgets(board, user_budget_watts);
  for (const auto& budget : known) scrape.add("power_budget_watts", budget.watts, {name(budget.source)});
  if (!known.empty()) scrape.add("power_budget_ratio", known.front().ratio);
  if (!board.power) return;
  for (const auto& rail : board.power->rails) {
    scrape.add("rail_voltage_volts", rail.volts, {rail.name});
    scrape.add("rail_current_amperes", rail.amperes, {rail.name});
  }
  for (const auto& [rail, joules] : board.rail_joules) scrape.add("rail_energy_joules_total", joules, {rail});
  for (const auto& limit : board.power->limits) {
    scrape.add("rail_current_limit_amperes", limit.average_amperes, {limit.rail, "average"});
    scrape.add("rail_current_limit_amperes", limit.instant_amperes, {limit.rail, "instant"});
  }
  for (const auto& limit : board.power->rail_limits) {
    scrape.add("rail_power_limit_watts", limit.watts, {limit.rail});
    scrape.add("rail_voltage_limit_volts", limit.min_volts, {limit.rail, "min"});
    scrape.add("rail_voltage_limit_volts", limit.max_volts, {limit.rail, "max"});
  }
  scrape.add("module_energy_joules_total", board.module_joules);
  scrape.add("module_power_peak_watts", board.module_peak_watts);
  for (const auto& top : board.power->module_rails) {
    if (const auto* rail = board.rail(top)) add_parts(scrape, *board.power, *rail);
  }
}

void add_state(Scrape& scrape, const Board& board) {
  for (const auto& zone : board.zones) {
    if (zone.throttle_celsius)
      scrape.add("thermal_headroom_celsius", *zone.throttle_celsius - zone.celsius, {zone.name});
  }
  for (const auto& clock : board.clocks) {
    scrape.add("clock_hertz", clock.hertz, {clock.name});
    scrape.add("clock_max_hertz", clock.max_hertz, {clock.name});
  }
  if (board.mode) scrape.add("power_mode_info", 1, {std::to_string(board.mode->id), board.mode->name});
  scrape.add_flag("power_mode_applied", board.mode_applied());
  scrape.add_flag("clocks_pinned", board.clocks_pinned);
  for (const auto& [alarm, events] : board.overcurrent_events) scrape.add("overcurrent_events_total", events, {alarm});
  scrape.add("under_voltage_events_total", board.under_voltage_events());
  scrape.add("fan_pwm_ratio", part(board.fan, &sensors::Fan::pwm_ratio));
  if (board.fan && !board.fan->profile.empty()) scrape.add("fan_profile_info", 1, {board.fan->profile});
}

void add_activity(Scrape& scrape, const Board& board) {
  for (const auto& core : board.cores()) scrape.add_flag("cpu_core_online", core.online, {std::to_string(core.index)});
  scrape.add("memory_total_bytes", part(board.activity, &sensors::Activity::memory_total_bytes));
  scrape.add("swap_total_bytes", part(board.activity, &sensors::Activity::swap_total_bytes));
  for (const auto& engine : board.engines) {
    scrape.add("engine_active_seconds_total", engine.active_seconds, {engine.name});
    scrape.add("clock_hertz", engine.hertz, {engine.name});
  }
}

void add_health(Scrape& scrape, const Board& board, bool simulated) {
  for (const auto& source : board.sources) {
    scrape.add_flag("source_up", source.up, {source.name});
    scrape.add("source_errors_total", static_cast<double>(source.errors), {source.name});
  }
  const auto summary = summarise(board);
  scrape.add("board_info", 1,
             {summary.model.value_or(""), summary.module.value_or(""), summary.l4t.value_or(""),
              simulated ? "true" : "false"});
  if (summary.jetpack) scrape.add("jetpack_info", 1, {*summary.jetpack});
  if (board.identity && !board.identity->reset_reason.empty())
    scrape.add("boot_info", 1, {board.identity->reset_reason});
  scrape.add("build_info", 1, {version()});
}

void add_recorder(Scrape& scrape, const RecorderHealth& recorder) {
  scrape.add_flag("recorder_up", recorder.up);
  scrape.add("recorder_lost_seconds_total", recorder.lost_seconds);
  for (const auto& [kind, count] : recorder.event_counts) scrape.add("events_total", count, {name(kind)});
  // Other metrics show the state behind the other kinds.
  for (const EventKind kind : {EventKind::kUnderVoltage, EventKind::kFanWear, EventKind::kSupplyWear})
    scrape.add_flag("event_ongoing", std::ranges::count(recorder.ongoing_events, kind, &Event::kind) > 0, {name(kind)});
  if (const auto seen = recorder.sag_seen_seconds) scrape.add("sag_age_seconds", recorder.uptime_seconds - *seen);
  if (!recorder.restart) return;
  if (const auto orderly = recorder.restart->orderly; orderly.has_value())
    scrape.add_flag("restart_unclean", !*orderly);
  scrape.add("restart_age_seconds", recorder.uptime_seconds - recorder.restart->end_seconds);
}

void add_wear(Scrape& scrape, const Watched& watched) {
  if (const auto& fan = watched.fan_wear) {
    scrape.add("fan_wear_speed_rpm", fan->before_rpm, {"before"});
    scrape.add("fan_wear_speed_rpm", fan->now_rpm, {"now"});
    scrape.add("fan_wear_pwm_ratio", fan->duty_ratio);
  }
  if (const auto& supply = watched.supply_wear) {
    scrape.add("supply_wear_resistance_ohms", supply->before_ohms, {"before"});
    scrape.add("supply_wear_resistance_ohms", supply->now_ohms, {"now"});
  }
}

void add_work(Scrape& scrape, const Tally& totals, const Latency& recent) {
  for (const auto& [item, count] : totals.items) scrape.add("work_total", count, {item});
  for (const auto& [reason, lines] : totals.dropped) scrape.add("work_dropped_total", lines, {reason});
  for (const auto& [item, seconds] : recent.longest_gap_seconds)
    scrape.add("work_longest_gap_seconds", seconds, {item});
  for (const auto& [timer, all] : totals.timers) {
    const auto lately = recent.timers.find(timer);
    scrape.add_summary("timer_seconds", all, lately == recent.timers.end() ? Durations{} : lately->second, timer);
  }
}

void add_runs(Scrape& scrape, const RunTotals& totals, const std::optional<LiveRun>& live) {
  for (const auto& [key, gemm] : totals.gemm) {
    scrape.add("gemm_ops_total", gemm.operations, {key.first, name(key.second)});
    scrape.add("gemm_wrong_products_total", gemm.wrong_products, {key.first, name(key.second)});
  }
  static const auto verdicts = all_of<Verdict>();
  for (const auto& [plan, counts, last] : totals.plans) {
    scrape.add_flag("run_active", live && live->plan == plan, {plan});
    for (const Verdict verdict : verdicts) {
      scrape.add("runs_total", counts.contains(verdict) ? counts.at(verdict) : 0, {plan, name(verdict)});
      if (last && last->verdict) scrape.add_flag("last_run_verdict", last->verdict == verdict, {plan, name(verdict)});
    }
    if (!last) continue;
    scrape.add("last_run_end_timestamp_seconds", last->end_timestamp_seconds, {plan});
    scrape.add("last_run_ops_per_second", last->ops_per_second, {plan});
    scrape.add("last_run_ops_per_joule", last->ops_per_joule, {plan});
    scrape.add("last_run_baseline_ratio", last->baseline_ratio, {plan});
    scrape.add_flag("last_run_board_restarted", last->board_restarted, {plan});
  }
}

void add_load(Scrape& scrape, const PhaseResult& recent) {
  if (recent.limiter) {
    for (const Limiter cause : all_of<Limiter>()) scrape.add_flag("limiter", recent.limiter == cause, {name(cause)});
  }
  for (const auto& workload : recent.workloads) {
    if (workload.gemm() == nullptr) continue;
    const std::string precision = name(workload.precision);
    scrape.add("gemm_peak_ratio", workload.peak_ratio, {workload.device.label(), precision});
    scrape.add("counted_clock_hertz", workload.counted_clock_hertz, {workload.device.label()});
    scrape.add("gemm_ops_per_second", workload.ops_per_second, {workload.device.label(), precision});
    scrape.add("gemm_ops_per_joule", workload.ops_per_joule, {workload.device.label(), precision});
  }
}

}  // namespace

std::string exposition(const Board& board, std::optional<double> user_budget_watts, const RunTotals& totals,
                       const std::optional<LiveRun>& live, const Watched& watched) {
  Scrape scrape;
  scrape.add_channels(board);
  add_power(scrape, board, live && live->budget_watts ? live->budget_watts : user_budget_watts);
  add_state(scrape, board);
  add_activity(scrape, board);
  add_health(scrape, board, board.simulated() || (live && live->simulated));
  if (watched.recorder) add_recorder(scrape, *watched.recorder);
  add_wear(scrape, watched);
  for (const auto& [cause, throttle] : watched.throttling) {
    scrape.add_flag("throttled", throttle.throttled(), {name(cause)});
    scrape.add("throttle_lost_seconds_total", throttle.lost_seconds, {name(cause)});
  }
  add_work(scrape, watched.tally, watched.recent);
  add_runs(scrape, totals, live);
  if (live && live->recent) add_load(scrape, *live->recent);
  return std::move(scrape).text();
}

}  // namespace jetwatt::metrics
