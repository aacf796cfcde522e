#include "daemon/web/page/public_values.hpp"

#include <algorithm>
#include <cctype>

#include "daemon/model/run_json.hpp"
#include "text/json_fields.hpp"
#include "text/strings.hpp"

namespace jetwatt::report {
namespace {

constexpr const char* kCommandPhase = "command";

// "/var/lib", "plans/a/b" and "state/history.db" are. "GFLOP/s" and "2/3" are not.
bool looks_like_path(std::string_view word) {
  word.remove_prefix(std::min(word.find_first_not_of("\"'`(["), word.size()));
  const auto slash = word.find('/');
  if (slash == std::string_view::npos || word.size() == 1) return false;
  const auto dot = word.find('.', slash);
  const bool extension = dot < word.size() - 1 && std::isalpha(static_cast<unsigned char>(word[dot + 1])) != 0;
  return slash == 0 || word[0] == '.' || word[0] == '~' || word.rfind('/') != slash || extension;
}

// A command can contain anything, a backquote too, so nothing after its start is kept.
void remove_command(std::string& message) {
  for (const char* outcome : {"` exited with", "` was killed", "` did not start", "` took more than"}) {
    if (message.find(outcome) == std::string::npos) continue;
    message = message.substr(0, message.find('`')) + "a command failed, which `jetwatt show` names";
    break;
  }
  const auto worker = message.find("did not start: cannot run ");
  if (worker != std::string::npos) message = message.substr(0, worker) + "did not start";
}

// A path can contain spaces, so of what follows its start only a last cause is kept, as in ": Permission denied".
void remove_paths(std::string& message) {
  const auto words = text::words(message);
  const auto path = std::find_if(words.begin(), words.end(), looks_like_path);
  if (path == words.end()) return;
  const auto start = static_cast<std::size_t>(path->data() - message.data());
  const auto last = std::find_if(words.rbegin(), words.rend(), [](std::string_view word) {
    return word != "I/O" && word.find('/') != std::string_view::npos;
  });
  const auto cause = message.find(": ", static_cast<std::size_t>(last->data() - message.data()));
  message = message.substr(0, start) + "(a path)" + (cause == std::string::npos ? "" : message.substr(cause));
}

// Every string but a name counts as a message, so that a new member of a run is covered too.
void make_strings_public(Json& json) {
  if (json.is_string()) json = made_public(json.get<std::string>());
  if (!json.is_structured()) return;
  for (auto item = json.begin(); item != json.end(); ++item) {
    const bool is_name = json.is_object() && (item.key() == "plan" || item.key() == "label" || item.key() == "name" ||
                                              item.key() == "phase");
    if (!is_name) make_strings_public(item.value());
  }
}

}  // namespace

std::string made_public(std::string message) {
  remove_command(message);
  remove_paths(message);
  return message;
}

RunResult made_public(const RunResult& run) {
  RunResult shown = run;
  if (shown.command) shown.command->line = "not shown here; `jetwatt show` prints it";
  // Their phase is named after the program or the file, and its notes begin with that name.
  if (run.kind == RunKind::kExec || run.kind == RunKind::kImport) {
    const std::string neutral = run.kind == RunKind::kExec ? kCommandPhase : "log";
    for (auto& phase : shown.phases) {
      for (auto& note : shown.notes) {
        if (note.starts_with(phase.name + ": ")) note.replace(0, phase.name.size(), neutral);
      }
      phase.name = neutral;
    }
  }
  Json json = parse_json(run_json(shown));
  make_strings_public(json);
  return run_from_json(dump(json));
}

LiveRun made_public(LiveRun live) {
  if (live.plan == name(RunKind::kExec)) live.phase = kCommandPhase;
  if (live.recent) live.recent->name = live.phase;
  live.step = made_public(live.step);
  return live;
}

}  // namespace jetwatt::report
