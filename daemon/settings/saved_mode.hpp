#pragma once

#include <optional>
#include <string>

#include "daemon/analysis/diagnose/warnings.hpp"
#include "daemon/settings/setting_files.hpp"
#include "files/descriptor.hpp"

namespace jetwatt {

struct SavedMode {
  std::optional<int> id;  // Only a search of the clocks can do without one.
  bool pinned = false;
  std::string boot_id;
  std::vector<FileSetting> memory_clock;
  // Of a search: the clocks' caps, floors and flags. A mode sweep has none, as nvpmodel and jetson_clocks restore it.
  std::vector<FileSetting> limits;
};

// What a mode sweep or a search has to put back. Root acts on it, and `jetson_clocks --restore` writes to whatever
// paths its file names. So it is kept out of the state folder, which is the daemon user's, and refused if others could
// have written it. One process holds it at a time. Every call throws std::runtime_error if it fails.
class SavedModeFolder {
 public:
  explicit SavedModeFolder(const std::string& root);

  std::optional<SavedMode> load() const;
  // Returns once it is on the disk. A mode sweep's clocks file must exist by now.
  void save(const SavedMode& mode);
  void clear() const;
  std::string clocks_file() const { return folder_ + "/clocks"; }
  std::string unpinning_file() const { return folder_ + "/unpin"; }

 private:
  std::string folder_;
  Descriptor lock_;
  Descriptor in_use_;  // The saved mode, with a lock that every user can see.
};

// The settings in a file of `jetson_clocks --store` that pinning changes.
std::vector<FileSetting> stored_pinning(const std::string& path);
// Rewrites a file of `jetson_clocks --store`, so that restoring it frees the clocks and leaves the caps as they are.
void take_out_pinning(const std::string& path);

// Any user may ask.
bool has_saved_mode(const std::string& root);
// The same, unless the sweep that saved it is still going.
bool has_abandoned_mode(const std::string& root);
// Whether what is saved is a search's.
bool has_saved_limits(const std::string& root);
Warning saved_mode_warning(const std::string& root);

// Throws unless this is no link, and only root or this user can write to it.
void require_trusted(const std::string& path);

}  // namespace jetwatt
