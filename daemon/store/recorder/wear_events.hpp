#pragma once

#include "daemon/analysis/wear/wear_watch.hpp"
#include "daemon/model/event.hpp"

namespace jetwatt {

// The events of wear that begin, change or end at this time since boot, given the events that are `ongoing`.
std::vector<Event> wear_changes(const WearWatch& watch, const std::vector<Event>& ongoing, double at_seconds,
                                bool acknowledged);

}  // namespace jetwatt
