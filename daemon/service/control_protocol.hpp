#pragma once

// The control socket takes one request, as a line of JSON, and answers in lines of JSON.

#include "daemon/model/plan.hpp"
#include "daemon/model/settings.hpp"
#include "workloads/counter_protocol.hpp"

namespace jetwatt {

constexpr std::size_t kLongestRequest = 1U << 20U;
constexpr std::size_t kLongestReply = 64U << 20U;

// The client of a run may follow up with kStop. That of a command follows up with kStarted, kCounters, kItems and
// kExited.
enum class RequestType {
  kRun,
  kStop,
  kLive,
  kMetrics,
  kCommit,
  kCommand,
  kStarted,
  kExited,
  kThrottling,
  kFollow,
  kCounters,
  kItems
};

inline Names<RequestType> names_of(RequestType) {
  using enum RequestType;
  return {"request",
          {{kRun, "run"},
           {kStop, "stop"},
           {kLive, "live"},
           {kMetrics, "metrics"},
           {kCommit, "commit"},
           {kCommand, "command"},
           {kStarted, "started"},
           {kExited, "exited"},
           {kThrottling, "throttling"},
           {kFollow, "follow"},
           {kCounters, "counters"},
           {kItems, "items"}}};
}

struct Request {
  RequestType type = RequestType::kLive;
  // The client's own. The daemon only compares them with its own, and declines if they differ.
  std::string root;
  std::string worker;
  std::string version;
  Plan plan;
  RunSettings settings;  // From the client's configuration.
  CommandPlan command;
  std::string state_dir;  // A command is declined if the daemon would keep it elsewhere.
  double at_seconds = 0;  // When the command started, counted or exited, on CLOCK_MONOTONIC.
  CommandExit exit;
  workloads::CounterReport counters;
  Tally tally;               // What the command has counted since the last such request.
  bool detach = false;       // The run goes on without its client, which gets kDetached.
  std::int64_t run_key = 0;  // The run to follow, as an earlier reply named it. 0 is the active one, or else the last.
};

enum class ReplyType {
  kAccepted,  // The run has started. The body is the state folder that keeps it.
  kDetached,  // The run has started. It has no id if the history gave none in time.
  kProgress,  // A LiveRun.
  kResult,    // A RunResult.
  kText,
  kWarning,
  kEndCommand,
  kDeclined,  // Do it yourself.
  kIdle,      // No run is active.
  kStopped,
  kInvalid,  // The request is at fault.
  kError,
};

inline Names<ReplyType> names_of(ReplyType) {
  using enum ReplyType;
  return {"reply",
          {{kAccepted, "accepted"},
           {kDetached, "detached"},
           {kProgress, "progress"},
           {kResult, "result"},
           {kText, "text"},
           {kWarning, "warning"},
           {kEndCommand, "end_command"},
           {kDeclined, "declined"},
           {kIdle, "idle"},
           {kStopped, "stopped"},
           {kInvalid, "invalid"},
           {kError, "error"}}};
}

struct Reply {
  ReplyType type = ReplyType::kError;
  std::string body;
  // In answer to kFollow and to a detached run.
  std::string state_dir;
  std::optional<std::int64_t> id;
  std::int64_t run_key = 0;
};

std::string encode(const Request& request);
std::string encode(const Reply& reply);
// These throw InputError.
Request decode_request(std::string_view line);
Reply decode_reply(std::string_view line);

}  // namespace jetwatt
