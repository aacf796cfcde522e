#pragma once

#include <sys/stat.h>
#include <unistd.h>

namespace jetwatt::text {

inline constexpr const char* kJoinGroupRemedy =
    "join its group (`sudo adduser $USER jetwatt`, then log in again) or use sudo";

// Whether it is safe to use a file that others may have put there: it is no link of either kind, and no FIFO.
inline bool is_plain_file(const struct stat& file) {
  return S_ISREG(file.st_mode) && file.st_nlink <= 1;
}

// Those who may write to a folder may read and write its files. No one else may even read them: a reader can lock a
// file, and so block its writers. A sticky folder, such as /tmp, is not shared with everyone.
inline mode_t shared_mode(const struct stat& folder) {
  const mode_t writers = folder.st_mode & ((folder.st_mode & S_ISVTX) != 0 ? 0020U : 0022U);
  return 0600U | writers | writers << 1U;
}

// Shares a file or folder that was just created like `folder`, whatever the creator's umask and primary group. Root,
// through sudo, gives it to the folder's owner.
inline void share_like(int descriptor, const struct stat& folder) {
  struct stat created {};
  if (fstat(descriptor, &created) != 0) return;
  if (fchown(descriptor, geteuid() == 0 ? folder.st_uid : geteuid(), folder.st_gid) != 0) return;
  fchmod(descriptor, S_ISDIR(created.st_mode) ? folder.st_mode & 03777U : shared_mode(folder));
}

}  // namespace jetwatt::text
