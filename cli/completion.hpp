#pragma once

// The script that `modelc completion` prints.

#include <span>
#include <string>
#include <utility>
#include <vector>

namespace modelc::cli {

struct CommandWords {
  std::string name;
  bool takes_model = false;
  /// Each with the text that --help has for its value, in which any choices stand in braces.
  std::vector<std::pair<std::string, std::string>> options = {};  // NOLINT(readability-redundant-member-init)
};

/// For bash, and for zsh through its emulation of bash. It offers files where it has no words to offer.
std::string CompletionScript(std::span<const CommandWords> commands, std::span<const std::string> models);

}  // namespace modelc::cli
