#pragma once

// Lists of runs and of events.

#include "daemon/analysis/judge/comparison.hpp"
#include "daemon/model/event.hpp"
#include "daemon/report/answers/answer.hpp"

namespace jetwatt::report {

using Baselines = std::map<std::string, std::int64_t>;  // By plan.

inline bool is_baseline(const RunResult& run, const Baselines& baselines) {
  const auto found = baselines.find(baseline_key(run));
  return found != baselines.end() && found->second == run.id;
}

std::string runs_text(const std::vector<RunResult>& runs, const Baselines& baselines, Terminal terminal);
std::string runs_json(const std::vector<RunResult>& runs, const Baselines& baselines);
std::string events_text(const std::vector<Event>& events, bool simulated, Terminal terminal);
// events_json(), and the answer's sentences as "answer".
std::string answered_events_json(const EventList& list, const Answer& answer);

}  // namespace jetwatt::report
