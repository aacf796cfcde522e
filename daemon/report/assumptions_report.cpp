#include "daemon/report/assumptions_report.hpp"

#include "daemon/report/sections/sections.hpp"
#include "daemon/report/words.hpp"
#include "text/json_fields.hpp"

namespace jetwatt {

JETWATT_JSON(Assumption, FIELD(name), FIELD(claim), FIELD(outcome), FIELD(detail))

}  // namespace jetwatt

namespace jetwatt::report {

std::string assumptions_text(const BoardTrial& trial, const std::vector<std::string>& missing, Terminal terminal) {
  Page page(terminal);
  if (trial.soak.simulated) page.paragraph({kSimulatedNotice, Tone::kWarning});
  page.paragraph(setting_of(trial.soak));
  page.gap();
  for (const RunResult* run : {trial.check ? &*trial.check : nullptr, &trial.soak}) {
    if (run == nullptr || !run->verdict) continue;
    page.paragraph(run->plan + ": ", verdict_of(*run));
    for (const auto& reason : words_of(run->reasons)) page.paragraph("  - ", reason);
  }
  page.heading("Assumptions");
  for (const Assumption& each : judge_assumptions(trial)) {
    const Cell outcome = each.outcome == Outcome::kHeld     ? Cell("  held        ", Tone::kGood)
                         : each.outcome == Outcome::kFailed ? Cell("  FAILED      ", Tone::kBad)
                                                            : Cell("  not tested  ", Tone::kWarning);
    page.paragraph(outcome, each.claim + ": " + each.detail);
  }
  if (!missing.empty()) page.heading("Not gathered");
  for (const auto& line : missing) page.paragraph("  - ", line);
  return page.text();
}

std::string assumptions_json(const BoardTrial& trial, const std::vector<std::string>& missing) {
  return dump({{"schema", 1},
               {"simulated", trial.soak.simulated},
               {"assumptions", judge_assumptions(trial)},
               {"not_gathered", missing}},
              2) +
         '\n';
}

}  // namespace jetwatt::report
