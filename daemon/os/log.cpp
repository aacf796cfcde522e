#include "daemon/os/log.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

#include "daemon/os/threads.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

// A process whose output was redirected still inherits the variable, so it names the stream.
bool logs_to_journal() {
  const char* stream = std::getenv("JOURNAL_STREAM");
  struct stat status {};
  return stream != nullptr && fstat(STDERR_FILENO, &status) == 0 &&
         fmt::format("{}:{}", status.st_dev, status.st_ino) == stream;
}

// Never destroyed, as its thread may be blocked when the program exits.
const WorkQueue& error_stream() {
  static const auto* const queue = new WorkQueue(1000);
  return *queue;
}

}  // namespace

void write_error_stream(std::string_view text) {
  // Not through stdio, whose lock a blocked thread would keep from exit().
  error_stream().add([whole = std::string(text)] {
    for (std::string_view rest = whole; !rest.empty();) {
      const auto count = write(STDERR_FILENO, rest.data(), rest.size());
      if (count <= 0) return;
      rest.remove_prefix(static_cast<std::size_t>(count));
    }
  });
}

bool error_stream_is_behind() {
  return !error_stream().wait(Seconds::zero());
}

void flush_error_stream(Seconds limit) {
  error_stream().wait(limit);
}

void log(Priority priority, std::string_view message) {
  std::string lead = priority == Priority::kWarning ? "jetwatt: warning: " : "jetwatt: ";
  if (logs_to_journal()) lead = fmt::format("<{}>", static_cast<int>(priority));
  write_error_stream(lead + text::printable(message) + '\n');
}

void log_failure(Priority priority, std::string_view consequence, const std::function<void()>& step) {
  try {
    step();
  } catch (const std::exception& error) {
    log(priority, fmt::format("{}; {}", error.what(), consequence));
  }
}

}  // namespace jetwatt
