#pragma once

// Phrases and figures that several reports share.

#include <optional>
#include <string>

#include "daemon/analysis/judge/design_figures.hpp"
#include "daemon/analysis/measure/peak.hpp"
#include "daemon/model/result.hpp"

namespace jetwatt::report {

inline constexpr const char* kAdviceUnfinished = "there is no advice, as the experiments did not all finish well.";
inline constexpr const char* kSimulatedNotice = "SIMULATED: these figures come from a model, not from hardware.";

// "Orin Nano 8GB Super, JetPack 6.2, L4T 36.4.3, mode MAXN_SUPER, clocks pinned"
std::string describe(const BoardSummary& board);
// "enclosure, box A": the plan, and the label if there is one.
std::string title_of(const RunResult& run);
// "robot-7, Orin Nano 8GB Super, L4T 36.4.3, mode MAXN_SUPER, clocks pinned, ambient 23.0 °C"
std::string setting_of(const RunResult& run);
// "gpu0 fp16 8192^3, normal data"
std::string describe(const WorkloadResult& workload);
// "Counted clock, 910 MHz"
std::string describe(const GapStep& step, const WorkloadResult& workload, const Conditions& conditions);
// Operations or bytes a second, whichever the load is about.
std::string speed(const WorkloadResult& workload);
// "the 24.9 W current limit"
std::string describe(const Budget& budget);

// "host to device, pinned memory, falls from..."
std::string describe(const Cliff& cliff);
// "host to device", for host_to_device.
std::string spaced(std::string name);

// "by heat", or "by heat for 20 s and over-current for 95 s", from the seconds of each cause.
std::string throttled_by(const std::map<std::string, double>& causes);
// "58.1 to 60.2 °C". A run of an earlier release has only one figure.
std::string final_celsius_words(const ThermalResult& thermal);
// "2.5 %". A rate that rose lost none.
std::string rate_lost_words(double sag_ratio);
// "run 12", or the name of its file.
std::string baseline_words(const BaselineResult& baseline);
// "64 KiB"
std::string payload_size(std::int64_t bytes);
// Null unless a start-up or pauses set it apart from the whole phase.
const WorkingPart* working_part(const PhaseResult& phase);
// The one with the highest peak. Null if there is none, or the temperatures are in doubt.
const std::pair<const std::string, Statistic>* hottest_zone(const PhaseResult& phase);
// The phases with the highest peaks, of a run that has any.
const PhaseResult& most_power_phase(const RunResult& run);
const PhaseResult& hottest_phase(const RunResult& run);
// " at 2026-01-31 03:12:05 UTC" for readings of the past, and otherwise " after 75 s". Empty if the time is unknown.
std::string moment_words(const RunResult& run, std::optional<double> seconds_after_start);
// The run's timestamp, with so many seconds added.
std::string started(const RunResult& run, double later_seconds = 0);
// Of its first load, or else of its main item.
std::optional<std::string> rate_of_phase(const PhaseResult& phase);
// "small kernels", for the name small_kernels.
std::string limiter_words(std::string_view limiter_name);
std::string limiter_words(Limiter limiter);

// Figures for people. An unknown one is "-".

// Three significant digits and an SI prefix: "7.90 TFLOP/s".
std::string scaled(std::optional<double> value, std::string_view unit);
std::string rate(std::optional<double> ops_per_second, workloads::Precision precision);
std::string efficiency(std::optional<double> ops_per_joule, workloads::Precision precision);
// The same in a workload's precision, and with the word "sparse" where they count skipped zeros.
std::string rate(std::optional<double> ops_per_second, const WorkloadResult& workload);
std::string efficiency(std::optional<double> ops_per_joule, const WorkloadResult& workload);
// "29.8", "1.20 k"
std::string items_a_second(std::optional<double> value);
std::string watts(std::optional<double> value);
std::string celsius(std::optional<double> value);
std::string megahertz(std::optional<double> hertz);
std::string percent(std::optional<double> ratio);
// A bare number, for a column whose title gives the unit.
std::string figure(std::optional<double> value, double unit);
// The same for a value that can be zero or negative.
std::string signed_figure(double value, double unit);

// "45 s", "2 min 5 s", "3 h 0 min".
std::string duration(double seconds);
// With three digits, however short it is: "12.5 ms".
std::string fine_duration(std::optional<double> seconds);
// As strftime() would write that many seconds after 1970 in UTC.
std::string calendar_words(const char* format, double seconds);
// "2026-01-31 23:59:00 UTC"
std::string timestamp(double unix_seconds);
// The local time zone at that moment.
struct TimeZone {
  double seconds_ahead_of_utc;
  std::string name;  // "UTC" or "+0100", which --since and --until accept.
};
TimeZone local_time_zone(double unix_seconds);
// "2026-02-01 00:59:00 +0100". The flight recorder answers in local time, since that is how it is asked.
std::string local_timestamp(double unix_seconds);
// "8192^3" or "4096x4096x1024".
std::string shape(const workloads::Shape& shape);

// The names and words of the figures by which a design is chosen.

struct DesignFigureType {
  const char* name;  // In JSON.
  const char* title;
  DesignFigure DesignFigures::*member;
  const char* format;  // Null for a duration.
  double unit = 1;     // Of the format, in the figure's own.
  bool of_supply = false;

  // "41.2 °C", "over 41.2 °C", "never" or "unknown".
  std::string words(const DesignFigure& figure) const;
  // "+4.0 °C"
  std::string change(double difference) const;
};

inline constexpr DesignFigureType kDesignFigureTypes[] = {
    {"rise_celsius", "Rise over ambient", &DesignFigures::rise_celsius, "{:.1f} °C"},
    {"celsius_per_watt", "Thermal resistance", &DesignFigures::celsius_per_watt, "{:.2f} °C/W"},
    {"highest_ambient_celsius", "Highest safe ambient", &DesignFigures::highest_ambient_celsius, "{:.1f} °C"},
    {"seconds_to_throttle", "Time to overheat", &DesignFigures::seconds_to_throttle, nullptr},
    {"supply_ohms", "Supply resistance", &DesignFigures::supply_ohms, "{:.0f} mΩ", 1e-3, true},
    {"lowest_input_volts", "Lowest input voltage", &DesignFigures::lowest_input_volts, "{:.2f} V", 1, true},
};

}  // namespace jetwatt::report
