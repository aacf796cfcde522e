// Usage: print-tables YAML...
// Prints the code's tables, an example of each kind of JSON output, and the named YAML files, as one JSON object.
// scripts/write-reference makes docs/reference from it.

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include "daemon/cli/manual.hpp"
#include "daemon/model/run_json.hpp"
#include "daemon/report/board_view.hpp"
#include "daemon/report/comparison_report.hpp"
#include "daemon/report/export/sample_table.hpp"
#include "daemon/report/history.hpp"
#include "daemon/web/metrics/scrape.hpp"
#include "text/json_fields.hpp"

namespace jetwatt {
namespace {

// Stands for a name that the board or the user chooses, such as a rail's or a counter's.
constexpr const char* kAnyName = "NAME";

Json options_json(const std::vector<cli::Option>& options) {
  Json rows = Json::array();
  for (const auto& option : options) rows.push_back({{"name", cli::with_value(option)}, {"help", option.help}});
  return rows;
}

void add_tables(Json& tables) {
  for (const auto& command : cli::all_commands()) {
    tables["commands"].push_back({{"name", command.name},
                                  {"job", command.job},
                                  {"summary", command.summary},
                                  {"usage", cli::usage(command)},
                                  {"example", command.example},
                                  {"options", options_json(command.options)}});
  }
  tables["common_options"] = options_json(cli::common_options());
  for (const CheckKind kind : all_of<CheckKind>()) {
    const CheckType& type = type_of(kind);
    const char* subject = type.is_of_own_load() ? "load" : "board";
    tables["checks"].push_back({{"name", type.name}, {"of", type.names_item() ? "program" : subject}});
  }
  for (const auto& metric : metrics::all_metrics()) {
    const char* type = metric.is_counter() ? "counter" : "gauge";
    tables["metrics"].push_back({{"name", std::string(metric.name)},
                                 {"labels", std::string(metric.labels)},
                                 {"help", std::string(metric.help)},
                                 {"type", metric.is_summary ? "summary" : type}});
  }
  for (const auto& type : kLimiterTypes) {
    tables["limiters"].push_back({{"name", type.name},
                                  {"remedy", type.remedy != nullptr ? type.remedy : ""},
                                  {"throttles", type.throttle != nullptr}});
  }
  for (const auto& type : workloads::kLoadTypes)
    tables["loads"].push_back({{"name", type.name}, {"computes", type.computes}, {"needs_gpu", type.needs_gpu}});
  tables["events"] = all_of<EventKind>();
  tables["verdicts"] = all_of<Verdict>();
  tables["host_causes"] = all_of<HostCause>();
  tables["spike_conditions"] = all_of<SpikeCondition>();
}

// The header of the CSV of a run that measured everything.
std::string csv_header() {
  const Level known = Level::steady(1, 1);
  Sample sample{.seconds = 1, .work = {Work{}}, .items = {{kAnyName, 1}}, .timers = {{kAnyName, {}}}};
  for (const Channel& channel : kChannels) channel.in(sample, kAnyName) = known;
  return report::SampleTable({}, sample, false).head();
}

// Fills each null, empty list and empty map of a run with an object, and keeps those that the program reads and writes
// back with keys. So it finds every key that a run can have, without a list of them.
void fill_in(Json& run, const Json::json_pointer& place) {
  const Json given = run.at(place);
  const Json object = Json::object();
  Json trial = run;
  auto inner = place;
  if (given.is_null()) {
    trial[place] = object;
  } else if (given.is_structured() && given.empty()) {
    inner = given.is_array() ? place / 0 : place / kAnyName;
    trial[inner] = object;
  }
  if (trial != run) {
    try {
      const Json written = parse_json(run_json(run_from_json(dump(trial))));
      if (written.contains(inner) && written.at(inner).is_object()) run[inner] = written.at(inner);
    } catch (const std::exception&) {
      return;  // It holds numbers or text.
    }
  }
  const Json filled = run.at(place);
  if (!filled.is_structured()) return;
  for (const auto& entry : filled.items()) fill_in(run, place / entry.key());
}

// Only what fill_in() cannot find is set here: each kind of workload, notes, and a trace's excerpt.
Json full_run() {
  RunResult run{.reasons = {Note()}, .notes = {Note()}};
  PhaseResult& phase = run.phases.emplace_back();
  phase.skipped = Note();
  phase.workloads.emplace_back().details = GemmDetails{};
  phase.workloads.emplace_back().details = TransferDetails{};
  phase.trace.emplace().excerpt.emplace().names.emplace_back();
  Json json = parse_json(run_json(run));
  fill_in(json, Json::json_pointer());
  return json;
}

// A board with one of everything.
Json full_status() {
  report::BoardView view;
  Board& board = view.state.board;
  board.power = sensors::Power{.rails = {{kAnyName}}, .limits = {{kAnyName}}, .rail_limits = {{kAnyName}}};
  board.zones.push_back({kAnyName});
  board.clocks.push_back({kAnyName});
  board.coolers.push_back({kAnyName});
  board.engines.push_back({kAnyName});
  board.gpus.emplace_back();
  board.fan = sensors::Fan{};
  board.activity = sensors::Activity{.cores = {sensors::Core{}}};
  board.gpu_memory = sensors::GpuMemory{.processes = {sensors::GpuProcess{}}};
  board.sources.push_back({.name = kAnyName, .problems = {sensors::Problem{}}});
  view.state.user_budget_watts = 1;
  view.state.run = LiveRun{};
  view.state.throttling[Limiter::kThermal] = {};
  view.warnings.emplace_back();
  Json json = parse_json(report::status_json(view));
  json["throttling"] = {{kAnyName, json["throttling"].front()}};
  return json;
}

Json outputs() {
  RunResult run;
  PhaseResult& phase = run.phases.emplace_back();
  phase.settled = true;
  phase.seconds = 1;
  phase.products = 1;
  phase.ops_per_second = 1;
  Json comparison = parse_json(report::comparison_json(run, run));
  comparison["design"] = {{kAnyName, comparison["design"].front()}};
  return {{"run", full_run()},
          {"status", full_status()},
          {"events", parse_json(report::answered_events_json({.events = {Event{}}}, {}))},
          {"runs", parse_json(report::runs_json({run}, {}))},
          {"compare", comparison}};
}

Json json_of(const YAML::Node& node) {
  if (node.IsScalar()) return node.Scalar();
  Json json;
  for (const auto& entry : node) {
    if (node.IsMap()) {
      json[entry.first.Scalar()] = json_of(entry.second);
    } else {
      json.push_back(json_of(entry));
    }
  }
  return json;
}

}  // namespace
}  // namespace jetwatt

int main(int argc, char** argv) {
  using namespace jetwatt;
  try {
    Json tables{{"csv", csv_header()}, {"outputs", outputs()}};
    add_tables(tables);
    for (int i = 1; i < argc; ++i) tables["yaml"][argv[i]] = json_of(YAML::LoadFile(argv[i]));
    fmt::print("{}\n", dump(tables));
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "print-tables: {}\n", error.what());
    return 1;
  }
}
