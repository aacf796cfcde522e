#pragma once

#include <cstdint>
#include <map>

#include "daemon/config/config.hpp"
#include "daemon/os/threads.hpp"
#include "daemon/store/recorder/recorder_reader.hpp"
#include "daemon/web/http_server.hpp"
#include "daemon/web/page/live_page.hpp"

namespace jetwatt::page {

// What a request's target asks of the live page.
struct PageRoute {
  enum class Kind { kUnknown, kPage, kPresent, kHistory, kScript, kReport };
  static constexpr double kShortestRangeSeconds = 300;
  static constexpr double kLongestRangeSeconds = 30 * 86400;

  Kind kind = Kind::kUnknown;
  double range_seconds = kShortestRangeSeconds;  // Of the page.
  std::int64_t run = 0;                          // Of a report.
};

// "/", "/?range=6h", "/now", "/runs", "/page.js" or "/runs/17". Throws InputError for a bad parameter of a known path.
PageRoute parse_page_route(std::string_view target);

// What the thread needs of the daemon, as copies.
struct PastRequest {
  config::Config config;
  double range_seconds = 0;
  BoardTime time;
  std::optional<RecorderBatch> uncommitted;
};

// What the pages need of the daemon.
struct PageSource {
  const config::Config& config;
  std::function<report::BoardState()> state;
  std::function<std::map<std::string, CountResult>()> counts;
  std::function<Latency()> latency;
  // Called on the thread, since it reads the disk.
  std::vector<Warning> (*stored_warnings)(const config::Config&, const std::optional<LiveRun>&);
  std::function<std::optional<PastRequest>(double range_seconds)> past;  // Empty while the daemon starts.
};

// Serves the live page and the reports. Whatever needs the disk is done on a thread, so a scrape never waits for it.
class PageServer {
 public:
  PageServer(Loop& loop, PageSource source);

  void answer(std::string_view target, const HttpServer::Respond& respond);

 private:
  using Finish = std::function<void(HttpReply drawn)>;

  LivePresent present() const;
  // Starts to read them anew, unless that is under way. Until then, the last ones stand.
  void refresh_stored_warnings();
  void answer_page(double range_seconds, const HttpServer::Respond& respond);
  // Calls `finish` once, from the loop: with what `draw` returned, or else with status 503 and the reason.
  void on_thread(Seconds limit, std::function<HttpReply()> draw, const Finish& finish);

  Loop& loop_;
  PageSource source_;
  WorkQueue queue_;  // Not the state folder's, where a long report would hold up the recorder's writes.
  std::map<std::uint64_t, Timer> deadlines_;  // Of the requests that wait, by their number.
  std::uint64_t requests_ = 0;
  std::vector<Warning> stored_warnings_;
  bool reading_warnings_ = false;
  Timer trim_;
  Lifetime lifetime_;
};

}  // namespace jetwatt::page
