#include "daemon/service/control_protocol.hpp"

#include <array>

#include "daemon/model/host_json.hpp"
#include "daemon/model/plan_json.hpp"
#include "daemon/model/tally_json.hpp"
#include "text/input_error.hpp"
#include "text/json_variant.hpp"
#include "workloads/trace_json.hpp"

namespace jetwatt {
namespace {

// In the order of the variants' alternatives.
constexpr std::array kEventTypes{"counters", "ready", "not_started", "started", "counted",
                                 "exited",   "ended", "trace",       "threads"};
constexpr std::array kRequestTypes{"run",     "program",    "stop",   "commit",
                                   "metrics", "throttling", "follow", "ongoing_events"};
constexpr std::array kReplyTypes{"text",    "accepted", "detached", "progress", "result",  "warning",
                                 "invalid", "error",    "declined", "idle",     "stopped", "order"};

}  // namespace

JETWATT_JSON(ProgramNotStarted, FIELD(status), FIELD(cause), FIELD(error))
JETWATT_JSON(ProgramEnded, FIELD(status), FIELD(suspended), FIELD(frameworks), FIELD(counted_once_each),
             FIELD(profiled_process_exited))

inline void to_json(Json& json, const ProgramEvent& event) {
  json = variant_json(event, kEventTypes);
}

inline void from_json(const Json& json, ProgramEvent& event) {
  event = variant_from<ProgramEvent>(json, kEventTypes);
}

namespace request {
JETWATT_JSON(Run, FIELD(root), FIELD(worker), FIELD(state_dir), FIELD(version), FIELD(plan), FIELD(settings),
             FIELD(detach))
JETWATT_JSON(Program, FIELD(at_seconds), FIELD(event))
JETWATT_JSON(Metrics, FIELD(root))
JETWATT_JSON(Throttling, FIELD(root))
JETWATT_JSON(OngoingEvents, FIELD(root))
JETWATT_JSON(Follow, FIELD(run_key))
}  // namespace request

namespace reply {
JETWATT_JSON(Text, FIELD(body))
JETWATT_JSON(OfRun, FIELD(body), FIELD(state_dir), FIELD(id), FIELD(run_key))
JETWATT_JSON(Order, FIELD(order))
}  // namespace reply

namespace {

template <class Message, class Types>
Message decode(std::string_view line, const Types& types) {
  try {
    return variant_from<Message>(parse_json(line), types);
  } catch (const std::exception& error) {
    throw InputError("not a message of jetwatt's control protocol: " + std::string(error.what()).substr(0, 200));
  }
}

}  // namespace

std::string encode(const Request& request) {
  return dump(variant_json(request, kRequestTypes)) + '\n';
}

std::string encode(const Reply& reply) {
  return dump(variant_json(reply, kReplyTypes)) + '\n';
}

Request decode_request(std::string_view line) {
  return decode<Request>(line, kRequestTypes);
}

Reply decode_reply(std::string_view line) {
  return decode<Reply>(line, kReplyTypes);
}

}  // namespace jetwatt
