#pragma once

// The help, the man page and the bash completion. All come from the table of commands, as docs/reference/commands.md
// does, so they cannot drift apart.

#include "daemon/cli/command.hpp"
#include "daemon/report/terminal/page.hpp"

namespace jetwatt::cli {

// "--duration TIME", or of an operand, "RUN (ID|last|FILE)".
std::string with_value(const Option& option);
// "jetwatt soak [OPTIONS] [PLAN] [-- COMMAND]"
std::string usage(const Command& command);
// The help of one command, or with null the list of commands.
std::string help_text(const Command* command, report::Terminal terminal);
// The error for a word that is no command.
std::string unknown_command(const std::string& word);

std::string man_page();
std::string bash_completion();

}  // namespace jetwatt::cli
