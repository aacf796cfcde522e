#pragma once

// The flight recorder's SQLite file. It is apart from the history, so that its size, its age and any damage to it never
// cost a run.
//
// Each life of the daemon is a segment. Within one, all times are seconds since boot, so a wall clock that steps
// changes only the segment's boot time. Samples are kept in three tiers: of a second, of a minute and of ten minutes.

#include <array>

#include "daemon/model/event.hpp"
#include "daemon/model/settings.hpp"
#include "daemon/store/sample_codec.hpp"
#include "daemon/store/state_folder.hpp"

namespace jetwatt {

// The distinct settings that the board had during one segment of the flight recorder, each as a run with one phase.
// A recorded sample's `phase` is the number of its setting.
//
// They are stored as the segment's description: the JSON of the latest, with all of them under "settings" if there are
// several.
class SegmentSettings {
 public:
  static std::vector<RunResult> read(const std::string& description);

  // Returns whether the setting has changed. `phase` describes the board now.
  bool update(const Board& board, const PhaseResult& phase);
  std::size_t current() const { return current_; }
  std::string description() const;

 private:
  // What tells one setting from another.
  struct Key {
    std::optional<std::string> power_mode;
    std::optional<std::string> mode_mismatch;
    std::optional<double> throttle_celsius;
    std::optional<bool> clocks_pinned;
    std::string fan_profile;
    bool has_rails = false;
    std::size_t measured_costs = 0;

    bool operator==(const Key&) const = default;
  };

  std::vector<Key> keys_;
  std::vector<std::string> runs_;  // In JSON, one for each key.
  std::size_t current_ = 0;
};

constexpr std::array<double, 3> kTierSeconds{1, 60, 600};

struct Segment {
  std::int64_t id = 0;
  std::string boot_id;
  double boot_timestamp_seconds = 0;        // The wall clock less the time since boot, as last seen.
  double first_boot_timestamp_seconds = 0;  // The same before any step of the clock.
  double start_seconds = 0;
  double end_seconds = 0;
  bool stopped = false;     // The daemon was asked to stop, and wrote its last samples.
  std::string description;  // The board and its conditions, as the JSON of a run with one phase.
};

// What one commit adds or changes.
struct RecorderBatch {
  Segment segment;
  std::array<std::vector<Sample>, kTierSeconds.size()> samples;  // By tier.
  std::vector<Event> events;                                     // Each replaces the one of its kind and start.
};

// Failures are those of a Database.
class RecorderFile {
 public:
  // Creates the file if there is none.
  explicit RecorderFile(const std::string& state_dir);

  // Returns once it is on the disk. The first call begins a segment. On a low disk the file does not grow, so this
  // fails once its free pages are used.
  void commit(const RecorderBatch& batch);
  // Deletes the oldest data that is past the retention. Nothing else deletes.
  void prune(const Retention& retention);

  // Oldest first.
  std::vector<Segment> segments();
  // The samples between two times of a segment, from that tier where it has them, and from a finer one elsewhere.
  using Visit = std::function<void(const Sample&)>;
  void for_each_sample(const Segment& segment, std::size_t tier, double from, double to, const Visit& visit);
  std::vector<Event> events(const Segment& segment, double from, double to, std::int64_t most);

 private:
  struct Reader;

  void save_segment(const Segment& segment);
  double room_bytes() const;

  std::string state_dir_;
  Database database_;
  std::optional<Segment> saved_;  // The segment that is being written, as the file has it.
  std::optional<SampleCodec> encoder_;
};

// Whether the board stayed up between two segments.
bool same_boot(const Segment& earlier, const Segment& later);

}  // namespace jetwatt
