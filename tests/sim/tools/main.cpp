// jetwatt-sim-tools ROOT TOOL [ARGUMENT...]: what nvpmodel and jetson_clocks in a simulated board's root start.

#include <cstdio>

#include "tests/sim/tools/tools.hpp"

int main(int argc, char** argv) {
  using namespace jetwatt::sim;
  const std::string tool = argc > 2 ? argv[2] : "";
  if (tool == "nvpmodel") return nvpmodel(BoardAccess(argv[1]), {argv + 3, argv + argc});
  if (tool == "jetson_clocks") return jetson_clocks(BoardAccess(argv[1]), {argv + 3, argv + argc});
  std::fputs("jetwatt-sim-tools is a part of the simulator. Use: jetwatt-sim -- nvpmodel -q\n", stderr);
  return 2;
}
