#include "cli/completion.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace modelc::cli {

std::string CompletionScript(std::span<const CommandWords> commands, std::span<const std::string> models) {
  std::string names;
  std::string cases;
  for (const CommandWords& command : commands) {
    names += command.name + ' ';
    std::string options;
    for (auto [option, type] : command.options) {
      options += option + ' ';
      if (!type.ends_with('}')) continue;
      std::ranges::replace(type, ',', ' ');
      type.pop_back();
      cases += fmt::format("    '{} {} '*) words='{}' ;;\n", command.name, option, type.substr(type.find('{') + 1));
    }
    cases += fmt::format("    '{} '*' -'*) words='{}' ;;\n", command.name, options);
    if (command.takes_model)
      cases += fmt::format("    '{0} {0} '*) words='{1}' files=1 ;;\n", command.name, fmt::join(models, " "));
  }
  return fmt::format(R"script([[ -z ${{ZSH_VERSION-}} ]] || {{ autoload -Uz bashcompinit && bashcompinit; }}
_modelc() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words= files=
  case "${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD - 1]}} $word" in
{}  esac
  ((COMP_CWORD > 1)) || words='{}--help --version'
  COMPREPLY=($(compgen -W "$words" -- "$word"))
  local IFS=$'\n'
  [[ -z $files ]] || COMPREPLY+=($(compgen -f -- "$word"))
}}
complete -o default -o filenames -F _modelc modelc
)script",
                     cases, names);
}

}  // namespace modelc::cli
