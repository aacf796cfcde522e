#include "daemon/analysis/diagnose/host_remedies.hpp"

namespace jetwatt {
namespace {

struct HostRemedyRow {
  HostCause cause;
  HostSign sign;
  const char* in_short;
  const char* general;
  const char* pytorch = nullptr;
  const char* tensorrt = nullptr;
  const char* onnx_runtime = nullptr;
};

// The first row that fits is taken.
constexpr HostRemedyRow kHostRemedies[] = {
    {HostCause::kOneThread, HostSign::kSeveralFullThreads, "start more of them, or move their work to the GPU",
     "cores are free, so give the same work to more threads or processes. Or move it off the CPU: a Jetson decodes "
     "video with `nvv4l2decoder`, and scales and converts images with `nvvidconv` or VPI",
     "raise `num_workers` of the `DataLoader`, and resize and normalise on the GPU"},
    {HostCause::kOneThread, HostSign::kAlternatesWithGpu, "prepare the next input while the GPU works",
     "the thread and the GPU take turns. Prepare the next input on another thread, or start the GPU's work and wait "
     "for its result only after the next input is ready",
     "load with `DataLoader(num_workers=...)`, and keep `.item()` and `.cpu()` out of the loop",
     "enqueue the next input before waiting for the last result",
     "call `run` from two threads, or prepare the inputs on another"},
    {HostCause::kOneThread, HostSign::kAny, "split its work between cores, or move it to the GPU",
     "find its slowest step with `py-spy top` or `perf top -t TID`, and split that between threads, or between "
     "processes in Python. Or move it off the CPU: a Jetson decodes video with `nvv4l2decoder`, and scales and "
     "converts images with `nvvidconv` or VPI. A power mode with a higher CPU clock helps too",
     "load with `DataLoader(num_workers=...)`, resize and normalise on the GPU, and keep `.item()`, `.cpu()` and "
     "`empty_cache()` out of the loop",
     "enqueue the next input before waiting for the last result, and resize and normalise on the GPU",
     "keep inputs and outputs on the GPU with `io_binding()`, and look in the verbose log for nodes that run on the "
     "CPU"},
    {HostCause::kOneAtATime, HostSign::kShortLived, "keep one process running, in place of a new one for each item",
     "each new process or thread pays for its start, and a process loads its libraries and its model again. Keep a few "
     "running, and hand them the items"},
    {HostCause::kOneAtATime, HostSign::kOneAfterAnother,
     "run them side by side, or split each one's work between cores",
     "each fills a core for a second or more, and only then does the next begin. Hand the work on in small pieces, "
     "through a queue, or start several at once"},
    {HostCause::kOneAtATime, HostSign::kAny, "run the stages in separate processes, or hold their lock for less time",
     "the threads share a lock, or each waits for the one before. Python runs one thread at a time: move stages to "
     "`multiprocessing`, or do their work in NumPy, OpenCV or CUDA, which release its lock. In other languages, work "
     "outside the lock, and put queues between the stages",
     "load with `DataLoader(num_workers=...)`, whose workers are processes"},
    {HostCause::kAllCores, HostSign::kAny, "give it more cores, or move work to the GPU",
     "widen any `taskset`, `CPUAffinity=` or `--cpuset-cpus`, and choose a power mode with more cores or a higher CPU "
     "clock with `nvpmodel`. Move decoding and scaling to `nvv4l2decoder`, `nvvidconv` or the GPU. A pool of threads "
     "may only be spinning: try `OMP_NUM_THREADS=1` and `OPENBLAS_NUM_THREADS=1`",
     "resize and normalise on the GPU, and call `torch.set_num_threads(1)`", nullptr,
     "set `session.intra_op.allow_spinning` to 0, and look in the verbose log for nodes that run on the CPU"},
    {HostCause::kCpuContention, HostSign::kAny, "stop them, or give the program cores of its own",
     "stop the other programs, lower their priority with `renice` or `CPUWeight=`, or keep them and this program on "
     "different cores with `taskset` or `CPUAffinity=`"},
    {HostCause::kCpuQuota, HostSign::kAny, "raise the quota",
     "raise or remove the quota: `docker update --cpus`, `CPUQuota=` of the systemd unit or its slice, or the CPU "
     "limit in Kubernetes. Pools of threads use it up early in each period, so set `OMP_NUM_THREADS` to no more than "
     "the quota"},
    {HostCause::kDisk, HostSign::kAny, "keep the files on an NVMe drive, or read and write on another thread",
     "move the files from the SD card or eMMC to an NVMe drive, read ahead and write behind on other threads, use a "
     "few large files in place of many small ones, and keep `fsync` out of the loop",
     "load with `DataLoader(num_workers=...)`, and raise `prefetch_factor`"},
    {HostCause::kSwap, HostSign::kAny, "use less memory",
     "the program does not fit in the memory, which a Jetson's CPU and GPU share. Use a smaller batch or model, stop "
     "the desktop with `systemctl isolate multi-user.target`, and raise any memory limit of its container",
     "use fewer `DataLoader` workers, and fp16 weights", "build with a smaller workspace, and in fp16 or int8",
     "set `gpu_mem_limit`, and `arena_extend_strategy` to `kSameAsRequested`"},
    {HostCause::kWaiting, HostSign::kNoCounts,
     "count its frames, so that jetwatt can tell whether a camera sets the pace",
     "the CPU has time to spare too, so the program waits for its input, a timer or a driver. If a camera sets the "
     "pace, nothing is wrong: send a count for each frame (docs/reference/statsd.md), and jetwatt can tell"},
    {HostCause::kWaiting, HostSign::kAny, "look at what it waits for, and fetch the next input on another thread",
     "the CPU has time to spare too, so the program waits for its input, a timer or a driver. Check the camera's rate "
     "and exposure, the network, and any sleep in the loop. If a step takes longer than a frame, the next frame is "
     "missed: capture on a thread of its own"},
};

}  // namespace

void add_host_remedy(HostDiagnosis& diagnosis, HostSign sign, const std::vector<Framework>& loaded) {
  for (const HostRemedyRow& row : kHostRemedies) {
    if (row.cause != diagnosis.cause || (row.sign != sign && row.sign != HostSign::kAny)) continue;
    diagnosis.short_remedy = row.in_short;
    diagnosis.remedy = remedy_for_frameworks(row.general, {row.pytorch, row.tensorrt, row.onnx_runtime}, loaded);
    return;
  }
}

}  // namespace jetwatt
