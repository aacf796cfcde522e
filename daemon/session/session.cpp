#include "daemon/session/session.hpp"

#include <fmt/core.h>

#include "daemon/analysis/judge/conclusion.hpp"
#include "daemon/analysis/run_types.hpp"
#include "daemon/os/log.hpp"

namespace jetwatt {

Session::Session(Shared shared, config::Config config, const Plan& plan, Caller caller)
    : shared_(std::move(shared)),
      config_(std::move(config)),
      caller_(std::move(caller)),
      plan_(plan),
      writer_(shared_.loop, config_.state_dir, config_.retention, config_.root),
      run_(now(), wall_clock_seconds(), plan, config_.run, *this, shared_.sampler.recording()) {
  run_.start(now(), shared_.sampler.board());
}

bool Session::store_now() {
  if (!finished_ && !checkpointed_) run_.checkpoint();
  return !finished_;
}

void Session::start_worker(std::size_t slot, const workloads::Load& load) {
  WorkerProcess::Handlers handlers{
      [this, slot](const workloads::Report& report) { run_.on_report(now(), slot, report); },
      [this, slot](const Note& how) {
        workers_.erase(slot);
        run_.on_exit(now(), slot, how);
      }};
  const auto mode = shared_.sampler.board().mode;
  // What is tuned under a search's caps must not be taken for the mode's own choice later.
  const std::string mode_name = (mode ? mode->name : "") + (plan_.search ? ", capped" : "");
  const workloads::Start start{
      .load = load, .cache_dir = StateFolder(config_.state_dir).path_of(StateFolder::kTuning), .power_mode = mode_name};
  // The worker sizes its load to leave what the run would yield for.
  const ChildSpec program{.command = {config_.worker},
                          .environment = {fmt::format("JETWATT_KEEP_MEMORY_BYTES={:.0f}",
                                                      plan_.scheduled ? config_.run.gates.keep_memory_bytes : 0)}};
  workers_[slot] = std::make_unique<WorkerProcess>(shared_.loop, program, start, std::move(handlers));
}

std::optional<Note> Session::inhibit() {
  if (shared_.gpio == nullptr) return std::nullopt;
  if (auto reason = shared_.gpio->inhibit(); reason && (plan_.has_work() || plan_.scheduled))
    return Note("inhibit_line", *reason);
  const auto reason = plan_.scheduled ? file_inhibit(config_.inhibit_file) : std::nullopt;
  return reason ? std::optional(Note("inhibit_file", "", *reason)) : std::nullopt;
}

void Session::mark(bool measuring) {
  if (shared_.gpio != nullptr) shared_.gpio->set_marker(measuring);
}

void Session::inform(const std::string& text) {
  log(Priority::kInfo, text);
}

void Session::tell_workers(const workloads::Command& command) {
  for (const auto& [slot, worker] : workers_) worker->tell(command);
}

void Session::kill_workers() {
  for (const auto& [slot, worker] : workers_) worker->kill();
}

void Session::record(const Sample& sample, const PhaseResult& loads) {
  shared_.on_sample(sample, loads);
  writer_.record(sample);
}

void Session::checkpoint(const RunResult& draft) {
  checkpointed_ = true;
  writer_.checkpoint(draft);
}

void Session::finish(const RunResult& result) {
  finished_ = true;
  // A program that never started leaves no run.
  if (!checkpointed_ && !result.verdict) return shared_.loop.post([done = caller_.done, result] { done(result); });
  if (result.verdict == Verdict::kFail && verdict_is_of_board(result) && shared_.gpio != nullptr)
    shared_.gpio->set_fault(true);
  steps_.leave(result.verdict.value_or(Verdict::kAborted), [this, result](const std::optional<std::string>& failure) {
    RunResult noted = result;
    if (failure) noted.notes.emplace_back("after_failed", "the after command failed", *failure);
    store(noted);
  });
}

void Session::store(const RunResult& result) {
  if (!result.command || !plan_.program.baseline) return writer_.finish(result, caller_.done);
  writer_.finish(result, caller_.done,
                 [plan = plan_](RunResult& run, const StoredBaseline& stored) { judge_command(run, plan, stored); });
}

}  // namespace jetwatt
