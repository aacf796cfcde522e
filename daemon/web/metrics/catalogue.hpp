#pragma once

#include <string_view>

namespace jetwatt::metrics {

struct Metric {
  std::string_view name;    // Without "jetwatt_". One that ends in "_total" is a counter; most others are gauges.
  std::string_view labels;  // Between spaces.
  std::string_view help;
  bool is_summary = false;

  constexpr bool is_counter() const { return name.ends_with("_total"); }
};

// The metrics beside those of the table of channels. Names and labels are released: add, never rename.
inline constexpr Metric kCatalogue[] = {
    {"rail_voltage_volts", "rail", "Voltage of a rail."},
    {"rail_current_amperes", "rail", "Current in a rail."},
    {"rail_energy_joules_total", "rail", "Energy through a rail since jetwatt started."},
    {"rail_current_limit_amperes", "rail limit", "Current at which the hardware throttles."},
    {"rail_power_limit_watts", "rail", "Power at which the hardware throttles, where the monitor has such a limit."},
    {"rail_voltage_limit_volts", "rail limit", "Voltage past which the monitor raises its alarm."},
    {"module_energy_joules_total", "", "Energy used by the module since jetwatt started."},
    {"module_power_peak_watts", "", "Highest module power sampled in the last minute."},
    {"module_part_power_watts", "rail", "A rail of the module less the rails inside it. These can be stacked."},
    {"power_budget_watts", "source", "Each power budget that is known."},
    {"power_budget_ratio", "", "Module power over the first known budget of user, driver, mode and current_limit."},
    {"thermal_headroom_celsius", "zone", "Degrees left below the trip that throttles."},
    {"fan_pwm_ratio", "", "Drive of the fan, from 0 to 1."},
    {"fan_profile_info", "profile", "The profile that nvfancontrol is set to. Always 1."},
    {"cpu_core_online", "core", "1 if a core is online."},
    {"memory_total_bytes", "", "RAM that Linux manages."},
    {"swap_total_bytes", "", "Size of all swap."},
    {"engine_active_seconds_total", "engine", "Time that an engine has been powered since boot, busy or not."},
    {"overcurrent_events_total", "alarm", "Over-current and under-voltage alarms since boot."},
    {"under_voltage_events_total", "", "Those of the under-voltage alarm, on modules known to have one."},
    {"throttled", "cause", "1 while a cause costs an estimated 1 % of the time or more, whoever makes the load."},
    {"throttle_lost_seconds_total", "cause", "An estimate of the time lost, from the clocks or the cost of an event."},
    {"clock_hertz", "domain", "Clock as the driver reports it. Over-current throttling does not show here."},
    {"clock_max_hertz", "domain", "Cap in force on a clock."},
    {"power_mode_info", "id name", "The declared nvpmodel mode. Always 1."},
    {"power_mode_applied", "", "1 if the live caps are those that the mode declares."},
    {"clocks_pinned", "", "1 if the GPU and CPU clocks are pinned at their caps, as jetson_clocks does."},
    {"source_up", "source", "1 if a family of sensors gives fresh values."},
    {"source_errors_total", "source", "Reads that failed."},
    {"board_info", "model module l4t simulated", "What the board is. Always 1."},
    {"jetpack_info", "version", "The JetPack version, if the L4T release is a known one. Always 1."},
    {"boot_info", "reset_reason", "Why the chip last started, in the words of its PMC. Always 1."},
    {"restart_unclean", "", "1 if the board's last restart came without an orderly shutdown."},
    {"restart_age_seconds", "", "Time since the flight recorder saw that restart."},
    {"recorder_up", "", "1 while the flight recorder can write."},
    {"recorder_lost_seconds_total", "", "Time that the flight recorder could not write."},
    {"events_total", "kind", "Events that the flight recorder has seen begin, other than runs and restarts."},
    {"event_ongoing", "kind", "1 while an event of under_voltage, fan_wear or supply_wear lasts."},
    {"sag_age_seconds", "", "Time since the last sag of the supply that this daemon has seen, or 0 while it lasts."},
    {"fan_wear_speed_rpm", "when", "Speed of the fan at one drive: before, as it was learned, and now."},
    {"fan_wear_pwm_ratio", "", "The drive at which those two speeds are compared."},
    {"supply_wear_resistance_ohms", "when",
     "Resistance of the supply and its cable: before, as it was learned, and now."},
    {"build_info", "version", "The release of jetwatt. Always 1."},
    {"work_total", "name", "Items that the user's programs have counted, such as frames. At most 64 names."},
    {"work_dropped_total", "reason", "StatsD lines that were dropped. A datagram that is too long counts as one."},
    {"work_longest_gap_seconds", "name", "Longest time between two counts, of those that ended in the last minute."},
    {"timer_seconds", "name",
     "Times that the user's programs sent, with quantiles of the last minute. At most 16 names.", true},
    {"gemm_ops_total", "device precision", "Operations in verified products. A multiply-add is two."},
    {"gemm_wrong_products_total", "device precision", "Products that failed verification."},
    {"gemm_ops_per_second", "device precision", "Verified rate over the last 3 s, while a load runs."},
    {"gemm_ops_per_joule", "device precision", "That rate over the module power of the same window."},
    {"gemm_peak_ratio", "device precision", "That rate over the peak of the active SMs at the clock's cap."},
    {"counted_clock_hertz", "device", "Mean SM clock under load, from the GPU's own cycle counter."},
    {"limiter", "cause", "1 for the present cause. Only while a load runs."},
    {"run_active", "plan", "1 while a plan runs."},
    {"runs_total", "plan verdict", "Runs that have ended since jetwatt started."},
    {"last_run_verdict", "plan verdict", "1 for the verdict of the plan's last run, 0 for the others."},
    {"last_run_end_timestamp_seconds", "plan", "When the plan's last run ended."},
    {"last_run_ops_per_second", "plan", "Rate of the last loaded phase of the plan's last run."},
    {"last_run_ops_per_joule", "plan", "Efficiency of that phase."},
    {"last_run_baseline_ratio", "plan", "That rate over the baseline's, if the two runs are alike."},
    {"last_run_board_restarted", "plan", "1 if the plan's last run was cut off and the board has restarted since."},
};

// A place in the catalogue. A name that is not there does not compile.
struct MetricId {
  consteval MetricId(const char* name) {  // NOLINT(google-explicit-constructor)
    while (kCatalogue[index].name != name) ++index;
  }
  std::size_t index = 0;
};

}  // namespace jetwatt::metrics
