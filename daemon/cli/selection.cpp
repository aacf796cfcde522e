#include "daemon/cli/selection.hpp"

#include <fmt/core.h>

#include <cmath>
#include <filesystem>

#include "daemon/analysis/measure/analysis.hpp"
#include "daemon/config/moment.hpp"
#include "daemon/config/quantity.hpp"
#include "daemon/model/run_json.hpp"
#include "daemon/os/loop.hpp"
#include "daemon/report/event_ranking.hpp"
#include "daemon/report/words.hpp"
#include "daemon/service/control_client.hpp"
#include "daemon/store/history/run_reader.hpp"
#include "daemon/store/run_file.hpp"

namespace jetwatt::cli {
namespace {

Selection select_stretch(const Arguments& arguments) {
  const auto config = arguments.history_config();
  const auto recorder = std::make_shared<RecorderReader>(open_recorder(config));
  Stretch stretch = stretch_from(arguments, *recorder, 0);
  RunResult run = recorder->as_run(stretch);
  if (run.phases.at(0).seconds <= 0) {
    if (recorder->met_damage()) {
      throw std::runtime_error(fmt::format(
          "the flight recorder in {} is damaged, and nothing of that stretch can be read", config.state_dir));
    }
    throw InputError(fmt::format(
        "the flight recorder in {} has nothing from {} to {}: it records only while the daemon runs{}",
        config.state_dir, report::local_timestamp(stretch.since_seconds),
        report::local_timestamp(stretch.until_seconds), config.recorder.enabled ? "" : " with recorder.enabled"));
  }
  if (const auto note = report::gravest_event_note(recorder->events(stretch, {}, kMostEvents)))
    run.notes.push_back(*note);
  // A stretch begins with its first sample.
  const double skipped_seconds = std::exchange(run.phases[0].start_seconds, 0);
  run.start_timestamp_seconds = stretch.since_seconds += skipped_seconds;
  run.seconds -= skipped_seconds;
  run.phases[0].count_peaks_from(skipped_seconds);
  return {run, run_json(run), 0,
          [=](double most, const auto& visit) { recorder->for_each_sample(stretch, most, visit); }};
}

Selection select_part(const Selection& whole, const RunPart& part) {
  auto [run, first_phase] = part.measure(whole.run, [&](const auto& visit) { whole.for_each_sample(HUGE_VAL, visit); });
  if (run.phases.empty()) {
    throw InputError(fmt::format("run {} has no sample between --from and --to: it lasts {}", run.id.value_or(0),
                                 report::duration(whole.run.seconds)));
  }
  run.notes.emplace(
      run.notes.begin(), "part_of_run",
      fmt::format("this is the part from {} to {} of the run, so it has no verdict",
                  report::duration(part.from_seconds), report::duration(part.from_seconds + run.seconds)));
  return {run, run_json(run), part.from_seconds,
          [part, first = first_phase, all_samples = whole.for_each_sample](double most, const auto& visit) {
            all_samples(most, [&](Sample sample) {
              sample.phase -= first;
              if (part.contains(sample)) visit(sample);
            });
          }};
}

Selection select_file(const std::string& path) {
  const std::string content = read_run_file(path);
  try {
    const auto file = std::make_shared<RunFile>(content);
    return {file->run(), file->json(), 0, [file](double, const auto& visit) { file->for_each_sample(visit); }};
  } catch (const InputError& error) {
    throw InputError(fmt::format("cannot read {}: {}", text::printable(path), error.what()));
  }
}

Selection select_stored(const Arguments& arguments, const std::string& typed) {
  const auto history = std::make_shared<RunReader>(open_history(arguments.history_config()));
  const auto id = history->resolve(typed);
  const std::string json = history->json(id);
  return {run_from_json(json), json, 0, [=](double, const auto& visit) { history->for_each_sample(id, visit); }};
}

}  // namespace

// A file that is named like a run needs its folder: ./12
bool names_run_file(const std::string& typed) {
  if (same_name(text::trim(typed), "last") || text::parse_integer(typed)) return false;
  std::error_code error;
  return typed == "-" || typed.find_first_of("./") != std::string::npos || std::filesystem::exists(typed, error);
}

Option run_option(const std::string& name, const std::string& help, bool required) {
  return {name, "ID|last|FILE", help, required};
}

std::vector<Option> stretch_options() {
  return {
      {"--since", "TIME",
       R"(The start of the stretch of time: 90m or 2d (ago), 03:12, "2026-12-25 03:12", ISO 8601, or @ and Unix seconds)"},
      {"--until", "TIME", "The end of the stretch of time [now]"}};
}

std::vector<Option> selection_options(const std::vector<Option>& own) {
  std::vector<Option> all{
      run_option(
          "RUN",
          "A run from the history or a .jwrun file. Leave it out and give --since for a stretch of the flight recorder",
          false),
      {"--from", "TIME", "Use only the part of the run from this long after its start"},
      {"--to", "TIME", "Use only the part of the run up to this long after its start"}};
  for (const auto& options : {stretch_options(), own}) all.insert(all.end(), options.begin(), options.end());
  return all;
}

RecorderReader open_recorder(const config::Config& config, RecorderReader::View view) {
  commit_recorder(config);
  return open_committed_recorder(config, view);
}

RecorderReader open_committed_recorder(const config::Config& config, RecorderReader::View view) {
  const BoardTime now{read_boot_id(config).value_or(""), uptime_seconds(), wall_clock_seconds()};
  return {config.state_dir, now, std::nullopt, view};
}

Stretch stretch_from(const Arguments& arguments, const RecorderReader& recorder, double usual_seconds) {
  const double present = recorder.now_seconds();
  const auto moment = [&](std::string_view typed) { return config::parse_moment(typed, present); };
  const auto typed_since = arguments.get("--since", moment);
  const auto end = [&](std::string_view typed) { return config::parse_end(typed, present, typed_since); };
  const double until = std::min(arguments.get("--until", end).value_or(present), present);
  const double since = typed_since.value_or(until - usual_seconds);
  if (since >= until) {
    throw InputError(fmt::format("--since ({}) must be before {} ({})", report::local_timestamp(since),
                                 until < present ? "--until" : "now", report::local_timestamp(until)));
  }
  return {since, until};
}

Selection select(const Arguments& arguments, const std::string& run_argument) {
  const bool part = arguments.has("--from") || arguments.has("--to");
  const bool run = arguments.has(run_argument);
  if (run == arguments.has("--since") || (run ? arguments.has("--until") : part)) {
    throw InputError(
        "give a RUN, with --from and --to for a part of it, or else --since and --until for the flight recorder");
  }
  if (!run) return select_stretch(arguments);
  const std::string& typed = arguments.values.at(run_argument);
  Selection whole = names_run_file(typed) ? select_file(typed) : select_stored(arguments, typed);
  if (!part) return whole;
  const double from = arguments.get("--from", config::parse_seconds).value_or(0);
  const double to = arguments.get("--to", config::parse_seconds).value_or(HUGE_VAL);
  if (from >= to) throw InputError("--from must be before --to");
  return select_part(whole, {from, to});
}

}  // namespace jetwatt::cli
