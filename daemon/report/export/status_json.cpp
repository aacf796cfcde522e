#include "daemon/analysis/measure/board_summary.hpp"
#include "daemon/model/run_json.hpp"
#include "daemon/report/board_view.hpp"
#include "text/json_fields.hpp"

namespace jetwatt::report {
namespace {

Json text_or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

Json power_json(const BoardState& state) {
  const Board& board = state.board;
  const auto power = board.power.value_or(sensors::Power{});
  Json json{{"module_power_watts", power.module_watts}, {"unmetered_power_watts", power.unmetered_watts}};
  json["budgets"] = Json::array();
  for (const auto& budget : budgets(board, state.user_budget_watts)) {
    json["budgets"].push_back({{"watts", budget.watts}, {"source", name(budget.source)}, {"ratio", budget.ratio}});
  }
  json["rails"] = Json::object();
  for (const auto& rail : power.rails) {
    json["rails"][rail.name] = {
        {"parent", text_or_null(rail.parent)}, {"watts", rail.watts}, {"volts", rail.volts}, {"amperes", rail.amperes}};
  }
  json["current_limits"] = Json::object();
  for (const auto& limit : power.limits) {
    json["current_limits"][limit.rail] = {{"average_amperes", limit.average_amperes},
                                          {"instant_amperes", limit.instant_amperes}};
  }
  json["rail_limits"] = Json::object();
  for (const auto& limit : power.rail_limits) {
    json["rail_limits"][limit.rail] = {
        {"watts", limit.watts}, {"min_volts", limit.min_volts}, {"max_volts", limit.max_volts}};
  }
  return json;
}

Json heat_and_clocks_json(const Board& board) {
  Json json{{"zones", Json::object()}, {"clocks", Json::object()}};
  for (const auto& zone : board.zones) {
    json["zones"][zone.name] = {
        {"celsius", zone.celsius},
        {"throttle_celsius", zone.throttle_celsius},
        {"critical_celsius", zone.critical_celsius},
        {"headroom_celsius", zone.throttle_celsius ? Json(*zone.throttle_celsius - zone.celsius) : Json()}};
  }
  for (const auto& clock : board.clocks)
    json["clocks"][clock.name] = {{"hertz", clock.hertz},
                                  {"max_hertz", clock.max_hertz},
                                  {"min_hertz", clock.min_hertz},
                                  {"top_hertz", clock.top_hertz}};
  json["thermal_throttled"] = board.thermal_throttled();
  json["coolers"] = Json::object();
  for (const auto& cooler : board.coolers)
    json["coolers"][cooler.name] = {{"state", cooler.state}, {"throttles", cooler.throttles}};
  json["fan"] = board.fan ? Json{{"pwm_ratio", board.fan->pwm_ratio},
                                 {"rpm", board.fan->rpm},
                                 {"profile", text_or_null(board.fan->profile)}}
                          : Json();
  json["overcurrent_events"] = board.overcurrent_events;
  return json;
}

Json activity_json(const Board& board) {
  const auto activity = board.activity.value_or(sensors::Activity{});
  Json json{{"gpu_load_ratio", activity.gpu_ratio},
            {"cpu_load_ratio", activity.cpu_ratio},
            {"emc_load_ratio", activity.emc_ratio},
            {"memory_available_bytes", activity.memory_available_bytes},
            {"memory_total_bytes", activity.memory_total_bytes},
            {"swap_used_bytes", activity.swap_used_bytes},
            {"swap_total_bytes", activity.swap_total_bytes},
            {"gpu_memory_used_bytes", board.gpu_memory_used_bytes()},
            {"gpu_processes", board.gpu_memory ? Json::array() : Json()},
            {"cores", Json::array()},
            {"engines", Json::object()},
            {"gpus", Json::array()}};
  const auto gpu_memory = board.gpu_memory.value_or(sensors::GpuMemory{});
  for (const auto& process : gpu_memory.processes) {
    json["gpu_processes"].push_back(
        {{"pid", process.pid}, {"name", text_or_null(process.name)}, {"memory_bytes", process.bytes}});
  }
  for (const auto& core : activity.cores)
    json["cores"].push_back({{"index", core.index}, {"online", core.online}, {"load_ratio", core.load_ratio}});
  for (const auto& engine : board.engines) {
    json["engines"][engine.name] = {{"active", engine.active},
                                    {"active_seconds", engine.active_seconds},
                                    {"hertz", engine.hertz},
                                    {"load_ratio", engine.load_ratio}};
  }
  for (const auto& gpu : board.gpus) {
    json["gpus"].push_back(
        {{"index", gpu.index}, {"name", gpu.name}, {"load_ratio", gpu.load_ratio}, {"power_capped", gpu.power_capped}});
  }
  return json;
}

Json sources_json(const Board& board) {
  Json json = Json::object();
  for (const auto& source : board.sources) {
    Json problems = Json::array();
    for (const auto& problem : source.problems)
      problems.push_back({{"what", problem.what}, {"reason", problem.reason}, {"normal", problem.normal}});
    json[source.name] = {{"up", source.up}, {"problems", problems}};
  }
  return json;
}

}  // namespace

std::string status_json(const BoardView& view) {
  const BoardState& state = view.state;
  const auto summary = summarise(state.board);
  Json json{{"schema", 1}, {"simulated", state.board.simulated()}, {"answer", view.answer.sentences}};
  json["board"] = {{"model", summary.model},
                   {"module", summary.module},
                   {"l4t", summary.l4t},
                   {"jetpack", summary.jetpack},
                   {"power_mode", summary.power_mode},
                   {"power_mode_applied", state.board.mode_applied()},
                   {"clocks_pinned", summary.clocks_pinned}};
  json.update(power_json(state));
  json.update(heat_and_clocks_json(state.board));
  json.update(activity_json(state.board));
  json["throttling"] = parse_json(throttling_json(state.throttling));
  json["warnings"] = Json::array();
  for (const auto& warning : view.warnings)
    json["warnings"].push_back({{"kind", warning.kind}, {"what", warning.words()}, {"remedy", warning.remedy}});
  json["run"] = state.run ? parse_json(live_json(*state.run)) : Json();
  json["sources"] = sources_json(state.board);
  return dump(json);
}

}  // namespace jetwatt::report
