#include "daemon/store/history/run_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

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
  if (!History::exists_in(state_dir_)) return;
  history_ = std::make_unique<History>(state_dir_);
  if (history_->newest(1).empty() && history_->met_damage()) {
    throw StoreError(StateFolder(state_dir_).path_of(StateFolder::kHistory) +
                         " is damaged, and no run can be read: the next run sets it aside and starts a new history",
                     true);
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

bool RunReader::for_each_sample(std::int64_t id, const std::function<void(const Sample&)>& visit) {
  const bool whole = history_->for_each_sample(id, visit);
  if (!whole && !std::exchange(warned_of_samples_, true))
    log(Priority::kWarning, fmt::format("some samples of run {} were lost to damage, and are left out", id));
  return whole;
}

std::map<std::string, std::int64_t> RunReader::baselines() {
  std::map<std::string, std::int64_t> found;
  log_failure(Priority::kWarning, "the baselines are unknown", [&] {
    if (history_) found = history_->baselines();
  });
  return found;
}

// The log of boots is rotated, so what it shows of a run's end is stored too.
void RunReader::mark_killed() {
  if (!history_) return;
  for (const RunResult& run : history_->interrupted()) {
    if (!run.board_restarted.has_value() && restarted_under(run) == false)
      StateFolder(state_dir_).append(StateFolder::outlived_mark(run), "");
  }
  history_->mark_killed(boot_id_);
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

bool RunReader::ended_before(const SavedTime& saved, double timestamp_seconds, const RecorderReader& recorder) {
  const auto& boot = saved.boot_timestamp_seconds;
  const double end =
      boot ? recorder.placed(*boot + saved.at.uptime_seconds, saved.at.boot_id, boot) : saved.at.timestamp_seconds;
  const bool undated = !boot && end < kEarliestRealTimestamp;
  return saved.finished && !undated && end < timestamp_seconds - 1;
}

std::optional<RunResult> RunReader::placed(const SavedTime& saved, const RecorderReader& recorder) {
  auto runs = all_readable({saved.id});
  if (runs.empty()) return std::nullopt;
  RunResult& run = runs.front();
  run.start_timestamp_seconds =
      recorder.placed(run.start_timestamp_seconds, run.board.boot_id.value_or(""), saved.boot_timestamp_seconds);
  return std::move(run);
}

std::vector<RunResult> RunReader::since(double timestamp_seconds, std::int64_t count, const RecorderReader& recorder) {
  std::vector<RunResult> runs;
  for (const SavedTime& saved : saved_times()) {
    if (ended_before(saved, timestamp_seconds, recorder)) continue;
    if (auto run = placed(saved, recorder)) runs.push_back(std::move(*run));
    if (std::ssize(runs) == count) break;
  }
  return runs;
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
    std::optional<StoredRun> stored;
    log_failure(Priority::kWarning, fmt::format("run {} is passed over", id), [&] { stored = history_->find(id); });
    const auto run = stored ? stored->saved() : std::nullopt;
    if (!run || !verdict_is_of_board(*run)) continue;
    if (stored->state == State::kInterrupted) return true;
    if (run->verdict == Verdict::kPass || run->verdict == Verdict::kFail) return run->verdict == Verdict::kFail;
  }
  return false;
}

std::optional<bool> RunReader::restarted_under(const RunResult& checkpoint) const {
  if (checkpoint.board_restarted.has_value()) return checkpoint.board_restarted;
  if (!boot_id_ || !checkpoint.board.boot_id) return std::nullopt;
  const StateFolder folder(state_dir_);
  const std::string& boot_id = *checkpoint.board.boot_id;
  if (boot_id_ == boot_id || folder.has(StateFolder::outlived_mark(checkpoint))) return false;
  const BootLog boot_log(folder, root_);
  if (boot_log.knows(boot_id)) return boot_log.ended_in_shutdown(boot_id) != true;
  return !boot_log.shut_down_after(checkpoint.start_timestamp_seconds);
}

RunResult RunReader::rebuild(const StoredRun& stored) {
  RunResult run = run_from_json(stored.json);
  run.id = stored.id;
  Analysis analysis;
  analysis.begin_phase(run);
  std::optional<Sample> last;
  const bool whole = history_->for_each_sample(stored.id, [&](const Sample& sample) {
    run.seconds = sample.end_seconds;
    if (sample.phase + 1 == run.phases.size()) analysis.add(sample, run.phases.back());
    if (sample.seconds > 0) last = sample;
  });
  if (!whole) {
    run.history_error = StateFolder(state_dir_).path_of(StateFolder::kHistory) + " is damaged";
    run.notes.emplace_back("samples_unread", "some samples could not be read", *run.history_error);
  }
  if (!run.phases.empty()) run.phases.back() = analysis.result(run.phases.back());
  if (!type_of(run.kind).changes_settings) analysis.name_power_mode(run);
  add_phase_notes(run);
  if (stored.state == State::kRunning) {
    run.notes.emplace_back("still_going", "this run is still going");
    return run;
  }
  run.verdict = Verdict::kInterrupted;
  if (!run.phases.empty()) run.phases.back().ended_early = true;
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
