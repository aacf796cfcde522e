// A verdict in words: what was checked, or what went wrong.

#include <fmt/core.h>

#include <algorithm>

#include "daemon/analysis/run_types.hpp"
#include "daemon/report/answers/run_answer.hpp"
#include "daemon/report/sections/sections.hpp"
#include "daemon/report/words.hpp"

namespace jetwatt::report {
namespace {

// "the checks a and b", or "all 9 checks". Empty if none passed.
std::string passed_checks(const RunResult& run) {
  constexpr std::size_t kMostNamed = 4;
  std::vector<std::string> names;
  std::size_t passed = 0;
  for (const CheckResult& check : run.checks) {
    if (check.verdict != Verdict::kPass) continue;
    ++passed;
    if (std::ranges::find(names, check.name) == names.end()) names.push_back(check.name);
  }
  if (names.empty()) return "";
  if (names.size() > kMostNamed)
    return fmt::format("all {} checks{}", passed, passed < run.checks.size() ? " that apply" : "");
  return fmt::format("the check{} {}", names.size() > 1 ? "s" : "", listed(names));
}

std::string pass_words(const RunResult& run) {
  const std::string checks = passed_checks(run);
  if (is_one_program(run) && run.baseline && run.baseline->ratio) {
    return fmt::format("The program passes {}, at {} of the rate of its baseline.", checks,
                       percent(run.baseline->ratio));
  }
  if (is_one_program(run))
    return checks.empty() ? "The program passes, but no check applied." : "The program passes " + checks + '.';
  if (type_of(run.kind).work != RunType::kLoads)
    return checks.empty() ? "The board passes its only check, which is that the command keeps running."
                          : "The board passes " + checks + " under your command.";
  if (checks.empty()) return "The board passes its only check, which is for correct results.";
  return "The board computed correctly, and passes " + checks + '.';
}

// A reason that comes from a check is that check's finding after its name.
const CheckResult* check_behind(const RunResult& run, const Note& reason) {
  const auto found = std::ranges::find_if(
      run.checks, [&](const CheckResult& check) { return check.detail.after(check.name).words() == reason.words(); });
  return found == run.checks.end() ? nullptr : &*found;
}

const char* verdict_lead(Verdict verdict) {
  switch (verdict) {
    case Verdict::kFail:
      return "The run fails";
    case Verdict::kSkipped:
      return "The run was skipped";
    case Verdict::kAborted:
      return "The run was aborted";
    case Verdict::kInterrupted:
      return "The run was cut off";
    default:
      return "The run is inconclusive";
  }
}

std::string reason_words(const RunResult& run) {
  const std::string lead = verdict_lead(*run.verdict);
  if (run.reasons.empty()) return sentence(lead);
  const std::size_t others = run.reasons.size() - 1;
  const std::string more = others == 0 ? "" : fmt::format(" (the first of {} reasons)", others + 1);
  const CheckResult* check = check_behind(run, run.reasons.front());
  if (check == nullptr) return sentence(fmt::format("{}{}: {}", lead, more, run.reasons.front().words()));
  // A sweep has a check for each mode that went wrong.
  const bool is_of_phase = std::ranges::count(run.phases, check->name, &PhaseResult::name) > 0;
  const char* link = run.verdict == Verdict::kFail ? "the check" : "on the check";
  return sentence(
      fmt::format("{} {} {}{}: {}", lead, is_of_phase ? "in" : link, check->name, more, check->detail.words()));
}

std::string verdict_words(const RunResult& run) {
  const CheckResult* ambient = safe_ambient_check(run);
  if (ambient == nullptr) return run.verdict == Verdict::kPass ? pass_words(run) : reason_words(run);
  // Whoever gave that check asked one question: will the box work in air that warm?
  const std::string words = sentence(ambient->detail.words());
  return ambient->verdict == run.verdict ? words : reason_words(run) + ' ' + words;
}

}  // namespace

std::optional<std::string> verdict_answer(const RunResult& run) {
  if (!run.verdict) return std::nullopt;
  std::string words = verdict_words(run);
  if (const auto trouble = trouble_despite_pass(run)) words.insert(words.size() - 1, ", but " + trouble->words);
  return words;
}

}  // namespace jetwatt::report
