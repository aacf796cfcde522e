#include "daemon/os/log.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/uio.h>
#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>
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

// Not through stdio, whose lock a blocked thread would keep from exit().
void write_whole(std::string_view rest) {
  while (!rest.empty()) {
    const auto count = write(STDERR_FILENO, rest.data(), rest.size());
    if (count <= 0) return;
    rest.remove_prefix(static_cast<std::size_t>(count));
  }
}

std::string log_line(Priority priority, std::string_view message) {
  std::string lead = priority == Priority::kWarning ? "jetwatt: warning: " : "jetwatt: ";
  if (logs_to_journal()) lead = fmt::format("<{}>", static_cast<int>(priority));
  return lead + text::printable(message) + '\n';
}

bool send_to_journal(std::vector<std::string>& fields) {
  // A container may have the journal's stream and not its socket. The library would then report success.
  if (access("/run/systemd/journal/socket", W_OK) != 0) return false;
  std::vector<iovec> parts;
  parts.reserve(fields.size());
  for (std::string& field : fields) parts.push_back({field.data(), field.size()});
  return sd_journal_sendv(parts.data(), static_cast<int>(parts.size())) >= 0;
}

}  // namespace

void write_error_stream(std::string_view text) {
  error_stream().add([whole = std::string(text)] { write_whole(whole); });
}

bool error_stream_is_behind() {
  return !error_stream().wait(Seconds::zero());
}

void flush_error_stream(Seconds limit) {
  error_stream().wait(limit);
}

void log(Priority priority, std::string_view message) {
  write_error_stream(log_line(priority, message));
}

void log_with_fields(Priority priority, std::string_view message, std::vector<std::string> fields) {
  if (!logs_to_journal()) return log(priority, message);
  fields.push_back("MESSAGE=" + text::printable(message));
  fields.push_back(fmt::format("PRIORITY={}", static_cast<int>(priority)));
  error_stream().add([entry = std::move(fields), line = log_line(priority, message)]() mutable {
    if (!send_to_journal(entry)) write_whole(line);
  });
}

void log_failure(Priority priority, std::string_view consequence, const std::function<void()>& step) {
  try {
    step();
  } catch (const std::exception& error) {
    log(priority, fmt::format("{}; {}", error.what(), consequence));
  }
}

}  // namespace jetwatt
