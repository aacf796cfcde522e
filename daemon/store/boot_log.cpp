#include "daemon/store/boot_log.hpp"

#include <utmp.h>

#include <cstring>
#include <fstream>

namespace jetwatt {

// Boots are counted, not timed: a board without a clock battery boots in 1970.
std::optional<bool> shut_down_orderly_after(const std::string& root, double timestamp_seconds) {
  std::ifstream file(root + "/var/log/wtmp", std::ios::binary);
  int boots = 0;
  for (utmp entry{}; file.read(reinterpret_cast<char*>(&entry), sizeof entry);) {
    if (entry.ut_type == BOOT_TIME) ++boots;
    if (entry.ut_type != RUN_LVL || std::strncmp(entry.ut_user, "shutdown", sizeof entry.ut_user) != 0) continue;
    if (static_cast<double>(entry.ut_tv.tv_sec) + 1 >= timestamp_seconds) return boots == 1;
    boots = 0;
  }
  return boots > 1 ? std::optional(false) : std::nullopt;
}

}  // namespace jetwatt
