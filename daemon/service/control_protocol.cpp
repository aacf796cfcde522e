#include "daemon/service/control_protocol.hpp"

#include "daemon/model/plan_json.hpp"
#include "text/input_error.hpp"

namespace jetwatt {

JETWATT_JSON_ENUM(RequestType)
JETWATT_JSON_ENUM(ReplyType)
JETWATT_JSON(Tally, FIELD(items), FIELD(dropped))
JETWATT_JSON(Request, FIELD(type), FIELD(root), FIELD(worker), FIELD(version), FIELD(plan), FIELD(settings),
             FIELD(command), FIELD(state_dir), FIELD(at_seconds), FIELD(exit), FIELD(detach), FIELD(run_key),
             FIELD(counters), FIELD(tally))
JETWATT_JSON(Reply, FIELD(type), FIELD(body), FIELD(state_dir), FIELD(id), FIELD(run_key))

namespace {

template <class Message>
Message decode(std::string_view line) {
  try {
    const Json json = parse_json(line);
    if (!json.contains("type")) throw std::runtime_error("it has no type");
    return json.get<Message>();
  } catch (const std::exception& error) {
    throw InputError(std::string("not a message of jetwatt's control protocol: ") +
                     std::string(error.what()).substr(0, 200));
  }
}

}  // namespace

std::string encode(const Request& request) {
  return dump(request) + '\n';
}

std::string encode(const Reply& reply) {
  return dump(reply) + '\n';
}

Request decode_request(std::string_view line) {
  return decode<Request>(line);
}

Reply decode_reply(std::string_view line) {
  return decode<Reply>(line);
}

}  // namespace jetwatt
