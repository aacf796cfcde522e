#include "daemon/service/discovery.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <pwd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "daemon/os/log.hpp"
#include "daemon/os/unix_socket.hpp"
#include "daemon/settings/board_settings.hpp"
#include "files/descriptor.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

// Makes a socket and calls bind or connect with the name that belongs to this configuration.
Descriptor abstract_socket(int (*call)(int, const sockaddr*, socklen_t), const config::Config& config) {
  Descriptor made(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format("jetwatt-{:x}", std::hash<std::string>{}(config.origin))
      .copy(address.sun_path + 1, sizeof address.sun_path - 1);
  if (call(made.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) return made;
  return Descriptor();
}

// Anyone can take an abstract name, so only root, this user and the service's user are believed.
bool is_trusted_peer(int descriptor) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return false;
  const passwd* service = getpwnam("jetwatt");
  return peer.uid == 0 || peer.uid == geteuid() || (service != nullptr && peer.uid == service->pw_uid);
}

// The root, state folder and socket of the running jetwatt, with defaults for the rest.
std::optional<config::Config> discover(const config::Config& config) {
  constexpr int kPatienceMilliseconds = 2000;
  const Descriptor server = abstract_socket(connect, config);
  pollfd answer{.fd = server.get(), .events = POLLIN};
  std::array<char, 3 * PATH_MAX> bytes{};
  const bool ready = server && is_trusted_peer(answer.fd) && poll(&answer, 1, kPatienceMilliseconds) > 0;
  const auto count = ready ? read(answer.fd, bytes.data(), bytes.size()) : 0;
  const auto paths = text::split({bytes.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))}, '\0');
  if (paths.size() != 3) return std::nullopt;
  return config::Config{
      .root = std::string(paths[0]), .state_dir = std::string(paths[1]), .socket = std::string(paths[2])};
}

bool jetwatt_listens(const std::string& path) {
  try {
    for (const auto& each : {path, local_run_socket(path)}) {
      if (Descriptor(connect_to(each).value_or(-1))) return true;
    }
    return false;
  } catch (const std::runtime_error&) {
    return true;  // It refuses this user, which the request itself will report.
  }
}

}  // namespace

DiscoveryServer::DiscoveryServer(Loop& loop, const config::Config& config) {
  const int descriptor = abstract_socket(bind, config).release();
  if (descriptor < 0) return;
  listen(descriptor, SOMAXCONN);
  listener_.emplace(loop, descriptor, [descriptor, &config] {
    const std::string paths = config.root + '\0' + config.state_dir + '\0' + config.socket;
    while (const Descriptor client{accept4(descriptor, nullptr, nullptr, SOCK_CLOEXEC)}) {
      send(client.get(), paths.data(), paths.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    }
  });
}

config::Config config_for_control(const config::Overrides& overrides, bool needs_file_otherwise) {
  try {
    auto config = config::load_config(overrides);
    if (const auto running = discover(config); running && !jetwatt_listens(config.socket)) {
      config.socket = running->socket;
    }
    undo_killed_search(config);
    return config;
  } catch (const InputError& error) {
    auto config = config::complete_config({}, overrides);
    if (auto running = discover(config)) config = config::complete_config(std::move(*running), overrides);
    if (needs_file_otherwise && !jetwatt_listens(config.socket)) throw;
    log(Priority::kWarning, fmt::format("{}; going on without the configuration file", error.what()));
    return config;
  }
}

}  // namespace jetwatt
