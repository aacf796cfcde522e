#pragma once

// The content of the sections that run_report.cpp lists. Each is empty where the run has nothing for it.

#include "daemon/report/html/timeline.hpp"

namespace jetwatt::report {

using PrintSection = void(Printer& page, const RunResult& run);
using DrawSection = Html(const RunResult& run, const Timeline& timeline);

PrintSection add_header, add_checks, add_notes, add_verdict, add_closing_summary;
PrintSection add_bench_tables, add_curve, add_command_modes, add_search, add_transfer_tables;
PrintSection add_gap, add_watts_by_rail, add_experiments, add_findings, add_advice, add_forum_summary;
PrintSection add_phases, add_command, add_counts, add_timers, add_last_readings, add_baseline, add_qualification;
PrintSection add_program, add_trace, add_threads, add_spikes, add_battery;
DrawSection summary_html, checks_html, provenance_html, curve_charts, command_mode_charts, search_chart,
    transfer_charts, phases_html, qualification_html;

inline constexpr std::size_t kMostListedPhases = 100;  // In HTML.

// The phase that stands for the run: the one explained, the fastest of a sweep, or else the main one.
const PhaseResult* featured_phase(const RunResult& run);
// The worst one, if the run has several. Null if it has none.
const CheckResult* safe_ambient_check(const RunResult& run);
// What a table comes to, for the answer that a result begins with. Empty for a run without that table.
using TableAnswer = std::optional<std::string>(const RunResult& run);
TableAnswer search_answer, command_modes_answer, curve_answer, bench_answer, transfer_answer;
// Whether the phase names this cause although no figure of lost time shows it.
bool names_cause_without_cost(const PhaseResult& phase, const BoardLimit& limit);
// "FAIL (simulated)", for a run with a verdict.
Cell verdict_of(const RunResult& run);

struct KeyFigure {
  std::string title;
  std::string value;
  std::string remark;
};
// The figures that the run was made for, such as the safe ambient of an enclosure. Empty if those of its featured phase
// say it all.
std::vector<KeyFigure> key_figures(const RunResult& run);

// For a workload with a gap. `claimed` is the user's own figure, and `advertised` the steps above the datasheet.
void add_waterfall(Printer& page, const WorkloadResult& workload, const Conditions& conditions,
                   std::optional<double> claimed, const std::vector<AdvertisedStep>& advertised = {});
// `has_advice`: measured advice follows, in place of the general remedy for a slow kernel.
void add_limiter(Printer& page, const WorkloadResult& workload, const char* indent, bool has_advice = false);
// "17.0 TFLOP/s datasheet x 1.00 mode x 0.89 clock..."
std::string gap_line(const WorkloadResult& workload);

}  // namespace jetwatt::report
