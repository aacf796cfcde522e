#include "daemon/analysis/wear/wear_watch.hpp"
#include "daemon/model/event.hpp"
#include "daemon/settings/setting_files.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace jetwatt::testing {

// What jetwatt saves in its state folder and reads again, perhaps damaged.
void fuzz(std::string_view input) {
  std::optional<WearWatch> wear;
  attempt<std::runtime_error>([&] { wear.emplace(input); });
  if (wear) {
    for (int second = 0; second < 200; ++second)
      wear->add({1, 5 - 0.1 * (second / 20 % 2), 1.0 + second / 20 % 2, 0.5, 3000});
    wear->fan();
    wear->supply();
    wear->save();
  }

  std::string event;
  attempt<std::exception>([&] { event = event_json(event_from_json(input)); });
  require(event.empty() || event_json(event_from_json(event)) == event, "an event survives its own text");

  const std::string settings = settings_text(parse_settings(input));
  require(settings_text(parse_settings(settings)) == settings, "settings survive their own text");
}

}  // namespace jetwatt::testing
