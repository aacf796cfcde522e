#include "daemon/program/program_runner.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <utility>

#include "daemon/os/log.hpp"
#include "daemon/os/processes.hpp"

namespace jetwatt {

ProgramRunner::ProgramRunner(Loop& loop, ProgramSpec spec, std::string worker, Listener listener)
    : loop_(loop), spec_(std::move(spec)), worker_(std::move(worker)), listener_(std::move(listener)) {
  // `timeout` and systemd send SIGCONT after the signal that ends a program, although nothing was suspended.
  loop_.on_signals({SIGCONT}, [this](int) { suspended_ = suspended_ || !was_just_told_to_end(); });
}

void ProgramRunner::obey(ProgramOrder order) {
  if (order == ProgramOrder::kPrepare) return prepare();
  if (order == ProgramOrder::kStart) return start();
  if (command_) return command_->stop();
  if (!running_ || exited_) return;
  on_exit(now());
  on_end(0);
}

// A trace's worker must listen before the counters' worker sends it samples.
void ProgramRunner::prepare() {
  if (running_ && trace_state_) tell(*trace_state_);
  if (running_ || !spec_.traced) return start_counters();
  trace_state_.reset();
  trace_.emplace(loop_, worker_, [this](const auto& report) { on_trace(report); });
}

void ProgramRunner::on_trace(const workloads::TraceReport& report) {
  const bool first = !trace_state_;
  if (first || report.failure) trace_state_ = workloads::TraceReport{.failure = report.failure};
  tell(report);
  if (first) start_counters();
}

// The counters start before the program, so that they see all of it, and a moment before it.
void ProgramRunner::start_counters() {
  if (running_ || spec_.counters == UseCounters::kOff) {
    tell(counters_state_);
    return tell(ProgramReady{});
  }
  ready_ = false;
  counters_state_ = {};
  counters_.emplace(
      loop_, worker_, [this](const auto& report) { on_counters(report); }, trace_ ? trace_->socket() : std::nullopt);
}

void ProgramRunner::on_counters(const workloads::CounterReport& report) {
  if (report.hardware) counters_state_.hardware = report.hardware;
  counters_state_.failure = report.failure;
  const bool first = !std::exchange(ready_, true);
  if (first && report.failure && spec_.counters == UseCounters::kOn) {
    const std::string cause = "--counters on: the GPU's hardware counters cannot be read";
    return tell(ProgramNotStarted{.cause = cause, .error = cause + ": " + *report.failure});
  }
  tell(report);
  if (first) tell(ProgramReady{});
}

void ProgramRunner::start() {
  const Instant at = now();
  try {
    if (!running_) {
      exited_ = suspended_ = false;
      if (!spec_.words.empty()) start_command();
    }
  } catch (const std::system_error& error) {
    const bool missing = error.code() == std::errc::no_such_file_or_directory;
    const bool needs_hint = missing && std::getenv("SUDO_UID") != nullptr;
    const char* hint = needs_hint ? "; sudo resets PATH, so give the program's full path" : "";
    return tell(ProgramNotStarted{missing ? 127 : 126, error.code().message() + hint, error.what()});
  }
  if (!std::exchange(running_, true)) watch_program();
  listener_.on_event(at, ProgramStarted{});
}

void ProgramRunner::watch_program() {
  if (counters_) counters_->begin_turns();
  if (spec_.pid) profiled_.emplace(*spec_.pid);
  FrameworkWatch::ListProcesses processes;
  if (command_ || profiled_) processes = [this] { return command_ ? command_->processes() : profiled_->list(); };
  frameworks_.emplace(loop_, processes);
  if (!processes) return;
  const auto pass_on = [this](const HostReading& reading) {
    if (!exited_ && listener_.keeps_up()) tell(reading);
  };
  const auto end_profile = [this] {
    profiled_process_exited_ = profiled_ && !exited_;
    if (profiled_process_exited_) obey(ProgramOrder::kStop);
  };
  host_.emplace(loop_, HostWatch::Handlers{processes, pass_on, end_profile});
}

void ProgramRunner::start_command() {
  ChildSpec child{.command = spec_.words,
                  .output = spec_.keeps_output ? ChildSpec::kOurs : STDERR_FILENO,
                  .account = spec_.account};
  if (trace_) child.environment = trace_->environment();
  // Input that the first run used up would make the runs differ.
  if (spec_.role == UserCommand::Role::kRepeated) child.input = ChildSpec::kEmpty;
  try {
    const auto pass_on = [this](const Tally& counted, Instant at) {
      const bool keeps_up = listener_.keeps_up();
      if (keeps_up) listener_.on_event(at, counted);
      return keeps_up;
    };
    statsd_.emplace(loop_, pass_on, [this] { return command_ ? threads_of(command_->descendants()) : 0; });
    child.environment.push_back(std::string(kStatsdVariable) + '=' + statsd_->path());
  } catch (const std::runtime_error& error) {
    log(Priority::kWarning, std::string(error.what()) + "; the command cannot send counts");
  }
  command_.emplace(loop_, child, spec_.role,
                   UserCommand::Handlers{[this](Instant at) { on_exit(at); }, [this](int status) { on_end(status); }});
}

void ProgramRunner::on_exit(Instant at) {
  exited_ = true;
  counted_once_each_.clear();
  if (statsd_) {
    statsd_->finish([this](const Tally& counted, Instant last) { listener_.on_event(last, counted); });
    counted_once_each_ = statsd_->counted_once_each();
  }
  statsd_.reset();
  listener_.on_event(at, ProgramExited{});
}

void ProgramRunner::on_end(int status) {
  // None of the processes may be left when the next mode is set. Their objects go later, since they have called this.
  const Task clean_up = [this, status] {
    clean_up_.after(Seconds::zero(), [this, status] {
      if (command_ && command_->was_suspended()) suspended_ = true;
      const auto frameworks = frameworks_ ? frameworks_->seen() : std::vector<Framework>{};
      frameworks_.reset();
      host_.reset();
      command_.reset();
      counters_.reset();
      trace_.reset();
      running_ = false;
      tell(ProgramEnded{status, suspended_, frameworks, counted_once_each_, profiled_process_exited_});
    });
  };
  // The trace ends last, as it takes the counters' last samples.
  const Task end_trace = [this, clean_up] { trace_ ? trace_->finish(clean_up) : clean_up(); };
  counters_ ? counters_->finish(end_trace) : end_trace();
}

}  // namespace jetwatt
