// Runs the front end, and keeps what it makes. An entry of the cache is KEY.csoft: the name and the digest of each
// source file, each followed by a zero byte, then one more zero byte and the syntax.

#include <fmt/core.h>

#include <cstdlib>
#include <cstring>
#include <system_error>

#include "modelc/csoft/syntax.hpp"
#include "modelc/engine/cache_directory.hpp"
#include "modelc/engine/child_process.hpp"
#include "modelc/engine/digest.hpp"
#include "modelc/engine/files.hpp"

namespace modelc::csoft {
namespace {

namespace fs = std::filesystem;
using detail::Digest;

constexpr const char* kFrontEnd = "modelc-csoft";
constexpr int kRefusedStatus = 1;

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

fs::path FindFrontEnd(const SourceOptions& options) {
  const std::string named = options.front_end.empty() ? Environment("MODELC_CSOFT") : options.front_end;
  std::vector<std::string> candidates = {named};
  if (named.empty()) {
    // In an installation or a build tree, programs sit in bin/ or in a folder beside it.
    std::error_code ignored;
    const fs::path folder = fs::read_symlink("/proc/self/exe", ignored).parent_path();
    candidates = {folder / kFrontEnd, folder.parent_path() / "bin" / kFrontEnd, kFrontEnd};
  }
  for (const std::string& candidate : candidates) {
    if (const auto found = detail::FindExecutable(candidate)) return *found;
  }
  throw CompilerError({}, fmt::format("'{}', which reads Csoft models, is not found", candidates.back()),
                      "set MODELC_CSOFT to the path of modelc-csoft, which is installed beside the modelc program");
}

std::string ReadModel(const fs::path& file) {
  if (auto text = detail::ReadFile(file)) return *std::move(text);
  std::error_code ignored;
  const char* reason = !fs::exists(file, ignored)        ? "does not exist"
                       : fs::is_directory(file, ignored) ? "is a folder"
                                                         : "cannot be read";
  throw FileError({}, fmt::format("the model '{}' {}", file.string(), reason),
                  "give the path of a C++ file that defines 'void Model(...)'");
}

std::vector<std::string> CommandFor(const fs::path& file, const SourceOptions& options) {
  std::vector<std::string> command = {FindFrontEnd(options)};
  for (const std::string& folder : options.include_directories) command.insert(command.end(), {"-I", folder});
  for (const std::string& definition : options.definitions) command.insert(command.end(), {"-D", definition});
  command.push_back(file.native().starts_with('-') ? "." / file : file);
  return command;
}

/// The headers are known only after a translation, so the entry itself lists them.
std::string KeyOf(const std::vector<std::string>& command, const std::string& model) {
  const fs::path front_end = command.front();
  std::string parts = fmt::format("{} {} {} ", Digest(model), fs::file_size(front_end),
                                  fs::last_write_time(front_end).time_since_epoch().count());
  for (const std::string& word : command) parts += Digest(word);
  for (const char* name : {"CPATH", "CPLUS_INCLUDE_PATH"}) parts += Digest(Environment(name));
  return Digest(parts + fs::current_path().native());
}

std::string EntryOf(const std::string& translation) {
  std::string entry;
  for (const SourceFile& file : ReadSyntax(translation).files) entry += file.name + '\0' + Digest(file.text) + '\0';
  return entry + '\0' + translation;
}

/// The translation in an entry, unless one of its sources has changed.
std::optional<std::string> IfCurrent(std::string_view entry) {
  const auto take = [&] {
    const std::string_view word = entry.substr(0, entry.find('\0'));
    entry.remove_prefix(word.size() + 1);
    return word;
  };
  for (std::string_view name = take(); !name.empty(); name = take()) {
    const auto text = detail::ReadFile(name);
    if (!text || Digest(*text) != take()) return std::nullopt;
  }
  return std::string(entry);
}

std::string RunFrontEnd(std::vector<std::string> command, const fs::path& scratch) {
  const std::string front_end = command.front();
  const fs::path output = scratch / "syntax";
  command.insert(command.end(), {"--output", output});
  detail::Outcome outcome = detail::RunChild(std::move(command), scratch / "log");
  while (outcome.output.ends_with('\n')) outcome.output.pop_back();
  if (outcome.start_error != 0) {
    throw CompilerError({}, fmt::format("'{}' cannot be run: {}", front_end, std::strerror(outcome.start_error)),
                        "set MODELC_CSOFT to the path of a modelc-csoft that was built for this system");
  }
  if (outcome.signal != 0 || outcome.exit_code > kRefusedStatus) {
    const std::string how = outcome.signal != 0 ? strsignal(outcome.signal) : outcome.output;
    throw CompilerError({}, fmt::format("'{}' did not finish: {}", front_end, how),
                        "check that Clang 19's libraries are installed, and that memory and the disk have room");
  }
  if (auto translation = detail::ReadFile(output)) return *std::move(translation);
  throw SourceError({}, outcome.output, "correct the model's source");
}

}  // namespace

std::string Translate(const fs::path& file, const SourceOptions& options) {
  const std::string model = ReadModel(file);
  try {
    std::vector<std::string> command = CommandFor(file, options);
    const std::string key = KeyOf(command, model);
    const fs::path cache = detail::OpenCacheDirectory(options.cache_directory, {});
    const fs::path path = cache / (key + ".csoft");
    if (const auto entry = detail::ReadSealed(path, key)) {
      if (auto translation = IfCurrent(*entry)) return *std::move(translation);
    }
    const detail::TemporaryFolder scratch(cache);
    std::string translation = RunFrontEnd(std::move(command), scratch.Path());
    scratch.Publish(path, detail::Seal(key, EntryOf(translation)));
    return translation;
  } catch (const fs::filesystem_error& error) {
    throw CompilerError({}, fmt::format("the translated model cannot be stored: {}", error.what()),
                        "set MODELC_CACHE_DIR to a folder that you can write to, on a disk with room");
  }
}

}  // namespace modelc::csoft
