#include <cmath>

#include "daemon/config/check_text.hpp"
#include "daemon/config/moment.hpp"
#include "daemon/config/plan_file.hpp"
#include "daemon/config/quantity.hpp"
#include "daemon/model/tally.hpp"
#include "tests/fuzz/fuzz.hpp"
#include "text/input_error.hpp"

namespace jetwatt::testing {

using namespace config;

void fuzz(std::string_view input) {
  for (const auto parser :
       {parse_seconds, parse_watts, parse_celsius, parse_operations, parse_rate, parse_volts, parse_ambient,
        parse_percent, parse_bytes, parse_joules, parse_per_second, parse_watt_hours}) {
    attempt<InputError>([&] { require(std::isfinite(parser(input)), "a quantity is finite"); });
  }
  attempt<InputError>([&] { require(std::isfinite(parse_moment(input, 1.8e9)), "a moment is finite"); });
  attempt<InputError>([&] { require(std::isfinite(parse_end(input, 1.8e9, 1.8e9 - 600)), "an end is finite"); });
  attempt<InputError>([&] {
    const Check check = parse_check_option(input);
    require(std::isfinite(check.limit), "a check's limit is finite");
    require(check.item.empty() || is_item_name(check.item), "a check's item has a name that a program can send");
  });
  attempt<InputError>([&] { parse_switch(input); });
  attempt<InputError>([&] { parse_hold(input); });
  attempt<InputError>([&] { parse_gpus(input); });
  attempt<InputError>([&] { parse_endpoint(input); });
  attempt<InputError>([&] {
    const auto shape = parse_size(input).shape;
    for (const auto extent : {shape.m, shape.n, shape.k}) {
      require(extent >= 1 && extent <= workloads::kLargestDimension, "a size is within its limits");
    }
  });
}

}  // namespace jetwatt::testing
