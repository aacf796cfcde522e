#include "daemon/service/service.hpp"

#include <fmt/core.h>

#include <utility>

#include "daemon/analysis/measure/board_summary.hpp"
#include "daemon/model/result.hpp"
#include "daemon/os/log.hpp"
#include "daemon/run/guards.hpp"
#include "daemon/sampling/source_sampler.hpp"
#include "daemon/store/history/run_reader.hpp"
#include "daemon/store/measured_costs.hpp"
#include "daemon/web/metrics/exposition.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

struct Past {
  std::vector<RunResult> last_runs;
  bool failed = false;
  MeasuredCosts measured_costs;
};

Past read_past(const config::Config& config, bool mark_killed) {
  Past past{.measured_costs = read_measured_costs(config.state_dir)};
  try {
    auto history = open_history(config);
    past.last_runs = history.last_of_each_plan(metrics::kMostPlans);
    past.failed = history.last_judged_failed();
    if (mark_killed) history.mark_killed();
  } catch (const std::exception& error) {
    log(Priority::kWarning, fmt::format("cannot use the history: {}", error.what()));
  }
  return past;
}

}  // namespace

Service::Service(Loop& loop, config::Config config, bool is_daemon)
    : loop_(loop),
      config_(std::move(config)),
      is_daemon_(is_daemon),
      sampler_(loop, config_, is_daemon),
      history_deadline_(loop) {
  if (is_daemon)
    sampler_.when_ready([this] { watch_.emplace(sampler_, config_, measured_costs_, tally_); }, Seconds(2));
  if (!is_daemon) measured_costs_ = read_measured_costs_quickly(config_.state_dir);
}

void Service::listen(const config::Endpoint& endpoint) {
  http_ = std::make_unique<HttpServer>(
      loop_, endpoint, [this](std::string_view target, const auto& respond) { route(target, respond); });
  sampler_.when_ready(
      [this] {
        if (http_) http_->serve();
      },
      Seconds(0.3));
}

void Service::listen_for_counts() {
  statsd_.emplace(loop_, statsd_path(config_.socket), [this](const Tally& counted) { tally_.add(counted); });
}

BoardCounts Service::board_counts() {
  return {tally_, watch_ ? watch_->idle_watts(sampler_.board()) : std::nullopt};
}

void Service::reconfigure(config::Config config) {
  if (config.socket != config_.socket) throw InputError("a new control socket needs a restart of the daemon");
  // Lines that stay as they are must not glitch.
  const bool new_gpio = !gpio_ || config.gpio != config_.gpio || config.root != config_.root;
  try {
    if (new_gpio) open_gpio(config);
    if (config.listen != config_.listen) relisten(config.listen);
  } catch (const std::runtime_error&) {
    if (new_gpio) open_gpio(config_);
    throw;
  }
  if (config.state_dir != config_.state_dir) measured_costs_ = read_measured_costs_quickly(config.state_dir);
  config_ = std::move(config);
  sampler_.configure(config_);
  if (watch_) watch_->configure(config_);
}

void Service::relisten(const config::Endpoint& endpoint) {
  // 0.0.0.0 cannot be had while 127.0.0.1 holds the same port.
  http_.reset();
  try {
    listen(endpoint);
  } catch (const std::runtime_error&) {
    listen(config_.listen);
    throw;
  }
}

void Service::resume(Task then) {
  constexpr Seconds kLongestHistoryRead{2};
  const auto go_on = [this, then = std::move(then)] {
    history_deadline_.cancel();
    open_gpio(config_);
    then();
  };
  history_deadline_.after(kLongestHistoryRead, [this, go_on] {
    log(Priority::kWarning,
        fmt::format("{} does not answer, so the last runs are unknown: check its disk", config_.state_dir));
    go_on();
  });
  // A late answer still counts, unless a newer run has begun.
  const auto take = lifetime_.guard([this, go_on](const Past& past) {
    if (measured_costs_.empty()) measured_costs_ = past.measured_costs;
    if (totals_.plans.empty()) {
      for (const auto& run : past.last_runs) totals_.remember_run(run);
      fault_ = past.failed;
    }
    gpio_ ? gpio_->set_fault(fault_) : go_on();
    run_pending_after();
  });
  start_thread([config = config_, post = loop_.poster(), take] {
    post([take, past = read_past(config, true)] { take(past); });
  }).detach();
}

void Service::open_gpio(const config::Config& config) {
  gpio_.reset();
  if (config.gpio.any() && BoardLock::held_by_another(config.socket, Claim::kGpioLines)) {
    throw std::runtime_error("another jetwatt holds the GPIO lines: wait for its run, or end it with `jetwatt stop`");
  }
  gpio_.emplace(loop_, config, fault_);
}

void Service::run_pending_after() {
  try {
    if (run_lock_ || !pending_after_.emplace(loop_, config_).take_over_pending_after()) return;
    // If another process has a run active, the `after` command is that run's.
    run_lock_ = BoardLock::try_take(config_.socket, Claim::kRun);
    if (!run_lock_) return;
  } catch (const std::runtime_error& error) {
    return log(Priority::kError, fmt::format("cannot run the after command of an interrupted run: {}", error.what()));
  }
  log(Priority::kInfo, "running the after command of an interrupted run");
  pending_after_->leave(Verdict::kInterrupted, [this](const std::optional<std::string>&) { run_lock_.reset(); });
}

void Service::when_idle(Task task) {
  if (!session_) return task();
  after_run_.push_back(std::move(task));
}

void Service::load_last_runs() {
  const auto past = within_time(Seconds(2), [config = config_] { return read_past(config, false); });
  if (!past) return log(Priority::kWarning, config_.state_dir + " does not answer: check its disk");
  for (const auto& run : past->last_runs) totals_.remember_run(run);
}

void Service::route(std::string_view target, const HttpServer::Respond& respond) {
  const auto path = target.substr(0, target.find('?'));
  if (path == "/metrics") return respond({200, metrics(), "text/plain; version=0.0.4; charset=utf-8"});
  if (path == "/healthz") {
    const auto faults = health_faults(sampler_.board());
    return respond(faults.empty() ? HttpReply{200, "ok\n"} : HttpReply{503, text::join(faults, "\n") + '\n'});
  }
  if (is_daemon_) return pages_.answer(target, respond);
  respond({path == "/" ? 200U : 404U, "jetwatt serves /metrics and /healthz\n"});
}

std::optional<LiveRun> Service::live() const {
  return session_ ? std::optional(session_->live()) : std::nullopt;
}

std::string Service::metrics() {
  metrics::Watched watched{.tally = tally_};
  if (const auto* flight = recorder()) watched.recorder = flight->health();
  if (watch_) watched.throttling = watch_->throttling();
  return metrics::exposition(sampler_.board(), config_.run.budget_watts, totals_, live(), watched);
}

// Takes the run lock, unless `refused` has a verdict already. Otherwise `done` gets the refusal.
bool Service::admit(RunResult refused, const Done& done) {
  if (!refused.verdict) {
    if (!run_lock_ && (run_lock_ = BoardLock::try_take(config_.socket, Claim::kRun))) return true;
    refused.verdict = Verdict::kSkipped;
    refused.reasons = {"another run is active: wait for it, or end it with `jetwatt stop`"};
  }
  totals_.count_run(refused);
  loop_.post([refused, done] { done(refused); });
  return false;
}

Service::Done Service::concluding(Done done) {
  return [this, done = std::move(done)](const RunResult& result) {
    if (!result.phases.empty() || result.verdict) totals_.count_run(result);
    // The verdict on a command against its baseline says nothing of the board.
    const bool of_board = !result.command || !result.baseline;
    if (of_board && (result.verdict == Verdict::kPass || result.verdict == Verdict::kFail))
      fault_ = result.verdict == Verdict::kFail;
    if (gpio_) gpio_->set_fault(fault_);
    if (add_measured_costs(measured_costs_, result)) save_measured_costs(config_.state_dir, result);
    session_.reset();
    run_lock_.reset();
    done(result);
    for (const auto& task : std::exchange(after_run_, {})) task();
  };
}

config::Config Service::config_for(const RunSettings& settings) const {
  config::Config config = config_;
  config.run = settings;
  config.run.measured_costs = measured_costs_;
  return config;
}

bool Service::start_run(const Plan& plan, const RunSettings& settings, Done done, const SweptCommand* swept) {
  if (!admit(begin_result(plan.kind, plan.name, sampler_.board(), wall_clock_seconds(), plan.label), done))
    return false;
  const auto config = config_for(settings);
  try {
    if (!gpio_) gpio_.emplace(loop_, config_, fault_);
    totals_.plan(plan.name);
    done = concluding(std::move(done));
    if (swept != nullptr) {
      session_ = std::make_unique<CommandSweep>(loop_, sampler_, *gpio_, config, tally_, plan, *swept, std::move(done));
    } else {
      session_ = std::make_unique<PlanSession>(loop_, sampler_, *gpio_, config, totals_, plan, std::move(done));
    }
  } catch (...) {
    run_lock_.reset();
    throw;
  }
  return true;
}

CommandSession* Service::start_command(const CommandPlan& plan, const RunSettings& settings,
                                       CommandSession::Caller caller, Done done) {
  validate_label(plan.label);
  const auto config = config_for(settings);
  if (plan.kind == RunKind::kProfile) return start_profile(config, plan, std::move(caller), std::move(done));
  if (plan.kind != RunKind::kExec) throw InputError("a command is recorded by `exec` or `profile`");
  const Board board = sampler_.board();
  RunResult refused = begin_result(RunKind::kExec, "exec", board, wall_clock_seconds(), plan.label);
  if (const auto reason = thermal_stop(board, settings.guard, false); reason && plan.guarded && !plan.resumed) {
    refused.verdict = board.zones.empty() ? Verdict::kSkipped : Verdict::kFail;
    refused.reasons = {"the command was not started: " + *reason};
  }
  if (!admit(refused, done)) return nullptr;
  totals_.plan("exec");
  auto* command =
      new CommandSession(loop_, sampler_, config, plan, board_counts(), std::move(caller), concluding(std::move(done)));
  session_.reset(command);
  return command;
}

CommandSession* Service::start_profile(const config::Config& config, const CommandPlan& plan,
                                       CommandSession::Caller caller, Done done) {
  constexpr std::size_t kMostProfiles = 8;
  if (profiles_.size() >= kMostProfiles)
    throw std::runtime_error(
        fmt::format("{} profiles are under way, which is the most: wait for one to end", kMostProfiles));
  const auto place = profiles_.emplace(profiles_.end());
  return &place->emplace(loop_, sampler_, config, plan, board_counts(), std::move(caller),
                         [this, place, done = std::move(done)](const RunResult& result) {
                           done(result);
                           const Task then = profiles_.size() == 1 ? std::exchange(after_profiles_, {}) : Task();
                           profiles_.erase(place);
                           if (then) then();
                         });
}

void Service::end_run(const Ending& ending) {
  if (session_) session_->end(ending);
}

void Service::end_all(const Ending& ending, Task then) {
  const Task after_run = [this, then = std::move(then)] { when_idle(then); };
  if (profiles_.empty()) {
    after_run();
  } else {
    after_profiles_ = after_run;
  }
  for (auto& profile : profiles_) profile->end(ending);
  end_run(ending);
}

}  // namespace jetwatt
