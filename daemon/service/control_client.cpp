#include "daemon/service/control_client.hpp"

#include <fmt/core.h>

#include "daemon/model/run_json.hpp"
#include "daemon/os/log.hpp"

namespace jetwatt {
namespace {

constexpr Seconds kLongestQuery{2};

// The one answer to a request, or nothing if no one listens at `socket`.
std::optional<Reply> ask(const std::string& socket, const Request& request, Seconds patience = kLongestQuery) {
  const auto descriptor = connect_to(socket);
  if (!descriptor) return std::nullopt;
  Loop loop;
  std::optional<Reply> answer;
  ControlConnection connection(loop, *descriptor, socket, [&](const Reply& reply) {
    if (!answer) answer = reply;
    loop.stop();
  });
  connection.expect_replies(patience);
  connection.send(request);
  loop.run();
  throw_if_failed(answer.value());
  return answer;
}

// Nothing unless that is the kind of the answer.
template <class Wanted>
std::optional<std::string> body_of_answer(const std::string& socket, const Request& request) {
  try {
    const auto answer = ask(socket, request);
    if (answer && std::holds_alternative<Wanted>(*answer)) return std::get<Wanted>(*answer).body;
  } catch (const std::runtime_error&) {
    // The caller does without.
  }
  return std::nullopt;
}

}  // namespace

ControlConnection::ControlConnection(Loop& loop, int descriptor, const std::string& socket,
                                     std::function<void(const Reply&)> on_reply)
    : channel_(loop, descriptor, kLongestReply,
               {[this, on_reply](const std::string& line) {
                  silent_ = Seconds::zero();
                  on_reply(decode_reply(line));
                },
                [on_reply, socket](const std::string&) {
                  on_reply(reply::Error{fmt::format("jetwatt at {} ended before it answered: see its log", socket)});
                }}),
      silence_(loop) {
  // Seconds are counted, not measured, so that the time for which this process is suspended is no silence.
  silence_.every(Seconds(1), [this, on_reply = std::move(on_reply), socket] {
    if (patience_ && ++silent_ >= *patience_)
      on_reply(reply::Error{fmt::format("jetwatt at {} does not answer: see its log", socket)});
  });
}

void ControlConnection::send(const Request& request) {
  const std::string encoded = encode(request);
  if (encoded.size() > kLongestRequest) {
    throw InputError(
        fmt::format("this plan takes {} KiB to send, and the daemon's limit is {}: use fewer phases or loads",
                    encoded.size() >> 10U, kLongestRequest >> 10U));
  }
  channel_.send(encoded);
}

void ControlConnection::expect_replies(std::optional<Seconds> patience) {
  patience_ = patience;
  silent_ = Seconds::zero();
}

void throw_if_failed(const Reply& reply) {
  if (const auto* invalid = std::get_if<reply::Invalid>(&reply)) throw InputError(invalid->body);
  if (const auto* error = std::get_if<reply::Error>(&reply)) throw std::runtime_error(error->body);
}

request::Run run_request(const config::Config& config, const Plan& plan) {
  return {config.root, config.worker, config.state_dir, version(), plan, config.run};
}

void mention_other_state_dir(const config::Config& config, const std::string& state_dir) {
  if (state_dir == config.state_dir) return;
  log(Priority::kInfo,
      fmt::format("the daemon keeps this run in {0}: pass --state-dir {0} to see it later", state_dir));
}

Reply detach_in_daemon(const config::Config& config, const Plan& plan) {
  request::Run request = run_request(config, plan);
  request.detach = true;
  const auto reply = ask(config.socket, request, kLongestDaemonSilence);
  if (!reply) {
    throw InputError(
        fmt::format("--detach needs the daemon, and none listens at {}: start it with `sudo systemctl start jetwatt`, "
                    "or leave out --detach and use nohup",
                    config.socket));
  }
  if (std::holds_alternative<reply::Declined>(*reply)) {
    throw InputError(
        "--detach needs the daemon, which has another --root or --worker than this command: use the daemon's, or "
        "leave out --detach and use nohup");
  }
  if (const auto* detached = std::get_if<reply::Detached>(&*reply))
    mention_other_state_dir(config, detached->state_dir);
  return *reply;
}

Reply ask_to_follow(const std::string& socket, std::int64_t run_key) {
  return ask(socket, request::Follow{run_key}).value_or(reply::Idle{});
}

std::optional<LiveRun> active_run(const config::Config& config) {
  for (const auto& socket : {config.socket, local_run_socket(config.socket)}) {
    if (const auto live = body_of_answer<reply::Progress>(socket, request::Follow{})) return live_from_json(*live);
  }
  return std::nullopt;
}

std::optional<Throttling> throttling_in_daemon(const config::Config& config) {
  const auto json = body_of_answer<reply::Text>(config.socket, request::Throttling{config.root});
  return json ? std::optional(throttling_from_json(*json)) : std::nullopt;
}

std::vector<Event> ongoing_events_in_daemon(const config::Config& config) {
  const auto json = body_of_answer<reply::Text>(config.socket, request::OngoingEvents{config.root});
  return json ? events_from_json(*json).events : std::vector<Event>{};
}

std::optional<std::string> metrics_in_daemon(const config::Config& config) {
  return body_of_answer<reply::Text>(config.socket, request::Metrics{config.root});
}

void commit_recorder(const config::Config& config) {
  body_of_answer<reply::Text>(config.socket, request::Commit{});
}

bool stop_active_run(const config::Config& config) {
  // A stop is answered once the `after` command has ended.
  const Seconds after{config.after.command.empty() ? 0 : config.after.timeout_seconds};
  for (const auto& socket : {local_run_socket(config.socket), config.socket}) {
    const auto reply = ask(socket, request::Stop{}, kLongestDaemonSilence + after);
    if (reply && std::holds_alternative<reply::Stopped>(*reply)) return true;
  }
  return false;
}

}  // namespace jetwatt
