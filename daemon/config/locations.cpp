// Where the configuration, the plans, the history, the socket and the worker are on this machine.

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "daemon/config/config.hpp"
#include "daemon/config/plan_file.hpp"
#include "daemon/os/shared_folder.hpp"

namespace jetwatt::config {
namespace {

namespace fs = std::filesystem;

std::optional<std::string> environment(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

// It touches no disk, as the state folder's may hang. So ".." stays: what it means depends on links.
std::string normal(const fs::path& path) {
  const fs::path whole = fs::absolute(path);
  std::string text = std::find(whole.begin(), whole.end(), "..") == whole.end() ? whole.lexically_normal() : whole;
  while (text.size() > 1 && text.ends_with('/')) text.pop_back();
  return text;
}

// For the paths that a client and the daemon compare.
std::string without_links(const std::string& path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(path, error);
  return error || path.empty() ? path : normal(resolved);
}

// A relative path in the file is relative to the file.
void resolve(std::string& path, const std::string& file, const std::optional<std::string>& flag, const char* variable) {
  if (const auto given = flag ? flag : environment(variable)) {
    path = given->empty() ? "" : normal(*given);
  } else if (!path.empty()) {
    path = normal(fs::path(file).parent_path() / path);
  }
}

// False behind a folder that is closed to this user, where fs::exists() would throw.
bool is_there(const fs::path& path) {
  return access(path.c_str(), F_OK) == 0;
}

std::string default_state_dir() {
  const auto writable = [] { return access(is_there(kSystemStateDir) ? kSystemStateDir : "/var/lib", W_OK) == 0; };
  if (SharedFolder(kSystemStateDir).queue().ask(Seconds(1), writable).value_or(true)) return kSystemStateDir;
  if (const auto state = environment("XDG_STATE_HOME")) return normal(*state + "/jetwatt");
  if (const auto home = environment("HOME")) return normal(*home + "/.local/state/jetwatt");
  return kSystemStateDir;
}

constexpr const char* kSystemFile = "/etc/jetwatt/jetwatt.yaml";

std::optional<std::string> named_file(const Overrides& overrides) {
  return overrides.config ? overrides.config : environment("JETWATT_CONFIG");
}

std::string origin_of(const Overrides& overrides) {
  std::string socket;
  std::string state_dir;
  resolve(socket, "", overrides.socket, "JETWATT_SOCKET");
  resolve(state_dir, "", overrides.state_dir, "JETWATT_STATE_DIR");
  const auto file = named_file(overrides).value_or("");
  return fmt::format("{}\n{}\n{}", file.empty() ? kSystemFile : normal(file), socket, socket.empty() ? state_dir : "");
}

// Beside jetwatt in a build folder; under libexec once installed.
std::string default_worker() {
  std::error_code error;
  const fs::path folder = fs::read_symlink("/proc/self/exe", error).parent_path();
  const fs::path beside = folder / "jetwatt-worker";
  const fs::path installed = folder / "../libexec/jetwatt/jetwatt-worker";
  return normal(!is_there(beside) && is_there(installed) ? installed : beside);
}

}  // namespace

bool is_barred_from_system_state(const Config& config) {
  return is_there(kSystemStateDir) && access(kSystemStateDir, W_OK) != 0 && config.state_dir == default_state_dir();
}

Config load_config(const Overrides& overrides) {
  auto file = named_file(overrides);
  if (!file && is_there(kSystemFile)) file = kSystemFile;
  Config config = file ? read_config(Yaml::load(*file)) : Config{};
  config.file = file.value_or("");
  return complete_config(std::move(config), overrides);
}

Config complete_config(Config config, const Overrides& overrides) {
  config.origin = origin_of(overrides);
  config.listen = overrides.listen.value_or(config.listen);
  resolve(config.root, config.file, overrides.root, "JETWATT_ROOT");
  resolve(config.state_dir, config.file, overrides.state_dir, "JETWATT_STATE_DIR");
  resolve(config.socket, config.file, overrides.socket, "JETWATT_SOCKET");
  resolve(config.worker, config.file, overrides.worker, "JETWATT_WORKER");

  config.root = without_links(config.root);
  std::error_code error;
  if (!config.root.empty() && !fs::is_directory(config.root, error)) {
    if (error == std::errc::permission_denied)
      throw InputError(fmt::format("cannot read the root {}: {}", config.root, error.message()));
    throw InputError(
        fmt::format("the root {} is not a folder: name one that holds the board's sys folder", config.root));
  }
  if (config.root == "/") {
    config.root.clear();
    config.nvml = config.nvml.value_or(false);
  }
  if (config.state_dir.empty()) config.state_dir = default_state_dir();
  if (config.socket.empty())
    config.socket = (is_there("/run/jetwatt") ? "/run/jetwatt" : config.state_dir) + "/control.sock";
  // Whoever may use the socket may write to its folder. The file is not resolved: it comes and goes, and may be a link.
  const fs::path folder = fs::absolute(config.file.empty() ? "." : config.file).parent_path();
  config.inhibit_file = config.inhibit_file.empty() ? fs::path(config.socket).replace_filename("inhibit")
                                                    : (folder / config.inhibit_file).lexically_normal();
  for (auto* command : {&config.before.command, &config.after.command}) {
    if (!command->empty() && command->front().find('/') != std::string::npos)
      command->front() = folder / command->front();
  }
  config.worker = without_links(config.worker.empty() ? default_worker() : config.worker);
  return config;
}

Plan find_plan(const std::string& typed, const std::string& config_file) {
  static const std::map<std::string, const char*> shipped{
#include "plans.inc"
  };
  const auto from_file = [](const fs::path& file) {
    return read_plan(Yaml::load(file), file == "-" ? "plan" : text::printable(file.stem().string()));
  };
  std::error_code ignored;
  if (typed == "-" || typed.find_first_of("/.") != std::string::npos) return from_file(typed);

  const std::string wanted = text::lower(text::trim(typed));
  const fs::path folder = fs::path(config_file.empty() ? "/etc/jetwatt/" : config_file).parent_path() / "plans";
  for (const auto& file : {folder / (typed + ".yaml"), folder / (wanted + ".yaml")}) {
    if (fs::exists(file, ignored)) return from_file(file);
  }
  if (const auto found = shipped.find(wanted); found != shipped.end())
    return read_plan(Yaml::parse(found->second, wanted), wanted);
  if (fs::is_regular_file(typed, ignored)) return from_file(typed);

  std::vector<std::string> names;
  names.reserve(shipped.size());
  for (const auto& entry : shipped) names.push_back(entry.first);
  throw InputError(fmt::format("there is no plan \"{}\": give a file, a name from {}, or one of {}",
                               text::printable(typed.substr(0, 80)), folder.string(), text::join(names, ", ")));
}

}  // namespace jetwatt::config
