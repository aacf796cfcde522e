// Puts a run's answer together from its verdict and from what its kind of run found.

#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>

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
  auto answer = run.phases[0].answer;
  if (answer) boost::replace_last(*answer, kCoolingRemedy, cooling_remedy(run));
  return answer;
}

std::optional<std::string> finding_of(const RunResult& run) {
  for (const auto find : {program_answer, search_answer, command_modes_answer, curve_answer, bench_answer,
                          transfer_answer, soak_answer, readings_answer}) {
    if (auto finding = find(run)) return finding;
  }
  return std::nullopt;
}

// A program's finding names one culprit, and the board may have a trouble beside it.
std::optional<Trouble> trouble_beside(const RunResult& run, const std::optional<std::string>& finding) {
  if (!is_one_program(run) || run.phases.empty()) return std::nullopt;
  auto trouble = trouble_in(run);
  if (!trouble || !finding) return trouble;
  const Limiter limiter = run.phases[0].limiter.value_or(Limiter::kUnknown);
  const auto culprit = fault_of(run.phases[0]);
  const bool is_culprit = type_of(limiter).throttle != nullptr ||
                          (culprit && culprit->words == trouble->words && !run.phases[0].conditions.mode_mismatch);
  return is_culprit || finding->find(trouble->remedy) != std::string::npos ? std::nullopt : trouble;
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
  const auto trouble = trouble_despite_pass(run);
  if (trouble && finding && !decision) *finding += ' ' + sentence("but " + trouble->words + "; " + trouble->remedy);
  // A finding that names no culprit would only distract from the decision.
  const bool names_no_culprit =
      is_one_program(run) && !run.phases.empty() && run.phases[0].limiter.value_or(Limiter::kPaced) == Limiter::kPaced;
  if (decision && names_no_culprit) finding.reset();
  const auto other = trouble_beside(run, finding);
  if (other) {
    // The finding of a paced program ends in "nothing holds it back".
    if (finding && run.phases[0].limiter == Limiter::kPaced) finding = finding->substr(0, finding->rfind(':')) + '.';
    finding = (finding ? *finding + ' ' : "") + sentence(other->words + "; " + other->remedy);
  }

  std::vector<std::string> sentences;
  for (const auto& part : {decision, finding}) {
    if (part) sentences.push_back(*part);
  }
  if (sentences.empty() && explanation.empty()) sentences.emplace_back("Nothing was measured, so there is no answer.");
  Answer answer;
  if (decision || trouble) answer.tone = failure ? Tone::kBad : tone_of_verdict(run);
  if (other && answer.tone != Tone::kBad) answer.tone = Tone::kWarning;
  if (!sentences.empty()) answer.sentences.push_back((run.simulated ? "Simulated: " : "") + text::join(sentences, " "));
  answer.sentences.insert(answer.sentences.end(), explanation.begin(), explanation.end());
  return answer;
}

}  // namespace jetwatt::report
