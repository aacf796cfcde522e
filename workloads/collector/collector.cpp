#include "workloads/collector/collector.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "workloads/sample_packet.hpp"

namespace jetwatt::workloads {
namespace {

constexpr std::size_t kMostWaitingProcesses = 4096;

constexpr const char* kLibraryNotLoaded =
    "no process of it loaded the tracing library, so it probably did not use CUDA. If it did, leave out sudo, `env -i` "
    "or `docker run` in the command, and see docs/reference/frameworks.md";

std::string describe_fault(const PacketEntry& entry) {
  switch (entry.fault) {
    case TraceFault::kNoCupti:
      return "it finds no CUPTI that suits the driver. Install CUPTI (on JetPack 6: sudo apt install cuda-cupti-12-6), "
             "or add its folder to LD_LIBRARY_PATH";
    case TraceFault::kNeedsRoot:
      return "CUPTI traces only root's processes here. Use `sudo jetwatt exec --trace --as-root`; a container may also "
             "need --cap-add SYS_ADMIN";
    case TraceFault::kNeedsDevices:
      return "CUPTI needs the devices /dev/nvgpu/*/prof*. Join their group (`sudo adduser $USER debug`, then log in "
             "again), or use `sudo jetwatt exec --trace --as-root`; a container must be given them";
    case TraceFault::kOtherProfiler:
      return "another profiler has CUPTI, such as nsys, ncu, torch.profiler or jax.profiler. Run the program without "
             "it";
    case TraceFault::kTakenOver:
      return "it started a profiler of its own, such as torch.profiler or jax.profiler, which got all records from "
             "then on. Run the program without it";
    case TraceFault::kCuptiFailed:
      return fmt::format("CUPTI gave error {}. Check that CUPTI and the driver are of one CUDA release", entry.track);
    case TraceFault::kNoThread:
      return "it cannot start one more thread. Raise its limits, which `ulimit -a` shows";
  }
  return {};
}

CopyEnd copy_end(PacketMemory memory) {
  switch (memory) {
    case PacketMemory::kPageable:
      return CopyEnd::kPageable;
    case PacketMemory::kPinned:
      return CopyEnd::kPinned;
    case PacketMemory::kDevice:
      return CopyEnd::kGpu;
    case PacketMemory::kManaged:
      return CopyEnd::kManaged;
    default:
      return CopyEnd::kHost;
  }
}

// Takes it from the front of `bytes`.
template <class Value>
std::optional<Value> take_front(std::string_view& bytes) {
  if (bytes.size() < sizeof(Value)) return std::nullopt;
  Value value;
  std::memcpy(&value, bytes.data(), sizeof value);
  bytes.remove_prefix(sizeof value);
  return value;
}

std::string_view name_in(std::string_view packet, const PacketEntry& entry) {
  return packet.substr(std::min<std::size_t>(entry.name_offset, packet.size()), entry.name_length);
}

}  // namespace

void TraceCollector::add(std::string_view packet) {
  std::string_view rest = packet;
  const auto header = take_front<PacketHeader>(rest);
  if (!header || header->format != kPacketFormat) return;
  if (header->pid != 0) library_loaded_ = true;
  digest_.add_lost(header->lost_records);
  waiting_records_.erase(header->pid);
  if (header->waiting_records > 0 && waiting_records_.size() < kMostWaitingProcesses)
    waiting_records_[header->pid] = header->waiting_records;

  std::vector<Call> calls;
  while (const auto entry = take_front<PacketEntry>(rest)) {
    const TraceSpan span{static_cast<double>(entry->start_nanoseconds) / 1e9,
                         static_cast<double>(entry->end_nanoseconds) / 1e9, header->pid, entry->track};
    const auto bytes = static_cast<double>(entry->bytes);
    const std::string_view attached = rest.substr(0, entry->bytes);
    switch (entry->kind) {
      case EntryKind::kKernel:
        digest_.add_kernel(name_in(packet, *entry), span);
        break;
      case EntryKind::kCopy:
        digest_.add_copy(copy_end(entry->from), copy_end(entry->to), bytes, span);
        break;
      case EntryKind::kMemset:
        digest_.add_memset(bytes, span);
        break;
      case EntryKind::kCall:
        calls.push_back({name_in(packet, *entry), span});
        break;
      case EntryKind::kSample:
        if (const auto sample = read_sample(attached)) digest_.add(*sample);
        [[fallthrough]];
      case EntryKind::kText:
        rest.remove_prefix(attached.size());
        break;
      case EntryKind::kFault:
        if (const auto why = describe_fault(*entry); !why.empty() && faults_.insert(entry->fault).second)
          failures_.push_back({.failure = why});
        break;
    }
  }
  add_outer_calls(std::move(calls));
}

// A call of the runtime makes calls of the driver, which are a part of it.
void TraceCollector::add_outer_calls(std::vector<Call> calls) {
  std::ranges::sort(calls, {}, [](const Call& call) {
    return std::tuple(call.span.track, call.span.start_seconds, -call.span.end_seconds);
  });
  const TraceSpan* outer = nullptr;
  for (const auto& [name, span] : calls) {
    if (outer != nullptr && outer->track == span.track && span.end_seconds <= outer->end_seconds) continue;
    digest_.add_call(name, span);
    outer = &span;
  }
}

std::vector<TraceReport> TraceCollector::take(double now_seconds, bool last) {
  if (last) {
    for (const auto& [pid, records] : waiting_records_) digest_.add_lost(records);
    if (!library_loaded_) failures_.push_back({.failure = kLibraryNotLoaded});
  }
  std::vector<TraceReport> reports = std::exchange(failures_, {});
  for (auto& report : digest_.take(now_seconds, last)) reports.push_back(std::move(report));
  return reports;
}

}  // namespace jetwatt::workloads
