#include "daemon/service/control_client.hpp"

#include <fmt/core.h>

#include <csignal>

#include "daemon/model/result.hpp"
#include "daemon/model/run_json.hpp"
#include "daemon/os/log.hpp"
#include "daemon/os/unix_socket.hpp"

namespace jetwatt {
namespace {

// A daemon that has just started may still be waiting for NVML.
constexpr Seconds kLongestDaemonSilence{30};
constexpr Seconds kLongestQuery{2};

// Sends a request and passes on the replies until `is_last` says that one is the last, and returns that one.
std::optional<Reply> converse(const std::string& socket, const Request& request,
                              const std::function<bool(const Reply&)>& is_last, Seconds more_patience = {}) {
  const auto descriptor = connect_to(socket);
  if (!descriptor) return std::nullopt;
  Loop loop;
  Timer silence(loop);
  std::optional<Reply> last;
  const auto end_with = [&](const Reply& reply) {
    if (!last) last = reply;
    loop.stop();
  };
  const auto fail = [&](std::string_view what) {
    end_with({ReplyType::kError, fmt::format("jetwatt at {} {}: see its log", socket, what)});
  };
  // Seconds are counted, not measured, so that the time for which this process is suspended is no silence.
  const bool query = request.type == RequestType::kLive || request.type == RequestType::kMetrics ||
                     request.type == RequestType::kCommit || request.type == RequestType::kThrottling ||
                     request.type == RequestType::kFollow;
  const Seconds patience = query ? kLongestQuery : kLongestDaemonSilence + more_patience;
  Seconds silent{0};
  silence.every(Seconds(1), [&] {
    if (++silent >= patience) fail("does not answer");
  });
  LineChannel channel(loop, *descriptor, kLongestReply,
                      {[&](const std::string& line) {
                         silent = Seconds::zero();
                         if (const Reply reply = decode_reply(line); is_last(reply)) end_with(reply);
                       },
                       [&](const std::string&) { fail("ended before it answered"); }});
  if (request.type == RequestType::kRun && !request.detach) {
    loop.on_signals({SIGINT, SIGTERM, SIGHUP}, [&](int) { channel.send(encode(Request{RequestType::kStop})); });
  }
  const std::string encoded = encode(request);
  if (encoded.size() > kLongestRequest) {
    throw InputError(
        fmt::format("this plan takes {} KiB to send, and the daemon's limit is {}: use fewer phases or loads",
                    encoded.size() >> 10U, kLongestRequest >> 10U));
  }
  channel.send(encoded);
  loop.run();
  if (last->type == ReplyType::kInvalid) throw InputError(last->body);
  if (last->type == ReplyType::kError) throw std::runtime_error(last->body);
  return last;
}

Request run_request(const config::Config& config, const Plan& plan) {
  return {RequestType::kRun, config.root, config.worker, version(), plan, config.run};
}

void mention_other_state_dir(const config::Config& config, const std::string& state_dir) {
  if (state_dir == config.state_dir) return;
  log(Priority::kInfo,
      fmt::format("the daemon keeps this run in {0}: pass --state-dir {0} to see it later", state_dir));
}

}  // namespace

std::optional<Reply> ask(const std::string& socket, RequestType type, const config::Config& config) {
  // A stop is answered once the `after` command has ended.
  const Seconds after{config.after.command.empty() ? 0 : config.after.timeout_seconds};
  return converse(
      socket, {.type = type, .root = config.root}, [](const Reply&) { return true; }, after);
}

std::optional<RunResult> run_in_daemon(const config::Config& config, const Plan& plan, const OnProgress& on_progress) {
  const auto last = converse(config.socket, run_request(config, plan), [&](const Reply& reply) {
    if (reply.type == ReplyType::kProgress) on_progress(live_from_json(reply.body));
    if (reply.type == ReplyType::kAccepted) mention_other_state_dir(config, reply.body);
    return reply.type != ReplyType::kProgress && reply.type != ReplyType::kAccepted;
  });
  if (!last || last->type != ReplyType::kResult) return std::nullopt;
  return run_from_json(last->body);
}

Reply detach_in_daemon(const config::Config& config, const Plan& plan) {
  Request request = run_request(config, plan);
  request.detach = true;
  const auto reply = converse(config.socket, request, [](const Reply&) { return true; });
  if (!reply) {
    throw InputError(
        fmt::format("--detach needs the daemon, and none listens at {}: start it with `sudo systemctl start jetwatt`, "
                    "or leave out --detach and use nohup",
                    config.socket));
  }
  if (reply->type == ReplyType::kDeclined) {
    throw InputError(
        "--detach needs the daemon, which has another --root or --worker than this command: use the daemon's, or "
        "leave out --detach and use nohup");
  }
  if (reply->type == ReplyType::kDetached) mention_other_state_dir(config, reply->state_dir);
  return *reply;
}

std::optional<Reply> ask_to_follow(const std::string& socket, std::int64_t run_key) {
  try {
    return converse(socket, {.type = RequestType::kFollow, .run_key = run_key}, [](const Reply&) { return true; });
  } catch (const InputError&) {
    throw InputError(fmt::format("jetwatt at {} is of an older release, and cannot be followed: restart it", socket));
  }
}

std::optional<LiveRun> active_run(const config::Config& config) {
  for (const auto& socket : {config.socket, local_run_socket(config.socket)}) {
    try {
      const auto reply = ask(socket, RequestType::kLive, config);
      if (reply && reply->type == ReplyType::kProgress) return live_from_json(reply->body);
    } catch (const std::runtime_error&) {
      continue;
    }
  }
  return std::nullopt;
}

std::optional<Throttling> throttling_in_daemon(const config::Config& config) {
  try {
    const auto reply = ask(config.socket, RequestType::kThrottling, config);
    return reply && reply->type == ReplyType::kText ? std::optional(throttling_from_json(reply->body)) : std::nullopt;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

bool stop_active_run(const config::Config& config) {
  for (const auto& socket : {local_run_socket(config.socket), config.socket}) {
    const auto reply = ask(socket, RequestType::kStop, config);
    if (reply && reply->type == ReplyType::kStopped) return true;
  }
  return false;
}

}  // namespace jetwatt
