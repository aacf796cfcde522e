// How the board fared, in a soak or in readings of the past.

#include <fmt/core.h>

#include <algorithm>

#include "daemon/analysis/diagnose/board_limits.hpp"
#include "daemon/analysis/run_types.hpp"
#include "daemon/model/headroom.hpp"
#include "daemon/report/answers/run_answer.hpp"
#include "daemon/report/sections/sections.hpp"
#include "daemon/report/words.hpp"

namespace jetwatt::report {
namespace {

const Note* first_note(const RunResult& run, std::initializer_list<std::string_view> codes) {
  for (const auto code : codes) {
    if (const auto note = std::ranges::find(run.notes, code, &Note::code); note != run.notes.end()) return &*note;
  }
  return nullptr;
}

std::string what_held_it_back(const RunResult& run, const PhaseResult& phase) {
  if (std::ranges::any_of(run.phases, [](const PhaseResult& each) { return each.products_wrong > 0; }))
    return "the load gave wrong results: suspect the supply, the cooling or the module itself";
  const auto trouble = trouble_in(run);
  if (const Note* event = first_note(run, {"gravest_event"})) {
    if (!trouble) return event->text;
    const auto tells_of_sag = [](const std::string& words) { return words.find("the supply sagged") != words.npos; };
    if (!tells_of_sag(event->text) || !tells_of_sag(trouble->words)) return event->text + ", and " + trouble->words;
    return event->text + (slowdown_in(run) ? ", which slowed the board" : "");
  }
  if (trouble) return trouble->words + "; " + trouble->remedy;
  if (phase.caps) return "no throttling was seen, at the clock caps that the search tried";
  const auto headroom = least_headroom(phase.conditions, celsius_by_zone(phase.temperature_celsius, &Statistic::max));
  const Note* trip = first_note(run, {"throttle_point"});
  if (trip != nullptr && headroom && *headroom <= 0) return trip->text + ": " + kCoolingRemedy;
  for (const BoardLimit& limit : phase.board_limits) {
    if (limit.remedy && (limit.lost_ratio > 0.0 || names_cause_without_cost(phase, limit)))
      return fmt::format("the board was slowed by {}: {}", type_of(limit.cause).cause, *limit.remedy);
  }
  if (const Note* note = first_note(run, {"gpu_unused", "low_memory_clock", "low_gpu_clock", "throttle_point"}))
    return note->text;
  const auto& doubt = phase.doubts.throttling ? phase.doubts.throttling : phase.doubts.temperature;
  if (doubt) return "whether the board was throttled is unknown: " + *doubt;
  for (const BoardLimit& limit : phase.board_limits) {
    if (limit.events_per_second && !limit.lost_ratio)
      return fmt::format("{} slowed the board, at an unknown cost", type_of(limit.cause).cause);
  }
  return phase.throttled_seconds ? "no throttling was seen" : "whether the board was throttled is unknown";
}

std::string peak_words(const RunResult& run) {
  std::vector<std::string> parts;
  const PhaseResult& drawing = most_power_phase(run);
  if (const auto& power = drawing.module_power_watts; power.max) {
    parts.push_back(fmt::format("power {}peaked at {}{}",
                                run.phases.size() == 1 ? "averaged " + watts(power.mean) + " and " : "",
                                watts(power.max), moment_words(run, drawing.peak_power_at_seconds)));
  } else if (drawing.doubts.power) {
    parts.emplace_back("the power readings cannot be trusted");
  }
  const PhaseResult& hottest = hottest_phase(run);
  if (const auto celsius_at_peak = hottest.highest_celsius()) {
    parts.push_back(fmt::format("the temperature peaked at {}{}", celsius(celsius_at_peak),
                                moment_words(run, hottest.peak_temperature_at_seconds)));
  }
  return parts.empty() ? "" : ' ' + sentence(text::join(parts, "; "));
}

}  // namespace

std::optional<std::string> soak_answer(const RunResult& run) {
  if (!is_soak(run.kind) || !run.verdict) return std::nullopt;
  if (const auto trouble = trouble_in(run))
    return sentence(trouble_despite_pass(run) ? trouble->remedy : trouble->words + "; " + trouble->remedy);
  const PhaseResult* phase = run.main_phase();
  if (run.verdict != Verdict::kPass || safe_ambient_check(run) != nullptr || phase == nullptr || !phase->is_loaded())
    return std::nullopt;
  std::vector<std::string> figures;
  if (const auto kept = rate_of_phase(*phase)) figures.push_back("kept " + *kept);
  if (const auto power = phase->watts_at_work()) figures.push_back("drew " + watts(power));
  if (const auto hottest = hottest_phase(run).highest_celsius()) figures.push_back("reached " + celsius(hottest));
  if (const auto safe = phase->thermal ? phase->thermal->highest_ambient_celsius : std::nullopt)
    figures.push_back("would be safe in air of up to an estimated " + celsius(safe));
  if (figures.empty()) return std::nullopt;
  return "It " + listed(figures) + '.';
}

std::optional<std::string> readings_answer(const RunResult& run) {
  if (run.verdict || run.phases.empty()) return std::nullopt;
  return sentence(what_held_it_back(run, *run.main_phase())) + peak_words(run);
}

}  // namespace jetwatt::report
