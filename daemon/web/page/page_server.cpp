#include "daemon/web/page/page_server.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include "daemon/report/assets.hpp"
#include "daemon/report/run_report.hpp"
#include "daemon/store/history/run_reader.hpp"
#include "text/input_error.hpp"
#include "text/strings.hpp"

namespace jetwatt::page {
namespace {

constexpr std::size_t kMostWaitingPages = 4;
constexpr Seconds kLongestPageWait{10};
constexpr Seconds kLongestReportWait{60};
constexpr const char* kHtmlType = "text/html; charset=utf-8";

std::vector<RunResult> all_made_public(std::vector<RunResult> runs) {
  for (auto& run : runs) run = made_public(run);
  return runs;
}

void read_recorder(const PastRequest& request, bool with_runs, LivePast& past) {
  RecorderReader recorder(request.config.state_dir, request.time, request.uncommitted);
  const Stretch stretch{recorder.now_seconds() - request.range_seconds, recorder.now_seconds()};
  RunResult run{.seconds = request.range_seconds};
  // The page is drawn again every few seconds, so it keeps no more columns than it draws.
  report::Timeline timeline(run, report::Timeline::kDrawnColumns);
  run = made_public(recorder.as_run(stretch, [&](const Sample& sample) { timeline.add(sample); }));
  past.charts = report::timeline_charts(run, timeline);
  // Gaps show in the charts, and the page has no figures of the whole range.
  std::erase_if(run.notes, [](const Note& note) { return note.code.starts_with("stretch_"); });
  for (const Note& note : run.notes) past.notes.push_back(note.words());

  std::vector<RunResult> runs;
  if (with_runs) runs = open_history(request.config).since(stretch.since_seconds, LivePast::kMostRunEvents, recorder);
  const bool told_of_damage = recorder.met_damage();
  past.events = recorder.events(stretch, all_made_public(runs), LivePast::kMostEvents);
  past.simulated = recorder.simulated();
  if (runs.size() == LivePast::kMostRunEvents)
    past.notes.push_back(fmt::format("Only the newest {} runs are among the events.", runs.size()));
  if (past.events->size() == LivePast::kMostEvents)
    past.notes.push_back(fmt::format("Only the newest {} events were read.", past.events->size()));
  if (recorder.met_damage() && !told_of_damage)
    past.notes.emplace_back("The flight recorder's file is damaged, so some events may be missing.");
}

LiveHistory read_live_history(const config::Config& config) {
  try {
    auto history = open_history(config);
    auto runs = all_made_public(history.newest(LiveHistory::kMostRuns, std::nullopt));
    return {history.met_damage() ? "The history is damaged, so some runs may be missing." : "", std::move(runs)};
  } catch (const std::exception&) {
    return {"The runs cannot be read: `jetwatt runs` says why."};
  }
}

// The history and the recorder fail apart.
report::Html draw_past_and_history(const PastRequest& request) {
  const LiveHistory history = read_live_history(request.config);
  LivePast past;
  try {
    if (request.config.recorder.enabled) {
      read_recorder(request, history.runs.has_value(), past);
    } else {
      past.notes.emplace_back("There are no timelines or events, as recorder.enabled is false in the configuration.");
    }
  } catch (const std::exception&) {
    past.notes.emplace_back("The flight recorder cannot be read: `jetwatt events` says why.");
  }
  return past_html(past, request.range_seconds) + history_html(history);
}

HttpReply draw_report(const config::Config& config, std::int64_t id) {
  auto history = open_history(config);
  try {
    history.resolve(std::to_string(id));
  } catch (const InputError&) {
    return {404, fmt::format("there is no run {} in the history\n", id)};
  }
  RunResult run = made_public(history.run(id));
  report::Timeline timeline(run);
  if (!history.for_each_sample(id, [&](const Sample& sample) { timeline.add(sample); }))
    run.notes.emplace_back("samples_lost", "some samples were lost to damage, so the charts have gaps");
  const auto way_back = report::element("p", report::element("a href='../#runs'", "← Back to the live page"));
  return {200, report::run_html(run, timeline, way_back), kHtmlType};
}

}  // namespace

PageServer::PageServer(Loop& loop, PageSource source)
    : loop_(loop), source_(std::move(source)), queue_(kMostWaitingPages), trim_(loop) {}

void PageServer::answer(std::string_view target, const HttpServer::Respond& respond) {
  const HttpServer::Respond as_page = [respond](HttpReply reply) {
    reply.for_browser = true;
    respond(std::move(reply));
  };
  PageRoute route;
  try {
    route = parse_page_route(target);
  } catch (const InputError& error) {
    return as_page({400, text::printable(error.what()) + '\n'});
  }
  switch (route.kind) {
    case PageRoute::Kind::kPage:
      refresh_stored_warnings();
      return answer_page(route.range_seconds, as_page);
    case PageRoute::Kind::kPresent:
      refresh_stored_warnings();
      return as_page({200, present_html(present()).source(), kHtmlType});
    case PageRoute::Kind::kHistory:
      return on_thread(
          kLongestPageWait,
          [config = source_.config] {
            return HttpReply{200, history_html(read_live_history(config)).source(), kHtmlType};
          },
          as_page);
    case PageRoute::Kind::kScript:
      return as_page({200, report::asset("live_page"), "text/javascript; charset=utf-8"});
    case PageRoute::Kind::kReport:
      return on_thread(
          kLongestReportWait, [config = source_.config, id = route.run] { return draw_report(config, id); }, as_page);
    case PageRoute::Kind::kUnknown:
      return as_page({404, "jetwatt serves /, /runs/NUMBER, /metrics and /healthz\n"});
  }
}

LivePresent PageServer::present() const {
  report::BoardState state = source_.state();
  state.other_warnings.insert(state.other_warnings.end(), stored_warnings_.begin(), stored_warnings_.end());
  return {report::board_view(made_public(std::move(state))), source_.counts(), wall_clock_seconds(), source_.latency()};
}

void PageServer::refresh_stored_warnings() {
  if (reading_warnings_) return;
  const auto keep = lifetime_.guard([this](std::vector<Warning> warnings) {
    stored_warnings_ = std::move(warnings);
    reading_warnings_ = false;
  });
  reading_warnings_ =
      queue_.add([read = source_.stored_warnings, config = source_.config, run = source_.state().run,
                  post = loop_.poster(), keep] { post([keep, warnings = read(config, run)] { keep(warnings); }); });
}

void PageServer::answer_page(double range_seconds, const HttpServer::Respond& respond) {
  const auto finish = [this, range_seconds, respond](const HttpReply& drawn) {
    const report::Html past =
        drawn.status == 200
            ? report::Html::markup(drawn.body)
            : past_html({.notes = {"The past is missing: " + std::string(text::trim(drawn.body))}}, range_seconds) +
                  history_html({});
    respond({drawn.status, live_page(present(), past), kHtmlType});
  };
  auto request = source_.past(range_seconds);
  if (!request) return finish({503, "the daemon is still starting"});
  on_thread(
      kLongestPageWait,
      [request = std::move(*request)] {
        return HttpReply{200, draw_past_and_history(request).source()};
      },
      finish);
}

void PageServer::on_thread(Seconds limit, std::function<HttpReply()> draw, const Finish& finish) {
  const auto number = ++requests_;
  // glibc raises this limit once a large block is freed, unless it has been set, and the thread's heap then stays
  // large.
  constexpr int kMostUnusedHeapBytes = 128 << 10;
  if (number == 1) mallopt(M_TRIM_THRESHOLD, kMostUnusedHeapBytes);
  const auto conclude = lifetime_.guard([this, number, finish](HttpReply reply) {
    // The C library would keep what a large view has freed.
    trim_.after(Seconds(1), [] { malloc_trim(0); });
    if (deadlines_.erase(number) > 0) finish(std::move(reply));
  });
  const bool queued = queue_.add([draw = std::move(draw), post = loop_.poster(), conclude, end = now() + limit] {
    if (now() > end) return;
    const auto reply = std::make_shared<HttpReply>();
    try {
      *reply = draw();
    } catch (const std::exception&) {
      *reply = {503, "the history cannot be read: `jetwatt show` says why\n"};
    }
    post([conclude, reply] { conclude(std::move(*reply)); });
  });
  if (!queued)
    return finish({503, "too many pages are waiting for the disk: try again, and check the disk if this lasts\n"});
  const HttpReply late{503,
                       fmt::format("the disk did not answer within {:g} s: check it if this lasts\n", limit.count())};
  // Concluding destroys the timer, so it is not done from the timer's own task.
  deadlines_.try_emplace(number, loop_).first->second.after(limit, [this, conclude, late] {
    loop_.post([conclude, late] { conclude(late); });
  });
}

}  // namespace jetwatt::page
