#include "cli/ready_models.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/output.hpp"
#include "modelc/engine/files.hpp"
#include "modelc/network/names.hpp"

namespace modelc::cli {
namespace {

namespace fs = std::filesystem;

/// The build tree is laid out as an installation is.
fs::path Folder() {
  std::error_code ignored;
  return (fs::read_symlink("/proc/self/exe", ignored).parent_path() / "../share/modelc/models").lexically_normal();
}

fs::path PathOf(const std::string& name) {
  const std::vector<std::string> names = ReadyModelNames();
  if (std::ranges::count(names, name) > 0) return Folder() / (name + ".cpp");
  ReadyModelFolder();
  throw FileError({}, fmt::format("there is no file or ready model {}", network::Quoted(name)),
                  network::Suggestion(name, std::vector<std::string_view>(names.begin(), names.end())));
}

}  // namespace

fs::path ReadyModelFolder() {
  if (std::error_code ignored; fs::is_directory(Folder(), ignored)) return Folder();
  throw FileError({}, fmt::format("the ready models are not in {}", Folder().string()),
                  "install modelc again, and move an installation only as a whole");
}

std::vector<std::string> ReadyModelNames() {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const fs::directory_entry& file : fs::directory_iterator(Folder(), ignored)) {
    if (file.path().extension() == ".cpp") names.push_back(file.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

std::string FindModel(const std::string& name) {
  std::error_code ignored;
  const bool is_path = name.find_first_of("./") != std::string::npos || fs::is_regular_file(name, ignored);
  return is_path ? name : PathOf(name).string();
}

void ShowReadyModels(const std::string& name) {
  const auto source_of = [](const std::string& each) { return detail::ReadFile(PathOf(each)).value_or("// "); };
  if (!name.empty()) return Print(source_of(name));
  ReadyModelFolder();
  std::vector<std::vector<std::string>> rows = {{"name", "what it learns"}};
  for (const std::string& each : ReadyModelNames()) {
    const std::string source = source_of(each);
    std::string summary = source.substr(0, source.find('\n'));
    rows.push_back({each, summary.erase(0, summary.find_first_not_of("/ "))});
  }
  Print(Aligned(std::move(rows)));
}

}  // namespace modelc::cli
