// The figures that someone who qualifies an enclosure, a carrier or a supply writes down.

#include <fmt/format.h>

#include <algorithm>

#include "daemon/analysis/run_types.hpp"
#include "daemon/report/sections/sections.hpp"
#include "daemon/report/words.hpp"

namespace jetwatt::report {
namespace {

using Figures = std::vector<std::pair<std::string, std::string>>;

std::string unless_doubted(const std::optional<std::string>& doubt, const std::string& figure) {
  return doubt ? "unknown: " + *doubt : figure;
}

// A mean over a collapse, or over a phase that was cut off, is not what the board can sustain.
void add_rates(Figures& figures, const RunResult& run, const PhaseResult& phase) {
  constexpr double kLargestSustainedSag = 0.1;
  const bool sustained = !phase.ended_early && run.verdict != Verdict::kInterrupted && !phase.doubts.load &&
                         phase.sag_ratio.value_or(0) <= kLargestSustainedSag;
  const std::string title = sustained ? "Sustained " : "Mean ";
  for (const auto& workload : phase.workloads)
    figures.emplace_back(title + workload.device.label(), speed(workload) + (sustained ? "" : ", not sustained"));
  const WorkloadResult* first = phase.workloads.empty() ? nullptr : &phase.workloads.front();
  if (!sustained && phase.last_ops_per_second && first != nullptr)
    figures.emplace_back(first->device.label() + " at the end", rate(phase.last_ops_per_second, *first));
  if (phase.sag_ratio)
    figures.emplace_back("Rate lost", rate_lost_words(*phase.sag_ratio) + ", from the phase's start to its end");
  figures.emplace_back(title + "power", unless_doubted(phase.doubts.power, watts(phase.module_power_watts.mean)));
}

void add_extremes(Figures& figures, const RunResult& run) {
  std::optional<double> amperes;
  std::optional<double> volts;
  std::optional<double> hottest;
  std::optional<double> throttled;
  std::map<std::string, double> causes;
  Doubts doubts;
  for (const auto& phase : run.phases) {
    amperes = std::max(amperes, phase.input_amperes.max);
    if (phase.input_volts.min) volts = std::min(volts.value_or(*phase.input_volts.min), *phase.input_volts.min);
    hottest = std::max(hottest, phase.highest_celsius());
    if (phase.throttled_seconds) throttled = throttled.value_or(0) + *phase.throttled_seconds;
    for (const auto& [cause, seconds] : throttle_causes(phase)) causes[cause] += seconds;
    for (const auto member : {&Doubts::power, &Doubts::voltage, &Doubts::temperature, &Doubts::throttling}) {
      if (!(doubts.*member)) doubts.*member = phase.doubts.*member;
    }
  }
  if (amperes)
    figures.emplace_back("Peak input current", unless_doubted(doubts.power, fmt::format("{:.2f} A", *amperes)));
  if (volts)
    figures.emplace_back("Lowest input voltage", unless_doubted(doubts.voltage, fmt::format("{:.2f} V", *volts)));
  if (const auto& supply = run.supply) {
    figures.emplace_back("Supply resistance",
                         supply->ohms
                             ? fmt::format("{:.1f} ± {:.1f} mΩ, from {:.2f} V", *supply->ohms * 1e3,
                                           supply->ohms_error.value_or(0) * 1e3, supply->open_circuit_volts.value_or(0))
                             : "unknown: " + supply->refusal.value_or(""));
  }
  if (doubts.temperature || hottest)
    figures.emplace_back("Highest temperature", unless_doubted(doubts.temperature, celsius(hottest)));
  if (throttled > 0.0) {
    figures.emplace_back("Time throttled", fmt::format("{}{}, {}", doubts.throttling ? "at least " : "",
                                                       duration(*throttled), throttled_by(causes)));
  } else if (doubts.throttling || throttled) {
    figures.emplace_back("Time throttled", unless_doubted(doubts.throttling, duration(0)));
  }
}

void add_thermal_figures(Figures& figures, const PhaseResult& phase) {
  const ThermalResult& thermal = *phase.thermal;
  if (!thermal.celsius_per_minute) {
    figures.emplace_back("Temperature", "trend unknown: " + thermal.refusal.value_or(""));
    return;
  }
  figures.emplace_back(
      "Temperature",
      thermal.plateau
          ? fmt::format("plateau at {} after {}", celsius(thermal.last_celsius), duration(phase.seconds))
          : fmt::format("not settled: {} after {}, recently averaging {:+.2f} °C/min", celsius(thermal.last_celsius),
                        duration(phase.seconds), thermal.celsius_per_minute.value_or(0)));
  if (thermal.time_constant_seconds) figures.emplace_back("Time constant", duration(*thermal.time_constant_seconds));
  figures.emplace_back("Projected final", thermal.refusal ? "none: " + *thermal.refusal : final_celsius_words(thermal));
  if (thermal.seconds_to_throttle) {
    figures.emplace_back("Time to overheat",
                         duration(*thermal.seconds_to_throttle) +
                             (*thermal.seconds_to_throttle > phase.seconds ? " at the earliest, projected" : ""));
  }
  if (thermal.celsius_per_watt)
    figures.emplace_back("Thermal resistance", fmt::format("{:.2f} °C/W over {} ambient", *thermal.celsius_per_watt,
                                                           celsius(phase.conditions.ambient_celsius)));
  if (thermal.highest_ambient_celsius) {
    figures.emplace_back("Highest safe ambient",
                         celsius(thermal.highest_ambient_celsius) + ", at this power and fan speed");
  } else if (thermal.final_celsius && !phase.conditions.ambient_celsius) {
    figures.emplace_back("Highest safe ambient", "unknown: give --ambient");
  }
}

Figures qualification(const RunResult& run) {
  const PhaseResult* phase = run.main_phase();
  if (phase == nullptr || !phase->is_loaded() || !phase->settled || !is_soak(run.kind)) return {};
  Figures figures;
  if (run.board.power_mode) figures.emplace_back("Power mode", *run.board.power_mode);
  add_rates(figures, run, *phase);
  add_extremes(figures, run);
  if (phase->thermal) add_thermal_figures(figures, *phase);
  return figures;
}

}  // namespace

void add_qualification(Printer& page, const RunResult& run) {
  const auto figures = qualification(run);
  // The text of a single phase that is too short for a trend has said all of this already.
  if (figures.empty() || (run.phases.size() == 1 && !run.phases.front().thermal)) return;
  page.heading("Qualification");
  for (const auto& [title, figure] : figures) page.paragraph(fmt::format("  {:22}", title), figure);
}

Html qualification_html(const RunResult& run, const Timeline&) {
  return definitions(qualification(run));
}

}  // namespace jetwatt::report
