// The items that the user's program counted, and the steps that it timed.

#include <fmt/format.h>

#include "daemon/report/sections/sections.hpp"
#include "daemon/report/words.hpp"

namespace jetwatt::report {

void add_counts(Printer& page, const RunResult& run) {
  for (const PhaseResult& phase : run.phases) {
    if (phase.counts.empty()) continue;
    page.heading(run.phases.size() > 1 ? "Items counted in " + phase.name : "Items counted");
    std::vector<Row> rows{titles({"Name", "Count", "A second", "Energy each", "Above idle", "Over", "Longest gap"})};
    std::optional<double> idle_watts;
    std::vector<std::string> refusals;
    bool powered = false;
    bool partial = false;
    for (const auto& [item, counted] : phase.counts) {
      rows.push_back({item, fmt::format("{:.15g}", counted.count), items_a_second(counted.per_second),
                      scaled(counted.joules_each, "J"), scaled(counted.joules_each_above_idle, "J"),
                      counted.refusal ? "-" : duration(counted.seconds), fine_duration(counted.longest_gap_seconds)});
      if (counted.refusal) refusals.push_back(fmt::format("There is no rate for {}: {}.", item, *counted.refusal));
      if (counted.idle_watts) idle_watts = counted.idle_watts;
      powered = powered || counted.joules_each;
      partial = partial || (counted.per_second && counted.seconds < 0.999 * phase.seconds);
    }
    page.table("lrrrrrr", rows);
    for (const std::string& refusal : refusals) page.paragraph("  ", refusal);
    if (partial) {
      page.paragraph(
          "  ", {"Figures over less than the whole run go from one count to another, and so leave out the start-up.",
                 Tone::kFaint});
    }
    if (phase.doubts.power) page.paragraph("  ", "There is no energy: " + *phase.doubts.power + '.');
    if (!powered) continue;
    page.paragraph(
        "  ", {"The energy is the whole module's. " +
                   (idle_watts ? fmt::format("Idle is {}.", watts(idle_watts))
                               : std::string("Idle power is unknown, as the board was not seen at rest in this power "
                                             "mode: keep the daemon running, or give exec or profile --idle WATTS.")),
               Tone::kFaint});
  }
}

void add_timers(Printer& page, const RunResult& run) {
  for (const PhaseResult& phase : run.phases) {
    if (phase.timers.empty()) continue;
    page.heading(run.phases.size() > 1 ? "Timers in " + phase.name : "Timers");
    std::vector<Row> rows{titles({"Name", "Count", "Mean", "Median", "99th percentile", "Maximum"})};
    for (const auto& [timer, times] : phase.timers) {
      rows.push_back({timer, fmt::format("{:.15g}", times.count), fine_duration(times.mean_seconds),
                      fine_duration(times.p50_seconds), fine_duration(times.p99_seconds),
                      fine_duration(times.max_seconds)});
    }
    page.table("lrrrrr", rows);
  }
}

}  // namespace jetwatt::report
