// The three questions of `explain`.

#include <fmt/core.h>

#include <algorithm>

#include "daemon/analysis/explain/explanation.hpp"
#include "daemon/report/answers/run_answer.hpp"
#include "daemon/report/rail_tree.hpp"
#include "daemon/report/words.hpp"

namespace jetwatt::report {
namespace {

const Finding* finding_on(const Explanation& explanation, std::string_view topic) {
  const auto found = std::ranges::find(explanation.findings, topic, &Finding::topic);
  return found == explanation.findings.end() ? nullptr : &*found;
}

// "25 % is lost to the power mode and 15 % to heat", as shares of the peak.
std::string largest_losses(const WorkloadResult& gemm, double lost_ratio) {
  constexpr std::size_t kMostCauses = 3;
  constexpr double kLeastRatio = 0.03;
  std::vector<std::pair<double, const char*>> losses;
  double all_seconds = 0;
  for (const LimiterType& type : kLimiterTypes) {
    const auto lost = gemm.diagnosis->lost_seconds.find(type.name);
    if (lost == gemm.diagnosis->lost_seconds.end() || lost->second <= 0) continue;
    all_seconds += lost->second;
    if (type.limiter != Limiter::kNone) losses.emplace_back(lost->second, type.cause);
  }
  std::ranges::stable_sort(losses, std::greater{}, [](const auto& loss) { return loss.first; });
  std::vector<std::string> parts;
  for (const auto& [seconds, cause] : losses) {
    const double ratio = lost_ratio * seconds / all_seconds;
    if (ratio < kLeastRatio || parts.size() == kMostCauses) break;
    parts.push_back(fmt::format("{} {}to {}", percent(ratio), parts.empty() ? "is lost " : "", cause));
  }
  return parts.empty() ? "" : "; " + listed(parts);
}

std::string why_this_rate(const PhaseResult& subject, const Explanation& explanation) {
  const WorkloadResult& gemm = subject.workloads.front();
  std::string words = fmt::format("the tuned {} load sustains {}", name(gemm.precision), speed(gemm));
  if (gemm.gap && gemm.diagnosis && gemm.ops_per_second && gemm.gap->datasheet_ops_per_second > 0) {
    const double peak = gemm.gap->datasheet_ops_per_second;
    const bool has_datasheet = gemm.hardware && gemm.hardware->integrated && subject.conditions.datasheet_sms;
    words += fmt::format(", {} of the {} {}{}.", percent(*gemm.ops_per_second / peak),
                         has_datasheet ? "datasheet's dense" : "GPU's peak of", rate(peak, gemm),
                         largest_losses(gemm, 1 - *gemm.ops_per_second / peak));
  } else {
    words += ", and this device's peak is unknown.";
  }
  const Finding* claim = finding_on(explanation, "claimed");
  return claim != nullptr ? words + ' ' + claim->text : words;
}

// The rails that make up the module's power and do not overlap: its own, or the children of its one input.
std::vector<std::string> largest_rails(const RunResult& run, const PhaseResult& subject) {
  std::vector<std::pair<double, std::string>> rails;
  const auto& inputs = run.board.module_rails;
  for (const auto& [rail, power] : subject.rails) {
    const auto parent = run.board.rail_parents.find(rail);
    const bool is_part = inputs.size() == 1 ? parent != run.board.rail_parents.end() && parent->second == inputs[0]
                                            : std::ranges::count(inputs, rail) > 0;
    if (is_part && power.mean) rails.emplace_back(*power.mean, rail);
  }
  std::ranges::sort(rails, std::greater{});
  std::vector<std::string> parts;
  parts.reserve(rails.size() + 1);
  for (const auto& [mean, rail] : rails) parts.push_back(fmt::format("{} to {}", watts(mean), rail));
  if (subject.unmetered_power_watts && !parts.empty())
    parts.push_back(
        fmt::format("{} to what has no sensor ({})", watts(subject.unmetered_power_watts), kUnmeteredFeeds));
  return parts;
}

std::string where_the_watts_go(const RunResult& run, const PhaseResult& subject) {
  const auto total = subject.module_power_watts.mean;
  if (!total) return "that is unknown: " + subject.doubts.power.value_or("the power could not be read") + '.';
  const PhaseResult* idle = find_experiment(run, experiment::kIdle);
  const auto idle_watts = idle != nullptr ? idle->module_power_watts.mean : std::nullopt;
  const std::string at_idle = idle_watts ? fmt::format(", against {} at idle", watts(idle_watts)) : "";
  const auto parts = largest_rails(run, subject);
  if (parts.empty()) return fmt::format("the load draws {}{}, and no sensor divides that up.", watts(total), at_idle);
  return fmt::format("the module draws {}{}: {}.", watts(total), at_idle, listed(parts));
}

// The gain of an experiment is over a plain product, and not over the tuned load, which may have it already.
std::string advice_words(const RunResult& run, const Advice& advice) {
  const std::string gain = text::signed_percent(advice.gain_ratio);
  const PhaseResult* plain = find_experiment(run, experiment::kSubjectDefault);
  if (!advice.phase || plain == nullptr || plain->workloads.empty())
    return fmt::format("for {}, {}.", gain, advice.text);
  return fmt::format("for {} over the {} of a plain `x @ w`, {}.", gain, speed(plain->workloads.front()), advice.text);
}

std::string what_to_do(const RunResult& run, const PhaseResult& subject, const Explanation& explanation) {
  const auto fault = fault_of(subject);  // It comes before any change to the program.
  std::string advice = explanation.advice.empty() ? "" : advice_words(run, explanation.advice.front());
  if (fault) return fault->remedy + '.' + (advice.empty() ? "" : " Then, " + advice);
  if (!advice.empty()) return advice;
  if (run.verdict != Verdict::kPass) return kAdviceUnfinished;
  std::string nothing = "no change to the program that was tried gained more than the noise.";
  for (const char* topic : {"mode", "clocks", "limit"}) {
    if (const Finding* finding = finding_on(explanation, topic)) return nothing + ' ' + finding->text;
  }
  return nothing;
}

}  // namespace

std::vector<std::string> explain_answer(const RunResult& run) {
  const PhaseResult* subject = run.kind == RunKind::kExplain && run.explanation ? explained_phase(run) : nullptr;
  if (subject == nullptr) return {};
  const auto line = [&](const char* question, const std::string& words) {
    return fmt::format("{}{}: {}", question, run.simulated ? " (simulated)" : "", words);
  };
  return {line("Why this rate", why_this_rate(*subject, *run.explanation)),
          line("Where the watts go", where_the_watts_go(run, *subject)),
          line("What to do", what_to_do(run, *subject, *run.explanation))};
}

}  // namespace jetwatt::report
