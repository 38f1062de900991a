#include "cli/export_command.hpp"

#include <cctype>
#include <filesystem>
#include <utility>

#include "cli/output_file.hpp"
#include "cli/progress.hpp"
#include "modelc/export/export_csoft.hpp"

namespace modelc::cli {
namespace {

namespace fs = std::filesystem;

/// Of both files, with no extension.
fs::path PathOf(const ExportRequest& request) {
  if (request.output.empty()) return fs::path(request.file).stem() += "_model";
  fs::path path = request.output;
  return path.extension() == ".cpp" || path.extension() == ".hpp" ? path.replace_extension() : path;
}

std::string CamelCase(const std::string& text) {
  std::string name;
  bool starts_word = true;
  for (const unsigned char c : text) {
    const bool letter = std::isalnum(c) != 0;
    if (letter) name += static_cast<char>(starts_word ? std::toupper(c) : c);
    starts_word = !letter;
  }
  return name.empty() || std::isdigit(name[0]) != 0 ? "Model" + name : name;
}

std::string ForMake(const fs::path& file) {
  std::string escaped;
  for (const char c : fs::absolute(file).string()) {
    if (c == ' ' || c == '#') escaped += '\\';
    escaped.append(c == '$' ? 2 : 1, c);
  }
  return escaped;
}

void WriteDepfile(const ExportRequest& request, const csoft::Program& program) {
  std::string rule = ForMake(PathOf(request) += ".cpp") + ":";
  for (const std::string& file : program.Files()) rule += " " + ForMake(file);
  WriteFile(request.depfile, rule + "\n");
}

}  // namespace

int ExportModel(const ExportRequest& request) {
  return WithModel(request, [&](csoft::Program& program) {
    if (!request.depfile.empty() && fs::exists(request.depfile))
      CheckOutput(request, program, "--depfile", request.depfile);
    csoft::Inputs example = request.data_files.empty() ? MakeUpData(request, program) : ReadData(request, program);
    ShowProgress("exporting");
    const fs::path path = PathOf(request);
    const std::string name = request.class_name.empty() ? CamelCase(path.filename()) : request.class_name;
    csoft::Export(csoft::Translate(request.file, request.source), std::move(example), request.engine,
                  {.name = name, .path = path, .states = request.states});
    if (!request.depfile.empty()) WriteDepfile(request, program);
  });
}

}  // namespace modelc::cli
