#include "daemon/store/history/run_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "daemon/analysis/judge/conclusion.hpp"
#include "daemon/analysis/measure/analysis.hpp"
#include "daemon/analysis/run_types.hpp"
#include "daemon/model/run_json.hpp"
#include "daemon/os/log.hpp"
#include "daemon/store/boot_log.hpp"
#include "text/decode.hpp"
#include "text/strings.hpp"

namespace jetwatt {

namespace {

using State = StoredRun::State;

LastReadings last_readings_of(const Sample& sample) {
  LastReadings last{.end_seconds = sample.end_seconds,
                    .input_volts = sample.input_volts.known_mean(),
                    .input_amperes = sample.input_amperes.known_mean(),
                    .module_power_watts = sample.module_watts.known_mean()};
  if (sample.input_volts) last.lowest_input_volts = sample.input_volts.min;
  if (sample.input_amperes) last.highest_input_amperes = sample.input_amperes.max;
  for (const auto& [zone, celsius] : sample.zone_celsius) last.temperature_celsius[zone] = celsius.max;
  return last;
}

}  // namespace

RunReader::RunReader(const config::Config& config)
    : state_dir_(config.state_dir), root_(config.root), boot_id_(read_boot_id(config)) {
  try {
    if (History::exists_in(state_dir_)) history_ = std::make_unique<History>(state_dir_);
  } catch (const StoreError& error) {
    if (!error.damaged()) throw;
    throw StoreError(fmt::format("{}: the next run sets it aside and starts a new history", error.what()), true);
  }
}

std::int64_t RunReader::resolve(std::string_view typed) {
  const auto word = text::trim(typed);
  const auto id = text::parse_integer(word.starts_with('#') ? word.substr(1) : word);
  if (!id && !same_name(word, "last")) {
    throw InputError(fmt::format(R"("{}" is not a run: give its number, or "last")", word.substr(0, 80)));
  }
  const auto newest = history_ ? history_->newest(1) : std::vector<std::int64_t>{};
  if (newest.empty()) {
    throw InputError(
        fmt::format("there are no runs in {}: start one with `jetwatt soak`, or pass --state-dir", state_dir_));
  }
  if (id && (*id < 1 || !history_->find(*id))) {
    throw InputError(fmt::format("there is no run {} in {}: the last one is {}", *id, state_dir_, newest.front()));
  }
  return id.value_or(newest.front());
}

std::string RunReader::json(std::int64_t id) {
  const auto stored = history_->find(id);
  if (!stored) throw InputError(fmt::format("there is no run {} in {}", id, state_dir_));
  return stored->state == State::kFinished ? stored->json : run_json(rebuild(*stored));
}

RunResult RunReader::run(std::int64_t id) {
  return run_from_json(json(id));
}

std::vector<RunResult> RunReader::all_readable(const std::vector<std::int64_t>& ids) {
  std::vector<RunResult> runs;
  for (const auto id : ids) {
    try {
      runs.push_back(run(id));
    } catch (const std::exception& error) {
      log(Priority::kWarning, fmt::format("cannot read run {}: {}", id, error.what()));
    }
  }
  return runs;
}

std::vector<RunResult> RunReader::newest(std::int64_t count, const std::optional<std::string>& plan) {
  return history_ ? all_readable(history_->newest(count, plan)) : std::vector<RunResult>{};
}

std::vector<RunResult> RunReader::since(double timestamp_seconds, std::int64_t count) {
  return history_ ? all_readable(history_->saved_since(timestamp_seconds, count)) : std::vector<RunResult>{};
}

std::vector<RunResult> RunReader::last_of_each_plan(std::size_t most) {
  constexpr std::int64_t kMostPassedOver = 1000;
  std::vector<RunResult> runs;
  if (!history_) return runs;
  for (const auto& plan : history_->newest_plans(static_cast<std::int64_t>(most))) {
    for (const auto id : history_->newest(kMostPassedOver, plan)) {
      auto found = history_->is_running(id) ? std::vector<RunResult>{} : all_readable({id});
      if (found.empty() || found[0].verdict == Verdict::kSkipped) continue;
      runs.push_back(std::move(found[0]));
      break;
    }
  }
  std::reverse(runs.begin(), runs.end());
  return runs;
}

std::vector<RunResult> RunReader::cut_off_by_restart() {
  auto runs = history_ && boot_id_ ? history_->interrupted() : std::vector<RunResult>{};
  std::erase_if(runs, [&](const RunResult& run) { return restarted_under(run) != true; });
  return runs;
}

bool RunReader::last_judged_failed() {
  constexpr std::int64_t kRecentRuns = 1000;
  if (!history_) return false;
  for (const auto id : history_->newest(kRecentRuns)) {
    const auto stored = history_->find(id);
    const auto run = stored ? stored->saved() : std::nullopt;
    if (!run || type_of(run->kind).work == RunType::kPastReadings)
      continue;  // One that was broken off says nothing of this board.
    if (stored->state == State::kInterrupted) return true;
    if (!verdict_is_of_board(*run)) continue;
    if (run->verdict == Verdict::kPass || run->verdict == Verdict::kFail) return run->verdict == Verdict::kFail;
  }
  return false;
}

std::optional<bool> RunReader::restarted_under(const RunResult& checkpoint) const {
  if (checkpoint.board_restarted.has_value()) return checkpoint.board_restarted;
  if (!boot_id_ || !checkpoint.board.boot_id) return std::nullopt;
  return boot_id_ != checkpoint.board.boot_id && !StateFolder(state_dir_).has(StateFolder::outlived_mark(checkpoint)) &&
         shut_down_orderly_after(root_, checkpoint.start_timestamp_seconds) != true;
}

RunResult RunReader::rebuild(const StoredRun& stored) {
  RunResult run = run_from_json(stored.json);
  run.id = stored.id;
  Analysis analysis;
  analysis.begin_phase(run);
  std::optional<Sample> last;
  try {
    history_->for_each_sample(stored.id, [&](const Sample& sample) {
      run.seconds = sample.end_seconds;
      if (sample.phase + 1 == run.phases.size()) analysis.add(sample, run.phases.back());
      if (sample.seconds > 0) last = sample;
    });
  } catch (const StoreError& error) {
    run.history_error = error.what();
    run.notes.emplace_back("samples_unread", "later samples could not be read", *run.history_error);
  }
  if (!run.phases.empty()) run.phases.back() = analysis.result(run.phases.back());
  if (!type_of(run.kind).changes_settings) analysis.name_power_mode(run);
  add_phase_notes(run);
  if (stored.state == State::kRunning) {
    run.notes.emplace_back("still_going", "this run is still going");
    return run;
  }
  run.verdict = Verdict::kInterrupted;
  if (last) run.last_readings = last_readings_of(*last);
  run.board_restarted = restarted_under(run);
  run.reasons.emplace_back("no_end_record",
                           !run.board_restarted ? "the run has no end record"
                           : *run.board_restarted
                               ? "the run has no end record, and the board has restarted: suspect the supply"
                               : "jetwatt was killed during the run, or its disk was full; the board did not restart");
  return run;
}

std::optional<std::string> read_boot_id(const config::Config& config) {
  try {
    return std::string(text::trim(text::read_text_file(config.root + "/proc/sys/kernel/random/boot_id", 1U << 16U)));
  } catch (const InputError&) {
    return std::nullopt;  // Then it stays unknown whether the board restarted.
  }
}

}  // namespace jetwatt
