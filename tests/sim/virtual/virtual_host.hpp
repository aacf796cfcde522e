#pragma once

#include <deque>
#include <functional>

#include "daemon/run/run.hpp"
#include "tests/sim/virtual/virtual_sensors.hpp"
#include "workloads/pacer.hpp"

namespace jetwatt::sim {

// Runs plans on a simulated board in virtual time. The board keeps its heat from one run to the next.
class VirtualHost : private RunHost, private SettingControl {
 public:
  explicit VirtualHost(const Parameters& parameters, PowerSensor sensor = PowerSensor::kRails);

  RunResult run(const Plan& plan, const RunSettings& settings = {});
  Instant now() const { return Instant(Seconds(machine_.now_seconds())); }

  // All are optional. The first is called after each pass of the sensors, and the last may change what is written.
  std::function<void(Run&)> on_pass;
  std::function<void(const Sample&)> on_sample;
  std::function<void(ClockCaps&)> on_caps;

  // The user's program: it starts up, and then does its frames one at a time and counts each.
  struct Program {
    int frames = 300;
    double start_up_seconds = 1;
    Items counts{{"frame", 1}};  // For each frame.
    int exit_status = 0;
    Frame frame;
  } program;

  const Board& board() const { return sensors_.board(); }
  VirtualNvml& nvml() { return sensors_.nvml; }
  // As another program would.
  void set_caps(const ClockCaps& caps) { machine_.set_caps(caps.cpu_hertz, caps.gpu_hertz, caps.emc_hertz); }
  bool restored_under_work() const { return restored_under_work_; }
  // The mode that was in force at each start of the program.
  const std::vector<int>& program_starts() const { return program_starts_; }

 private:
  // Takes the steps of workloads::sustain(), which cannot be used here because it blocks.
  struct Worker {
    workloads::Load load;
    bool started = false;
    std::optional<double> product_seconds;  // Empty unless it is ready.
    double duty = 1;
    double wake_seconds = 0;
    double reported_seconds = 0;
    int in_flight = 0;
    workloads::Pacer pacer;
    workloads::Progress totals;
  };

  void start_worker(std::size_t slot, const workloads::Load& load) override;
  void tell_workers(const workloads::Command& command) override;
  void kill_workers() override;
  void tell_program(ProgramOrder order) override { orders_.push_back(order); }
  SettingControl* setting_control() override { return this; }
  void enter(const BoardSetting& setting) override;
  std::optional<std::string> restore() override;
  void record(const Sample& sample, const PhaseResult& loads) override;
  void checkpoint(const RunResult&) override {}
  void finish(const RunResult& result) override { result_ = result; }

  void attend(Run& run);
  void obey(Run& run, ProgramOrder order);
  void take_frame(Run& run);
  void end_program(Run& run, int status);
  workloads::Report set_up(std::size_t slot);
  void feed(std::size_t slot);
  void take(Run& run, const Finished& finished);

  Machine machine_;
  VirtualSensors sensors_;
  double next_pass_seconds_;
  std::vector<Worker> workers_;
  std::deque<ProgramOrder> orders_;
  std::vector<int> program_starts_;
  std::optional<double> first_frame_seconds_;  // While the program starts up.
  int frames_left_ = 0;
  std::optional<std::pair<int, ClockLimits>> saved_;
  bool restored_under_work_ = false;
  std::size_t exits_ = 0;
  std::optional<RunResult> result_;
};

}  // namespace jetwatt::sim
