#include "daemon/model/event.hpp"

#include "text/json_fields.hpp"

namespace jetwatt {

JETWATT_JSON(Event, FIELD(kind), field("start_timestamp_seconds", value.start_seconds),
             field("end_timestamp_seconds", value.end_seconds), FIELD(ongoing), FIELD(detail), FIELD(values),
             FIELD(orderly), FIELD(reset_reason), FIELD(run))

std::string event_json(const Event& event) {
  return dump(event);
}

Event event_from_json(std::string_view text) {
  return parse_json(text).get<Event>();
}

std::string events_json(const std::vector<Event>& events, bool simulated) {
  return dump({{"schema", 1}, {"simulated", simulated}, {"events", events}}, 2) + '\n';
}

}  // namespace jetwatt
