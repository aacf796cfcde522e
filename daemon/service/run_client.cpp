#include "daemon/service/run_client.hpp"

#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "daemon/analysis/judge/comparison.hpp"
#include "daemon/analysis/judge/conclusion.hpp"
#include "daemon/model/run_json.hpp"
#include "daemon/os/log.hpp"
#include "daemon/os/signals.hpp"
#include "daemon/service/control_client.hpp"
#include "daemon/service/control_server.hpp"
#include "daemon/service/discovery.hpp"
#include "daemon/store/history/run_writer.hpp"

namespace jetwatt {
namespace {

// The user's program waits no longer for the daemon, at its start and at its end.
constexpr Seconds kLongestWaitForRecording{10};

// The caller's side of a run. The user's program always belongs to this process. Once a program that is only watched
// has started, nothing that befalls the recording ends it: if the daemon goes away, this process records the rest.
class RunClient {
 public:
  RunClient(const config::Config& config, Plan plan, RunOptions options)
      : config_(config), plan_(std::move(plan)), options_(std::move(options)) {}

  RunOutcome run() {
    if (options_.program) {
      program_.emplace(loop_, *options_.program, config_.worker,
                       ProgramRunner::Listener{[this](Instant at, const ProgramEvent& event) { on_program(at, event); },
                                               [this] { return recording_ && !(daemon_ && daemon_->backed_up()); }});
    }
    if (type_.judges_board) signals_.emplace(loop_, [this] { end_by_signal(); });
    if (!ask_daemon()) run_here();
    loop_.run();
    return {result_, !service_};
  }

 private:
  bool ask_daemon() {
    std::optional<int> descriptor;
    try {
      if (!type_.own_process) descriptor = connect_to(config_.socket);
    } catch (const std::runtime_error&) {
      // A user who may not reach the daemon may still record a program.
      if (type_.judges_board) throw;
    }
    if (!descriptor) return false;
    daemon_.emplace(loop_, *descriptor, config_.socket, [this](const Reply& reply) { on_reply(reply); });
    daemon_->expect_replies(type_.judges_board ? kLongestDaemonSilence : kLongestWaitForRecording);
    daemon_->send(run_request(config_, plan_));
    return true;
  }

  void on_reply(const Reply& reply) {
    if (const auto* order = std::get_if<reply::Order>(&reply)) return obey(order->order);
    if (const auto* warning = std::get_if<reply::Warning>(&reply)) return log(Priority::kWarning, warning->body);
    if (const auto* progress = std::get_if<reply::Progress>(&reply)) return show(live_from_json(progress->body));
    if (const auto* result = std::get_if<reply::Result>(&reply)) return on_result(run_from_json(result->body));
    if (const auto* accepted = std::get_if<reply::Accepted>(&reply))
      return mention_other_state_dir(config_, accepted->state_dir);
    if (type_.judges_board) throw_if_failed(reply);
    if (const auto* error = std::get_if<reply::Error>(&reply)) log(Priority::kWarning, error->body);
    on_daemon_lost();
  }

  void run_here() {
    service_.emplace(loop_, config_, false);
    if (options_.listen) {
      service_->listen(*options_.listen);
      log(Priority::kInfo, "serving http://" + options_.listen->text() + "/metrics while this run lasts");
    }
    // No guard watches the work while this process is suspended, so Ctrl-Z ends the run first.
    if (type_.judges_board) {
      loop_.on_signals({SIGTSTP}, [this](int) {
        service_->end_run(
            {Verdict::kAborted,
             {"suspended", "jetwatt was suspended, as by Ctrl-Z: use nohup to run it in the background"}});
        if (!type_.changes_settings) std::raise(SIGSTOP);  // A sweep goes on to put the board back.
      });
    }
    if (type_.changes_settings) take_terminal_stops_as_ctrl_z();
    service_->sampler().when_ready([this] { start_here(); });
  }

  void start_here() {
    const Session::Caller caller{[this](const RunResult& result) { on_result(result); },
                                 [](const std::string& text) { log(Priority::kWarning, text); },
                                 [this](ProgramOrder order) { loop_.post([this, order] { obey(order); }); }};
    try {
      session_ = service_->start_run(plan_, config_.run, caller);
    } catch (const std::runtime_error& error) {
      if (!started_) throw;
      return go_on_unrecorded(error.what());
    }
    if (session_ == nullptr) return;
    if (signalled_) end_by_signal();
    // `stop` and `status` are for the active run, which a profile is not.
    if (type_.work == RunType::kWhateverRuns) return listen_for_counts();
    listen_for_control();
    if (options_.on_progress) {
      progress_.every(kProgressPeriod, [this] {
        if (session_ != nullptr) show(session_->live());
      });
    }
  }

  // A user who may not write to the socket's folder can still record a program, though `stop` cannot reach it.
  void listen_for_control() {
    if (!type_.judges_board && !may_make_sockets()) return;
    discovery_.emplace(loop_, config_);
    control_.emplace(loop_, *service_).listen(local_run_socket(config_.socket));
    control_->serve();
  }

  bool may_make_sockets() const {
    return access(std::filesystem::path(config_.socket).parent_path().c_str(), W_OK) == 0;
  }

  void listen_for_counts() {
    try {
      const std::string path = statsd_path(config_.socket);
      if (is_received_at(path)) throw std::runtime_error("another jetwatt listens at " + path);
      service_->listen_for_counts();
    } catch (const std::runtime_error& error) {
      log(Priority::kWarning, std::string(error.what()) + "; this profile gets no StatsD counts");
    }
  }

  void show(const LiveRun& live) const {
    if (options_.on_progress) options_.on_progress(live);
  }

  void end_by_signal() {
    signalled_ = true;
    if (daemon_) daemon_->send(request::Stop{});
    if (session_ != nullptr) session_->end(ending_by_signal());
  }

  void obey(ProgramOrder order) {
    // A run that was to take over a watched program may come too late. It must not start that program again.
    if (!program_ || (exited_ && !type_.judges_board)) return;
    // In a plan the daemon guards the program, and its progress shows that it still does.
    if (daemon_ && !type_.judges_board && order != ProgramOrder::kStop) daemon_->expect_replies(std::nullopt);
    program_->obey(order);
  }

  void on_program(Instant at, const ProgramEvent& event) {
    if (const auto* failure = std::get_if<ProgramNotStarted>(&event)) {
      if (!type_.judges_board) throw CannotStart(*failure);
      // The live page shows the reason, so only the log names the program.
      log(Priority::kError, failure->error);
    }
    if (std::holds_alternative<ProgramStarted>(event)) on_started(at);
    if (daemon_ && !type_.judges_board && std::holds_alternative<ProgramReady>(event))
      daemon_->expect_replies(kLongestWaitForRecording);
    if (daemon_) daemon_->send(request::Program{at.time_since_epoch().count(), event});
    if (session_ != nullptr) session_->on_program(at, event);
    if (std::holds_alternative<ProgramExited>(event)) exited_ = true;
    if (const auto* ended = std::get_if<ProgramEnded>(&event); ended != nullptr && !type_.judges_board) {
      status_ = ended->status;
      if (!recording_) return end_unrecorded();
      if (daemon_) daemon_->expect_replies(kLongestWaitForRecording);
    }
  }

  void on_started(Instant at) {
    recording_ = true;
    if (started_) return;
    started_ = at;
    if (type_.work != RunType::kWhateverRuns) return;
    // Ctrl-C ends a profile early, with its result.
    signals_.emplace(loop_, [this] { obey(ProgramOrder::kStop); });
    if (daemon_) daemon_->expect_replies(Seconds(plan_.phases.front().seconds) + kLongestWaitForRecording);
  }

  void on_result(const RunResult& result) {
    if (status_ && !recording_) return;  // The command has ended unrecorded, and this run came too late.
    result_ = result;
    session_ = nullptr;
    const bool has_end = result.command ? result.command->exit_status.has_value() : status_.has_value();
    const bool program_needs_more = started_ ? !has_end : !result.verdict;
    if (type_.judges_board || !program_needs_more) {
      daemon_.reset();
      return loop_.stop();
    }
    if (daemon_) return on_daemon_lost();
    if (!started_) return loop_.stop();
    go_on_unrecorded(result.reasons.empty() ? "" : result.reasons.front().words());
  }

  void on_daemon_lost() {
    daemon_.reset();
    recording_ = false;
    if (status_) return end_unrecorded();
    if (exited_ || result_.verdict == Verdict::kFail) return;  // The program is ending, by itself or by the guard.
    if (started_) {
      PhasePlan& phase = plan_.phases.front();
      plan_.program.resumed = true;
      phase.settle_seconds = 0;
      if (phase.seconds > 0 && (phase.seconds -= (now() - *started_).count()) <= 0) return end_unrecorded();
    }
    run_here();
  }

  void go_on_unrecorded(const std::string& why) {
    recording_ = false;
    if (type_.work == RunType::kWhateverRuns) throw std::runtime_error("the profile was not recorded: " + why);
    log(Priority::kWarning, "the command goes on without a recording or a guard: " + why);
  }

  void end_unrecorded() {
    if (type_.work == RunType::kWhateverRuns)
      throw std::runtime_error("the profile was not recorded: the daemon went away or does not answer");
    result_.kind = plan_.kind;
    result_.plan = plan_.name;
    if (result_.verdict != Verdict::kFail) {
      result_.verdict.reset();
      result_.reasons.clear();
    }
    result_.notes.emplace_back("end_not_recorded", "the end of the command was not recorded");
    if (!result_.command) result_.command = CommandResult{.line = shown_command_line(plan_.program.line)};
    result_.command->exit_status = status_;
    result_.command->completed = false;
    if (!result_.verdict) result_.checks.clear();
    judge_command(result_, plan_, plan_.program.baseline ? stored_baseline() : StoredBaseline{});
    loop_.stop();
  }

  StoredBaseline stored_baseline() const {
    constexpr Seconds kLongestBaselineRead{2};
    const auto read = [config = config_, key = baseline_key(result_)] {
      return RunWriter(config.state_dir, config.retention).baseline(key);
    };
    return StateFolder(config_.state_dir)
        .queue()
        .ask(kLongestBaselineRead, read)
        .value_or(StoredBaseline{.error = "the disk did not answer in time"});
  }

  const config::Config& config_;
  Plan plan_;
  const RunType& type_ = type_of(plan_.kind);
  RunOptions options_;
  Loop loop_;
  std::optional<EndingSignalWaiter> signals_;
  Timer progress_{loop_};
  std::optional<ControlConnection> daemon_;
  std::optional<Service> service_;
  Session* session_ = nullptr;  // In `service_`.
  std::optional<DiscoveryServer> discovery_;
  std::optional<ControlServer> control_;
  std::optional<ProgramRunner> program_;
  bool signalled_ = false;
  std::optional<Instant> started_;
  bool recording_ = false;  // A run has heard of the program's start, and is still there.
  bool exited_ = false;
  std::optional<int> status_;
  RunResult result_;
};

}  // namespace

RunOutcome run_plan(const config::Config& config, Plan plan, RunOptions options) {
  return RunClient(config, std::move(plan), std::move(options)).run();
}

}  // namespace jetwatt
