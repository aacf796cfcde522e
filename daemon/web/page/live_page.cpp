#include "daemon/web/page/live_page.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/report/assets.hpp"
#include "daemon/report/event_ranking.hpp"
#include "daemon/report/words.hpp"

namespace jetwatt::page {

using namespace report;

namespace {

// A figure, with a bar for its share of a limit if it has one. Only a figure that needs attention has a colour.
Html tile(const Figure& figure) {
  const bool plain = figure.tone == Tone::kPlain || (figure.tone == Tone::kGood && figure.ratio);
  Html content =
      element("small", figure.name) + element(fmt::format("b class='{}'", plain ? "ink" : colour_of(figure.tone)),
                                              figure.value.empty() ? "-" : figure.value);
  if (figure.ratio) {
    content += element("span class='meter'",
                       element(fmt::format("i class='{}' style='width:{:.1f}%'", plain ? "c0" : colour_of(figure.tone),
                                           100 * std::clamp(*figure.ratio, 0.0, 1.0))));
  }
  return element("div", content + element("small", figure.remark));
}

Html tiles(std::string_view id, const FigureList& figures) {
  Html all;
  for (const Figure& figure : figures) all += tile(figure);
  return all.empty() ? all : element(fmt::format("div class='tiles' id='{}'", id), all);
}

FigureList head_figures(const BoardView& view) {
  Figure clock = view.gpu.clock;
  Figure load = view.gpu.load;
  clock.name = "Reported GPU clock";
  load.name = "GPU load";
  if (load.remark.empty() && view.cpu.load.ratio) load.remark = "CPU load " + view.cpu.load.value;
  FigureList figures{view.power.front(), view.hottest, clock, load};
  figures.insert(figures.end(), view.throttling.begin(), view.throttling.end());
  return figures;
}

Html part_tiles(const BoardView& view) {
  FigureList memory{view.memory, view.swap, view.gpu_memory, view.fan};
  if (!view.fan.remark.empty()) memory.back().remark.insert(0, "profile ");
  std::erase_if(memory, [](const Figure& figure) { return figure.value.empty(); });
  FigureList engines;
  for (const auto& engine : view.engines) {
    const char* state = engine.active ? "on" : "off";
    engines.push_back({engine.name + (engine.clock.empty() ? "" : ", " + engine.clock),
                       engine.load.ratio ? engine.load.value : state,
                       engine.awake.empty() ? "" : "awake: " + engine.awake, engine.load.ratio,
                       engine.active ? Tone::kPlain : Tone::kFaint});
  }
  return tiles("memory-now", memory) + tiles("cores-now", view.cores) + tiles("engines-now", engines);
}

FigureList count_figures(const std::map<std::string, CountResult>& counts) {
  FigureList figures;
  for (const auto& [item, counted] : counts) {
    std::string energy = counted.joules_each ? scaled(counted.joules_each, "J") + " each" : "";
    if (counted.joules_each_above_idle) energy += ", " + scaled(counted.joules_each_above_idle, "J") + " above idle";
    if (counted.per_second) {
      figures.push_back({item, items_a_second(counted.per_second) + " a second", energy});
    } else {
      figures.push_back({item, "", "too few counts for a rate"});
    }
  }
  return figures;
}

FigureList latency_figures(const Latency& latency) {
  FigureList figures;
  for (const auto& [timer, times] : results_of(latency.timers)) {
    figures.push_back(
        {timer + ", median", fine_duration(times.p50_seconds),
         fmt::format("in the last minute; mean {}, 99th percentile {}, maximum {}", fine_duration(times.mean_seconds),
                     fine_duration(times.p99_seconds), fine_duration(times.max_seconds))});
  }
  for (const auto& [item, seconds] : latency.longest_gap_seconds)
    figures.push_back({item + ", longest gap", fine_duration(seconds), "in the last minute"});
  return figures;
}

Figure plateau_figure(const std::optional<ThermalResult>& thermal) {
  const char* name = "Projected plateau";
  if (!thermal) return {name, "", "needs 2 min of measuring or more"};
  if (!thermal->final_celsius) return {name, "", thermal->refusal.value_or("")};
  const std::string value = report::final_celsius_words(*thermal);
  if (thermal->plateau) return {"Plateau", value, "reached"};
  if (!thermal->seconds_to_throttle) return {name, value, "an estimate"};
  return {name,
          value,
          "an estimate; could throttle " + duration(*thermal->seconds_to_throttle) + " into the phase",
          {},
          Tone::kWarning};
}

FigureList run_figures(const LiveRun& live) {
  Figure progress{"Progress", live.step};
  if (!live.phase.empty())
    progress.name = fmt::format("Phase {} of {}, {}", live.phase_number, live.phase_count, live.phase);
  if (live.step.empty() && live.planned_seconds > 0) {
    const double done = std::min(live.measured_seconds / live.planned_seconds, 1.0);
    progress = {progress.name, percent(done), duration(live.measured_seconds) + " of " + duration(live.planned_seconds),
                done};
  }
  FigureList figures{progress};
  if (!live.recent || live.recent->workloads.empty()) return figures;
  const PhaseResult& recent = *live.recent;
  for (const auto& load : recent.workloads)
    figures.push_back({"Throughput, " + load.device.label(), speed(load),
                       load.limiter ? "limiter: " + limiter_words(*load.limiter) : ""});
  if (recent.ops_per_joule) {
    figures.push_back({"Efficiency", efficiency(recent.ops_per_joule, recent.workloads.front()),
                       "at " + watts(recent.module_power_watts.mean)});
  }
  figures.push_back(plateau_figure(recent.thermal));
  return figures;
}

Html range_links(double range_seconds) {
  struct Range {
    const char* typed;
    const char* label;
    double seconds;
  };
  constexpr Range kRanges[] = {{"5m", "5 min", 300},   {"1h", "1 h", 3600},         {"6h", "6 h", 6 * 3600},
                               {"1d", "1 day", 86400}, {"7d", "7 days", 7 * 86400}, {"30d", "30 days", 30 * 86400}};
  Html links;
  for (const Range& range : kRanges) {
    links += element(fmt::format("a href='?range={}#timelines'{}", range.typed,
                                 range.seconds == range_seconds ? " aria-current='page'" : ""),
                     range.label);
  }
  return element("nav id='ranges' aria-label='Range of time'", links);
}

Html report_link(std::int64_t id, const Html& words) {
  return element(fmt::format("a href='runs/{}'", id), words);
}

// The newest first.
Html event_list(const std::vector<Event>& events) {
  constexpr std::size_t kMostOfAKind = 20;
  const auto shown = some_of_each_kind(events, kMostOfAKind);
  Html items;
  for (auto event = shown.rbegin(); event != shown.rend(); ++event) {
    const double seconds = event->end_seconds - event->start_seconds;
    const std::string length = (seconds > 0 ? " " + duration(seconds) : "") + (event->ongoing ? " so far" : "");
    items += element("li", element("time", local_timestamp(event->start_seconds)) +
                               element("span", element(is_routine(*event) ? "b" : "b class='warn'", name(event->kind)) +
                                                   element("small", length)) +
                               element("span", event->run ? report_link(*event->run, event->detail) : event->detail));
  }
  Html list = items.empty() ? items : element("ul class='events'", items);
  if (shown.size() == events.size()) return list;
  return list + element("p class='note'", fmt::format("Of each kind, these are the gravest and the newest. `jetwatt "
                                                      "events --since TIME` also lists the other {}.",
                                                      events.size() - shown.size()));
}

// The routine events are folded away, so that they hide no fault.
Html faults_and_routine(const std::vector<Event>& events) {
  if (events.empty()) return element("p class='note'", "None in this range.");
  std::vector<Event> faults;
  std::vector<Event> routine;
  for (const Event& event : events) (is_routine(event) ? routine : faults).push_back(event);
  Html lists = element("p", events_tally(events)) + event_list(faults);
  if (routine.empty()) return lists;
  const std::string title = fmt::format("{} routine event{}", routine.size(), routine.size() == 1 ? "" : "s");
  return lists + element("details id='routine'", element("summary", title) + event_list(routine));
}

Html listed_verdict(const RunResult& run) {
  if (run.verdict) return element(fmt::format("b class='{}'", colour_of(tone_of(*run.verdict))), name(*run.verdict));
  if (std::ranges::count(run.notes, "still_going", &Note::code) > 0) return element("b", "running");
  if (const int status = run.command ? run.command->exit_status.value_or(0) : 0; status != 0)
    return element("b class='warn'", fmt::format("exit status {}", status));
  return element("span class='faint'", "not judged");
}

Html run_list(const std::vector<RunResult>& runs) {
  if (runs.empty()) return element("p class='note'", "None yet. `jetwatt soak` starts one.");
  std::vector<std::vector<Html>> rows;
  for (const auto& run : runs) {
    const auto* phase = run.main_phase();
    const auto id = run.id.value_or(0);
    rows.push_back({report_link(id, fmt::format("{} {}", id, title_of(run))),
                    listed_verdict(run) + (run.simulated ? element("small", "simulated") : Html()),
                    local_timestamp(run.start_timestamp_seconds), duration(run.seconds),
                    phase != nullptr && !phase->workloads.empty() ? speed(phase->workloads.front()) : "-",
                    watts(phase != nullptr ? phase->module_power_watts.mean : std::nullopt)});
  }
  Html list = table("llrrrr", {"Run", "Verdict", "Started", "Length", "Rate", "Power"}, rows);
  if (runs.size() < LiveHistory::kMostRuns) return list;
  return list + element("p class='note'",
                        fmt::format("These are the newest {}. `jetwatt runs --limit N` lists more.", runs.size()));
}

}  // namespace

Html present_html(const LivePresent& present) {
  const BoardView& view = present.view;
  Html page = view.state.board.simulated() ? element("p id='simulated'", kSimulatedNotice) : Html();
  page += element("header", element("div", element("h1", "jetwatt") + element("p", view.title)) +
                                element("p class='note' id='stamp'", local_timestamp(present.timestamp_seconds)));
  page += answer_html(view.answer) + tiles("head", head_figures(view));
  Html warnings;
  for (const Warning& warning : view.warnings) warnings += element("li", warning.with_remedy());
  if (!warnings.empty()) page += element("div class='callout bad' id='warnings'", element("ul", warnings));
  page += tiles("counts", count_figures(present.counts)) + tiles("latency", latency_figures(present.latency));
  if (const auto& run = view.state.run)
    page += titled_section("active", "Running: " + run->plan, tiles("progress", run_figures(*run)));
  page += titled_section("parts", "Memory, cores and engines", part_tiles(view));
  // The script draws the past anew when this count changes.
  const std::size_t ongoing = view.state.ongoing_events.size() + (view.state.run ? 1 : 0);
  return element(fmt::format("div id='present' data-ongoing='{}'", ongoing), page);
}

Html past_html(const LivePast& past, double range_seconds) {
  Html timelines = range_links(range_seconds);
  if (past.events && !past.events->empty())
    timelines += answer_html(events_answer(*past.events, past.simulated), "past-answer");
  if (!past.notes.empty()) timelines += element("div class='callout faint'", bullets(past.notes));
  Html page = titled_section("timelines", "Timelines", timelines + element("div class='charts'", past.charts));
  if (past.events) page += titled_section("events", "Events", faults_and_routine(*past.events));
  // A long range costs more to draw, and changes less. One that could not be read is soon tried again.
  const double refresh_seconds = past.charts.empty() ? 5 : std::clamp(range_seconds / 360, 5.0, 300.0);
  return element(fmt::format("div id='past' data-refresh-seconds='{:.0f}'", refresh_seconds), page);
}

Html history_html(const LiveHistory& history) {
  Html content = history.note.empty() ? Html() : element("div class='callout faint'", element("p", history.note));
  if (history.runs) content += run_list(*history.runs);
  return element("div id='history'", titled_section("runs", "Runs", content));
}

std::string live_page(const LivePresent& present, const Html& past_and_history) {
  return document(present.view.state.board.simulated() ? "SIMULATED · jetwatt" : "jetwatt",
                  element("script defer src='page.js'") + element("style", Html::markup(asset("live_style"))),
                  element("p id='silent' role='alert' hidden") + present_html(present) + past_and_history);
}

}  // namespace jetwatt::page
