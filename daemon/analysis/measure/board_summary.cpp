#include "daemon/analysis/measure/board_summary.hpp"

#include <algorithm>
#include <utility>

namespace jetwatt {

namespace {

// Heat lowers the caps in force, so they stand in for the mode's only on a cool board.
void add_allowed_clocks(Conditions& conditions, const Board& board) {
  if (board.mode) {
    conditions.allowed_gpu_hertz = board.mode->gpu_cap_hertz;
    conditions.allowed_cpu_hertz = board.mode->cpu_cap_hertz;
    conditions.allowed_memory_hertz = board.mode->memory_cap_hertz;
  }
  conditions.memory_cap_hertz = board.memory_cap_hertz();
  const bool hot = board.thermal_throttled() == true;
  if (hot && board.mode) return;
  std::optional<double> gpu;
  std::optional<double> cpu;
  for (const auto& clock : board.clocks) {
    const auto allowed = hot && clock.top_hertz ? clock.top_hertz : clock.max_hertz;
    if (clock.name == "gpu") gpu = allowed;
    if (clock.name.starts_with("cpu")) cpu = std::max(cpu, allowed);
  }
  if (!conditions.allowed_gpu_hertz) conditions.allowed_gpu_hertz = gpu;
  if (!conditions.allowed_cpu_hertz) conditions.allowed_cpu_hertz = cpu;
}

void add_throttle_points(Conditions& conditions, const Board& board) {
  for (const auto& zone : board.zones) {
    if (!zone.throttle_celsius) continue;
    const double point = conditions.zone_throttle_celsius[zone.name] = *zone.throttle_celsius;
    if (board.is_foreign(zone)) continue;
    conditions.throttle_celsius = std::min(conditions.throttle_celsius.value_or(point), point);
  }
}

void add_event_costs(Conditions& conditions, const sensors::Identity& identity, const MeasuredCosts& measured) {
  if (!identity.under_voltage_alarm.empty()) conditions.under_voltage_alarm = identity.under_voltage_alarm;
  for (const auto& [alarm, seconds] : identity.event_cost_seconds)
    conditions.event_costs[alarm] = {
        seconds, identity.event_costs_confirmed ? LossSource::kPublished : LossSource::kUnconfirmed};
  for (const auto& cost : measured) {
    if (cost.simulated == identity.simulated &&
        cost.module == (identity.module.empty() ? identity.model : identity.module))
      conditions.event_costs[cost.alarm] = {cost.seconds, LossSource::kMeasured};
  }
}

}  // namespace

BoardSummary summarise(const Board& board) {
  const auto known = [](const std::string& text) { return text.empty() ? std::nullopt : std::optional(text); };
  BoardSummary summary;
  if (board.identity) {
    summary.model = known(board.identity->model);
    summary.module = known(board.identity->module);
    summary.l4t = known(board.identity->l4t);
    summary.jetpack = jetpack_version(board.identity->l4t);
    summary.boot_id = known(board.identity->boot_id);
  }
  if (!summary.model && !board.gpus.empty()) summary.model = known(board.gpus.front().name);
  if (board.mode) summary.power_mode = known(board.mode->name);
  summary.clocks_pinned = board.clocks_pinned;
  if (board.fan) summary.fan_profile = known(board.fan->profile);
  if (board.power) {
    summary.module_rails = board.power->module_rails;
    for (const auto& rail : board.power->rails) {
      if (!rail.parent.empty()) summary.rail_parents[rail.name] = rail.parent;
    }
  }
  return summary;
}

RunResult begin_result(RunKind kind, const std::string& plan, const Board& board, double timestamp_seconds,
                       const std::optional<std::string>& label) {
  return {.kind = kind,
          .plan = plan,
          .label = label,
          .host = kind == RunKind::kImport ? std::nullopt : host_name(),
          .simulated = board.simulated(),
          .version = version(),
          .start_timestamp_seconds = timestamp_seconds,
          .board = summarise(board)};
}

Conditions conditions_of(const Board& board) {
  Conditions conditions;
  add_throttle_points(conditions, board);
  if (const auto& identity = board.identity) {
    conditions.datasheet_sms = identity->datasheet_sms;
    conditions.datasheet_hertz = identity->datasheet_gpu_hertz;
    conditions.datasheet_bytes_per_second = identity->datasheet_memory_bytes_per_second;
    conditions.datasheet_memory_hertz = identity->datasheet_memory_hertz;
    conditions.super_gpu_hertz = board.missing_super_gpu_hertz();
    conditions.advertised = identity->advertised;
    add_event_costs(conditions, *identity, board.measured_costs);
  }
  add_allowed_clocks(conditions, board);
  if (const auto mismatches = board.mode_mismatches(); !mismatches.empty()) {
    conditions.mode_mismatch = mismatches.front().what + ": " + mismatches.front().remedy;
  }
  if (board.mode && !board.mode->name.empty()) conditions.power_mode = board.mode->name;
  conditions.clocks_pinned = board.clocks_pinned;
  return conditions;
}

PhaseResult describe_phase(const std::string& name, const Board& board, std::optional<double> user_budget_watts) {
  return {.name = name, .budget = main_budget(board, user_budget_watts), .conditions = conditions_of(board)};
}

std::optional<std::string> jetpack_version(std::string_view l4t) {
  constexpr std::pair<std::string_view, const char*> kReleases[] = {
      {"35.1.0", "5.0.2"}, {"35.2.1", "5.1"},   {"35.3.1", "5.1.1"}, {"35.4.1", "5.1.2"}, {"35.5.0", "5.1.3"},
      {"35.6.0", "5.1.4"}, {"35.6.1", "5.1.5"}, {"35.6.2", "5.1.5"}, {"36.3.0", "6.0"},   {"36.4.0", "6.1"},
      {"36.4.3", "6.2"},   {"36.4.4", "6.2.1"}, {"36.4.7", "6.2.1"}, {"36.5.0", "6.2.2"}, {"38.2.0", "7.0"},
      {"38.2.1", "7.0"},   {"38.2.2", "7.0"},   {"38.4.0", "7.1"},   {"39.2.0", "7.2"}};
  for (const auto& [release, jetpack] : kReleases) {
    if (release == l4t) return jetpack;
  }
  return std::nullopt;
}

}  // namespace jetwatt
