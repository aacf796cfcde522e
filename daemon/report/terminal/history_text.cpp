
#include "daemon/report/event_ranking.hpp"
#include "daemon/report/history.hpp"
#include "daemon/report/words.hpp"
#include "text/strings.hpp"

namespace jetwatt::report {
namespace {

Cell verdict_in_list(const RunResult& run) {
  return run.verdict ? Cell(name(*run.verdict), tone_of(*run.verdict)) : Cell("-");
}

}  // namespace

std::string runs_text(const std::vector<RunResult>& runs, const Baselines& baselines, Terminal terminal) {
  std::vector<Row> rows{titles({"Run", "Started", "Plan", "Verdict", "Length", "Rate", "Power", ""})};
  for (const auto& run : runs) {
    const auto* phase = run.main_phase();
    const bool loaded = phase != nullptr && !phase->workloads.empty();
    std::vector<std::string> marks;
    if (run.label) marks.push_back(clip(text::printable(*run.label), 24));
    if (is_baseline(run, baselines)) marks.emplace_back("baseline");
    if (run.simulated) marks.emplace_back("simulated");
    rows.push_back({std::to_string(run.id.value_or(0)), timestamp(run.start_timestamp_seconds),
                    clip(text::printable(run.plan), 24), verdict_in_list(run), duration(run.seconds),
                    loaded ? rate(phase->ops_per_second, phase->workloads.front()) : "-",
                    watts(phase != nullptr ? phase->module_power_watts.mean : std::nullopt), text::join(marks, ", ")});
  }
  Page page(terminal);
  page.table("rlllrrrl", rows, 0);
  return page.text();
}

std::string events_text(const std::vector<Event>& events, bool simulated, Terminal terminal) {
  Page page(terminal);
  if (simulated) page.paragraph({kSimulatedNotice, Tone::kWarning});
  for (const Event& event : events) {
    const double seconds = event.end_seconds - event.start_seconds;
    page.paragraph(local_timestamp(event.start_seconds) + "  ",
                   {name(event.kind) + (seconds > 0 ? ", " + duration(seconds) : "") + (event.ongoing ? " so far" : ""),
                    is_routine(event) ? Tone::kStrong : Tone::kWarning});
    page.paragraph("    ", event.detail);
  }
  return page.text();
}

}  // namespace jetwatt::report
