#include "daemon/store/measured_costs.hpp"

#include <fmt/core.h>

#include "daemon/model/run_json.hpp"
#include "daemon/os/log.hpp"
#include "daemon/store/state_folder.hpp"
#include "text/decode.hpp"

namespace jetwatt {

MeasuredCosts read_measured_costs(const std::string& state_dir) {
  const StateFolder folder(state_dir);
  if (!folder.has(StateFolder::kEventCosts)) return {};
  try {
    auto costs = measured_costs_from_json(text::decode(folder.read(StateFolder::kEventCosts)));
    std::erase_if(costs, [](const MeasuredCost& cost) { return cost.seconds <= 0; });
    return costs;
  } catch (const std::exception& error) {
    log(Priority::kWarning, fmt::format("cannot use {}, so the published costs serve: {}",
                                        folder.path_of(StateFolder::kEventCosts), error.what()));
    return {};
  }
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
  const StateFolder folder(state_dir);
  try {
    const auto saved = folder.queue().ask(Seconds(0.5), [folder, run] {
      auto costs = read_measured_costs(folder.path());
      if (add_measured_costs(costs, run))
        folder.replace(StateFolder::kEventCosts, indented(measured_costs_json(costs)));
      return true;
    });
    if (!saved) throw std::runtime_error("the disk did not answer in time");
  } catch (const std::exception& error) {
    log(Priority::kWarning, fmt::format("{} may lack the measured cost: {}", state_dir, error.what()));
  }
}

}  // namespace jetwatt
