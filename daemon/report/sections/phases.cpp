// What each phase measured, and what is known of the user's command and the baseline.

#include <fmt/core.h>

#include "daemon/analysis/diagnose/throttling.hpp"
#include "daemon/report/rail_tree.hpp"
#include "daemon/report/sections/sections.hpp"
#include "daemon/report/words.hpp"
#include "text/strings.hpp"

namespace jetwatt::report {
namespace {

void add_workload(Printer& page, const WorkloadResult& workload) {
  if (workload.program() != nullptr && !workload.ops_per_second) return;
  page.paragraph("  ", describe(workload));
  if (workload.products == 0) return;
  std::vector<std::string> figures{speed(workload)};
  if (workload.ops_per_joule) figures.push_back(efficiency(workload.ops_per_joule, workload));
  page.paragraph("    ", {text::join(figures, ", "), Tone::kStrong});
  if (workload.peak_ratio) {
    page.paragraph("    ", fmt::format("{} of the {} peak; counted clock {} of {}", percent(workload.peak_ratio),
                                       rate(workload.peak_ops_per_second, workload),
                                       megahertz(workload.counted_clock_hertz), megahertz(workload.clock_cap_hertz)));
  }
  if (workload.gap) page.paragraph("    ", gap_line(workload));
  if (const auto tuned = workload.gemm() != nullptr ? workload.gemm()->tuned : std::nullopt;
      tuned && tuned->default_ops_per_second > 0) {
    page.paragraph(
        "    ", fmt::format("In tuning: {}, against the default algorithm's {}",
                            rate(tuned->best_ops_per_second, workload), rate(tuned->default_ops_per_second, workload)));
  }
  page.paragraph("    ", {fmt::format("{} {} verified, {} wrong", workload.products_verified,
                                      workload.iterations_name(), workload.products_wrong),
                          workload.products_wrong > 0 ? Tone::kBad : Tone::kPlain});
  add_limiter(page, workload, "    ");
}

void add_power(Printer& page, const PhaseResult& phase, const BoardSummary& board) {
  const auto& power = phase.module_power_watts;
  std::string line = power.mean ? fmt::format("Module {}, peak {}, {}", watts(power.mean), watts(power.max),
                                              scaled(phase.module_energy_joules, "J"))
                                : "Module power is unknown";
  if (phase.budget && phase.budget->ratio)
    line += fmt::format(": {} of {}", percent(phase.budget->ratio), describe(*phase.budget));
  if (phase.doubts.power) line = "Module power is unknown: " + *phase.doubts.power;
  if (const auto* part = working_part(phase)) {
    std::string working = "While it worked, " + duration(part->seconds);
    if (part->module_power_watts)
      working += fmt::format(": {}, {}", watts(part->module_power_watts), scaled(part->module_energy_joules, "J"));
    if (part->throttled_seconds > 0.0) working += ", throttled for " + duration(*part->throttled_seconds);
    page.paragraph("  ", {working, Tone::kStrong});
    line.insert(0, "Over the whole run: ");
  }
  if (power.mean && power.coverage < 0.99) line += fmt::format(" (read {} of the time)", percent(power.coverage));
  page.paragraph("  ", line);
  if (phase.rails.size() < 2) return;

  std::vector<Row> rows;
  for (const auto& [label, rail] : rail_tree(phase, board)) {
    if (rail.empty()) {
      rows.push_back({"  " + label, watts(phase.unmetered_power_watts), {kUnmeteredFeeds, Tone::kFaint}});
    } else {
      rows.push_back({"  " + label, watts(phase.rails.at(rail).mean)});
      if (is_outside_total(rail, board)) rows.back().emplace_back(kOutsideTotal, Tone::kFaint);
    }
  }
  page.table("lrl", rows);
}

// "the board swapped 98 MiB a second → ...", for each cause that has no figure of lost time to show it.
std::vector<std::string> causes_without_cost(const PhaseResult& phase) {
  std::vector<std::string> lines;
  for (const auto& limit : phase.board_limits) {
    if (!names_cause_without_cost(phase, limit)) continue;
    lines.push_back(fmt::format("Slowed by {}: {}{}", limiter_words(limit.cause), text::join(limit.evidence, "; "),
                                limit.remedy ? " → " + *limit.remedy : ""));
  }
  return lines;
}

// A load that counts its cycles has a limiter, which is measured, so it needs no estimate.
void add_board_limits(Printer& page, const PhaseResult& phase) {
  if (const auto& fit = phase.event_cost) {
    page.paragraph("  ", fmt::format("One {} event costs {:.2f} ± {:.2f} ms, by this load's rate against its events",
                                     fit->alarm, fit->seconds * 1e3, fit->error_seconds * 1e3));
  }
  for (const auto& line : causes_without_cost(phase)) page.paragraph("  ", {line, Tone::kWarning});
  if (phase.counted_clock_hertz && !phase.gpu) return;
  for (const auto& limit : phase.board_limits) {
    if (limit.lost_ratio.value_or(0) <= 0 && !limit.events_per_second) continue;
    std::string line = limit.lost_seconds ? fmt::format("{:.1f} s lost, {}", *limit.lost_seconds,
                                                        describe_loss(limit.lost_ratio, limit.source))
                                          : "the cost is unknown";
    if (limit.events_per_second) line += fmt::format("; {:.1f} events a second", *limit.events_per_second);
    if (!phase.limiter && limit.remedy) line += " → " + *limit.remedy;
    page.paragraph("  ", {fmt::format("Slowed by {}: {}", limiter_words(limit.cause), line), Tone::kWarning});
  }
}

void add_phase(Printer& page, const PhaseResult& phase, const BoardSummary& board) {
  if (phase.skipped) {
    page.heading(phase.name + ": skipped");
    page.paragraph("  ", phase.skipped->words());
    return;
  }
  page.heading(fmt::format("{}: {}{}", phase.name, duration(phase.seconds),
                           !phase.settled      ? ", ended before it settled"
                           : phase.ended_early ? ", ended early"
                                               : ""));
  for (const auto& workload : phase.workloads) add_workload(page, workload);
  add_board_limits(page, phase);
  add_power(page, phase, board);
  if (const auto* zone = hottest_zone(phase)) {
    page.paragraph("  ", fmt::format("Hottest zone {}: mean {}, peak {}", zone->first, celsius(zone->second.mean),
                                     celsius(zone->second.max)));
  }
}

std::vector<Html> phase_cells(const PhaseResult& phase) {
  if (phase.skipped) return {phase.name, element("small", "skipped: " + phase.skipped->words())};
  Html title = phase.name;
  Html rates;
  for (const auto& load : phase.workloads) {
    title += element("small", describe(load));
    rates += element("div", speed(load));
  }
  for (const auto& line : causes_without_cost(phase)) title += element("small", line);
  return {title,
          duration(phase.seconds) + (phase.settled ? Html() : element("small", "not settled")),
          rates.empty() ? "-" : rates,
          phase.workloads.empty() ? "-" : percent(phase.workloads.front().peak_ratio),
          watts(phase.module_power_watts.mean),
          phase.workloads.empty() ? "-" : efficiency(phase.ops_per_joule, phase.workloads.front()),
          celsius(phase.highest_celsius()),
          phase.limiter ? limiter_words(*phase.limiter) : "-"};
}

void add_command_rate(Printer& page, const CommandResult& command, const WorkloadResult& workload) {
  if (!workload.ops_per_second) return;
  std::string figures = rate(workload.ops_per_second, workload);
  if (workload.ops_per_joule) figures += ", " + efficiency(workload.ops_per_joule, workload);
  page.paragraph("  ", {fmt::format("{} in {}, by your count", figures, name(workload.precision)), Tone::kStrong});
  if (!workload.peak_ratio) return;
  page.paragraph("  ", fmt::format("{} of the {} peak; CUDA cores alone reach {}", percent(workload.peak_ratio),
                                   rate(workload.peak_ops_per_second, workload),
                                   rate(command.cuda_core_ops_per_second, workload)));
}

}  // namespace

bool names_cause_without_cost(const PhaseResult& phase, const BoardLimit& limit) {
  const bool named = limit.cause == Limiter::kGovernor || limit.cause == Limiter::kMemoryClock ||
                     limit.cause == Limiter::kSwap ||
                     (limit.cause == Limiter::kUnknown && !phase.counted_clock_hertz) ||
                     (limit.cause == Limiter::kModeCap && phase.conditions.super_gpu_hertz);
  return named && !limit.lost_ratio;
}

void add_phases(Printer& page, const RunResult& run) {
  for (const auto& phase : run.phases) add_phase(page, phase, run.board);
}

Html phases_html(const RunResult& run, const Timeline&) {
  const std::size_t count = run.phases.size();
  std::vector<std::vector<Html>> rows;
  for (std::size_t i = 0; i < count; ++i) {
    if (i < kMostListedPhases / 2 || i + kMostListedPhases / 2 >= count) {
      rows.push_back(phase_cells(run.phases[i]));
    } else if (i == kMostListedPhases / 2) {
      rows.push_back({element("small", fmt::format("{} more, which `jetwatt show` lists", count - kMostListedPhases))});
    }
  }
  return table("lrrrrrrl", {"Phase", "Measured", "Rate", "Of peak", "Power", "Efficiency", "Hottest", "Limiter"}, rows);
}

void add_command(Printer& page, const RunResult& run) {
  if (!run.command || run.phases.empty()) return;
  const CommandResult& command = *run.command;
  const PhaseResult& phase = run.phases.back();
  std::vector<std::string> parts;
  // A diagnosis gives the load of the working part instead.
  if (command.gpu_load_ratio && !phase.gpu && !phase.limiter)
    parts.push_back("GPU busy " + percent(command.gpu_load_ratio));
  if (phase.throttled_seconds && phase.throttled_source) {
    parts.push_back(fmt::format("throttled for an estimated {} {}", duration(*phase.throttled_seconds),
                                throttled_by(throttle_causes(phase))));
  } else if (phase.throttled_seconds > 0.0) {
    parts.push_back("throttled by heat for " + duration(*phase.throttled_seconds));
  }
  if (const auto events = command.over_current_events)
    parts.push_back(fmt::format("{:.0f} over-current events", *events));
  if (const auto events = command.under_voltage_events; events > 0)
    parts.push_back(fmt::format("{:.0f} under-voltage events", *events));
  if (!parts.empty()) page.paragraph("  ", text::join(parts, "; "));
  for (const auto& workload : phase.workloads) add_command_rate(page, command, workload);
  page.paragraph("  Command: ", command.line);
  if (const auto status = command.exit_status) {
    page.paragraph("  ", {fmt::format("Exit status {}", *status), *status == 0 ? Tone::kPlain : Tone::kBad});
  }
}

void add_last_readings(Printer& page, const RunResult& run) {
  if (!run.last_readings) return;
  const LastReadings& last = *run.last_readings;
  page.heading("Last readings, " + duration(last.end_seconds) + " into the run");
  const auto add = [&](const char* what, std::optional<double> mean, const char* end, std::optional<double> extreme,
                       const char* unit) {
    if (mean && extreme) page.paragraph(what, fmt::format("{0:.2f} {1}, {2} {3:.2f} {1}", *mean, unit, end, *extreme));
  };
  add("  Input voltage  ", last.input_volts, "lowest", last.lowest_input_volts, "V");
  add("  Input current  ", last.input_amperes, "highest", last.highest_input_amperes, "A");
  if (last.module_power_watts) page.paragraph("  Module power   ", watts(last.module_power_watts));
  std::vector<std::string> zones;
  zones.reserve(last.temperature_celsius.size());
  for (const auto& [zone, value] : last.temperature_celsius) zones.push_back(zone + " " + celsius(value));
  if (!zones.empty()) page.paragraph("  Temperatures   ", text::join(zones, ", "));
}

void add_baseline(Printer& page, const RunResult& run) {
  if (!run.baseline) return;
  const BaselineResult& baseline = *run.baseline;
  page.heading("Baseline: " + baseline_words(baseline));
  page.paragraph("  ", baseline.ratio ? percent(baseline.ratio) + " of its rate"
                                      : "Not alike: " + text::join(baseline.differences, "; "));
}

}  // namespace jetwatt::report
