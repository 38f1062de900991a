#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace modelc::detail {

/// The executable file that `name` stands for: itself if it holds a slash, and else the first on the PATH.
std::optional<std::filesystem::path> FindExecutable(const std::string& name);

/// How a child process ended.
struct Outcome {
  int start_error = 0;  ///< The errno if it never ran.
  int signal = 0;       ///< The signal that killed it, if one did.
  int exit_code = 0;    ///< Also zero where the host program discards its children's statuses.
  std::string output;   ///< Standard output and standard error together.
};

/// Runs the executable `command[0]`, with no shell and no input, and waits for it. Its output passes through `log`.
/// If `most_seconds` is above zero, the child is killed once it has used that much processor time.
Outcome RunChild(std::vector<std::string> command, const std::filesystem::path& log, int most_seconds = 0);

}  // namespace modelc::detail
