#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace jetwatt {

inline constexpr const char* kJoinGroupRemedy =
    "join its group (`sudo adduser $USER jetwatt`, then log in again) or use sudo";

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

// Whether all who may write to the folder may write to the file anyway. Then a second hard link, as a backup by
// `cp -al` leaves, gives them nothing new.
inline bool belongs_in(const struct stat& file, const struct stat& folder) {
  if ((folder.st_mode & S_IWOTH) != 0) return false;
  if ((folder.st_mode & S_IWGRP) == 0) return file.st_uid == folder.st_uid;
  return file.st_gid == folder.st_gid && (file.st_mode & S_IWGRP) != 0;
}

// openat() for a folder that others can write to. It fails with ELOOP on a symbolic link, a hard link to someone else's
// file, a FIFO or the like. A new file is shared like the folder, and one opened for writing is closed to outsiders.
inline int open_shared(int folder, const char* name, int flags) {
  struct stat above {};
  if (fstat(folder, &above) != 0) return -1;
  flags |= O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
  if ((flags & O_CREAT) != 0) {
    const int created = openat(folder, name, flags | O_EXCL, 0600);
    if (created >= 0) share_like(created, above);
    if (created >= 0 || errno != EEXIST || (flags & O_EXCL) != 0) return created;
  }
  const int file = openat(folder, name, flags & ~O_CREAT);
  struct stat status {};
  if (file >= 0 &&
      (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || (status.st_nlink > 1 && !belongs_in(status, above)))) {
    close(file);
    errno = ELOOP;
    return -1;
  }
  const mode_t allowed = status.st_mode & shared_mode(above);
  if ((flags & O_ACCMODE) != O_RDONLY && allowed != (status.st_mode & 0666U)) fchmod(file, allowed);
  return file;
}

}  // namespace jetwatt
