#include "daemon/web/page/live_page.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/analysis/measure/board_summary.hpp"
#include "daemon/report/words.hpp"
#include "text/strings.hpp"

namespace jetwatt::report {
namespace {

// A figure, with a bar for its share of a limit if it has one.
Html gauge_tile(const Html& title, const Html& value, const Html& remark, std::optional<double> ratio = std::nullopt,
                Tone tone = Tone::kPlain) {
  Html content = element("small", title) + element(fmt::format("b class='{}'", colour_of(tone)), value);
  if (ratio) {
    content += element("span class='meter'", element(fmt::format("i class='{}' style='width:{:.1f}%'",
                                                                 tone == Tone::kPlain ? "c0" : colour_of(tone),
                                                                 100 * std::clamp(*ratio, 0.0, 1.0))));
  }
  return element("div", content + element("small", remark));
}

Html power_tile(const LivePresent& present) {
  const auto drawn = present.board.module_watts();
  const auto budget = main_budget(present.board, present.user_budget_watts);
  if (!budget || !budget->ratio) return gauge_tile("Power", watts(drawn), drawn ? "" : "cannot be read");
  const double ratio = *budget->ratio;
  const Tone tone = ratio > 1 ? Tone::kBad : ratio >= kNearLimitRatio ? Tone::kWarning : Tone::kPlain;
  return gauge_tile("Power", watts(drawn), percent(ratio) + " of " + describe(*budget), ratio, tone);
}

Html hottest_tile(const Board& board) {
  const auto* zone = board.hottest_zone();
  if (zone == nullptr) return gauge_tile("Hottest zone", "-", "cannot be read");
  const std::string title = "Hottest, " + zone->name;
  const double limit = zone->throttle_celsius.value_or(0);
  if (limit <= 0) return gauge_tile(title, celsius(zone->celsius), "");
  const double headroom = limit - zone->celsius;
  const Tone tone = headroom <= 0 ? Tone::kBad : headroom < kLittleHeadroomCelsius ? Tone::kWarning : Tone::kPlain;
  return gauge_tile(title, celsius(zone->celsius), "throttles at " + celsius(limit), zone->celsius / limit, tone);
}

Html gpu_tiles(const Board& board) {
  const auto* clock = board.clock("gpu");
  const auto hertz = clock != nullptr ? clock->hertz : std::nullopt;
  const double cap = clock != nullptr ? clock->max_hertz.value_or(0) : 0;
  const auto cpu = board.activity ? board.activity->cpu_ratio : std::nullopt;
  return gauge_tile("Reported GPU clock", megahertz(hertz), cap > 0 ? "its cap is " + megahertz(cap) : "",
                    hertz && cap > 0 ? std::optional(*hertz / cap) : std::nullopt) +
         gauge_tile("GPU load", percent(board.gpu_load_ratio()), cpu ? "CPU load " + percent(cpu) : "",
                    board.gpu_load_ratio());
}

// Of the processes only their number: anyone who reaches the port sees this page.
Html memory_and_fan_tiles(const Board& board) {
  Html tiles;
  const auto activity = board.activity.value_or(sensors::Activity{});
  const auto add_use = [&](const char* title, std::optional<double> used, std::optional<double> total) {
    if (used && total > 0) tiles += gauge_tile(title, memory_use(*used, *total), "", *used / *total);
  };
  add_use("Memory", board.memory_used_bytes(), activity.memory_total_bytes);
  add_use("Swap", activity.swap_used_bytes, activity.swap_total_bytes);
  if (const auto bytes = board.gpu_memory_used_bytes()) {
    const auto count = board.gpu_memory_processes();
    tiles += gauge_tile("GPU memory", memory_size(bytes),
                        count ? fmt::format("{} process{}", *count, *count == 1 ? "" : "es") : "");
  }
  if (const auto& fan = board.fan) {
    tiles += gauge_tile("Fan", fan->rpm ? fmt::format("{:.0f} rpm", *fan->rpm) : percent(fan->pwm_ratio),
                        fan->profile.empty() ? "" : "profile " + fan->profile, fan->pwm_ratio);
  }
  return tiles.empty() ? Html() : element("div class='tiles' id='memory-now'", tiles);
}

Html core_tiles(const Board& board) {
  Html tiles;
  for (const auto& core : board.cores()) {
    tiles += gauge_tile(fmt::format("cpu{}", core.index), core.online ? percent(core.load_ratio) : "off", "",
                        core.load_ratio, core.online ? Tone::kPlain : Tone::kFaint);
  }
  return tiles.empty() ? Html() : element("div class='tiles' id='cores-now'", tiles);
}

Html engine_tiles(const Board& board) {
  Html tiles;
  for (const auto& engine : board.engines) {
    const auto load = engine.active ? engine.load_ratio : std::nullopt;
    tiles += gauge_tile(engine.name + (engine.hertz ? ", " + megahertz(engine.hertz) : ""),
                        load            ? percent(load)
                        : engine.active ? "on"
                                        : "off",
                        engine.active_seconds ? "awake: " + time_awake(*engine.active_seconds) : "", load,
                        engine.active ? Tone::kPlain : Tone::kFaint);
  }
  return tiles.empty() ? Html() : element("div class='tiles' id='engines-now'", tiles);
}

// "over_current" is "over-current".
std::string hyphenated(std::string name) {
  std::replace(name.begin(), name.end(), '_', '-');
  return name;
}

Html throttling_tiles(const Throttling& throttling) {
  Html tiles;
  std::vector<std::string> others;
  for (const auto& [cause, throttle] : throttling) {
    const std::string alarms =
        throttle.events_per_second > 0.0 ? fmt::format("{:.1f} events a second", *throttle.events_per_second) : "";
    if (throttle.active) {
      const std::string cost = throttle.lost_ratio
                                   ? fmt::format("an estimated {} of the time lost", percent(throttle.lost_ratio))
                                   : "its cost is unknown";
      tiles += gauge_tile("Throttling", hyphenated(name(cause)),
                          alarms.empty() ? cost : fmt::format("{}, {}", cost, alarms), std::nullopt, Tone::kBad);
    } else if (throttle.undecided) {
      tiles += gauge_tile("May be throttling", hyphenated(name(cause)),
                          "its cost is unknown" + (alarms.empty() ? "" : ", " + alarms), std::nullopt, Tone::kWarning);
    } else if (!alarms.empty()) {
      others.push_back(hyphenated(name(cause)) + ": " + alarms);
    }
  }
  if (!tiles.empty()) return tiles;
  if (throttling.empty()) return gauge_tile("Throttling", "-", "unknown");
  return gauge_tile("Throttling", "none seen", text::join(others, "; "), std::nullopt, Tone::kGood);
}

Html count_tiles(const std::map<std::string, CountResult>& counts) {
  Html tiles;
  for (const auto& [item, counted] : counts) {
    std::string energy = counted.joules_each ? scaled(counted.joules_each, "J") + " each" : "";
    if (counted.joules_each_above_idle) energy += ", " + scaled(counted.joules_each_above_idle, "J") + " above idle";
    tiles += gauge_tile(clip(item, 40), items_a_second(counted.per_second) + " a second", energy);
  }
  return tiles.empty() ? Html() : element("div class='tiles' id='counts'", tiles);
}

Html plateau_tile(const std::optional<ThermalResult>& thermal) {
  if (!thermal || !thermal->final_celsius) {
    return gauge_tile("Projected plateau", "-",
                      thermal ? thermal->refusal.value_or("") : "needs 30 s of measuring or more");
  }
  if (thermal->plateau) return gauge_tile("Plateau", celsius(thermal->final_celsius), "reached");
  const auto& throttles = thermal->seconds_to_throttle;
  return gauge_tile("Projected plateau", celsius(thermal->final_celsius),
                    throttles ? "an estimate; throttles " + duration(*throttles) + " into the phase" : "an estimate",
                    std::nullopt, throttles ? Tone::kWarning : Tone::kPlain);
}

Html active_run_html(const LiveRun& live) {
  const bool timed = live.step.empty() && live.planned_seconds > 0;
  const double done = timed ? live.measured_seconds / live.planned_seconds : 0;
  Html tiles = gauge_tile(live.phase.empty()
                              ? "Progress"
                              : fmt::format("Phase {} of {}, {}", live.phase_number, live.phase_count, live.phase),
                          timed ? percent(std::min(done, 1.0)) : live.step,
                          timed ? duration(live.measured_seconds) + " of " + duration(live.planned_seconds) : "",
                          timed ? std::optional(done) : std::nullopt);
  if (const auto& recent = live.recent) {
    for (const auto& load : recent->workloads) {
      tiles += gauge_tile("Throughput, " + load.device.label(), speed(load),
                          load.limiter ? "limiter: " + name(*load.limiter) : "");
    }
    if (recent->ops_per_joule && !recent->workloads.empty()) {
      tiles += gauge_tile("Efficiency", efficiency(recent->ops_per_joule, recent->workloads.front()),
                          "at " + watts(recent->module_power_watts.mean));
    }
    if (!recent->workloads.empty()) tiles += plateau_tile(recent->thermal);
  }
  return element("section id='active'", element("h2", "Running: " + live.plan) + element("div class='tiles'", tiles));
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
    links += element(
        fmt::format("a href='?range={}'{}", range.typed, range.seconds == range_seconds ? " aria-current='page'" : ""),
        range.label);
  }
  return element("nav", links);
}

Html report_link(std::int64_t id, const Html& words) {
  return element(fmt::format("a href='runs/{}'", id), words);
}

Html event_list(const std::vector<Event>& events) {
  if (events.empty()) return element("p class='note'", "None in this range.");
  Html items;
  for (auto event = events.rbegin(); event != events.rend(); ++event) {
    const double seconds = event->end_seconds - event->start_seconds;
    const bool harmless =
        event->kind == EventKind::kRun || event->kind == EventKind::kModeChange || event->orderly == true;
    const std::string length = (seconds > 0 ? " " + duration(seconds) : "") + (event->ongoing ? " so far" : "");
    items += element("li", element("time", local_timestamp(event->start_seconds)) +
                               element("span", element(harmless ? "b" : "b class='warn'", name(event->kind)) +
                                                   element("small", length)) +
                               element("span", event->run ? report_link(*event->run, event->detail) : event->detail));
  }
  Html list = element("ul class='events'", items);
  if (events.size() < LivePast::kMostEvents) return list;
  return list +
         element("p class='note'", fmt::format("These are the newest {}. `jetwatt events` lists more.", events.size()));
}

Html run_list(const std::vector<RunResult>& runs) {
  if (runs.empty()) return element("p class='note'", "None yet. `jetwatt soak` starts one.");
  std::vector<std::vector<Html>> rows;
  for (const auto& run : runs) {
    const auto* phase = run.main_phase();
    const auto id = run.id.value_or(0);
    const Html verdict =
        run.verdict ? element(fmt::format("b class='{}'", colour_of(tone_of(*run.verdict))), name(*run.verdict)) : "-";
    rows.push_back({report_link(id, fmt::format("{} {}", id, clip(title_of(run), 60))),
                    verdict + (run.simulated ? element("small", "simulated") : Html()),
                    local_timestamp(run.start_timestamp_seconds), duration(run.seconds),
                    phase != nullptr && !phase->workloads.empty() ? speed(phase->workloads.front()) : "-",
                    watts(phase != nullptr ? phase->module_power_watts.mean : std::nullopt)});
  }
  Html list = table("llrrrr", {"Run", "Verdict", "Started", "Length", "Rate", "Power"}, rows);
  if (runs.size() < LivePast::kMostRuns) return list;
  return list + element("p class='note'",
                        fmt::format("These are the newest {}. `jetwatt runs --limit N` lists more.", runs.size()));
}

}  // namespace

Html present_html(const LivePresent& present) {
  const Board& board = present.board;
  const std::string described = describe(summarise(board));
  Html page = board.simulated() ? element("p id='simulated'", kSimulatedNotice) : Html();
  page += element("header", element("div", element("h1", "jetwatt") +
                                               element("p", described.empty() ? "Unknown board" : described)) +
                                element("p class='note' id='stamp'", local_timestamp(present.timestamp_seconds)));
  page += element("div class='tiles'",
                  power_tile(present) + hottest_tile(board) + gpu_tiles(board) + throttling_tiles(present.throttling));
  page += count_tiles(present.counts);
  std::vector<std::string> lines;
  lines.reserve(present.warnings.size());
  for (const auto& warning : present.warnings)
    lines.push_back(warning.what + (warning.remedy.empty() ? "" : " → " + warning.remedy));
  if (!lines.empty()) page += element("div class='callout bad' id='warnings'", bullets(lines));
  if (present.run) page += active_run_html(*present.run);
  if (const Html parts = memory_and_fan_tiles(board) + core_tiles(board) + engine_tiles(board); !parts.empty())
    page += element("section id='parts'", element("h2", "Memory, cores and engines") + parts);
  return element("div id='present'", page);
}

Html past_html(const LivePast& past, double range_seconds) {
  Html timelines = element("h2", "Timelines") + range_links(range_seconds);
  if (!past.notes.empty()) timelines += element("div class='callout faint'", bullets(past.notes));
  Html page = element("section id='timelines'", timelines + element("div class='charts'", past.charts));
  if (past.events) page += element("section id='events'", element("h2", "Events") + event_list(*past.events));
  if (past.runs) page += element("section id='runs'", element("h2", "Runs") + run_list(*past.runs));
  // A long range costs more to draw, and changes less.
  const double refresh_seconds = std::clamp(range_seconds / 360, 5.0, 300.0);
  return element(fmt::format("div id='past' data-refresh-seconds='{:.0f}'", refresh_seconds), page);
}

std::string live_page(const LivePresent& present, const Html& past) {
  return document(present.board.simulated() ? "SIMULATED · jetwatt" : "jetwatt", element("script defer src='page.js'"),
                  element("p id='silent' role='alert' hidden") + present_html(present) + past);
}

}  // namespace jetwatt::report
