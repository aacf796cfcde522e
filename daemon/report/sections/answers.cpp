// The figures that answer the question for which a run was made.

#include <fmt/core.h>

#include <algorithm>

#include "daemon/analysis/run_types.hpp"
#include "daemon/report/sections/sections.hpp"
#include "daemon/report/words.hpp"

namespace jetwatt::report {
namespace {

using Answers = std::vector<Answer>;

// A plan's checks say what it is for. A run that was cut off has none, but may have a shipped plan's name.
bool asks_about(const RunResult& run, std::string_view plan, std::initializer_list<std::string_view> checks) {
  return run.plan == plan || std::ranges::any_of(run.checks, [&](const CheckResult& check) {
           return std::ranges::find(checks, check.name) != checks.end();
         });
}

void add_design_answers(Answers& answers, const RunResult& run, bool of_supply) {
  const DesignFigures figures = design_figures(run);
  std::optional<std::string> last_remark;
  for (const DesignFigureType& type : kDesignFigureTypes) {
    const DesignFigure& figure = figures.*type.member;
    if (type.of_supply != of_supply) continue;
    answers.push_back({type.title, type.words(figure), figure.remark != last_remark ? figure.remark.value_or("") : ""});
    last_remark = figure.remark;
  }
}

void answer_supply(Answers& answers, const RunResult& run) {
  if (!asks_about(run, "supply", {"min_input_voltage", "max_voltage_drop", "min_current_headroom"})) return;
  add_design_answers(answers, run, true);
  const auto& peak = *std::ranges::max_element(run.phases, {}, [](auto& phase) { return phase.input_amperes.max; });
  const auto doubted = std::ranges::find_if(run.phases, [](auto& phase) { return phase.doubts.power.has_value(); });
  if (doubted != run.phases.end()) {
    answers.push_back({"Peak input current", "unknown", doubted->doubts.power.value_or("")});
  } else if (const auto amperes = peak.input_amperes.max) {
    answers.push_back({"Peak input current", fmt::format("{:.2f} A", *amperes), ""});
  }
}

// The ambient alone does not make a test of the supply one of the cooling.
void answer_cooling(Answers& answers, const RunResult& run) {
  if (!asks_about(run, "enclosure", {"plateau"}) && !(run.ambient_celsius() && answers.empty())) return;
  answers.push_back({"Ambient", run.ambient_celsius() ? celsius(run.ambient_celsius()) : "not given", ""});
  add_design_answers(answers, run, false);
  if (const auto* check = safe_ambient_check(run); check != nullptr && check->fitting_watts)
    answers.push_back({"Power that would fit", watts(check->fitting_watts), "at most, at " + celsius(check->limit)});
}

void answer_steadiness(Answers& answers, const RunResult& run) {
  if (run.baseline && run.baseline->ratio) {
    answers.push_back({"Against the baseline", text::signed_percent(*run.baseline->ratio),
                       "the rate of " + baseline_words(*run.baseline)});
  }
  const auto sag = run.main_phase()->sag_ratio;
  if (sag && asks_about(run, "quick", {"max_sag"}))
    answers.push_back({"Rate lost", fmt::format("{:.1f} %", *sag * 100), "from the phase's start to its end"});
}

void answer_curve(Answers& answers, const RunResult& run) {
  const auto add = [&](const char* title, const CurvePoint& point) {
    answers.push_back({title, point.phase, point.watts ? "at " + watts(point.watts) : ""});
  };
  for (const auto& point : points_in<LoadPoint>(run.curve)) {
    if (point.best) add("Least energy", point);
  }
  for (const auto& point : points_in<CommandPoint>(run.curve)) {
    if (point.best) add("Least energy", point);
    if (point.fastest) add("Fastest", point);
  }
}

void answer_speed(Answers& answers, const RunResult& run) {
  constexpr std::size_t kMostItems = 2;
  if (run.kind != RunKind::kExplain && !is_one_program(run)) return;
  const PhaseResult& phase = *featured_phase(run);
  if (phase.limiter) answers.push_back({"Limiter", name(*phase.limiter), ""});
  std::size_t items = 0;
  for (const auto& [item, count] : phase.counts) {
    if (++items > kMostItems) break;
    if (count.per_second) answers.push_back({item + ", a second", items_a_second(count.per_second), ""});
    if (!count.joules_each) continue;
    const auto above = count.joules_each_above_idle;
    answers.push_back(
        {item + ", energy each", scaled(count.joules_each, "J"), above ? scaled(above, "J") + " above idle" : ""});
  }
  if (run.explanation && !run.explanation->advice.empty()) {
    const Advice& best = *std::ranges::max_element(run.explanation->advice, {}, &Advice::gain_ratio);
    answers.push_back({"Best advice", text::signed_percent(best.gain_ratio), best.topic});
  }
}

}  // namespace

std::vector<Answer> answers_of(const RunResult& run) {
  Answers answers;
  if (run.phases.empty()) return answers;
  for (const auto answer : {answer_speed, answer_curve, answer_supply, answer_cooling, answer_steadiness})
    answer(answers, run);
  return answers;
}

}  // namespace jetwatt::report
