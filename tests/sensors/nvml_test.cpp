#include <dlfcn.h>

#include "tests/sensors/fake_nvml.hpp"
#include "tests/sensors/source_fixture.hpp"

namespace jetwatt::testing {
namespace {

constexpr int kNotSupported = 3;
constexpr int kNoPermission = 4;
constexpr int kDriverNotLoaded = 9;
constexpr int kGpuIsLost = 15;

// The library stays loaded, so that its state outlives the source's own dlclose.
FakeNvml& fresh_fake() {
  static void* const library = dlopen(FAKE_NVML, RTLD_NOW);
  if (library == nullptr) throw std::runtime_error("cannot load " FAKE_NVML);
  FakeNvml& fake = *static_cast<FakeNvml*>(dlsym(library, "fake_nvml"));
  fake = {.gpus = {FakeGpu{.milliwatts = 650'500, .millijoules = 9'000'000'500}, FakeGpu{.milliwatts = 70'000}}};
  return fake;
}

struct Nvml : SourceTest {
  Nvml() : SourceTest("nvml") {
    options.nvml = true;
    options.nvml_library = FAKE_NVML;
  }
  FakeNvml& fake = fresh_fake();
};

TEST_F(Nvml, IsListedLastAndOnlyWhenAskedFor) {
  EXPECT_EQ(names(sensors::all_sources(options)), (Strings{"identity", "rails", "thermal", "clocks", "mode",
                                                           "overcurrent", "cooling", "engines", "activity", "nvml"}));
  EXPECT_EQ(sensors::all_sources({}).back().name, "activity");
}

TEST_F(Nvml, OneGpuIsTheModule) {
  const auto readings = read();
  const auto power = present(readings.power);
  EXPECT_TRUE(up);
  EXPECT_TRUE(readings.problems.empty());
  EXPECT_EQ(power.input_rail, "GPU0");
  EXPECT_EQ(power.module_watts, 650.5);
  EXPECT_EQ(power.rails.at(0).joules, 9'000'000.5);
  EXPECT_EQ(power.driver_limit_watts, 700);
  EXPECT_FALSE(power.unmetered_watts);
  EXPECT_EQ(readings.zones.at(0).celsius, 61);
  EXPECT_EQ(readings.zones.at(0).throttle_celsius, 89);
  EXPECT_EQ(readings.clocks.at(0).hertz, 1.41e9);
  EXPECT_EQ(readings.clocks.at(0).max_hertz, 1.98e9);
  EXPECT_EQ(readings.gpus.at(0).name, "Fake GPU");
  EXPECT_EQ(readings.gpus.at(0).power_capped, false);
  EXPECT_EQ(readings.gpus.at(0).thermally_slowed, false);
}

TEST_F(Nvml, ThePowerCapsFlagCountsOnlyNearTheLimit) {
  fake.gpus[0].reasons = 0x04;
  for (const unsigned watts : {412U, 461U, 627U, 684U, 705U}) {
    fake.gpus[0].milliwatts = watts * 1000;
    EXPECT_EQ(read().gpus.at(0).power_capped, watts >= 684) << watts;
  }
  fake.gpus[0].milliwatts = 412'000;
  fake.gpus[0].power_result = kGpuIsLost;
  EXPECT_EQ(read().gpus.at(0).power_capped, true);
}

TEST_F(Nvml, AThermalFlagCountsOnlyNearItsOwnLimit) {
  const auto slowed = [&](unsigned long long reasons, unsigned celsius, unsigned memory_celsius) {
    fake.gpus[0].reasons = reasons;
    fake.gpus[0].celsius = celsius;
    fake.gpus[0].memory_celsius = memory_celsius;
    return present(read().gpus.at(0).thermally_slowed);
  };
  EXPECT_FALSE(slowed(0x60, 65, 46));
  EXPECT_FALSE(slowed(0, 88, 95));
  EXPECT_TRUE(slowed(0x20, 83, 46));
  EXPECT_FALSE(slowed(0x40, 83, 46));
  EXPECT_TRUE(slowed(0x40, 88, 46));
  EXPECT_TRUE(slowed(0x20, 65, 93));
  EXPECT_FALSE(slowed(0x40, 65, 93));
  EXPECT_FALSE(slowed(0x20, 65, 0));
}

TEST_F(Nvml, AGpuIsJudgedByTheThresholdsThatItHas) {
  fake.gpus[0].reasons = 0x20;
  fake.gpus[0].threshold_celsius = {98, 95, 0, 93, 0, 83};
  EXPECT_EQ(read().gpus.at(0).thermally_slowed, false);
  fake.gpus[0].celsius = 83;
  const auto hot = read(3s);
  EXPECT_EQ(hot.gpus.at(0).thermally_slowed, true);
  EXPECT_EQ(hot.zones.at(0).throttle_celsius, 95);
  EXPECT_TRUE(hot.problems.empty());

  fake.gpus[0].celsius = 61;
  fake.gpus[0].threshold_celsius = {};
  EXPECT_EQ(read(3s).gpus.at(0).thermally_slowed, true);
}

TEST_F(Nvml, ThePowerAddsUpToTheEnergyCounter) {
  // The mean of the last 4 s of readings that swing by 6 % around 547.9 W.
  const auto watts_after = [&](std::chrono::milliseconds period, int reads, unsigned long long counted_milliwatts) {
    double sum = 0;
    for (int i = 0; i < reads; ++i) {
      fake.gpus[0].milliwatts = i / 4 % 2 == 0 ? 515'000 : 580'800;
      fake.gpus[0].millijoules += counted_milliwatts * static_cast<unsigned long long>(period.count()) / 1000;
      const double watts = present(present(read(period).power).module_watts);
      if (i >= reads - 40) sum += watts;
    }
    return sum / 40;
  };
  EXPECT_NEAR(watts_after(100ms, 80, 561'800), 561.8, 2.5);
  EXPECT_NEAR(watts_after(100ms, 80, 535'000), 535, 2.5);
  // It stops, runs at a rate that cannot be right, or is read too seldom.
  EXPECT_NEAR(watts_after(100ms, 80, 0), 547.9, 1e-6);
  EXPECT_NEAR(watts_after(100ms, 80, 330'000), 547.9, 1e-6);
  EXPECT_NEAR(watts_after(200ms, 80, 561'800), 547.9, 1e-6);
}

TEST_F(Nvml, ACoarseCounterLeavesTheReadingsAlone) {
  const unsigned long long first = fake.gpus[0].millijoules;
  for (const unsigned long long step_milliseconds : {240, 300, 700}) {
    for (unsigned long long milliseconds = 0; milliseconds < 8400; milliseconds += 100) {
      fake.gpus[0].millijoules = first + milliseconds / step_milliseconds * step_milliseconds * 6505 / 10;
      EXPECT_NEAR(present(present(read(100ms).power).module_watts), 650.5, 0.1) << step_milliseconds;
    }
  }
}

TEST_F(Nvml, AStepOfTheCounterThatIsReadLateIsNoPeak) {
  const unsigned long long first = fake.gpus[0].millijoules;
  for (unsigned long long step = 0; step < 100; ++step) {
    fake.gpus[0].millijoules = first + 65'050 * (step > 20 && step % 3 == 0 ? step - 1 : step);
    EXPECT_NEAR(present(present(read(100ms).power).module_watts), 650.5, 6.51) << step;
  }
}

TEST_F(Nvml, GivesLoadAndProcesses) {
  EXPECT_EQ(read().gpus.at(0).compute_processes, 0);
  fake.gpus[0].processes = 3;
  const auto gpu = read(1s).gpus.at(0);
  EXPECT_EQ(gpu.compute_processes, 3);
  EXPECT_EQ(gpu.load_ratio, 0.85);
}

TEST_F(Nvml, AProcessThatComputesAndDrawsCountsOnce) {
  BoardTree(root).put("proc/101", "comm", "my\x1b detector");
  fake.gpus[0].processes = 2;
  fake.gpus[0].graphics_processes = 3;
  fake.gpus[0].bytes_of_each_process = 5'000'000'000;
  const auto memory = present(read().gpu_memory);
  EXPECT_EQ(memory.used_bytes, 15e9);
  EXPECT_EQ(names(memory.processes), (Strings{"", "my? detector", ""}));

  fake.gpus[0].bytes_of_each_process = ~0ULL;  // NVML's "not available".
  const auto unsized = present(read(1s).gpu_memory);
  EXPECT_FALSE(unsized.used_bytes || unsized.processes.at(2).bytes);

  fake.gpus[0].processes = 513;
  const auto crowded = read(1s);
  EXPECT_FALSE(crowded.gpu_memory);
  EXPECT_TRUE(reports(crowded, "RunningProcesses", "NVML error 7"));
}

TEST_F(Nvml, OnAJetsonItGivesLoadButNoPower) {
  thor(root);
  const auto readings = read();
  EXPECT_TRUE(up);
  EXPECT_EQ(readings.gpus.at(0).load_ratio, 0.85);
  EXPECT_FALSE(readings.power);
  EXPECT_TRUE(readings.zones.empty());
}

TEST_F(Nvml, IsNotStartedOnOrin) {
  agx_orin(root);
  EXPECT_TRUE(read().problems.empty());
  EXPECT_EQ(fake.inits, 0);
}

// The GPU is suspended 5 s after the last call or work, and any call wakes it.
struct ThorNvml : Nvml {
  ThorNvml() {
    fake.gpus[0].load_percent = 0;
    board.put(board.gpu_clock, "cur_freq", 315000000);
    set_suspended(true);
  }
  void set_suspended(bool now_suspended) {
    suspended = now_suspended;
    board.put(board.gpu + "/power", "runtime_status", suspended ? "suspended" : "active");
  }
  // Returns the load that the last read gave.
  std::optional<double> sample_for(std::chrono::milliseconds time) {
    std::optional<double> load;
    for (; time > 0ms; time -= 200ms) {
      const int before = fake.inits + fake.questions;
      load = read(200ms).gpus.at(0).load_ratio;
      const bool called = fake.inits + fake.questions != before;
      wakes += called && suspended ? 1 : 0;
      quiet = called || fake.gpus[0].load_percent > 0 ? 0ms : quiet + 200ms;
      if (called || quiet >= 5s) set_suspended(!called);
    }
    return load;
  }

  Board board = thor(root);
  bool suspended = false;
  std::chrono::milliseconds quiet = 0ms;
  int wakes = 0;
};

TEST_F(ThorNvml, TheGpuSleepsBetweenLoadsAndIsNeverWoken) {
  EXPECT_EQ(sample_for(70s), 0);
  EXPECT_TRUE(up);
  EXPECT_EQ(fake.inits, 0);
  for (const unsigned percent : {50U, 75U}) {
    fake.gpus[0].load_percent = 100;
    set_suspended(false);
    EXPECT_EQ(sample_for(200ms), 1);
    fake.gpus[0].load_percent = percent;
    EXPECT_EQ(sample_for(1s), percent / 100.0);
    fake.gpus[0].load_percent = 0;
    EXPECT_EQ(sample_for(13s), 0);
    EXPECT_TRUE(suspended);
  }
  EXPECT_EQ(wakes, 0);
}

TEST_F(ThorNvml, WorkThatArrivesBeforeItSleepsIsSeenByItsClock) {
  set_suspended(false);
  EXPECT_EQ(sample_for(2s), 0);
  fake.gpus[0].load_percent = 100;
  board.put(board.gpu_clock, "cur_freq", 1386000000);
  EXPECT_EQ(sample_for(200ms), 1);
}

TEST_F(ThorNvml, WorkAtAClockThatDoesNotRiseIsSeenByItsCurrent) {
  board.put(board.rails, "curr1_input", 120);
  set_suspended(false);
  EXPECT_EQ(sample_for(1s), 0);
  fake.gpus[0].load_percent = 50;
  board.put(board.rails, "curr1_input", 140);
  EXPECT_EQ(sample_for(400ms), 0);
  board.put(board.rails, "curr1_input", 300);
  EXPECT_EQ(sample_for(200ms), 0.5);
}

TEST_F(ThorNvml, FindsThePciDeviceAboveTheClocksOwn) {
  board.devfreq(board.gpu + "/gpu-gpc-0", "gpu-gpc-0", {1}, {1, 1, 1});
  board.put(board.gpu + "/gpu-gpc-0/power", "runtime_status", "unsupported");
  EXPECT_EQ(sample_for(1s), 0);
  EXPECT_EQ(fake.inits, 0);
}

TEST_F(Nvml, EnergyIsReadOnceASecond) {
  int with_energy = 0;
  for (int i = 0; i < 15; ++i) with_energy += present(read().power).rails.at(0).joules ? 1 : 0;
  EXPECT_EQ(with_energy, 3);
}

TEST_F(Nvml, FurtherGpusAddUpWhileAllAnswer) {
  fake.count = 2;
  fake.gpus[1].reasons = 0xC0;
  fake.gpus[1].celsius = 89;
  const auto both = read();
  EXPECT_EQ(present(both.power).module_watts, 720.5);
  EXPECT_EQ(present(both.power).driver_limit_watts, 1400);
  EXPECT_EQ(names(both.zones), (Strings{"gpu", "gpu1"}));
  EXPECT_EQ(both.gpus.at(1).thermally_slowed, true);
  EXPECT_EQ(both.gpus.at(1).power_brake, true);

  fake.gpus[1].result = kGpuIsLost;
  const auto one = read();
  EXPECT_TRUE(up);
  EXPECT_FALSE(present(one.power).module_watts);
  EXPECT_TRUE(reports(one, "nvmlDeviceGetPowerUsage(GPU1)", "reset the GPU"));
}

TEST_F(Nvml, AGpuThatIsKeptFromUsIsNoPartOfTheTotal) {
  fake.count = 2;
  fake.gpus[0].handle_result = kNoPermission;
  const auto power = present(read().power);
  EXPECT_EQ(names(power.rails), Strings{"GPU1"});
  EXPECT_EQ(power.module_watts, 70);
}

TEST_F(Nvml, NotSupportedIsAbsent) {
  fake.gpus[0].power_result = kNotSupported;
  const auto readings = read();
  EXPECT_TRUE(up);
  EXPECT_FALSE(readings.power);
  EXPECT_TRUE(readings.problems.empty());
}

TEST_F(Nvml, ALibraryThatSupportsNothingIsLetGoForGood) {
  fake.gpus[0].result = kNotSupported;
  EXPECT_TRUE(read().gpus.empty());
  EXPECT_EQ(fake.shutdowns, 1);
  const int asked = fake.questions;
  EXPECT_TRUE(read(1h).problems.empty());
  EXPECT_FALSE(up);
  EXPECT_EQ(fake.questions, asked);
  EXPECT_EQ(fake.inits, 1);
}

TEST_F(Nvml, ALateDriverIsTriedRarely) {
  fake.init_result = kDriverNotLoaded;
  read();
  EXPECT_TRUE(reports(read(30s), "nvmlInit_v2", "Driver Not Loaded"));
  EXPECT_EQ(fake.inits, 1);
  fake.init_result = 0;
  read(30s);
  EXPECT_TRUE(up);
}

TEST_F(Nvml, NoLibraryIsOneProblem) {
  options.nvml_library = root / "libnvidia-ml.so.1";
  EXPECT_EQ(read().problems.size(), 1);
  EXPECT_FALSE(up);
}

TEST_F(Nvml, NothingIsCalledWhileAnEarlierCallHangs) {
  const sensors::ReadWatch::Claim earlier(*watch, options.nvml_library);
  EXPECT_TRUE(reports(read(), "fake_nvml", "has not returned"));
  EXPECT_EQ(fake.inits, 0);
}

}  // namespace
}  // namespace jetwatt::testing
