#pragma once

// The control socket takes one request, as a line of JSON, and answers in lines of JSON.

#include <variant>

#include "daemon/model/plan.hpp"
#include "daemon/model/program_protocol.hpp"
#include "daemon/model/settings.hpp"

namespace jetwatt {

constexpr std::size_t kLongestRequest = 1U << 20U;
constexpr std::size_t kLongestReply = 64U << 20U;

// A root, worker or state folder in a request is the client's own. The daemon only compares it with its own, and
// declines if they differ.
namespace request {

// Its client may follow up with Stop and Program.
struct Run {
  std::string root;
  std::string worker;     // Compared for a plan of loads.
  std::string state_dir;  // Compared for a plan of the user's program.
  std::string version;
  Plan plan;
  RunSettings settings;  // From the client's configuration.
  bool detach = false;   // The run goes on without its client, which gets reply::Detached.
};

struct Program {
  double at_seconds = 0;  // On CLOCK_MONOTONIC.
  ProgramEvent event;
};

struct Stop {};
struct Commit {};  // Of the flight recorder.

struct Metrics {
  std::string root;
};

struct Throttling {
  std::string root;
};

// Of the flight recorder.
struct OngoingEvents {
  std::string root;
};

struct Follow {
  std::int64_t run_key = 0;  // As an earlier reply named it. 0 is the active run, or else the last.
};

}  // namespace request

namespace reply {

struct Text {
  std::string body;
};

struct OfRun : Text {
  std::string state_dir;           // The one that keeps the run.
  std::optional<std::int64_t> id;  // Empty if the history gave none in time.
  std::int64_t run_key = 0;
};

struct Accepted : OfRun {};
struct Detached : OfRun {};
struct Progress : OfRun {};  // The body is a LiveRun.
struct Result : OfRun {};    // The body is a RunResult.
struct Warning : Text {};
struct Invalid : Text {};  // The request is at fault.
struct Error : Text {};
struct Declined {};  // Do it yourself.
struct Idle {};      // No run is active.
struct Stopped {};

struct Order {
  ProgramOrder order = ProgramOrder::kStop;
};

}  // namespace reply

using Request = std::variant<request::Run, request::Program, request::Stop, request::Commit, request::Metrics,
                             request::Throttling, request::Follow, request::OngoingEvents>;
using Reply =
    std::variant<reply::Text, reply::Accepted, reply::Detached, reply::Progress, reply::Result, reply::Warning,
                 reply::Invalid, reply::Error, reply::Declined, reply::Idle, reply::Stopped, reply::Order>;

std::string encode(const Request& request);
std::string encode(const Reply& reply);

// These throw InputError.
Request decode_request(std::string_view line);
Reply decode_reply(std::string_view line);

}  // namespace jetwatt
