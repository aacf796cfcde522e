#include "daemon/report/run_report.hpp"

#include <fmt/format.h>

#include "daemon/analysis/explain/explanation.hpp"
#include "daemon/analysis/run_types.hpp"
#include "daemon/analysis/search/words.hpp"
#include "daemon/report/answers/run_answer.hpp"
#include "daemon/report/sections/sections.hpp"
#include "daemon/report/words.hpp"

namespace jetwatt::report {
namespace {

using RunTest = bool(const RunResult& run);

bool every_run(const RunResult&) {
  return true;
}

template <RunKind... Kinds>
bool kind_is(const RunResult& run) {
  return ((run.kind == Kinds) || ...);
}

constexpr RunTest* is_load_curve = kind_is<RunKind::kCurve, RunKind::kModeSweep>;
constexpr RunTest* is_command_sweep = kind_is<RunKind::kCommandSweep>;
constexpr RunTest* is_search = kind_is<RunKind::kSearch, RunKind::kCommandSearch>;

// A search lowers the clocks on purpose, so the diagnosis of one of its trials would advise raising them.
bool is_no_search(const RunResult& run) {
  return !is_search(run);
}

bool is_explained(const RunResult& run) {
  return run.kind == RunKind::kExplain && explained_phase(run) != nullptr;
}

bool has_gap_as_a_detail(const RunResult& run) {
  return is_no_search(run) && !is_explained(run);
}

bool lists_phases(const RunResult& run) {
  return !type_of(run.kind).has_own_table;
}

// The text of a plan with several phases is longer than a screen.
bool has_closing_summary(const RunResult& run) {
  return is_soak(run.kind) && run.phases.size() > 1;
}

void add_ending(Printer& page, const RunResult& run) {
  if (has_closing_summary(run)) return add_closing_summary(page, run);
  add_verdict(page, run);
}

Html printed_html(const RunResult& run, const Timeline&) {
  if (run.phases.size() > kMostListedPhases) return {};
  const std::string printed = run_text(run, {.columns = 110});
  Html lines;
  for (const auto line : text::split(printed, '\n')) lines += line + Html::markup("\n");
  return element("details", element("summary", "The run as the terminal shows it") + element("pre", lines));
}

struct Section {
  std::string_view id;     // In HTML.
  std::string_view title;  // In HTML. Without one, the content stands outside any section element.
  PrintSection* print;     // Headings, paragraphs and tables, which both printers can render.
  RunTest* in_text;        // The runs whose text has them. Null for none.
  RunTest* in_html;        // Likewise. A run that fails this test gets no drawing either.
  DrawSection* draw;       // What only HTML can show, such as a chart. It stands above what is printed.
};

// A run's sections, in the order of both the text and the HTML. A terminal shows the end of the text, so the checks and
// the verdict come last there, and first in HTML.
constexpr Section kSections[] = {
    {"", "", add_header, every_run, nullptr, summary_html},
    {"checks", "Checks", nullptr, nullptr, nullptr, checks_html},
    {"qualification", "Qualification", nullptr, nullptr, nullptr, qualification_html},
    {"bench", "Benchmark", add_bench_tables, kind_is<RunKind::kBench>, kind_is<RunKind::kBench>},
    {"curve", "Efficiency curve", add_curve, is_load_curve, is_load_curve, curve_charts},
    {"modes", "Power modes", add_command_modes, is_command_sweep, is_command_sweep, command_mode_charts},
    {"search", "Search of the clocks", add_search, is_search, is_search, search_chart},
    {"transfers", "Transfer rate by size", add_transfer_tables, kind_is<RunKind::kTransfer>, every_run,
     transfer_charts},
    {"gap", "From the peak to the achieved rate", add_gap, is_explained, is_explained},
    {"watts", "Where the watts go", add_watts_by_rail, is_explained, is_explained},
    {"advice", "Advice, with the measured gain of each change alone", add_advice, is_explained, every_run},
    {"findings", "Findings", add_findings, is_explained, every_run},
    {"experiments", "Experiments", add_experiments, is_explained, is_explained},
    {"counts", "Items counted", add_counts, nullptr, lists_phases},
    {"timers", "Timers", add_timers, nullptr, lists_phases},
    {"program", "What limits the program", add_program, nullptr, is_no_search},
    {"trace", "Kernels, copies and CUDA calls", add_trace, nullptr, every_run},
    {"threads", "The busiest threads", add_threads, nullptr, is_no_search},
    {"spikes", "The worst spikes", add_spikes, nullptr, is_no_search},
    {"timelines", "Timelines", nullptr, nullptr, nullptr, timeline_charts},
    {"phases", "Phases", add_phases, lists_phases, nullptr, phases_html},
    {"gap", "From the peak to the achieved rate", add_gap, nullptr, has_gap_as_a_detail},
    {"command", "Command", add_command, lists_phases, lists_phases},
    {"", "", add_counts, lists_phases},
    {"", "", add_timers, lists_phases},
    {"", "", add_trace, every_run},
    {"", "", add_spikes, is_no_search},
    {"", "", add_threads, is_no_search},
    {"", "", add_program, is_no_search},
    {"", "", add_battery, every_run},
    {"", "", add_qualification, every_run},
    {"last-readings", "Before the run was cut off", add_last_readings, every_run, every_run},
    {"baseline", "Baseline", add_baseline, every_run, every_run},
    {"", "", add_checks, every_run},
    {"", "", add_notes, every_run},
    {"", "", add_ending, every_run},
    {"", "", add_forum_summary, is_explained},
    {"provenance", "Provenance", nullptr, nullptr, nullptr, provenance_html},
    {"", "", nullptr, nullptr, nullptr, printed_html},
};

Html section_html(const Section& section, const RunResult& run, const Timeline& timeline) {
  HtmlPrinter printer(section.title);
  if (section.in_html != nullptr && !section.in_html(run)) return {};
  if (section.in_html != nullptr) section.print(printer, run);
  Html content = (section.draw != nullptr ? section.draw(run, timeline) : Html()) + printer.html();
  return section.title.empty() ? content : titled_section(section.id, section.title, content);
}

}  // namespace

std::string run_text(const RunResult& run, Terminal terminal) {
  Page page(terminal);
  for (const Section& section : kSections) {
    if (section.in_text != nullptr && section.in_text(run)) section.print(page, run);
  }
  if (has_closing_summary(run)) terminal.rows = 0;  // That summary is what the last screen shows.
  return answer_and_evidence(answer_of(run), page.text(), terminal);
}

std::string run_html(const RunResult& run, const Timeline& timeline, const Html& navigation) {
  Html body = navigation;
  for (const Section& section : kSections) body += section_html(section, run, timeline);
  const std::string title = title_of(run) + (run.host ? " · " + *run.host : "");
  return report_document(title + (run.verdict ? " · " + name(*run.verdict) : ""), run.simulated, body);
}

std::string progress_line(const LiveRun& live) {
  std::vector<std::string> parts;
  if (live.simulated) parts.emplace_back("simulated");
  if (!live.phase.empty())
    parts.push_back(live.phase_count > 1 ? fmt::format("{}/{} {}", live.phase_number, live.phase_count, live.phase)
                                         : live.phase);
  parts.push_back(live.step.empty() ? fmt::format("{:.0f}/{:.0f} s", live.measured_seconds, live.planned_seconds)
                                    : live.step);
  if (live.seconds_left) parts.push_back(time_left_words(*live.seconds_left));
  if (const auto& recent = live.recent) {
    if (recent->ops_per_second) parts.push_back(rate(recent->ops_per_second, recent->workloads.front()));
    if (recent->module_power_watts.mean) parts.push_back(watts(recent->module_power_watts.mean));
    if (recent->ops_per_joule) parts.push_back(efficiency(recent->ops_per_joule, recent->workloads.front()));
    if (const auto* zone = hottest_zone(*recent)) parts.push_back(celsius(zone->second.max));
    if (recent->limiter) parts.push_back(limiter_words(*recent->limiter));
  }
  return text::printable(text::join(parts, "  "));
}

}  // namespace jetwatt::report
