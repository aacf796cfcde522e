// The user's items on the command line: `--count` and `jetwatt count`.

#include <fmt/core.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "daemon/cli/running.hpp"
#include "daemon/config/check_text.hpp"
#include "daemon/model/tally.hpp"
#include "daemon/os/unix_socket.hpp"
#include "daemon/program/statsd_socket.hpp"
#include "text/strings.hpp"

namespace jetwatt::cli {
namespace {

double parse_item_count(std::string_view typed) {
  const double count = text::parse_number(typed).value_or(-1);
  if (count >= 0 && count <= kMostItemsAtOnce) return count;
  throw InputError(fmt::format("\"{}\" is not a count of items: give a number up to 1e15, as in 300",
                               text::printable(typed.substr(0, 40))));
}

int send_count(const Arguments& arguments) {
  constexpr Seconds kLongestWait{0.5};
  const std::string line = fmt::format("{}:{}|c", *arguments.get("NAME", config::parse_item_name),
                                       arguments.get("N", parse_item_count).value_or(1));
  const char* own = std::getenv(kStatsdVariable);
  const bool in_exec = own != nullptr && *own != '\0' && !arguments.has("--socket");
  const std::string path = in_exec ? own : statsd_path(arguments.config().socket);
  const int error = send_datagram(path, line, kLongestWait);
  if (error == 0) return 0;
  std::string cause = error == EAGAIN ? "the listener does not keep up" : std::strerror(error);
  if (error == ENOENT || error == ECONNREFUSED) {
    cause = in_exec ? "nobody listens there: the `jetwatt exec` that set JETWATT_STATSD has ended"
                    : "nobody listens there: start the daemon, or run this under `jetwatt exec`";
  }
  throw std::runtime_error(fmt::format("cannot send the count to {}: {}", text::printable(path), cause));
}

}  // namespace

Option count_option() {
  return {.name = "--count",
          .value = "NAME=N",
          .help = "The command does N items called NAME, as in frame=300. Give it once for each name",
          .repeats = true};
}

Items declared_counts(const Arguments& arguments) {
  Items items;
  if (!arguments.repeated.contains("--count")) return items;
  try {
    for (const std::string& typed : arguments.repeated.at("--count")) {
      const auto parts = text::split(typed, '=');
      if (parts.size() != 2) throw InputError("give a name and a number, as in frame=300");
      const std::string item = config::parse_item_name(parts[0]);
      if (!items.emplace(item, parse_item_count(parts[1])).second) throw InputError(item + " is given twice");
      if (items.at(item) == 0) throw InputError("the count must be above 0");
      if (items.size() > kMostItemNames)
        throw InputError(fmt::format("at most {} names can be counted", kMostItemNames));
    }
  } catch (const InputError& error) {
    throw InputError(std::string("--count: ") + error.what());
  }
  return items;
}

Command count_command() {
  return {"count",
          "Count items, such as frames, from a shell script",
          "jetwatt count frame 32",
          {{"NAME", "TEXT", "The name of the items, such as frame", true},
           {"N", "NUMBER", "How many items were done since the last count [1]"}},
          send_count};
}

}  // namespace jetwatt::cli
