#include "daemon/report/comparison_report.hpp"
#include "daemon/report/history.hpp"
#include "daemon/report/words.hpp"
#include "text/json_fields.hpp"

namespace jetwatt {

JETWATT_JSON(ComparedFigure, FIELD(name), FIELD(first), FIELD(second), FIELD(ratio), FIELD(item))
JETWATT_JSON(ComparedPhase, FIELD(name), FIELD(figures))
JETWATT_JSON(DesignFigure, FIELD(value), FIELD(certainty), FIELD(remark))

}  // namespace jetwatt

namespace jetwatt::report {
namespace {

Json summary_json(const RunResult& run) {
  const PhaseResult none;
  const PhaseResult& phase = run.phases.empty() ? none : *run.main_phase();
  return {{"id", run.id},
          {"kind", command_name(run.kind)},
          {"plan", run.plan},
          {"label", run.label},
          {"host", run.host},
          {"ambient_celsius", run.ambient_celsius()},
          {"verdict", run.verdict ? Json(name(*run.verdict)) : Json()},
          {"simulated", run.simulated},
          {"start_timestamp_seconds", run.start_timestamp_seconds},
          {"seconds", run.seconds},
          {"ops_per_second", phase.ops_per_second},
          {"ops_per_joule", phase.ops_per_joule},
          {"module_power_watts", phase.module_power_watts.mean}};
}

}  // namespace

std::string runs_json(const std::vector<RunResult>& runs, const Baselines& baselines) {
  Json list = Json::array();
  for (const auto& run : runs) {
    list.push_back(summary_json(run));
    list.back()["is_baseline"] = is_baseline(run, baselines);
  }
  return dump({{"schema", 1}, {"runs", list}}, 2) + '\n';
}

std::string answered_events_json(const EventList& list, const Answer& answer) {
  Json json{{"schema", 1}, {"answer", answer.sentences}};
  json.update(parse_json(events_json(list)));
  return dump(json, 2) + '\n';
}

std::string comparison_json(const RunResult& first, const RunResult& second) {
  const Comparison comparison = compare(first, second);
  Json design = Json::object();
  for (const DesignFigureType& type : kDesignFigureTypes) {
    const DesignFigure& a = comparison.first_design.*type.member;
    const DesignFigure& b = comparison.second_design.*type.member;
    design[type.name] = {{"first", a}, {"second", b}, {"difference", difference_between(a, b)}};
  }
  const auto differences = comparison.differences.major();
  return dump({{"schema", 1},
               {"first", summary_json(first)},
               {"second", summary_json(second)},
               {"design", design},
               {"alike", differences.empty()},
               {"differences", differences},
               {"other_differences", comparison.differences.others},
               {"phases", comparison.phases}},
              2) +
         '\n';
}

}  // namespace jetwatt::report
