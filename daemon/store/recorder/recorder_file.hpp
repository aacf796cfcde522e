#pragma once

// The flight recorder's SQLite file. It is apart from the history, so that its size, its age and any damage to it never
// cost a run.
//
// Each life of the daemon is a segment. Within one, all times are seconds since boot, so a wall clock that steps
// changes only the segment's boot time. Samples are kept in three tiers: of a second, of a minute and of ten minutes.

#include <array>
#include <string_view>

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
  // A description that is lost gives one setting, of which nothing is known.
  static std::vector<RunResult> read(const std::string& description);
  static RunResult read_latest(const std::string& description);

  // Returns whether the setting has changed. `phase` describes the board now.
  bool update(const Board& board, const PhaseResult& phase, std::optional<double> user_budget_watts);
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
    std::optional<double> user_budget_watts;
    bool has_rails = false;
    std::size_t measured_costs = 0;

    bool operator==(const Key&) const = default;
  };

  std::vector<Key> keys_;
  std::vector<std::string> runs_;  // In JSON, one for each key.
  std::size_t current_ = 0;
};

constexpr std::array<double, 3> kTierSeconds{1, 60, 600};

// In a row of a tier, each sample follows its length, in two bytes. If they hold this, the next two are added.
constexpr std::size_t kLongestLengthPart = 0xFFFF;

struct Segment {
  std::int64_t id = 0;
  std::string boot_id;
  double boot_timestamp_seconds = 0;        // The wall clock less the time since boot, as last seen.
  double first_boot_timestamp_seconds = 0;  // The same before any step of the clock.
  double start_seconds = 0;
  double end_seconds = 0;
  bool stopped = false;         // The daemon was asked to stop, and wrote its last samples.
  std::string description;      // The board and its conditions, as the JSON of a run with one phase.
  bool time_estimated = false;  // See place_in_time().
};

// The boot of a segment whose own row is lost to damage.
constexpr std::string_view kLostBootId = "lost";

// What one commit adds or changes.
struct RecorderBatch {
  Segment segment;
  std::array<std::vector<Sample>, kTierSeconds.size()> samples;  // By tier.
  std::vector<Event> events;                                     // Each replaces the one of its kind and start.
};

// Failures are those of a Database. Reading goes round damage, and only writing fails on it.
class RecorderFile {
 public:
  // Creates the file if there is none.
  explicit RecorderFile(const std::string& state_dir);

  // Returns once it is on the disk. The first call begins a segment. On a low disk samples do not make the file grow,
  // so a batch with samples fails once the free pages are used.
  void commit(const RecorderBatch& batch);
  // Deletes the oldest data that is past the retention. Nothing else deletes.
  void prune(const Retention& retention);
  // Leaves all that was committed in the file itself, and nothing in its log.
  void checkpoint() { database_.checkpoint(); }
  // Returns whether the file was deleted or replaced. The segment then goes on in the file that is there now.
  bool follow_path();
  // Copies what is sound into a new file, and keeps the old one as StateFolder::kDamagedRecorder.
  void repair();
  bool met_damage() const { return database_.met_damage(); }

  // Oldest first.
  std::vector<Segment> segments();
  // The samples between two times of a segment, from that tier where it has them, and from another one elsewhere.
  using Visit = std::function<void(const Sample&)>;
  void for_each_sample(const Segment& segment, std::size_t tier, double from, double to, const Visit& visit);
  // The newest `most` of those that began up to `to`, and are ongoing or were written at `from` or later.
  std::vector<Event> events(const Segment& segment, double from, double to, std::size_t most);
  // From when on nothing of a segment has been deleted for its age. Infinite if it has no samples.
  double kept_from(const Segment& segment);
  // While the result lives, every read sees the file as it is now.
  std::optional<Statement> hold_still();

 private:
  void open();
  void save_segment(const Segment& segment);
  void save_event(std::int64_t segment, Event event, double now_seconds);
  void check_own_segment();
  double room_bytes() const;

  StateFolder folder_;
  Database database_;
  std::optional<Segment> saved_;  // The segment that is being written, as the file has it.
  SampleCodec encoder_{{}};
  std::size_t saved_channels_ = 0;  // How many of the encoder's the file has.
  std::int64_t last_position_ = 0;  // The last that was given to an event.
};

// Whether the board stayed up between two segments.
bool same_boot(const Segment& earlier, const Segment& later);

}  // namespace jetwatt
