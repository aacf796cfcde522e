#pragma once

// The figures by which one enclosure or supply is chosen over another.

#include "daemon/model/result.hpp"

namespace jetwatt {

// A run that was cut short or throttled still gives a bound.
JETWATT_ENUM(Certainty, "certainty", kMeasured, kProjected, kAtLeast, kAtMost, kNever)

struct DesignFigure {
  std::optional<double> value;
  std::optional<Certainty> certainty;  // Empty if nothing is known.
  std::optional<std::string> remark;   // Why it is unknown, only a bound, or in doubt.

  bool is_exact() const { return certainty == Certainty::kMeasured || certainty == Certainty::kProjected; }
};

struct DesignFigures {
  DesignFigure rise_celsius;  // Of the hottest zone over the ambient, once it has settled.
  DesignFigure celsius_per_watt;
  DesignFigure highest_ambient_celsius;
  DesignFigure seconds_to_throttle;
  DesignFigure supply_ohms;
  DesignFigure lowest_input_volts;
};

bool was_throttled_by_heat(const PhaseResult& phase);

// The second less the first, unless either is only a bound.
std::optional<double> difference_between(const DesignFigure& first, const DesignFigure& second);

// The thermal figures are of the phase `heated`, the lowest input is of `phases`, and the resistance is of the run.
DesignFigures design_figures(const RunResult& run, const PhaseResult& heated,
                             const std::vector<const PhaseResult*>& phases);
// Of the main phase and of all phases.
DesignFigures design_figures(const RunResult& run);

}  // namespace jetwatt
