#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/model/time.hpp"

namespace jetwatt {

// The values are syslog's.
enum class Priority { kError = 3, kWarning = 4, kInfo = 6 };

// One line on standard error. If that is the journal, the line carries its priority.
void log(Priority priority, std::string_view message);
// The same, but the journal also gets `fields`, each of which is "NAME=value".
void log_with_fields(Priority priority, std::string_view message, std::vector<std::string> fields);
// Does a step that the caller can do without. If it throws, the error is logged with its consequence.
void log_failure(Priority priority, std::string_view consequence, const std::function<void()>& step);

// Queues text for standard error, which a thread of its own writes. So a paused terminal or a full pipe never holds
// up the caller. Past 1000 waiting lines, more is dropped.
void write_error_stream(std::string_view text);
// Whether text is still waiting to be written.
bool error_stream_is_behind();
// Waits until all is written, or for `limit`.
void flush_error_stream(Seconds limit = Seconds(2));

}  // namespace jetwatt
