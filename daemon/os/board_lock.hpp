#pragma once

#include <filesystem>
#include <memory>

#include "daemon/os/shared_folder.hpp"

namespace jetwatt {

// What only one jetwatt at a time may have. The values are bytes of the lock file beside the control socket.
enum class Claim : std::int64_t {
  kRun,
  kDaemon,
  kGpioLines,
  kInhibitInactive,  // Claimed while the inhibit line is inactive, so that a process that dies inhibits.
};

// Holds a claim until it, or its process, is gone.
struct BoardLock {
  // Null if another holds the claim. Throws FolderError if the lock file cannot be used.
  static std::unique_ptr<BoardLock> try_take(const std::filesystem::path& socket, Claim claim) {
    auto lock = SharedFolder(socket.parent_path()).try_lock(file_name(socket), static_cast<std::int64_t>(claim));
    return lock ? std::make_unique<BoardLock>(BoardLock{std::move(lock)}) : nullptr;
  }
  static bool held_by_another(const std::filesystem::path& socket, Claim claim) {
    return SharedFolder(socket.parent_path()).is_locked(file_name(socket), static_cast<std::int64_t>(claim));
  }
  static std::string file_name(const std::filesystem::path& socket) { return socket.filename().string() + ".claims"; }

  Descriptor descriptor;
};

}  // namespace jetwatt
