#include "cli/output_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "cli/progress.hpp"
#include "modelc/runtime/distributions/whole_file.hpp"

namespace modelc::cli {

namespace fs = std::filesystem;

std::string WholePath(const std::string& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

void RequireWritable(const char* option, const std::string& path, std::span<const std::string> inputs) {
  const auto fail = [&](const std::string& why, const char* what) {
    throw FileError({}, fmt::format("cannot write {}: {}", path, why), fmt::format("give {} {}", option, what));
  };
  std::error_code ignored;
  for (const std::string& input : inputs) {
    if (fs::equivalent(input, path, ignored)) fail("it is an input of this run", "another name");
  }
  if (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored))
    fail("it is not a regular file", "the name of a file, or leave it out");
  if (access(fs::path(WholePath(path)).parent_path().c_str(), W_OK) != 0)
    fail(std::generic_category().message(errno), "a path in a folder that you can write to");
}

void WriteFile(const std::string& path, std::string_view bytes) {
  const Uninterrupted scope;
  dist::ReplaceFile(path, bytes, {});
}

}  // namespace modelc::cli
