// What the run was, its checks and its verdict.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "daemon/analysis/explain/explanation.hpp"
#include "daemon/analysis/judge/conclusion.hpp"
#include "daemon/analysis/run_types.hpp"
#include "daemon/report/answers/run_answer.hpp"
#include "daemon/report/sections/sections.hpp"
#include "daemon/report/words.hpp"
#include "text/strings.hpp"

namespace jetwatt::report {
namespace {

Html tile(const Html& title, const Html& value, const Html& remark = {}) {
  return element("div", element("small", title) + element("b", value) + element("small", remark));
}

// Those of the whole run, which may lie outside its featured phase.
Html peak_tiles(const RunResult& run) {
  Html tiles;
  const auto when = [&](const PhaseResult& phase, std::optional<double> seconds) {
    const std::string where = run.phases.size() > 1 ? fmt::format(" in “{}”", phase.name) : "";
    return std::string(text::trim(moment_words(run, seconds) + where));
  };
  if (const PhaseResult& phase = most_power_phase(run); phase.module_power_watts.max)
    tiles += tile("Peak power", watts(phase.module_power_watts.max), when(phase, phase.peak_power_at_seconds));
  const PhaseResult& hottest = hottest_phase(run);
  if (const auto* zone = hottest_zone(hottest); zone != nullptr && zone->second.max)
    tiles +=
        tile("Hottest, " + zone->first, celsius(zone->second.max), when(hottest, hottest.peak_temperature_at_seconds));
  return tiles;
}

std::string reservation_of_pass(const RunResult& run) {
  const auto trouble = trouble_despite_pass(run);
  return trouble ? fmt::format("but {}", trouble->brief) : "";
}

Html tiles_of(const RunResult& run, const PhaseResult& phase) {
  Html tiles;
  for (const auto& load : phase.workloads) {
    if (!load.ops_per_second && !load.bytes_per_second) continue;
    tiles += tile("Throughput, " + load.device.label(), speed(load),
                  load.peak_ratio ? percent(load.peak_ratio) + " of this mode's peak" : "");
  }
  if (const auto* part = working_part(phase)) {
    tiles += tile("Power while working", watts(part->module_power_watts),
                  scaled(part->module_energy_joules, "J") + " in " + duration(part->seconds));
  }
  if (const auto& power = phase.module_power_watts; phase.doubts.power) {
    tiles += tile("Mean power", "-", *phase.doubts.power);
  } else if (power.mean) {
    const bool budgeted = phase.budget && phase.budget->ratio;
    tiles += tile("Mean power", watts(power.mean),
                  budgeted ? percent(phase.budget->ratio) + " of " + describe(*phase.budget) : "");
  }
  const double coverage = phase.module_power_watts.coverage;
  const std::string partly = coverage < 0.99 ? fmt::format("in {} of the time", percent(coverage)) : "";
  if (phase.ops_per_joule && !phase.workloads.empty()) {
    tiles += tile("Efficiency", efficiency(phase.ops_per_joule, phase.workloads.front()),
                  scaled(phase.module_energy_joules, "J") + " " + (partly.empty() ? "in all" : partly));
  } else if (phase.module_energy_joules) {
    tiles += tile("Energy", scaled(phase.module_energy_joules, "J"), partly);
  }
  tiles += peak_tiles(run);
  if (phase.throttled_seconds > 0.0)
    tiles +=
        tile("Throttled", duration(*phase.throttled_seconds),
             throttled_by(throttle_causes(phase)) + (run.phases.size() > 1 ? fmt::format(" in “{}”", phase.name) : ""));
  if (phase.products > 0) {
    tiles += tile(
        fmt::format("Wrong {}", phase.workloads.size() == 1 ? phase.workloads.front().iterations_name() : "iterations"),
        std::to_string(phase.products_wrong), fmt::format("of {} checked", phase.products));
  }
  if (tiles.empty()) return {};
  return element("div class='tiles'", tiles) +
         element("p class='note'", fmt::format("Over {} of the phase “{}”{}.", duration(phase.seconds), phase.name,
                                               !phase.settled      ? ", which ended before it settled"
                                               : phase.ended_early ? ", which ended early"
                                                                   : ""));
}

}  // namespace

const CheckResult* safe_ambient_check(const RunResult& run) {
  const auto rank = [](const CheckResult& check) {
    return std::tuple(check.verdict == Verdict::kFail, check.verdict != Verdict::kPass, check.limit);
  };
  const CheckResult* worst = nullptr;
  for (const CheckResult& check : run.checks) {
    if (check.name == "min_safe_ambient" && !check.detail.text.empty() &&
        (worst == nullptr || rank(check) > rank(*worst)))
      worst = &check;
  }
  return worst;
}

const PhaseResult* featured_phase(const RunResult& run) {
  if (is_soak(run.kind) || run.search || run.phases.empty()) return run.main_phase();
  if (const auto* explained = run.kind == RunKind::kExplain ? explained_phase(run) : nullptr) return explained;
  const auto fastest = std::ranges::max_element(
      run.phases, {}, [](const PhaseResult& phase) { return std::pair(phase.settled, phase.ops_per_second); });
  return fastest->ops_per_second ? &*fastest : run.main_phase();
}

Html summary_html(const RunResult& run, const Timeline&) {
  std::string facts = run.id ? fmt::format("Run {} · ", *run.id) : "";
  facts += fmt::format("{} · {} · {}", command_name(run.kind), started(run), duration(run.seconds));
  if (!run.ambient_celsius() && !run.phases.empty()) facts += " · ambient not given";
  Html head =
      element("div", element("h1", title_of(run)) + element("p", setting_of(run)) + element("p class='note'", facts));
  const char* colour = run.verdict ? colour_of(tone_of_verdict(run)) : "faint";
  if (run.verdict) {
    const std::string reservation = reservation_of_pass(run);
    head += element(fmt::format("p id='verdict' class='{}'", colour),
                    text::upper(name(*run.verdict)) + (reservation.empty() ? Html() : element("small", reservation)) +
                        (run.simulated ? element("small", "simulated") : Html()));
  }
  Html page = element("header", head);
  page += answer_html(answer_of(run));
  if (run.reasons.size() > 1)  // The answer has the first.
    page += element(fmt::format("div class='callout {}'", colour), bullets(words_of(run.reasons)));
  Html keys;
  for (const KeyFigure& key : key_figures(run)) keys += tile(key.title, key.value, key.remark);
  if (!keys.empty()) page += element("div id='key-figures' class='tiles'", keys);
  if (const auto* phase = featured_phase(run)) page += tiles_of(run, *phase);
  if (!run.notes.empty()) page += element("div class='callout faint'", bullets(words_of(run.notes)));
  return page;
}

Html checks_html(const RunResult& run, const Timeline&) {
  const bool limits = std::any_of(run.checks.begin(), run.checks.end(), [](const auto& check) { return check.limit; });
  std::vector<std::vector<Html>> rows;
  for (const auto& check : run.checks) {
    const auto amount = [&](std::optional<double> value) {
      return value && check.unit ? in_unit(*value, *check.unit) : "-";
    };
    const auto bold = fmt::format("b class='{}'", colour_of(tone_of(check.verdict)));
    auto& row = rows.emplace_back(std::vector<Html>{element(bold, name(check.verdict)), check.name});
    if (!limits || !check.limit) {
      row.emplace_back(check.detail.words());
      continue;
    }
    // The detail of a pass or a failure only repeats the figures.
    if (check.verdict != Verdict::kPass && check.verdict != Verdict::kFail)
      row.back() += element("small", check.detail.words());
    else if (check.name == name(parse<CheckKind>("max_sag")))
      row.back() += element("small", "the share of the rate that was lost");
    row.insert(row.end(),
               {amount(check.limit), amount(check.value),
                element(bold, (check.margin > 0 ? "+" : "") + amount(check.margin)), check.phase.value_or("")});
  }
  return limits ? table("llrrrl", {"Result", "Check", "Limit", "Value", "Margin", "Phase"}, rows)
                : table("lll", {"Result", "Check", "Found"}, rows);
}

void add_header(Printer& page, const RunResult& run) {
  const std::string id = run.id ? fmt::format(" {}", *run.id) : "";
  page.heading(fmt::format("Run{}: {}, {}, {}", id, title_of(run), started(run), duration(run.seconds)));
  if (run.simulated) page.paragraph({kSimulatedNotice, Tone::kWarning});
  if (const auto setting = setting_of(run); !setting.empty()) page.paragraph(setting);
}

void add_checks(Printer& page, const RunResult& run) {
  if (run.checks.empty()) return;
  page.heading("Checks");
  std::size_t widest = 0;
  for (const auto& check : run.checks)
    widest = std::max(widest, std::min<std::size_t>(width(text::printable(check.name)), 30));
  for (const auto& check : run.checks) {
    const char* mark = check.verdict == Verdict::kPass      ? "ok"
                       : check.verdict == Verdict::kFail    ? "FAIL"
                       : check.verdict == Verdict::kSkipped ? "skip"
                                                            : "?";
    const std::string title = clip(text::printable(check.name), widest);
    page.paragraph(
        {fmt::format("  {:4}  {}{}  ", mark, title, std::string(widest - width(title), ' ')), tone_of(check.verdict)},
        check.detail.words());
  }
}

void add_battery(Printer& page, const RunResult& run) {
  if (!run.battery) return;
  page.gap();
  const auto& [watt_hours, drawn_watts, hours] = *run.battery;
  if (!hours) {
    return page.paragraph("Battery: ", run.search ? "there is no answer to give the hours of."
                                                  : "the hours are unknown, as the module's power is.");
  }
  const bool names_phase = !run.search && run.phases.size() > 1;
  page.paragraph("Battery: ",
                 fmt::format("an estimated {} h on {:g} Wh, at the {} of {}. That is the module alone, without the "
                             "carrier board, peripherals and the converter's losses.",
                             figure(hours, 1), watt_hours, watts(drawn_watts),
                             names_phase  ? "phase " + featured_phase(run)->name
                             : run.search ? "the answer"
                                          : "this run"));
}

void add_notes(Printer& page, const RunResult& run) {
  page.gap();
  for (const auto& note : words_of(run.notes)) page.paragraph({"Note: ", Tone::kFaint}, note);
}

Cell verdict_of(const RunResult& run) {
  const std::string reservation = reservation_of_pass(run);
  return {text::upper(name(run.verdict.value())) + (run.simulated ? " (simulated)" : "") +
              (reservation.empty() ? "" : ", " + reservation),
          tone_of_verdict(run)};
}

void add_verdict(Printer& page, const RunResult& run) {
  if (!run.verdict) return;
  page.paragraph(verdict_of(run));
  for (const auto& reason : words_of(run.reasons)) page.paragraph("  - ", reason);
}

Html provenance_html(const RunResult& run, const Timeline& timeline) {
  std::vector<std::pair<std::string, std::string>> entries;
  const auto add = [&](const char* title, const std::optional<std::string>& value) {
    if (value && !value->empty()) entries.emplace_back(title, *value);
  };
  std::set<std::string> engines;
  for (const auto& phase : run.phases) {
    for (const auto& load : phase.workloads) {
      if (load.hardware)
        engines.insert(load.device.label() + ": " + load.hardware->name + ", " + load.hardware->library);
    }
  }
  if (run.simulated) add("Source", kSimulatedNotice);
  add("Label", run.label);
  add("Host", run.host);
  add("Board", run.board.model);
  add("Module", run.board.module);
  add("JetPack", run.board.jetpack);
  add("L4T", run.board.l4t);
  add("Fan profile", run.board.fan_profile);
  add("Power mode", run.board.power_mode);
  if (run.board.clocks_pinned) add("Clocks", *run.board.clocks_pinned ? "pinned" : "dynamic");
  add("Module power is", text::join(run.board.module_rails, " + "));
  for (const auto& engine : engines) add("Device", engine);

  add("Started", started(run));
  add("Boot id", run.board.boot_id);
  add("Samples", fmt::format("{} stored, {} dropped", timeline.samples(), run.samples_dropped));
  add("Recorded by", "jetwatt " + run.version);
  return definitions(entries);
}

}  // namespace jetwatt::report
