#include "daemon/analysis/diagnose/warnings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "daemon/analysis/diagnose/sag.hpp"
#include "daemon/model/rail_doubt.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

using Warnings = std::vector<Warning>;

constexpr double kLeastSpinningPwm = 0.3;  // A sound fan may stand still below this.

void warn_of_heat(const Board& board, Warnings& found) {
  if (fan_is_stalled(board)) {
    found.push_back({"fan_stalled",
                     fmt::format("the fan is driven at {:.0f} % but reports 0 rpm", *board.fan->pwm_ratio * 100),
                     kFanStallRemedy});
  }
  if (board.thermal_throttled() == true) {
    const auto* zone = board.hottest_zone();
    const auto where = zone != nullptr ? fmt::format(": {} is at {:.1f} °C", zone->name, zone->celsius) : "";
    found.push_back({"thermal_throttling", "heat is throttling the clocks" + where, kCoolingRemedy});
    return;
  }
  const sensors::Zone* nearest = nullptr;
  double least = kLittleHeadroomCelsius;
  for (const auto& zone : board.zones) {
    if (!zone.throttle_celsius || *zone.throttle_celsius - zone.celsius >= least) continue;
    least = *zone.throttle_celsius - zone.celsius;
    nearest = &zone;
  }
  if (nearest == nullptr) return;
  found.push_back({"little_headroom",
                   fmt::format("{} is at {:.1f} °C, and throttling starts at {:.1f} °C", nearest->name,
                               nearest->celsius, nearest->celsius + least),
                   board.is_foreign(*nearest) ? "check that device's cooling" : kCoolingRemedy});
}

constexpr const char* kAtLimitRemedy = "for steady speed, lighten the load or choose a lower power mode";

void warn_of_rail_limit(const Board& board, const sensors::RailLimit& limit, Warnings& found) {
  // A sound supply is often within 5 % of a voltage limit.
  constexpr double kNearVoltsRatio = 0.99;
  const auto* rail = board.rail(limit.rail);
  if (rail == nullptr) return;
  if (rail->watts && limit.watts && power_limit_ratio(board, limit) >= kNearLimitRatio) {
    found.push_back({"at_power_limit",
                     fmt::format("{} draws {:.1f} W of its {:.1f} W limit, where the hardware throttles", limit.rail,
                                 *rail->watts, *limit.watts),
                     kAtLimitRemedy});
  }
  if (!rail->volts) return;
  const auto warn_of_volts = [&](const char* side, double volts, const char* remedy) {
    found.push_back(
        {"at_voltage_limit",
         fmt::format("{} is at {:.2f} V, and its {} limit is {:.2f} V", limit.rail, *rail->volts, side, volts),
         remedy});
  };
  if (limit.min_volts && *rail->volts * kNearVoltsRatio <= *limit.min_volts) {
    warn_of_volts("lower", *limit.min_volts, kSupplyRemedy);
  } else if (limit.max_volts && *rail->volts >= *limit.max_volts * kNearVoltsRatio) {
    warn_of_volts("upper", *limit.max_volts, "use a supply with a lower voltage");
  }
}

void warn_of_supply(const Board& board, Warnings& found) {
  for (const auto& gpu : board.gpus) {
    if (gpu.power_brake != true) continue;
    found.push_back({"power_brake", fmt::format("the power supply is braking GPU {}", gpu.index),
                     "check the supply and the GPU's power cables"});
  }
  if (!board.power) return;
  const auto* input = board.input_rail();
  if (input != nullptr && input->volts && is_low_input(*input->volts)) {
    found.push_back({"low_input_voltage",
                     fmt::format("{} is at {:.2f} V, under {} V", input->name, *input->volts, kLeastInputVolts),
                     kSupplyRemedy});
  }
  for (const auto& limit : board.power->limits) {
    const auto use = limit_use(board, limit);
    if (!use || use->ratio() < kNearLimitRatio) continue;
    found.push_back({"at_current_limit",
                     fmt::format("{} draws {:.2f} A of its {:.2f} A limit, where the hardware throttles", limit.rail,
                                 use->amperes, use->limit_amperes),
                     kAtLimitRemedy});
  }
  for (const auto& limit : board.power->rail_limits) warn_of_rail_limit(board, limit, found);
}

void warn_of_alarms(const Board& board, const std::map<std::string, double>& earlier_events, Warnings& found) {
  std::vector<std::string> risen;
  for (const auto& [alarm, events] : board.overcurrent_events) {
    const auto before = earlier_events.find(alarm);
    if (before != earlier_events.end() && events > before->second)
      risen.push_back(fmt::format("{} +{:.0f}", alarm, events - before->second));
  }
  if (risen.empty()) return;
  found.push_back({"over_current", fmt::format("over-current alarms are firing ({})", text::join(risen, ", ")),
                   "each one briefly slows the clocks; if speed suffers, choose a lower power mode"});
}

void warn_of_events(const std::vector<Event>& ongoing_events, Warnings& found) {
  constexpr const char* kIfDeliberate = "; after a deliberate change, run `jetwatt acknowledge --wear`";
  const bool knows_of_sag = std::ranges::count(found, "low_input_voltage", &Warning::kind) > 0;
  for (const Event& event : ongoing_events) {
    if (event.kind == EventKind::kUnderVoltage && !knows_of_sag) {
      found.push_back({"low_input_voltage", event.detail, kSupplyRemedy});
    } else if (event.is_wear()) {
      const std::string remedy = event.kind == EventKind::kFanWear ? "clean or replace the fan"
                                                                   : "check the cable, the connector and the supply";
      found.push_back({name(event.kind), event.detail, remedy + kIfDeliberate});
    }
  }
}

// Setting a mode undoes what jetson_clocks did to the CPU and the GPU, but not its lock on the memory clock.
void warn_of_memory_lock(const Board& board, Warnings& found) {
  const auto* emc = board.clock("emc");
  if (emc == nullptr || !emc->locked_hertz || board.clocks_pinned != false) return;
  if (std::ranges::any_of(board.mode_mismatches(), &sensors::ModeMismatch::of_memory)) return;
  found.push_back({"memory_clock_locked",
                   fmt::format("the memory clock (EMC) is left locked at {:.0f} MHz while the other clocks scale, "
                               "which costs power at idle",
                               *emc->locked_hertz / 1e6),
                   "reboot to release it"});
}

}  // namespace

std::string without_super_modes(double super_gpu_hertz) {
  return fmt::format("the module was flashed without its Super modes, in which the GPU reaches {:.0f} MHz",
                     super_gpu_hertz / 1e6);
}

bool fan_is_stalled(const Board& board) {
  return board.fan && board.fan->rpm == 0.0 && board.fan->pwm_ratio.value_or(0) >= kLeastSpinningPwm;
}

std::vector<Warning> warnings(const Board& board, std::optional<double> user_budget_watts,
                              const std::map<std::string, double>& earlier_events,
                              const std::vector<Event>& ongoing_events) {
  Warnings found;
  warn_of_heat(board, found);
  warn_of_supply(board, found);
  warn_of_events(ongoing_events, found);
  if (const auto doubt = rail_doubt(board)) {
    found.push_back({"power_in_doubt", "the module's power is unknown: " + *doubt,
                     "if that lasts, the power monitor or its driver is faulty: reboot the board"});
  }
  warn_of_alarms(board, earlier_events, found);
  // One remedy, applying the mode again, usually answers every mismatch.
  for (const auto& mismatch : board.mode_mismatches()) {
    if (!found.empty() && found.back().remedy == mismatch.remedy) {
      found.back().what += "; " + mismatch.what;
    } else {
      found.push_back({"mode_not_applied", mismatch.what, mismatch.remedy});
    }
  }
  warn_of_memory_lock(board, found);
  if (const auto drawn = board.module_watts(); drawn && user_budget_watts && *drawn > *user_budget_watts) {
    found.push_back({"over_budget",
                     fmt::format("the module draws {:.1f} W, over your budget of {:.1f} W", *drawn, *user_budget_watts),
                     "lighten the load or choose a lower power mode"});
  }
  if (const auto hertz = board.missing_super_gpu_hertz())
    found.push_back({"no_super_modes", without_super_modes(*hertz), kSuperModesRemedy});
  return found;
}

}  // namespace jetwatt
