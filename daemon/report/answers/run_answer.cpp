// Puts a run's answer together from its verdict and from what its kind of run found.

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "daemon/analysis/run_types.hpp"
#include "daemon/report/answers/answers.hpp"
#include "daemon/report/sections/sections.hpp"
#include "daemon/report/words.hpp"

namespace jetwatt::report {
namespace {

// Ctrl-C and `kill` are how a program that runs for ever is ended, so they are no failure.
std::optional<std::string> failed_command_answer(const RunResult& run) {
  constexpr int kSignalStatus = 128;
  const int status = is_one_program(run) && run.command ? run.command->exit_status.value_or(0) : 0;
  if (status == 0 || status == kSignalStatus + SIGINT || status == kSignalStatus + SIGTERM) return std::nullopt;
  return fmt::format("The command failed with exit status {} after {}.", status, duration(run.seconds));
}

std::optional<std::string> program_answer(const RunResult& run) {
  if (!is_one_program(run) || run.phases.empty()) return std::nullopt;
  return run.phases[0].answer;
}

std::optional<std::string> finding_of(const RunResult& run) {
  for (const auto find : {program_answer, search_answer, command_modes_answer, curve_answer, bench_answer,
                          transfer_answer, soak_answer, readings_answer}) {
    if (auto finding = find(run)) return finding;
  }
  return std::nullopt;
}

}  // namespace

Answer answer_of(const RunResult& run) {
  const auto failure = failed_command_answer(run);
  const Answer explanation = explain_answer(run);
  auto finding = explanation.empty() ? finding_of(run) : std::nullopt;
  auto decision = failure ? failure : verdict_answer(run);
  // A soak and a gate are run for their verdict. Of any other run, a pass only says that its findings can be trusted.
  const bool verdict_matters = run.verdict != Verdict::kPass || is_soak(run.kind) || is_one_program(run);
  if (!verdict_matters && (finding || !explanation.empty())) decision.reset();
  // A finding that names no culprit would only distract from the decision.
  const bool names_no_culprit =
      is_one_program(run) && !run.phases.empty() && run.phases[0].limiter.value_or(Limiter::kPaced) == Limiter::kPaced;
  if (decision && names_no_culprit) finding.reset();

  std::vector<std::string> sentences;
  for (const auto& part : {decision, finding}) {
    if (part) sentences.push_back(*part);
  }
  if (sentences.empty() && explanation.empty()) sentences.emplace_back("Nothing was measured, so there is no answer.");
  Answer answer;
  if (!sentences.empty()) answer.push_back((run.simulated ? "Simulated: " : "") + text::join(sentences, " "));
  answer.insert(answer.end(), explanation.begin(), explanation.end());
  return answer;
}

void print_answer(Printer& page, const Answer& answer) {
  for (const auto& words : answer) {
    page.paragraph({words, Tone::kStrong});
    page.gap();
  }
}

void repeat_if_scrolled_away(Page& page, Terminal terminal, const Answer& answer) {
  const auto lines = static_cast<std::size_t>(std::ranges::count(page.text(), '\n'));
  if (terminal.rows == 0 || lines < terminal.rows) return;
  page.gap();
  for (const auto& words : answer) page.paragraph({words, Tone::kStrong});
}

Html answer_html(const Answer& answer) {
  Html paragraphs;
  for (const auto& words : answer) paragraphs += element("p class='answer'", words);
  return element("section id='answer'", paragraphs);
}

std::string sentence(const std::string& words) {
  return text::upper(words.substr(0, 1)) + words.substr(std::min<std::size_t>(words.size(), 1)) +
         (words.ends_with('.') ? "" : ".");
}

std::string listed(std::vector<std::string> parts) {
  if (parts.size() < 2) return text::join(parts, "");
  const std::string last = parts.back();
  parts.pop_back();
  return text::join(parts, ", ") + " and " + last;
}

}  // namespace jetwatt::report
