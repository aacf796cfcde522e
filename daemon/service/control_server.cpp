#include "daemon/service/control_server.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <tuple>

#include "daemon/model/result.hpp"
#include "daemon/model/run_json.hpp"
#include "daemon/os/log.hpp"
#include "daemon/os/unix_socket.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

constexpr std::size_t kMostClients = 32;
constexpr Seconds kProgressPeriod{0.5};
constexpr Seconds kLongestWaitForNumber{2};

void log_result(const RunResult& run) {
  if (!run.verdict) return;
  log(run.verdict == Verdict::kFail ? Priority::kError : Priority::kInfo,
      fmt::format("run {}({}): {}{}{}", run.id ? fmt::format("{} ", *run.id) : "", run.plan, name(*run.verdict),
                  run.reasons.empty() ? "" : ": ", text::join(words_of(run.reasons), "; ")));
}

}  // namespace

ControlServer::~ControlServer() {
  if (descriptor_ < 0) return;
  unlink(path_.c_str());
  if (!listener_) close(descriptor_);
}

void ControlServer::listen(const std::string& path) {
  descriptor_ = listen_at(path_ = path);
}

void ControlServer::serve() {
  if (descriptor_ < 0) return;
  listener_.emplace(loop_, descriptor_, [this] {
    // One in each turn of the loop, so that a crowd waits in the kernel's queue and pushes no request out unread.
    const int client = accept4(descriptor_, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (client >= 0) add_client(client);
  });
}

void ControlServer::add_client(int descriptor) {
  if (clients_.size() >= kMostClients) {
    // The oldest of those that would miss the least.
    const auto need = [this](const auto& entry) {
      return std::tuple(entry.first == run_owner_, entry.second.command != nullptr, entry.second.waits);
    };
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
  try {
    if (!std::exchange(clients_.at(id).asked, true)) return answer(id, decode_request(line));
    if (id == run_owner_ || clients_.at(id).command != nullptr) follow_up(id, decode_request(line));
  } catch (const InputError& error) {
    send(id, {ReplyType::kInvalid, error.what()});
  } catch (const std::exception& error) {
    send(id, {ReplyType::kError, error.what()});
  }
}

void ControlServer::follow_up(ClientId id, const Request& request) {
  CommandSession* command = clients_.at(id).command;
  if (command == nullptr) return service_.end_run({Verdict::kAborted, "stopped by a signal"});
  // The client's moment is the more exact, but only if it has this process's clock.
  const Instant told{Seconds(request.at_seconds)};
  const Instant at = told <= now() && told > now() - Seconds(1) ? told : now();
  if (request.type == RequestType::kStarted) command->on_start(at);
  if (request.type == RequestType::kCounters) command->on_counters(request.counters);
  if (request.type == RequestType::kItems) command->on_counts(at, request.tally);
  if (request.type == RequestType::kExited) command->on_exit(at, request.exit);
}

void ControlServer::on_close(ClientId id, const std::string& fault) {
  if (!fault.empty()) send(id, {ReplyType::kInvalid, "the client " + fault});
  CommandSession* command = clients_.contains(id) ? clients_.at(id).command : nullptr;
  clients_.erase(id);
  if (command != nullptr) {
    return command->end(
        {Verdict::kInterrupted, fmt::format("`jetwatt {}` was killed during the run", command->live().plan)});
  }
  if (id == run_owner_) service_.end_run({Verdict::kAborted, "the client that started the run went away"});
}

void ControlServer::answer(ClientId id, const Request& request) {
  switch (request.type) {
    case RequestType::kRun:
    case RequestType::kCommand:
      return start_run(id, request);
    case RequestType::kStop:
      if (service_.session() == nullptr) return send(id, {ReplyType::kIdle});
      clients_.at(id).waits = true;
      service_.when_idle(lifetime_.guard([this, id] { send(id, {ReplyType::kStopped}); }));
      return service_.session()->stop();
    case RequestType::kLive:
      if (const auto live = service_.live()) return send(id, {ReplyType::kProgress, live_json(*live)});
      return send(id, {ReplyType::kIdle});
    case RequestType::kFollow:
      return send(id, followed(request.run_key));
    case RequestType::kMetrics:
      if (request.root != service_.config().root) return send(id, {ReplyType::kDeclined});
      return send(id, {ReplyType::kText, service_.metrics()});
    case RequestType::kThrottling:
      if (request.root != service_.config().root || service_.watch() == nullptr)
        return send(id, {ReplyType::kDeclined});
      return send(id, {ReplyType::kText, throttling_json(service_.watch()->throttling())});
    case RequestType::kCommit: {
      const auto done = lifetime_.guard([this, id] { send(id, {ReplyType::kText}); });
      if (service_.recorder() == nullptr) return done();
      return service_.recorder()->commit([post = loop_.poster(), done] { post(done); });
    }
    case RequestType::kStarted:
    case RequestType::kExited:
    case RequestType::kCounters:
    case RequestType::kItems:
      throw InputError("this client has no command running");
  }
}

Reply ControlServer::followed(std::int64_t run_key) {
  const Session* session = service_.session();
  if (session != nullptr && (run_key == 0 || run_key == session->key())) {
    if (shared_progress_.run_key != session->key() || now() - shared_at_ > kProgressPeriod / 2) {
      shared_progress_ = {ReplyType::kProgress, live_json(session->live()), service_.config().state_dir, session->id(),
                          session->key()};
      shared_at_ = now();
    }
    return shared_progress_;
  }
  const bool known = last_result_.run_key != 0 && (run_key == 0 || run_key == last_result_.run_key);
  return known ? last_result_ : Reply{ReplyType::kIdle};
}

// A run that is refused at once is answered with its result instead.
void ControlServer::detach(ClientId id) {
  clients_.at(id).waits = true;
  if (!service_.session()->store_now()) return;
  numbering_.every(Seconds(0.02), [this, id, deadline = now() + kLongestWaitForNumber] {
    const auto number = service_.session()->id();
    if (!number && now() < deadline) return;
    send(id, {.type = ReplyType::kDetached, .state_dir = service_.config().state_dir, .id = number});
    numbering_.cancel();
  });
}

Service::Done ControlServer::reporting_to(ClientId id) {
  return lifetime_.guard([this, id](const RunResult& result) {
    const Reply reply{ReplyType::kResult, run_json(result), service_.config().state_dir, result.id, started_key_};
    if (id == run_starter_) {
      last_result_ = reply;
      numbering_.cancel();
    }
    if (id == run_owner_) {
      run_owner_.reset();
      progress_.cancel();
    }
    if (clients_.contains(id)) clients_.at(id).command = nullptr;
    if (service_.is_daemon()) log_result(result);
    send(id, reply);
  });
}

void ControlServer::start_run(ClientId id, const Request& request) {
  const auto& config = service_.config();
  const bool command = request.type == RequestType::kCommand;
  if (request.root != config.root ||
      (command ? request.state_dir != config.state_dir : request.worker != config.worker)) {
    return send(id, {ReplyType::kDeclined});
  }
  if (request.version != version()) {
    throw std::runtime_error(
        fmt::format("the daemon is release {}, and this command is not: restart the daemon", version()));
  }
  if (request.settings.budget_watts.value_or(1) <= 0) throw InputError("the power budget must be above 0 W");
  const RunSettings settings = stricter_of(config.run, request.settings);
  if (command) {
    const CommandSession::Caller caller{[this, id](const std::string& text) {
                                          send(id, {ReplyType::kWarning, text});
                                        },
                                        [this, id] { send(id, {ReplyType::kEndCommand}); }};
    auto* started = service_.start_command(request.command, settings, caller, reporting_to(id));
    if (started == nullptr) return;
    clients_.at(id).command = started;
    // A profile is not the active run.
    if (request.command.kind == RunKind::kProfile) return send(id, {ReplyType::kAccepted, config.state_dir});
  } else {
    validate(request.plan);
    if (!service_.start_run(request.plan, settings, reporting_to(id))) return;
  }
  run_starter_ = id;
  started_key_ = service_.session()->key();
  if (!command) {
    if (request.detach) return detach(id);
    progress_.every(kProgressPeriod, [this, id] {
      const auto live = service_.live();
      if (!live || !clients_.contains(id) || clients_.at(id).channel->backed_up()) return;
      send(id, {ReplyType::kProgress, live_json(*live)});
    });
  }
  run_owner_ = id;
  send(id, {ReplyType::kAccepted, config.state_dir});
}

void ControlServer::send(ClientId id, const Reply& reply) {
  if (clients_.contains(id)) clients_.at(id).channel->send(encode(reply));
}

}  // namespace jetwatt
