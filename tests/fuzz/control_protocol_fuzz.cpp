#include "daemon/service/control_protocol.hpp"
#include "tests/fuzz/fuzz.hpp"
#include "text/input_error.hpp"

namespace jetwatt::testing {

using namespace io;

void fuzz(std::string_view input) {
  round_trip<InputError>(input, decode_request);
  round_trip<InputError>(input, decode_reply);
  attempt<InputError>([&] { validate(decode_request(input).plan); });
}

}  // namespace jetwatt::testing
