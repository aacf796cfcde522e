#include "daemon/store/recorder/wear_events.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace jetwatt {
namespace {

void describe_wear(Event& event, const FanWear& fan) {
  event.detail = fmt::format("the fan has slowed from {:.0f} to {:.0f} rpm at {:.0f} % duty", fan.before_rpm,
                             fan.now_rpm, fan.duty_ratio * 100);
  event.values = {{"before_rpm", fan.before_rpm}, {"after_rpm", fan.now_rpm}, {"duty_ratio", fan.duty_ratio}};
}

void describe_wear(Event& event, const SupplyWear& supply) {
  event.detail = fmt::format("the resistance of the {:.0f} V supply has risen from {:.0f} to {:.0f} mΩ", supply.volts,
                             supply.before_ohms * 1000, supply.now_ohms * 1000);
  event.values = {{"before_ohms", supply.before_ohms}, {"after_ohms", supply.now_ohms}, {"input_volts", supply.volts}};
}

}  // namespace

std::vector<Event> wear_changes(const WearWatch& watch, const std::vector<Event>& ongoing, double at_seconds,
                                bool acknowledged) {
  std::vector<Event> changes;
  const auto follow = [&](EventKind kind, const auto& finding) {
    const auto before = std::ranges::find(ongoing, kind, &Event::kind);
    const bool was_worn = before != ongoing.end();
    const bool worn = finding && finding->worn;
    if (!worn && !was_worn) return;
    Event event = was_worn ? *before : Event{.kind = kind, .start_seconds = at_seconds};
    event.end_seconds = at_seconds;
    event.ongoing = worn;
    if (worn) {
      describe_wear(event, *finding);
    } else if (finding) {
      event.detail += "; at the end it was normal again";
    } else {
      event.detail += acknowledged ? "; at the end that was taken as the new normal"
                                   : "; then what had been learned was lost, so the part may still be worn";
    }
    if (!was_worn || event.detail != before->detail) changes.push_back(event);
  };
  follow(EventKind::kFanWear, watch.fan());
  follow(EventKind::kSupplyWear, watch.supply());
  return changes;
}

}  // namespace jetwatt
