#include "daemon/model/event.hpp"

#include <fmt/core.h>

#include <cmath>

#include "text/json_fields.hpp"

namespace jetwatt {

JETWATT_JSON(Event, FIELD(kind), FIELD(id), field("start_timestamp_seconds", value.start_seconds),
             field("end_timestamp_seconds", value.end_seconds), FIELD(ongoing), FIELD(detail), FIELD(values),
             FIELD(orderly), FIELD(reset_reason), FIELD(run))
JETWATT_JSON(EventList, FIELD(simulated), FIELD(cursor), FIELD(more), FIELD(gap), FIELD(events))

std::string event_id(const Event& event, const std::string& boot_id) {
  constexpr std::size_t kBootIdCharacters = 8;
  return fmt::format("{}-{}-{}", name(event.kind), boot_id.substr(0, kBootIdCharacters),
                     event.run ? *event.run : std::llround(event.start_seconds * 1000));
}

std::string event_json(const Event& event) {
  Json json = event;
  json["position"] = event.position;
  if (event.first_timestamp_seconds) json["first_timestamp_seconds"] = *event.first_timestamp_seconds;
  return dump(json);
}

Event event_from_json(std::string_view text) {
  const Json json = parse_json(text);
  auto event = json.get<Event>();
  read_value(json.value("position", Json(0)), event.position);
  read_value(json.value("first_timestamp_seconds", Json()), event.first_timestamp_seconds);
  return event;
}

std::string events_json(const EventList& list) {
  Json json{{"schema", 1}};
  json.update(Json(list));
  return dump(json, 2) + '\n';
}

EventList events_from_json(std::string_view text) {
  return parse_json(text).get<EventList>();
}

std::string followed_event_json(const Event& event, bool simulated, const std::string& cursor) {
  Json json = event;
  json["simulated"] = simulated;
  json["cursor"] = cursor;
  return dump(json) + '\n';
}

}  // namespace jetwatt
