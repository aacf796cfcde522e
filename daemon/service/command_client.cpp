#include "daemon/service/command_client.hpp"

#include <sys/socket.h>

#include <csignal>

#include "daemon/model/run_json.hpp"
#include "daemon/os/log.hpp"
#include "daemon/program/counter_process.hpp"
#include "daemon/program/user_command.hpp"
#include "daemon/service/control_server.hpp"
#include "daemon/service/discovery.hpp"

namespace jetwatt {
namespace {

// Talks to the daemon, or to a service of its own if the daemon is absent, declines or goes away. Once the command has
// started, nothing that befalls the recording ends it.
class CommandClient {
 public:
  // A profile has no words, and a duration instead.
  CommandClient(const config::Config& config, std::vector<std::string> words, Seconds duration, CommandPlan plan,
                UseCounters use)
      : config_(config), words_(std::move(words)), duration_(duration), plan_(std::move(plan)), use_(use) {}

  RunResult run() {
    loop_.on_signals({SIGCONT}, [this](int) { exit_.suspended = true; });
    if (use_ == UseCounters::kOff) {
      connect();
    } else {
      counters_.emplace(loop_, config_.worker, [this](const auto& report) { on_counters(report); });
    }
    loop_.run();
    return result_;
  }

 private:
  // The run begins once the counters run or have failed, so that they see all of it, and a moment before it.
  void on_counters(const workloads::CounterReport& report) {
    if (accepted_) channel_->send(encode(Request{.type = RequestType::kCounters, .counters = report}));
    if (report.hardware) counted_so_far_.hardware = report.hardware;
    counted_so_far_.failure = report.failure;
    if (!started_ && !report.readings.empty()) counted_so_far_.readings = report.readings;
    if (std::exchange(connected_, true)) return;
    if (report.failure && use_ == UseCounters::kOn)
      throw std::runtime_error("--counters on: the GPU's hardware counters cannot be read: " + *report.failure);
    connect();
  }

  void connect() {
    std::optional<int> daemon;
    try {
      daemon = connect_to(config_.socket);
    } catch (const std::runtime_error&) {
      // A user who may not reach the daemon may still record a command.
    }
    daemon ? ask(*daemon) : record_locally();
  }

  void ask(int descriptor) {
    channel_.emplace(loop_, descriptor, kLongestReply,
                     LineChannel::Handlers{[this](const std::string& line) { on_reply(decode_reply(line)); },
                                           [this](const std::string&) { on_lost("the daemon went away"); }});
    channel_->send(encode(Request{.type = RequestType::kCommand,
                                  .root = config_.root,
                                  .version = version(),
                                  .settings = config_.run,
                                  .command = plan_,
                                  .state_dir = config_.state_dir}));
    expect_reply();
  }

  void expect_reply() {
    patience_.after(Seconds(10), [this] { on_lost("the daemon does not answer"); });
  }

  void record_locally() {
    plan_.resumed = started_;
    service_.emplace(loop_, config_, false).sampler().when_ready([this] {
      std::array<int, 2> ends{};
      if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return on_lost("no socket can be made");
      server_.emplace(loop_, *service_).add_client(ends[0]);
      ask(ends[1]);
    });
  }

  void on_reply(const Reply& reply) {
    if (reply.type == ReplyType::kWarning) return log(Priority::kWarning, reply.body);
    if (reply.type == ReplyType::kEndCommand) return end_command();
    patience_.cancel();
    if (reply.type == ReplyType::kAccepted) return on_accepted();
    if (reply.type != ReplyType::kResult) return on_lost(reply.body);
    result_ = run_from_json(reply.body);
    if (!started_ || exited_) return loop_.stop();
    on_lost(result_.reasons.empty() ? "" : result_.reasons.front().words());
  }

  void on_accepted() {
    // `stop` and `status` are for the active run, which a profile is not.
    if (server_ && !words_.empty()) {
      server_->listen(local_run_socket(config_.socket));
      server_->serve();
      discovery_.emplace(loop_, config_);
    }
    if (server_ && words_.empty()) listen_for_counts();
    if (started_ || plan_.counts.empty() || plan_.idle_watts) return start();
    rest_.after(Seconds(kRestBeforeCommandSeconds), [this] { start(); });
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

  // The command's environment, which names its socket.
  std::vector<std::string> open_statsd() {
    try {
      statsd_.emplace(loop_, [this](const Tally& counted, Instant at) {
        if (!accepted_ || channel_->backed_up()) return false;
        send_items(counted, at);
        return true;
      });
    } catch (const std::runtime_error& error) {
      log(Priority::kWarning,
          std::string(error.what()) + "; the command cannot send counts: set TMPDIR to a folder that you may write to");
      return {};
    }
    return {std::string(kStatsdVariable) + '=' + statsd_->path()};
  }

  void send_items(const Tally& counted, Instant at) {
    if (accepted_)
      channel_->send(
          encode(Request{.type = RequestType::kItems, .at_seconds = at.time_since_epoch().count(), .tally = counted}));
  }

  void end_command() {
    end_asked_ = true;
    if (command_) command_->stop();
  }

  void start() {
    const Instant at = now();
    if (!std::exchange(started_, true)) words_.empty() ? await_profile_end() : start_command();
    accepted_ = true;
    channel_->send(encode(Request{.type = RequestType::kCounters, .counters = counted_so_far_}));
    counted_so_far_.readings.clear();
    channel_->send(encode(Request{.type = RequestType::kStarted, .at_seconds = at.time_since_epoch().count()}));
  }

  void start_command() {
    try {
      command_.emplace(loop_, ChildSpec{.command = words_, .environment = open_statsd()}, UserCommand::Role::kWrapped,
                       [this](int status, Instant ended) { on_exit(status, ended); });
    } catch (const std::system_error& error) {
      throw CannotStart(error);
    }
    if (end_asked_) command_->stop();
  }

  void await_profile_end() {
    profile_end_.after(duration_, [this] { on_exit(0, now()); });
    loop_.on_signals({SIGINT, SIGTERM, SIGHUP}, [this](int) { on_exit(0, now()); });
  }

  void on_exit(int status, Instant at) {
    if (std::exchange(exited_, true)) return;
    exit_.status = status;
    if (statsd_) statsd_->finish([this](const Tally& counted, Instant last) { send_items(counted, last); });
    const auto tell = [this, at] {
      if (!accepted_) return on_lost("");
      channel_->send(
          encode(Request{.type = RequestType::kExited, .at_seconds = at.time_since_epoch().count(), .exit = exit_}));
      expect_reply();
    };
    counters_ ? counters_->finish(tell) : tell();
  }

  void on_lost(const std::string& why) {
    channel_.reset();
    accepted_ = false;
    patience_.cancel();
    rest_.cancel();
    if (exited_ && words_.empty()) throw std::runtime_error("the profile was not recorded: " + why);
    if (exited_) {
      result_.kind = RunKind::kExec;
      result_.plan = "exec";
      result_.verdict.reset();
      result_.reasons.clear();
      result_.notes.emplace_back("the end of the command was not recorded");
      if (!result_.command) result_.command = CommandResult{.line = plan_.line};
      result_.command->exit_status = exit_.status;
      return loop_.stop();
    }
    if (!service_) return record_locally();
    if (!command_) throw std::runtime_error(why);
    log(Priority::kWarning, "the command goes on without a recording or a guard: " + why);
  }

  const config::Config& config_;
  std::vector<std::string> words_;
  Seconds duration_;
  CommandPlan plan_;
  UseCounters use_;
  Loop loop_;
  Timer patience_{loop_};
  Timer profile_end_{loop_};
  Timer rest_{loop_};
  std::optional<CommandStatsd> statsd_;
  std::optional<CounterProcess> counters_;
  workloads::CounterReport counted_so_far_;  // What a recording that begins now must be told.
  std::optional<Service> service_;
  std::optional<ControlServer> server_;
  std::optional<DiscoveryServer> discovery_;
  std::optional<LineChannel> channel_;
  std::optional<UserCommand> command_;
  CommandExit exit_;
  bool connected_ = false;
  bool accepted_ = false;  // A recording is under way.
  bool started_ = false;
  bool end_asked_ = false;
  bool exited_ = false;
  RunResult result_;
};

}  // namespace

RunResult run_command(const config::Config& config, const std::vector<std::string>& words, CommandPlan plan,
                      UseCounters counters) {
  plan.name = words.at(0).substr(words[0].rfind('/') + 1);
  plan.line = command_line(words);
  return CommandClient(config, words, {}, std::move(plan), counters).run();
}

RunResult run_profile(const config::Config& config, Seconds duration, CommandPlan plan, UseCounters counters) {
  plan.kind = RunKind::kProfile;
  plan.name = name(plan.kind);
  return CommandClient(config, {}, duration, std::move(plan), counters).run();
}

}  // namespace jetwatt
