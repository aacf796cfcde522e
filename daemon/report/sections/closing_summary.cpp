// The end of a long plan's text. With a line for the prompt, it fits a screen of 80 by 24.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "daemon/report/sections/sections.hpp"
#include "daemon/report/words.hpp"

namespace jetwatt::report {
namespace {

constexpr std::size_t kSummaryColumns = 80;
constexpr std::size_t kMostSummaryPhases = 4;
constexpr std::size_t kMostSummaryFigures = 8;
constexpr std::size_t kMostSummaryReasonLines = 4;

std::string shortened(const std::string& words, std::size_t columns) {
  const std::string plain = text::printable(words);
  return width(plain) <= columns ? plain : clip(plain, columns - 1) + "…";
}

// All of a few. Of more, those with the most power, heat and throttling, and the main one.
std::set<const PhaseResult*> summarised_phases(const RunResult& run) {
  std::set<const PhaseResult*> chosen{run.main_phase()};
  const auto add_highest = [&](const auto& figure) {
    const PhaseResult& highest = *std::ranges::max_element(run.phases, {}, figure);
    if (figure(highest) > 0) chosen.insert(&highest);
  };
  add_highest([](const PhaseResult& phase) { return phase.module_power_watts.mean; });
  add_highest([](const PhaseResult& phase) { return phase.highest_celsius(); });
  add_highest([](const PhaseResult& phase) { return phase.throttled_seconds; });
  if (run.phases.size() <= kMostSummaryPhases) {
    for (const auto& phase : run.phases) chosen.insert(&phase);
  }
  return chosen;
}

void add_summarised_phases(Printer& page, const RunResult& run) {
  const auto phases = summarised_phases(run);
  const bool all = phases.size() == run.phases.size();
  std::vector<Row> rows{titles({all ? "Phase" : fmt::format("{} of {} phases", phases.size(), run.phases.size()),
                                "Measured", "Rate", "Power", "Hottest", "Throttled"})};
  for (const PhaseResult* phase : phases) {
    rows.push_back({shortened(phase->name, 16), phase->skipped ? "skipped" : duration(phase->seconds),
                    rate_of_phase(*phase).value_or("-"), watts(phase->module_power_watts.mean),
                    celsius(phase->highest_celsius()),
                    phase->throttled_seconds > 0.0 ? duration(*phase->throttled_seconds) : "-"});
  }
  page.table("lrrrrr", rows);
}

std::string count_of_checks(const RunResult& run) {
  std::map<Verdict, int> counts;
  for (const auto& check : run.checks) ++counts[check.verdict];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [verdict, count] : counts) parts.push_back(fmt::format("{} {}", count, name(verdict)));
  return text::join(parts, ", ");
}

bool reasons_fit(const RunResult& run) {
  Page trial({.columns = kSummaryColumns});
  for (const auto& reason : words_of(run.reasons)) trial.paragraph("  - ", reason);
  return static_cast<std::size_t>(std::ranges::count(trial.text(), '\n')) <= kMostSummaryReasonLines;
}

}  // namespace

void add_closing_summary(Printer& page, const RunResult& run) {
  const bool fit = reasons_fit(run);
  if (!fit) {
    page.heading("Reasons");
    for (const auto& reason : words_of(run.reasons)) page.paragraph("  - ", reason);
  }
  const std::string number = run.id ? fmt::format(" of run {}", *run.id) : "";
  page.heading(shortened(fmt::format("Summary{}{}: {}", number, run.simulated ? ", simulated" : "", title_of(run)),
                         kSummaryColumns));
  add_summarised_phases(page, run);

  auto keys = key_figures(run);
  keys.resize(std::min(keys.size(), kMostSummaryFigures));
  if (!run.checks.empty()) keys.push_back({"Checks", count_of_checks(run), ""});
  if (!keys.empty()) page.gap();
  for (const KeyFigure& key : keys)
    page.paragraph(fmt::format("  {:22}", key.title), key.value + (key.remark.empty() ? "" : ", " + key.remark));
  if (!run.verdict) return;
  page.gap();
  if (fit) return add_verdict(page, run);
  page.paragraph(verdict_of(run));
  for (std::size_t i = 0; i < std::min(run.reasons.size(), kMostSummaryReasonLines - 1); ++i)
    page.paragraph("  - ", shortened(run.reasons[i].words(), kSummaryColumns - 4));
  page.paragraph("  ", {"Every reason is given in full above.", Tone::kFaint});
}

}  // namespace jetwatt::report
