// The commands that list, show, mark, compare and export stored runs.

#include <fmt/core.h>
#include <cmath>

#include "daemon/cli/output.hpp"
#include "daemon/cli/running.hpp"
#include "daemon/cli/selection.hpp"
#include "daemon/model/run_json.hpp"
#include "daemon/os/log.hpp"
#include "daemon/report/comparison_report.hpp"
#include "daemon/report/export/perfetto.hpp"
#include "daemon/report/export/sample_table.hpp"
#include "daemon/report/history.hpp"
#include "daemon/report/run_report.hpp"
#include "daemon/report/words.hpp"
#include "daemon/store/history/run_reader.hpp"
#include "daemon/store/run_file.hpp"

namespace jetwatt::cli {
namespace {

int print_runs(const Arguments& arguments, const std::vector<RunResult>& runs, const report::Baselines& baselines,
               const std::string& if_none) {
  if (arguments.has("--json")) {
    print(report::runs_json(runs, baselines));
  } else {
    print(runs.empty() ? text::printable(if_none) + '\n' : report::runs_text(runs, baselines, terminal()));
  }
  return 0;
}

int list_runs(const Arguments& arguments) {
  const auto limit =
      arguments.get("--limit", [](std::string_view typed) { return config::parse_count(typed, 1, 10000); });
  const auto plan = arguments.get("--plan", config::as_word);
  const auto config = arguments.history_config();
  auto history = open_history(config);
  return print_runs(arguments, history.newest(limit.value_or(20), plan), history.baselines(),
                    fmt::format("No runs{} in {}", plan ? " of plan " + *plan : "", config.state_dir));
}

// Whether the word after --clear means that baseline.
bool is_named_by(const std::string& word, const std::string& key, std::int64_t id, RunReader& history) {
  if (id == History::kLostRun)
    return word == "lost" || key == word || key.starts_with(word + ": ") || key == History::kUnknownKey;
  return key == word || std::to_string(id) == word ||
         (word == name(RunKind::kExec) && history.run(id).kind == RunKind::kExec);
}

int mark_baseline(const Arguments& arguments) {
  const auto config = arguments.history_config();
  auto history = open_history(config);
  const auto plan = arguments.get("--clear", config::as_word);
  if (plan && arguments.has("RUN")) throw InputError("give a run or --clear, not both");
  if (plan) {
    std::vector<std::string> keys;
    for (const auto& [key, id] : history.baselines()) {
      if (is_named_by(*plan, key, id, history)) keys.push_back(key);
    }
    if (keys.empty()) {
      throw InputError(
          fmt::format("plan \"{}\" has no baseline: `jetwatt baseline` lists them", text::printable(*plan)));
    }
    for (const auto& key : keys) History(config.state_dir).clear_baseline(key);
  } else if (arguments.has("RUN")) {
    const auto id = history.resolve(arguments.values.at("RUN"));
    const RunResult run = history.run(id);
    if (const auto reason = unfit_for_baseline(run)) {
      throw InputError(
          fmt::format("run {} cannot be a baseline, as {}: choose a loaded run that passed, or an exec that succeeded",
                      id, *reason));
    }
    History(config.state_dir).set_baseline(id, baseline_key(run));
  }
  const auto baselines = history.baselines();
  std::vector<RunResult> runs;
  runs.reserve(baselines.size());
  for (const auto& [key, id] : baselines) {
    if (id == History::kLostRun) {
      log(Priority::kWarning, History::loss_of_baseline(key));
    } else {
      runs.push_back(history.run(id));
    }
  }
  return print_runs(arguments, runs, baselines, "No baselines: choose a good run with `jetwatt baseline RUN`");
}

int compare_runs(const Arguments& arguments) {
  const RunResult first = select(arguments, "FIRST").run;
  const RunResult second = select(arguments, "SECOND").run;
  print(arguments.has("--json") ? report::comparison_json(first, second)
                                : report::comparison_text(first, second, terminal()));
  return 0;
}

// With times that count from the start of the part, if it is one.
void for_each_own_sample(const Selection& selection, double most_samples, const Selection::Visit& visit) {
  selection.for_each_sample(most_samples, [&](Sample sample) {
    sample.end_seconds -= selection.from_seconds;
    visit(sample);
  });
}

void write_run(const Selection& selection, const Write& write) {
  RunResult run = selection.run;
  for (auto& phase : run.phases) phase.start_seconds -= selection.from_seconds;
  RunFileWriter file(selection.from_seconds > 0 ? run_json(run) : selection.json, write);
  for_each_own_sample(selection, HUGE_VAL, [&](const Sample& sample) { file.add(sample); });
  file.finish();
}

void write_table(const Selection& selection, bool json, const Write& write) {
  Sample whole;
  selection.for_each_sample(HUGE_VAL, [&](const Sample& sample) { whole.merge(sample); });
  report::SampleTable table(selection.run, whole, json);
  write(table.head());
  selection.for_each_sample(HUGE_VAL, [&](const Sample& sample) { write(table.row(sample)); });
  write(table.tail());
}

void write_for_perfetto(const Selection& selection, const Write& write) {
  report::PerfettoWriter trace(selection.run, write);
  selection.for_each_sample(RecorderReader::kSamplesOfAView, [&](const Sample& sample) { trace.add(sample); });
  trace.finish();
}

int export_run(const Arguments& arguments) {
  const Selection selection = select(arguments);
  const auto path = arguments.text("--output");
  const bool json = arguments.has("--json");
  if (json && text::lower(path.value_or("")).ends_with(".jwrun"))
    throw InputError("--json gives the samples alone, which is no .jwrun file: leave it out");
  if (!path || json || text::lower(*path).ends_with(".csv")) {
    write_pieces(path.value_or("-"), [&](const Write& write) { write_table(selection, json, write); });
    return 0;
  }
  if (text::lower(*path).ends_with(".json")) {
    write_pieces(*path, [&](const Write& write) { write_for_perfetto(selection, write); });
    return 0;
  }
  if ((arguments.has("--from") || arguments.has("--to")) && is_same_file(*path, arguments.values.at("RUN")))
    throw InputError(
        fmt::format("a part would replace the whole run in {}: choose another name", text::printable(*path)));
  write_pieces(
      *path, [&](const Write& write) { write_run(selection, write); }, Content::kRunFile);
  return 0;
}

int show(const Arguments& arguments) {
  Selection selection = select(arguments);
  add_battery(arguments, selection.run);
  if (selection.run.battery) selection.json = with_battery(selection.json, *selection.run.battery);
  if (const auto path = arguments.text("--junit")) write_file(*path, report::junit_xml(selection.run));
  arguments.wrote_junit = true;
  if (const auto path = arguments.get("--script", writable_path))
    write_file(*path, report::torch_script(selection.run));
  print(arguments.has("--json") ? indented(selection.json) : report::run_text(selection.run, terminal()));
  return 0;
}

report::Timeline timeline_of(const Selection& selection) {
  report::Timeline timeline(selection.run);
  for_each_own_sample(selection, RecorderReader::kSamplesOfAView, [&](const Sample& sample) { timeline.add(sample); });
  return timeline;
}

int write_report(const Arguments& arguments) {
  const std::string& path = arguments.values.at("--output");
  const Selection first = select(arguments);
  if (arguments.has("SECOND")) {
    const Selection second = select(arguments, "SECOND");
    write_file(path, report::comparison_html(timeline_of(first), timeline_of(second)));
  } else {
    write_file(path, report::run_html(first.run, timeline_of(first)));
  }
  return 0;
}

}  // namespace

Command runs_command() {
  return {"runs",
          "List the history, newest first",
          "jetwatt runs --plan nightly --limit 7",
          {{"--plan", "NAME", "List only the runs of this plan"},
           {"--limit", "N", "List at most this many runs [20]"},
           json_option()},
          list_runs};
}

Command baseline_command() {
  return {"baseline",
          "Make a run the one that its plan or command is judged against, and list the baselines",
          "jetwatt baseline last",
          {{"RUN", "ID|last", "A run that passed, or an exec whose command succeeded"},
           {"--clear", "PLAN|ID",
            "Clear the baseline of this plan, or the one with this run number. `exec` clears those of all commands, "
            "and `lost` "
            "those that were lost from a damaged history"},
           json_option()},
          mark_baseline};
}

Command compare_command() {
  return {"compare",
          "Compare two runs, such as two enclosures, and list how their conditions differ",
          "jetwatt compare 12 last\n  jetwatt compare box-a.jwrun box-b.jwrun",
          {run_option("FIRST", "A run from the history or a .jwrun file", true),
           run_option("SECOND", "The run to set against it", true), json_option()},
          compare_runs};
}

Command export_command() {
  return {
      "export", "Export a run or a stretch of time: as CSV, as a run file, or as a timeline for Perfetto",
      "jetwatt export last > run.csv\n  jetwatt export last -o box-a.jwrun\n  jetwatt export --since 2h > board.csv",
      selection_options({{"-o,--output", "FILE",
                          "The file to write. FILE.jwrun gets the whole run, for show, report and compare on any "
                          "machine. FILE.csv gets the CSV, "
                          "and FILE.json a timeline for Perfetto [the CSV, on standard output]"},
                         json_option()}),
      export_run};
}

Command show_command() {
  return {"show", "Print a run from the history, or a stretch of time from the flight recorder",
          "jetwatt show last --json\n  jetwatt show --since 03:00 --until 03:15",
          selection_options({battery_option(), junit_option(), script_option(), json_option()}), show};
}

Command report_command() {
  return {"report", "Write a run, two runs or a stretch of time as one HTML page",
          "jetwatt report last -o run.html\n  jetwatt report box-a.jwrun last -o a-or-b.html\n"
          "  jetwatt report --since 2d -o board.html",
          selection_options({run_option("SECOND", "Another run, to set beside the first", false),
                             {"-o,--output", "FILE.html", "The page to write", true}}),
          write_report};
}

}  // namespace jetwatt::cli
