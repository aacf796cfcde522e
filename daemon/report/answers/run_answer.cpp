// Puts a run's answer together from its verdict and from what its kind of run found.

#include <fmt/core.h>

#include "daemon/analysis/judge/failed_command.hpp"
#include "daemon/report/answers/run_answer.hpp"
#include "daemon/report/sections/sections.hpp"
#include "daemon/report/words.hpp"

namespace jetwatt::report {
namespace {

std::optional<std::string> failed_command_answer(const RunResult& run) {
  const auto status = failed_command_status(run);
  if (!status) return std::nullopt;
  return fmt::format("The command failed with exit status {} after {}.", *status, duration(run.seconds));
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
  const auto explanation = explain_answer(run);
  auto finding = explanation.empty() ? finding_of(run) : std::nullopt;
  auto decision = failure ? failure : verdict_answer(run);
  // A soak and a gate are run for their verdict. Of any other run, a pass only says that its findings can be trusted.
  const bool verdict_matters = run.verdict != Verdict::kPass || is_soak(run.kind) || is_one_program(run);
  if (!verdict_matters && (finding || !explanation.empty())) decision.reset();
  const auto slowdown = slowdown_despite_pass(run);
  if (slowdown && finding && !decision) *finding += ' ' + sentence("but " + slowdown->words + "; " + slowdown->remedy);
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
  if (decision || slowdown) answer.tone = failure ? Tone::kBad : tone_of_verdict(run);
  if (!sentences.empty()) answer.sentences.push_back((run.simulated ? "Simulated: " : "") + text::join(sentences, " "));
  answer.sentences.insert(answer.sentences.end(), explanation.begin(), explanation.end());
  return answer;
}

}  // namespace jetwatt::report
