#pragma once

// A simulated worker reaches its board through a packet socket in the board's root. The kernel closes it however the
// worker dies, which ends the load.
//
//   worker: a Start           board: a Ready or a Failure
//   worker: an int, products  board: a Batch, when they are done
//
// Two other requests can take the place of the Start. Each is a word and its values, one on a line, and the answer is
// an int that is 0 or an errno.
//
//   application, and the three times of a Frame. Batches of frames follow, as from a worker.
//   write, a path under the root, and a value. The board then closes the link.

#include <sys/socket.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "tests/sim/descriptor.hpp"

namespace jetwatt::sim {

inline constexpr std::string_view kApplicationRequest = "application";
inline constexpr std::string_view kWriteRequest = "write";

// Every user may connect.
Descriptor listen_in(const std::filesystem::path& root);
Descriptor connect_to(const std::filesystem::path& root);

// Whether the peer runs as root, or as this user.
bool peer_is_trusted(const Descriptor& link);

// A message of the worker's protocol, as one packet. The line is empty if the peer is gone.
void send_line(const Descriptor& link, const std::string& line);
std::string receive_line(const Descriptor& link);

// A peer that is gone shows in the next receive.
template <class Packet>
void send_packet(const Descriptor& link, const Packet& packet) {
  static_assert(std::is_trivially_copyable_v<Packet>);
  send(link.number(), &packet, sizeof packet, MSG_NOSIGNAL | MSG_DONTWAIT);
}

// Empty if the peer is gone, or sent something else.
template <class Packet>
std::optional<Packet> receive_packet(const Descriptor& link) {
  Packet packet{};
  const ssize_t size = TEMP_FAILURE_RETRY(recv(link.number(), &packet, sizeof packet, MSG_TRUNC));
  if (size != static_cast<ssize_t>(sizeof packet)) return std::nullopt;
  return packet;
}

}  // namespace jetwatt::sim
