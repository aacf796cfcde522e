// Why the rate is below the peak, and what would raise it.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "daemon/analysis/explain/explanation.hpp"
#include "daemon/report/answers/answer.hpp"
#include "daemon/report/rail_tree.hpp"
#include "daemon/report/sections/sections.hpp"
#include "daemon/report/words.hpp"
#include "text/strings.hpp"

namespace jetwatt::report {
namespace {

std::string advertised_title(const AdvertisedStep& step, bool first) {
  if (step.name == "advertised") return "Advertised, sparse " + step.precision;
  if (step.name == "gpu") return (first ? "Peak, sparse " : "Without the DLAs, sparse ") + step.precision;
  return "Dense " + step.precision;
}

void add_int8_loops(Printer& page, const RunResult& run) {
  const auto loops = int8_loops(run);
  if (!loops) return;
  page.gap();
  page.paragraph("  ", fmt::format("Measured in int8 from registers: {}, and {} dense", speed(*loops->sparse),
                                   speed(*loops->dense)));
}

}  // namespace

void add_waterfall(Printer& page, const WorkloadResult& workload, const Conditions& conditions,
                   std::optional<double> claimed, const std::vector<AdvertisedStep>& advertised) {
  constexpr std::size_t kBarColumns = 22;
  const double top = advertised.empty() ? workload.gap->datasheet_ops_per_second : advertised.front().ops_per_second;
  double before = top;
  std::vector<Row> rows;
  const auto add_figure = [&](const std::string& title, const std::string& factor, double ops_per_second,
                              const std::string& figure, Tone tone) {
    const double lost = tone == Tone::kPlain ? std::exchange(before, ops_per_second) - ops_per_second : 0;
    rows.push_back({{title, tone},
                    factor,
                    {figure, tone},
                    bar(ops_per_second / top, kBarColumns, tone, std::max(lost, 0.0) / top)});
  };
  const auto add_row = [&](const std::string& title, const std::string& factor, double ops_per_second, Tone tone) {
    add_figure(title, factor, ops_per_second, rate(ops_per_second, workload), tone);
  };
  const auto place_claim_above = [&](double ops_per_second) {
    if (claimed > ops_per_second) add_row("Your figure", "", *std::exchange(claimed, std::nullopt), Tone::kWarning);
  };
  for (const auto& step : advertised) {
    const bool first = &step == &advertised.front();
    const auto unit = step.precision == "int8" ? workloads::Precision::kInt8 : workloads::Precision::kFp16;
    if (step.claimed && claimed) {
      add_figure("Your figure", "", *claimed, rate(claimed, unit), Tone::kWarning);
      claimed.reset();
    }
    if (std::ranges::none_of(advertised, &AdvertisedStep::claimed)) place_claim_above(step.ops_per_second);
    add_figure(advertised_title(step, first), first ? "" : fmt::format("x {:.3f}", step.factor), step.ops_per_second,
               rate(step.ops_per_second, unit), Tone::kPlain);
  }
  for (const auto& step : waterfall(*workload.gap)) {
    const bool first = step.name == "datasheet";
    place_claim_above(step.ops_per_second);
    add_row(describe(step, workload, conditions), first ? "" : fmt::format("x {:.3f}", step.factor),
            step.ops_per_second, Tone::kPlain);
  }
  // The last step of a program is its rate on the tensor cores, which need not be all of its work.
  const double achieved = workload.program() != nullptr ? before : workload.ops_per_second.value_or(0);
  add_row(workload.program() != nullptr ? "On the tensor cores" : "Achieved", "", achieved, Tone::kStrong);
  if (claimed) add_row("Your figure", fmt::format("x {:.3f}", *claimed / achieved), *claimed, Tone::kWarning);
  page.table("lrrl", rows);
}

void add_gap(Printer& page, const RunResult& run) {
  const PhaseResult* phase = featured_phase(run);
  if (phase == nullptr) return;
  for (const auto& load : phase->workloads) {
    if (load.program() != nullptr) continue;
    const bool has_steps = load.gap && load.hardware && load.ops_per_second && load.gap->datasheet_ops_per_second > 0;
    if (!has_steps && !load.diagnosis && run.kind != RunKind::kExplain) continue;
    page.heading("The gap: " + describe(load));
    if (has_steps) {
      const Explanation explanation = run.explanation.value_or(Explanation{});
      add_waterfall(page, load, phase->conditions, explanation.claimed_ops_per_second, explanation.advertised);
      add_int8_loops(page, run);
    } else if (run.kind == RunKind::kExplain) {
      page.paragraph("  ", speed(load) + "; this GPU's peak is unknown");
    }
    page.gap();
    add_limiter(page, load, "  ", run.explanation.has_value());
  }
}

void add_experiments(Printer& page, const RunResult& run) {
  std::vector<Row> rows{titles({"", "rate", "clock", "kernel", "power", "limiter"})};
  for (const auto& phase : run.phases) {
    if (phase.skipped) rows.push_back({phase.name, aside("skipped: " + phase.skipped->words())});
    if (phase.skipped || !phase.settled) continue;
    const WorkloadResult load = phase.workloads.empty() ? WorkloadResult{} : phase.workloads.front();
    rows.push_back({phase.name, speed(load), megahertz(load.counted_clock_hertz),
                    load.gap ? percent(load.gap->kernel) : "-", watts(phase.module_power_watts.mean),
                    load.limiter ? limiter_words(*load.limiter) : ""});
  }
  page.heading("Experiments");
  page.table("lrrrrl", rows);
}

void add_watts_by_rail(Printer& page, const RunResult& run) {
  const PhaseResult& subject = *explained_phase(run);
  if (subject.rails.size() < 2) return;
  std::vector<std::string> columns{""};
  std::vector<const PhaseResult*> phases;
  for (const char* title : {experiment::kIdle, experiment::kRegisters, experiment::kBandwidth, subject.name.c_str()}) {
    if (const auto* phase = find_experiment(run, title)) {
      columns.emplace_back(phase == &subject ? name(subject.workloads.front().precision) + " GEMM" : title);
      phases.push_back(phase);
    }
  }
  std::vector<Row> rows{titles(columns)};
  for (const auto& [label, rail] : rail_tree(subject, run.board)) {
    Row& row =
        rows.emplace_back(Row{!rail.empty() && is_outside_total(rail, run.board) ? label + " (not added)" : label});
    for (const auto* phase : phases) {
      const auto found = phase->rails.find(rail);
      row.emplace_back(watts(rail.empty()                  ? phase->unmetered_power_watts
                             : found == phase->rails.end() ? std::nullopt
                                                           : found->second.mean));
    }
  }
  page.heading("Where the watts go");
  page.table("lrrrr", rows);
}

void add_findings(Printer& page, const RunResult& run) {
  if (!run.explanation) return;
  page.heading("Findings");
  for (const auto& finding : run.explanation->findings) page.paragraph("  - ", finding.text);
}

void add_advice(Printer& page, const RunResult& run) {
  if (!run.explanation) return;
  const Explanation& explanation = *run.explanation;
  page.heading("Advice, with the measured gain of each change alone");
  if (explanation.advice.empty()) {
    page.paragraph("  ", run.verdict == Verdict::kPass
                             ? "No change showed a gain beyond the noise, which is at least 2 %."
                             : sentence(kAdviceUnfinished));
  }
  for (const auto& advice : explanation.advice) {
    page.paragraph({fmt::format("  {:>8}  ", text::signed_percent(advice.gain_ratio)), Tone::kStrong}, advice.text);
  }
  if (std::ranges::none_of(explanation.advice, [](const Advice& advice) { return advice.phase.has_value(); })) return;
  page.paragraph("  ", fmt::format("The gains are over a plain `x @ w`, and need not add up. `jetwatt show {} --script "
                                   "FILE.py` writes a program that times them in your PyTorch.",
                                   run.id ? std::to_string(*run.id) : "RUN"));
}

void add_forum_summary(Printer& page, const RunResult& run) {
  const auto* subject = explained_phase(run);
  if (subject == nullptr || !run.explanation) return;
  const auto& gemm = subject->workloads.front();
  page.heading("To paste into a forum post");
  page.paragraph(fmt::format("jetwatt {}{}: {}, {}", run.version, run.simulated ? ", SIMULATED" : "",
                             describe(run.board), gemm.hardware ? gemm.hardware->library : ""));
  page.paragraph(fmt::format("{} {}, {} data, verified: {}", name(gemm.precision), shape(gemm.gemm()->shape),
                             name(gemm.data), gemm.gap ? gap_line(gemm) : speed(gemm)));
  std::string power =
      fmt::format("Limiter {}, counted clock {}, module {}", limiter_words(gemm.limiter.value_or(Limiter::kUnknown)),
                  megahertz(gemm.counted_clock_hertz), watts(subject->module_power_watts.mean));
  if (subject->budget) power += " of " + describe(*subject->budget);
  if (subject->unmetered_power_watts) power += ", unmetered " + watts(subject->unmetered_power_watts);
  page.paragraph(power);
  if (run.verdict != Verdict::kPass && !run.reasons.empty())
    page.paragraph("The run did not pass: " + run.reasons.front().words());
  std::vector<std::string> others;
  for (const char* title :
       {experiment::kTwin, experiment::kSubjectZeros, experiment::kSubjectDefault, experiment::kTwinDefault}) {
    if (const auto* phase = find_experiment(run, title); phase != nullptr && !phase->workloads.empty())
      others.push_back(phase->name + " " + speed(phase->workloads.front()));
  }
  if (!others.empty()) page.paragraph(text::join(others, ", "));
  for (const auto& finding : run.explanation->findings) {
    if (finding.topic == "precision") page.paragraph(finding.text.substr(0, finding.text.find(". ")));
  }
}

std::string gap_line(const WorkloadResult& workload) {
  const auto steps = waterfall(*workload.gap);
  std::string line = rate(steps.front().ops_per_second, workload);
  for (std::size_t i = 1; i < steps.size(); ++i) line += fmt::format(" x {:.3f} {}", steps[i].factor, steps[i].name);
  return line + " = " + rate(workload.ops_per_second, workload);
}

void add_limiter(Printer& page, const WorkloadResult& workload, const char* indent, bool has_advice) {
  if (!workload.limiter || !workload.diagnosis) return;
  const auto& diagnosis = *workload.diagnosis;
  const std::string inner = std::string(indent) + "  ";
  page.paragraph(indent, {"Limiter: " + limiter_words(*workload.limiter), Tone::kStrong});
  for (const auto& line : diagnosis.evidence) page.paragraph(inner + "- ", line);

  std::vector<std::pair<std::string, double>> losses(diagnosis.lost_seconds.begin(), diagnosis.lost_seconds.end());
  std::sort(losses.begin(), losses.end(), [](const auto& a, const auto& b) { return a.second > b.second; });
  std::vector<std::string> parts;
  for (const auto& [cause, seconds] : losses) {
    if (seconds >= 0.05 && cause != name(Limiter::kNone))
      parts.push_back(fmt::format("{} {}", limiter_words(cause), duration(seconds)));
  }
  if (!parts.empty()) page.paragraph(inner + "Time lost: ", text::join(parts, ", "));
  const auto is_advised = [&](const std::string& cause) { return has_advice && cause == name(Limiter::kKernel); };
  if (diagnosis.remedy && !is_advised(name(*workload.limiter))) page.paragraph(inner + "Remedy: ", *diagnosis.remedy);
  for (const auto& [cause, seconds] : losses) {
    const auto remedy = diagnosis.remedies.find(cause);
    if (remedy != diagnosis.remedies.end() && cause != name(*workload.limiter) && !is_advised(cause))
      page.paragraph(fmt::format("{}For {}: ", inner, limiter_words(cause)), remedy->second);
  }
}

}  // namespace jetwatt::report
