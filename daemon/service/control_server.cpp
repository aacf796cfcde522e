#include "daemon/service/control_server.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>

#include "daemon/analysis/judge/comparison.hpp"
#include "daemon/model/result.hpp"
#include "daemon/model/run_json.hpp"
#include "daemon/os/log.hpp"
#include "daemon/os/unix_socket.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

constexpr std::size_t kMostClients = 32;
constexpr Seconds kLongestWaitForNumber{2};

void log_result(const RunResult& run) {
  if (!run.verdict) return;
  log(run.verdict == Verdict::kFail ? Priority::kError : Priority::kInfo,
      fmt::format("run {}({}): {}{}{}", run.id ? fmt::format("{} ", *run.id) : "", run.plan, name(*run.verdict),
                  run.reasons.empty() ? "" : ": ", text::join(words_of(run.reasons), "; ")));
}

// A plan's kind decides which guards it gets, so its phases must be those of that kind.
void require_fit_for_daemon(const request::Run& request) {
  const Plan& plan = request.plan;
  validate(plan);
  const RunType& type = type_of(plan.kind);
  const auto fits = [&](const PhasePlan& phase) {
    if (!type.watches_program()) return !phase.program;
    if (!type.judges_board) return phase.program && !phase.program->runs_on;
    return phase.program ? phase.program->runs_on : phase.loads.empty();
  };
  if (type.own_process || type.work == RunType::kPastReadings || !std::ranges::all_of(plan.phases, fits) ||
      (type.watches_program() && request.detach) ||
      (!type.judges_board && (plan.scheduled || plan.phases.size() > 1))) {
    throw InputError(fmt::format("the daemon cannot run this plan as a run of the kind {}", name(plan.kind)));
  }
  if (const auto& baseline = plan.program.baseline; baseline && baseline->run_json) named_baseline(*baseline);
}

}  // namespace

Ending ending_by_signal() {
  return {Verdict::kAborted, {"signal", "stopped by a signal"}};
}

ControlServer::~ControlServer() {
  if (socket_ || listener_) unlink(path_.c_str());
}

void ControlServer::listen(const std::string& path) {
  socket_ = Descriptor(listen_at(path_ = path));
}

void ControlServer::serve() {
  if (!socket_) return;
  const int listening = socket_.release();
  listener_.emplace(loop_, listening, [this, listening] {
    // One in each turn of the loop, so that a crowd waits in the kernel's queue and pushes no request out unread.
    const int client = accept4(listening, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (client >= 0) add_client(client);
  });
}

void ControlServer::add_client(int descriptor) {
  if (clients_.size() >= kMostClients) {
    // The oldest of those that would miss the least.
    const auto need = [](const auto& entry) { return std::pair(entry.second.run != nullptr, entry.second.waits); };
    clients_.erase(std::min_element(clients_.begin(), clients_.end(),
                                    [&](const auto& one, const auto& other) { return need(one) < need(other); }));
  }
  const ClientId id = next_id_++;
  clients_[id].channel = std::make_unique<LineChannel>(
      loop_, descriptor, kLongestRequest,
      LineChannel::Handlers{[this, id](const std::string& line) { on_line(id, line); },
                            [this, id](const std::string& fault) { on_close(id, fault); }});
}

void ControlServer::on_line(ClientId id, const std::string& line) {
  Client& client = clients_.at(id);
  const bool follows_up = std::exchange(client.asked, true);
  if (follows_up && client.run == nullptr) return;
  try {
    const Request request = decode_request(line);
    if (follows_up && !std::holds_alternative<request::Program>(request)) return client.run->end(ending_by_signal());
    std::visit([&](const auto& body) { answer(id, body); }, request);
  } catch (const InputError& error) {
    send(id, reply::Invalid{error.what()});
  } catch (const std::exception& error) {
    send(id, reply::Error{error.what()});
  }
}

void ControlServer::on_close(ClientId id, const std::string& fault) {
  if (!fault.empty()) send(id, reply::Invalid{"the client " + fault});
  Session* run = clients_.contains(id) ? clients_.at(id).run : nullptr;
  clients_.erase(id);
  if (run == nullptr) return;
  if (type_of(run->kind()).judges_board)
    return run->end({Verdict::kAborted, {"client_left", "the client that started the run went away"}});
  run->end({Verdict::kInterrupted,
            {"client_left", fmt::format("`jetwatt {}` was killed during the run", name(run->kind()))}});
}

void ControlServer::answer(ClientId id, const request::Run& request) {
  const auto& config = service_.config();
  const RunType& type = type_of(request.plan.kind);
  if (request.root != config.root ||
      (type.watches_program() ? request.state_dir != config.state_dir : request.worker != config.worker)) {
    return send(id, reply::Declined{});
  }
  if (request.version != version()) {
    throw std::runtime_error(
        fmt::format("the daemon is release {}, and this command is not: restart the daemon", version()));
  }
  if (request.settings.budget_watts.value_or(1) <= 0) throw InputError("the power budget must be above 0 W");
  require_fit_for_daemon(request);
  Session* run = service_.start_run(request.plan, stricter_of(config.run, request.settings), caller_for(id));
  if (run == nullptr) return;
  if (run == service_.session()) {
    run_starter_ = id;
    started_key_ = run->key();
  }
  if (request.detach) return detach(id);
  clients_.at(id).run = run;
  send(id, reply::Accepted{{.state_dir = config.state_dir}});
  if (!type.judges_board) return;
  progress_.every(kProgressPeriod, [this, id] {
    if (clients_.contains(id) && !clients_.at(id).channel->backed_up()) send(id, progress());
  });
}

void ControlServer::answer(ClientId id, const request::Program& request) {
  Session* run = clients_.at(id).run;
  if (run == nullptr) throw InputError("this client has no program running");
  // The client's moment is the more exact, above all after this process was suspended. But it may have another clock.
  const Instant told{Seconds(request.at_seconds)};
  bool& same_clock = clients_.at(id).same_clock;
  same_clock = told <= now() && (same_clock || told > now() - Seconds(1));
  run->on_program(same_clock ? told : now(), request.event);
}

void ControlServer::answer(ClientId id, const request::Stop&) {
  if (service_.session() == nullptr) return send(id, reply::Idle{});
  clients_.at(id).waits = true;
  service_.when_idle(lifetime_.guard([this, id] { send(id, reply::Stopped{}); }));
  service_.session()->stop();
}

void ControlServer::answer(ClientId id, const request::Commit&) {
  const auto done = lifetime_.guard([this, id] { send(id, reply::Text{}); });
  if (service_.recorder() == nullptr) return done();
  service_.recorder()->commit([post = loop_.poster(), done] { post(done); });
}

void ControlServer::answer(ClientId id, const request::Metrics& request) {
  if (request.root != service_.config().root) return send(id, reply::Declined{});
  send(id, reply::Text{service_.metrics()});
}

void ControlServer::answer(ClientId id, const request::Throttling& request) {
  if (request.root != service_.config().root || service_.watch() == nullptr) return send(id, reply::Declined{});
  send(id, reply::Text{throttling_json(service_.watch()->throttling())});
}

void ControlServer::answer(ClientId id, const request::OngoingEvents& request) {
  if (request.root != service_.config().root || service_.recorder() == nullptr) return send(id, reply::Declined{});
  send(id, reply::Text{events_json({.events = service_.recorder()->health().ongoing_events})});
}

void ControlServer::answer(ClientId id, const request::Follow& request) {
  const auto is_wanted = [&](std::int64_t key) { return key != 0 && (request.run_key == 0 || request.run_key == key); };
  if (const Session* run = service_.session(); run != nullptr && is_wanted(run->key())) {
    if (shared_progress_.run_key != run->key() || now() - shared_at_ > kProgressPeriod / 2) {
      shared_progress_ = progress();
      shared_at_ = now();
    }
    return send(id, shared_progress_);
  }
  send(id, is_wanted(last_result_.run_key) ? Reply(last_result_) : reply::Idle{});
}

reply::Progress ControlServer::progress() {
  const Session& run = *service_.session();
  return {{{live_json(run.live())}, service_.config().state_dir, run.id(), run.key()}};
}

// A run that is refused at once is answered with its result instead.
void ControlServer::detach(ClientId id) {
  clients_.at(id).waits = true;
  if (!service_.session()->store_now()) return;
  numbering_.every(Seconds(0.02), [this, id, deadline = now() + kLongestWaitForNumber] {
    const auto number = service_.session()->id();
    if (!number && now() < deadline) return;
    send(id, reply::Detached{{.state_dir = service_.config().state_dir, .id = number}});
    numbering_.cancel();
  });
}

Session::Caller ControlServer::caller_for(ClientId id) {
  const auto done = [this, id](const RunResult& result) {
    const reply::Result reply{{{run_json(result)}, service_.config().state_dir, result.id, started_key_}};
    if (id == run_starter_) {
      last_result_ = reply;
      numbering_.cancel();
      progress_.cancel();
    }
    if (clients_.contains(id)) clients_.at(id).run = nullptr;
    if (service_.is_daemon()) log_result(result);
    send(id, reply);
  };
  return {lifetime_.guard(done),
          lifetime_.guard([this, id](const std::string& text) { send(id, reply::Warning{text}); }),
          lifetime_.guard([this, id](ProgramOrder order) { send(id, reply::Order{order}); })};
}

void ControlServer::send(ClientId id, const Reply& reply) {
  if (clients_.contains(id)) clients_.at(id).channel->send(encode(reply));
}

}  // namespace jetwatt
