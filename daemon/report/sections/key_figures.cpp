// The figures for which a run was made.

#include <fmt/core.h>

#include <algorithm>

#include "daemon/analysis/run_types.hpp"
#include "daemon/report/sections/sections.hpp"
#include "daemon/report/words.hpp"

namespace jetwatt::report {
namespace {

using KeyFigures = std::vector<KeyFigure>;

// A plan's checks say what it is for. A run that was cut off has none, but may have a shipped plan's name.
bool asks_about(const RunResult& run, std::string_view plan, std::initializer_list<std::string_view> checks) {
  return run.plan == plan || std::ranges::any_of(run.checks, [&](const CheckResult& check) {
           return std::ranges::find(checks, check.name) != checks.end();
         });
}

void add_design_figures(KeyFigures& keys, const RunResult& run, bool of_supply) {
  const DesignFigures figures = design_figures(run);
  std::optional<std::string> last_remark;
  for (const DesignFigureType& type : kDesignFigureTypes) {
    const DesignFigure& figure = figures.*type.member;
    if (type.of_supply != of_supply) continue;
    keys.push_back({type.title, type.words(figure), figure.remark != last_remark ? figure.remark.value_or("") : ""});
    last_remark = figure.remark;
  }
}

void figures_of_supply(KeyFigures& keys, const RunResult& run) {
  if (!asks_about(run, "supply", {"min_input_voltage", "max_voltage_drop", "min_current_headroom"})) return;
  add_design_figures(keys, run, true);
  const auto& peak = *std::ranges::max_element(run.phases, {}, [](auto& phase) { return phase.input_amperes.max; });
  const auto doubted = std::ranges::find_if(run.phases, [](auto& phase) { return phase.doubts.power.has_value(); });
  if (doubted != run.phases.end()) {
    keys.push_back({"Peak input current", "unknown", doubted->doubts.power.value_or("")});
  } else if (const auto amperes = peak.input_amperes.max) {
    keys.push_back({"Peak input current", fmt::format("{:.2f} A", *amperes), ""});
  }
}

// The ambient alone does not make a test of the supply one of the cooling.
void figures_of_cooling(KeyFigures& keys, const RunResult& run) {
  if (!asks_about(run, "enclosure", {"plateau"}) && !(run.ambient_celsius() && keys.empty())) return;
  keys.push_back({"Ambient", run.ambient_celsius() ? celsius(run.ambient_celsius()) : "not given", ""});
  add_design_figures(keys, run, false);
  if (const auto* check = safe_ambient_check(run); check != nullptr && check->fitting_watts)
    keys.push_back({"Power that would fit", watts(check->fitting_watts), "at most, at " + celsius(check->limit)});
}

void figures_of_steadiness(KeyFigures& keys, const RunResult& run) {
  if (run.baseline && run.baseline->ratio) {
    keys.push_back({"Against the baseline", text::signed_percent(*run.baseline->ratio),
                    "the rate of " + baseline_words(*run.baseline)});
  }
  const auto sag = run.main_phase()->sag_ratio;
  if (sag && asks_about(run, "quick", {"max_sag"}))
    keys.push_back({"Rate lost", rate_lost_words(*sag), "from the phase's start to its end"});
}

void figures_of_curve(KeyFigures& keys, const RunResult& run) {
  const auto add = [&](const char* title, const CurvePoint& point) {
    keys.push_back({title, point.phase, point.watts ? "at " + watts(point.watts) : ""});
  };
  for (const auto& point : points_in<LoadPoint>(run.curve)) {
    if (point.best) add("Least energy", point);
  }
  for (const auto& point : points_in<CommandPoint>(run.curve)) {
    if (point.best) add("Least energy", point);
    if (point.fastest) add("Fastest", point);
  }
}

void figures_of_speed(KeyFigures& keys, const RunResult& run) {
  constexpr std::size_t kMostItems = 2;
  if (run.kind != RunKind::kExplain && !is_one_program(run)) return;
  const PhaseResult& phase = *featured_phase(run);
  if (phase.limiter) keys.push_back({"Limiter", limiter_words(*phase.limiter), ""});
  std::size_t items = 0;
  for (const auto& [item, count] : phase.counts) {
    if (++items > kMostItems) break;
    if (count.per_second) keys.push_back({item + ", a second", items_a_second(count.per_second), ""});
    if (!count.joules_each) continue;
    const auto above = count.joules_each_above_idle;
    keys.push_back(
        {item + ", energy each", scaled(count.joules_each, "J"), above ? scaled(above, "J") + " above idle" : ""});
  }
}

}  // namespace

std::vector<KeyFigure> key_figures(const RunResult& run) {
  KeyFigures keys;
  if (run.phases.empty()) return keys;
  for (const auto add :
       {figures_of_speed, figures_of_curve, figures_of_supply, figures_of_cooling, figures_of_steadiness})
    add(keys, run);
  return keys;
}

}  // namespace jetwatt::report
