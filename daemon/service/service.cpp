#include "daemon/service/service.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <utility>

#include "daemon/analysis/measure/board_summary.hpp"
#include "daemon/model/result.hpp"
#include "daemon/os/log.hpp"
#include "daemon/os/unix_socket.hpp"
#include "daemon/sampling/source_sampler.hpp"
#include "daemon/store/history/run_reader.hpp"
#include "daemon/store/measured_costs.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

struct Past {
  std::vector<RunResult> last_runs;
  bool failed = false;
  MeasuredCosts measured_costs;
  bool after_owed = false;
};

Past read_past(const config::Config& config, bool mark_killed) {
  Past past{.measured_costs = read_measured_costs(config.state_dir),
            .after_owed = StateFolder(config.state_dir).has(StateFolder::kAfterOwed)};
  log_failure(Priority::kWarning, "going on without the history", [&] {
    auto history = open_history(config);
    past.last_runs = history.last_of_each_plan(metrics::kMostPlans);
    past.failed = history.last_judged_failed();
    if (mark_killed) history.mark_killed();
  });
  return past;
}

// A user who may not write to the socket's folder can still record a program. That run keeps no other from starting.
std::unique_ptr<BoardLock> take_run_lock(const std::string& socket, const RunType& type) {
  try {
    return BoardLock::try_take(socket, Claim::kRun);
  } catch (const FolderError& error) {
    if (type.judges_board || (error.number != EACCES && error.number != EROFS)) throw;
    return std::make_unique<BoardLock>();
  }
}

}  // namespace

Service::Service(Loop& loop, config::Config config, bool is_daemon)
    : loop_(loop),
      config_(std::move(config)),
      is_daemon_(is_daemon),
      sampler_(loop, config_, is_daemon),
      history_deadline_(loop) {
  if (is_daemon)
    sampler_.when_ready([this] { watch_.emplace(sampler_, config_, measured_costs_, items_); }, Seconds(2));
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
  statsd_.emplace(loop_, statsd_path(config_.socket), [this](const Tally& counted) { count(counted); });
}

// A profile hears the counts of every program.
void Service::count(const Tally& counted) {
  const Instant at = now();
  items_.make_room_for(counted, at);
  items_.add(counted, at);
  for (const auto& profile : profiles_) profile->on_program(at, counted);
}

// The daemon that follows a lost one records the board's power, so it needs the command's items and timers too.
void Service::count_in_next_daemon(const Tally& counted) {
  unsent_.add(counted);
  while (!unsent_.empty()) {
    Tally rest = unsent_;
    if (send_datagram(statsd_path(config_.socket), take_statsd_lines(rest), Seconds(0.01)) == EAGAIN) return;
    unsent_ = std::move(rest);
  }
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
    if (past.after_owed) run_pending_after();
  });
  StateFolder(config_.state_dir).queue().add([config = config_, post = loop_.poster(), take] {
    post([take, past = read_past(config, true)] { take(past); });
  });
}

void Service::open_gpio(const config::Config& config) {
  gpio_.reset();
  if (config.gpio.any() && BoardLock::held_by_another(config.socket, Claim::kGpioLines)) {
    throw std::runtime_error("another jetwatt holds the GPIO lines: wait for its run, or end it with `jetwatt stop`");
  }
  gpio_.emplace(loop_, config, fault_);
}

void Service::run_pending_after() {
  if (run_lock_ || config_.after.command.empty()) return;
  // If another process has a run active, the `after` command is that run's.
  log_failure(Priority::kError, "the after command of an interrupted run is not run",
              [this] { run_lock_ = BoardLock::try_take(config_.socket, Claim::kRun); });
  if (!run_lock_) return;
  log(Priority::kInfo, "running the after command of an interrupted run");
  pending_after_.emplace(loop_, config_).take_over_pending_after();
  pending_after_->leave(Verdict::kInterrupted, [this](const std::optional<std::string>&) { run_lock_.reset(); });
}

void Service::when_idle(Task task) {
  if (!session_) return task();
  after_run_.push_back(std::move(task));
}

void Service::load_last_runs() {
  const auto past =
      StateFolder(config_.state_dir).queue().ask(Seconds(2), [config = config_] { return read_past(config, false); });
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
  metrics::Watched watched{.tally = items_.totals(), .recent = items_.recent_latency(now())};
  if (const auto* flight = recorder()) {
    watched.recorder = flight->health();
    if (const auto& wear = flight->wear()) {
      watched.fan_wear = wear->fan();
      watched.supply_wear = wear->supply();
    }
  }
  if (watch_) watched.throttling = watch_->throttling();
  return metrics::exposition(sampler_.board(), config_.run.budget_watts, totals_, live(), watched);
}

Session* Service::start_run(const Plan& plan, const RunSettings& settings, Session::Caller caller) {
  const RunType& type = type_of(plan.kind);
  if (type.work == RunType::kWhateverRuns) return start_profile(plan, settings, std::move(caller));
  auto lock = run_lock_ ? nullptr : take_run_lock(config_.socket, type);
  if (!lock) {
    RunResult refused = begin_result(plan.kind, plan.name, sampler_.board(), wall_clock_seconds(), plan.label);
    refused.verdict = Verdict::kSkipped;
    refused.reasons.emplace_back("another_run", "another run is active: wait for it, or end it with `jetwatt stop`");
    totals_.count_run(refused);
    loop_.post([refused, done = caller.done] { done(refused); });
    return nullptr;
  }
  if (type.judges_board && !gpio_) gpio_.emplace(loop_, config_, fault_);
  totals_.plan(plan.name);
  caller.done = [this, done = caller.done](const RunResult& result) {
    conclude(result);
    done(result);
    for (const auto& task : std::exchange(after_run_, {})) task();
  };
  session_ = new_session(plan, settings, std::move(caller));
  run_lock_ = std::move(lock);
  return session_.get();
}

void Service::conclude(const RunResult& result) {
  if (!result.phases.empty() || result.verdict) totals_.count_run(result);
  if (verdict_is_of_board(result) && (result.verdict == Verdict::kPass || result.verdict == Verdict::kFail))
    fault_ = result.verdict == Verdict::kFail;
  if (gpio_) gpio_->set_fault(fault_);
  if (add_measured_costs(measured_costs_, result)) save_measured_costs(config_.state_dir, result);
  session_.reset();
  run_lock_.reset();
}

Session* Service::start_profile(const Plan& plan, const RunSettings& settings, Session::Caller caller) {
  constexpr std::size_t kMostProfiles = 8;
  if (profiles_.size() >= kMostProfiles)
    throw std::runtime_error(
        fmt::format("{} profiles are under way, which is the most: wait for one to end", kMostProfiles));
  decltype(profiles_) one(1);
  caller.done = [this, place = one.begin(), done = caller.done](const RunResult& result) {
    done(result);
    const Task then = profiles_.size() == 1 ? std::exchange(after_profiles_, {}) : Task();
    profiles_.erase(place);
    if (then) then();
  };
  one.front() = new_session(plan, settings, std::move(caller));
  profiles_.splice(profiles_.end(), one);
  return profiles_.back().get();
}

std::unique_ptr<Session> Service::new_session(const Plan& plan, const RunSettings& settings, Session::Caller caller) {
  config::Config config = config_;
  config.run = settings;
  config.run.measured_costs = measured_costs_;
  if (is_daemon_) {
    caller.done = [done = caller.done](const RunResult& result) {
      if (result.id) log_event(run_event(result), result.simulated);
      done(result);
    };
  }
  const Session::Shared shared{
      .loop = loop_,
      .sampler = sampler_,
      .gpio = type_of(plan.kind).judges_board && gpio_ ? &*gpio_ : nullptr,
      .idle_watts = watch_ ? watch_->idle_watts(sampler_.board()) : std::nullopt,
      .on_sample = [this](const Sample& sample, const PhaseResult& loads) { totals_.add_work(sample, loads); },
      .on_counted = [this, resumed = plan.program.resumed](
                        const Tally& counted) { resumed ? count_in_next_daemon(counted) : count(counted); }};
  return std::make_unique<Session>(shared, std::move(config), plan, std::move(caller));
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
