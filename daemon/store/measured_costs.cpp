#include "daemon/store/measured_costs.hpp"

#include "daemon/model/run_json.hpp"
#include "daemon/store/state_folder.hpp"
#include "text/decode.hpp"

namespace jetwatt {

MeasuredCosts read_measured_costs(const std::string& state_dir) {
  const StateFolder folder(state_dir);
  MeasuredCosts costs;
  if (!folder.has(StateFolder::kEventCosts)) return costs;
  log_failure(Priority::kWarning, "the published costs serve in place of " + folder.path_of(StateFolder::kEventCosts),
              [&] { costs = measured_costs_from_json(text::decode(folder.read(StateFolder::kEventCosts))); });
  std::erase_if(costs, [](const MeasuredCost& cost) { return cost.seconds <= 0; });
  return costs;
}

MeasuredCosts read_measured_costs_quickly(const std::string& state_dir) {
  const auto read = [state_dir] { return read_measured_costs(state_dir); };
  return StateFolder(state_dir).queue().ask(Seconds(0.5), read).value_or(MeasuredCosts{});
}

bool add_measured_costs(MeasuredCosts& costs, const RunResult& run) {
  const auto module = run.board.module ? run.board.module : run.board.model;
  bool added = false;
  for (const auto& phase : run.phases) {
    if (!module || !phase.event_cost) continue;
    std::erase_if(costs, [&](const MeasuredCost& cost) {
      return cost.module == *module && cost.simulated == run.simulated && cost.alarm == phase.event_cost->alarm;
    });
    costs.push_back({*module, run.simulated, phase.event_cost->alarm, phase.event_cost->seconds});
    added = true;
  }
  return added;
}

void save_measured_costs(const std::string& state_dir, const RunResult& run) {
  StateFolder(state_dir).change("the measured cost may not be kept", [run](const StateFolder& folder) {
    auto costs = read_measured_costs(folder.path());
    if (add_measured_costs(costs, run)) folder.replace(StateFolder::kEventCosts, indented(measured_costs_json(costs)));
  });
}

}  // namespace jetwatt
