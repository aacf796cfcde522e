#include "tests/sim/link.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/un.h>

namespace jetwatt::sim {
namespace {

Descriptor socket_in(const std::filesystem::path& root, int (*attach)(int, const sockaddr*, socklen_t)) {
  const std::string failure = "cannot use the simulated board's socket in " + root.string();
  // An address holds 107 bytes, and the root's path may be longer.
  const Descriptor folder(open(root.c_str(), O_PATH | O_CLOEXEC), failure);
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format("/proc/self/fd/{}/board.sock", folder.number()).copy(address.sun_path, sizeof address.sun_path - 1);

  Descriptor link(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), failure);
  if (attach(link.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) throw_errno(failure);
  return link;
}

}  // namespace

Descriptor listen_in(const std::filesystem::path& root) {
  Descriptor listener = socket_in(root, bind);
  if (listen(listener.number(), SOMAXCONN) != 0) throw_errno("cannot listen in " + root.string());
  std::filesystem::permissions(root / "board.sock", std::filesystem::perms{0666});
  return listener;
}

bool peer_is_trusted(const Descriptor& link) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(link.number(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         (peer.uid == 0 || peer.uid == geteuid());
}

void send_line(const Descriptor& link, const std::string& line) {
  send(link.number(), line.data(), line.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
}

std::string receive_line(const Descriptor& link) {
  const ssize_t size = TEMP_FAILURE_RETRY(recv(link.number(), nullptr, 0, MSG_PEEK | MSG_TRUNC));
  if (size <= 0) return "";
  std::string line(static_cast<std::size_t>(size), '\0');
  return recv(link.number(), line.data(), line.size(), 0) == size ? line : "";
}

Descriptor connect_to(const std::filesystem::path& root) {
  return socket_in(root, connect);
}

}  // namespace jetwatt::sim
