#include "tests/fuzz/fuzz.hpp"
#include "workloads/counter_protocol.hpp"
#include "workloads/protocol.hpp"

namespace jetwatt::testing {

void fuzz(std::string_view input) {
  round_trip<std::runtime_error>(input, workloads::decode_command);
  round_trip<std::runtime_error>(input, workloads::decode_report);
  round_trip<std::runtime_error>(input, workloads::decode_counter_report);
}

}  // namespace jetwatt::testing
