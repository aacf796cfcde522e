#include "tests/sim/live_tree.hpp"

#include <fmt/core.h>

#include <cmath>

namespace jetwatt::sim {
namespace {

constexpr const char* kGpuCooler = "devfreq-17000000.gpu";
constexpr const char* kThrottleAlert = "gpu-throttle-alert";

testing::Board nano_files(const Parameters& parameters, const std::filesystem::path& root) {
  testing::Board board = testing::orin_nano_super(root, true);
  for (const char* limit : {"curr1_max", "curr1_crit"}) {
    board.put(board.rails, limit, std::lround(1000 * parameters.protection.limit_amperes));
  }
  // A plain file cannot fail with EAGAIN, so these use the other way of saying that a sensor is off.
  for (const char* zone : {"cv0", "cv1", "cv2"}) board.put(board.zones.at(zone), "temp", -256000);
  return board;
}

testing::Board agx_files(const Parameters& parameters, const std::filesystem::path& root) {
  testing::Board board = testing::agx_orin(root);
  board.mark_simulated();
  board.meminfo(64349000, 54687500);
  board.put(board.rails, "curr4_crit", std::lround(1000 * parameters.protection.limit_amperes));
  for (const auto& [type, most] :
       {std::pair("pwm-fan", 3), {"hot-surface-alert", 1}, {kThrottleAlert, 1}, {kGpuCooler, 10}}) {
    board.coolers[type] = board.cooler(type, 0, most);
  }
  return board;
}

}  // namespace

LiveTree::LiveTree(const Parameters& parameters, const std::filesystem::path& root)
    : board_(parameters.module == Module::kAgxOrin ? agx_files(parameters, root) : nano_files(parameters, root)) {
  board_.put("sys/bus/platform/devices/c360000.pmc", "reset_reason", "SYS_RESET_N");
  board_.engine_debugfs();  // The model has no work for the engines, so they stay suspended.
  const auto live = [&](const std::string& folder, const std::string& file, Value value) {
    entries_.emplace_back(root / folder / file, std::move(value));
  };
  const auto live_rail = [&](const std::string& folder, std::size_t channel, std::size_t i) {
    live(folder, fmt::format("in{}_input", channel), [i](const Sensed& now) { return 1000 * now.rails[i].volts; });
    live(folder, fmt::format("curr{}_input", channel), [i](const Sensed& now) { return 1000 * now.rails[i].amperes; });
  };
  for (std::size_t i = 0; i < 3; ++i) {
    live_rail(board_.rails, i + 1, i);
    live(board_.overcurrent_counters, fmt::format("oc{}_event_cnt", i + 1),
         [i](const Sensed& now) { return now.alarm_events[i]; });
  }
  if (!board_.dram_rail.empty()) live_rail(board_.dram_rail, 2, 3);

  live(board_.zones.at("gpu"), "temp", [](const Sensed& now) { return 1000 * now.gpu_celsius; });
  live(board_.zones.at("cpu"), "temp", [](const Sensed& now) { return 1000 * now.cpu_celsius; });
  live(board_.zones.at("tj"), "temp", [](const Sensed& now) { return 1000 * now.junction_celsius(); });
  for (const auto& [zone, folder] : board_.zones) {
    if (zone.starts_with("soc")) live(folder, "temp", [](const Sensed& now) { return 1000 * now.soc_celsius; });
  }
  live(board_.coolers.at("hot-surface-alert"), "cur_state",
       [](const Sensed& now) { return now.junction_celsius() >= 70 ? 1 : 0; });
  live(board_.coolers.at(kGpuCooler), "cur_state", [](const Sensed& now) { return now.gpu_clock.cooling_state; });
  live(board_.coolers.at(kThrottleAlert), "cur_state",
       [](const Sensed& now) { return now.gpu_clock.cooling_state > 0 ? 1 : 0; });
  live(board_.gpu, "load", [](const Sensed& now) { return 1000 * now.gpu_load_ratio; });
  if (!parameters.heat.has_fan) {
    board_.remove_fan();
    return;
  }
  live(board_.coolers.at("pwm-fan"), "cur_state", [](const Sensed& now) { return 3 * now.fan_ratio; });
  live(board_.fan_pwm, "pwm1", [](const Sensed& now) { return 255 * now.fan_ratio; });
  live(board_.fan_tachometer, "rpm", [](const Sensed& now) { return now.fan_rpm; });
}

// The kernel counts hundredths of a second: user, nice, system, idle, and six more columns.
void LiveTree::show_cores(const Sensed& sensed) {
  constexpr double kStatSeconds = 0.05;
  if (sensed.uptime_seconds < cores_due_seconds_) return;
  cores_due_seconds_ = sensed.uptime_seconds + kStatSeconds;
  const auto columns = [](long busy, long idle) { return fmt::format("{} 0 0 {} 0 0 0 0 0 0\n", busy, idle); };
  std::string cores;
  long all_busy = 0;
  long all_idle = 0;
  for (std::size_t core = 0; core < sensed.core_busy_seconds.size(); ++core) {
    if (!sensed.core_clocks[core].online) continue;
    const long busy = std::lround(100 * sensed.core_busy_seconds[core]);
    const long idle = std::lround(100 * (sensed.uptime_seconds - sensed.core_busy_seconds[core]));
    cores += fmt::format("cpu{} {}", core, columns(busy, idle));
    all_busy += busy;
    all_idle += idle;
  }
  board_.put_bytes("proc", "stat", "cpu  " + columns(all_busy, all_idle) + cores);
}

void LiveTree::show(const Sensed& sensed) {
  show_cores(sensed);
  for (Entry& entry : entries_) entry.file.set(entry.value(sensed));
}

}  // namespace jetwatt::sim
