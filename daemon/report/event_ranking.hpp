#pragma once

// Which of many events matter, for `jetwatt events` and the live page. Every list has the oldest first.

#include "daemon/model/event.hpp"
#include "daemon/report/answers/answer.hpp"

namespace jetwatt::report {

// A run that did not fail, a change of mode or an orderly restart.
bool is_routine(const Event& event);

// What mattered most and when, and the command to look closer. There must be an event.
Answer events_answer(const std::vector<Event>& events, bool simulated);
// For a stretch of the recorder: its gravest event, apart from the throttling that its figures show.
std::optional<Note> gravest_event_note(std::vector<Event> events);
// "104 events: 1 restart, 3 under_voltage, 100 run.", with the kind of the gravest event first.
std::string events_tally(const std::vector<Event>& events);
// Of each kind, the gravest event and then the newest ones, up to `most`. So no kind hides another.
std::vector<Event> some_of_each_kind(const std::vector<Event>& events, std::size_t most);

}  // namespace jetwatt::report
