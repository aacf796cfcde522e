#include "daemon/store/measured_costs.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "daemon/model/run_json.hpp"
#include "daemon/os/log.hpp"
#include "daemon/os/shared_file.hpp"
#include "daemon/os/threads.hpp"
#include "text/decode.hpp"

namespace jetwatt {
namespace {

std::string costs_path(const std::string& state_dir) {
  return state_dir + "/event-costs.json";
}

void write_costs(const std::string& path, const MeasuredCosts& costs) {
  const std::string draft = path + ".new";
  const SharedFile shared(draft);
  std::ofstream file(draft);
  file << indented(measured_costs_json(costs));
  file.close();
  if (!file) throw std::runtime_error("the write failed");
  std::filesystem::rename(draft, path);
}

}  // namespace

MeasuredCosts read_measured_costs(const std::string& state_dir) {
  const std::string path = costs_path(state_dir);
  if (std::error_code unreadable; !std::filesystem::exists(path, unreadable)) return {};
  try {
    auto costs = measured_costs_from_json(text::read_text_file(path, 1U << 16U));
    std::erase_if(costs, [](const MeasuredCost& cost) { return cost.seconds <= 0; });
    return costs;
  } catch (const std::exception& error) {
    log(Priority::kWarning, fmt::format("cannot use {}, so the published costs serve: {}", path, error.what()));
    return {};
  }
}

MeasuredCosts read_measured_costs_quickly(const std::string& state_dir) {
  return within_time(Seconds(0.5), [state_dir] { return read_measured_costs(state_dir); }).value_or(MeasuredCosts{});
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
  try {
    const auto saved = within_time(Seconds(0.5), [state_dir, run] {
      auto costs = read_measured_costs(state_dir);
      if (add_measured_costs(costs, run)) write_costs(costs_path(state_dir), costs);
      return true;
    });
    if (!saved) throw std::runtime_error("the disk did not answer in time");
  } catch (const std::exception& error) {
    log(Priority::kWarning, fmt::format("{} may lack the measured cost: {}", costs_path(state_dir), error.what()));
  }
}

}  // namespace jetwatt
