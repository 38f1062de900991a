#include "modelc/export/write_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "modelc/export/literal.hpp"
#include "modelc/export/programs_source.hpp"
#include "modelc/export/release.hpp"
#include "modelc/exported.hpp"
#include "modelc/runtime/distributions/whole_file.hpp"

namespace modelc::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kBanner = "// Exported by modelc ";

constexpr const char* kHeaderLayout = R"({banner}
#pragma once

#include <array>
#include <modelc/{header}>
#include <optional>
#include <string>
#include <vector>

static_assert(modelc::detail::kExportFormat == {format}, "this model was exported by another release of modelc: export it again");

{open}/// Use each from one thread at a time.
class {class} {{
 public:
  struct Inputs {{
{inputs}  }};
  struct Posteriors {{
{posteriors}  }};

  /// Those that it was exported with. The algorithm, `lanes` and `fuse` cannot be changed.
  static modelc::EngineOptions Options();
  explicit {class}(const modelc::EngineOptions& options = Options(), modelc::Location where = std::source_location::current());

  Posteriors Infer(const Inputs& inputs, modelc::Location where = std::source_location::current());
  /// Of the last of the posteriors.
  const modelc::InferenceReport& Report() const;

 private:
  modelc::detail::{holder} model_;
}};
{close})";

// The programs come before any #include, whose macros might rewrite the names that they take from the model.
constexpr const char* kSourceLayout = R"({banner}
{programs}
#include "{own_header}"

namespace {{
namespace programs {{

constexpr char kModel[] =
    {model};
constexpr char kRooms[] =
    {rooms};
constexpr ::modelc::detail::LinkedProgram kPrograms[] = {{
{table}}};
constexpr ::modelc::detail::Linked kLinked{{
    "{name}", "{release}", {{kModel, sizeof kModel - 1}}, {{kRooms, sizeof kRooms - 1}}, kPrograms,
    ::modelc::Algorithm{{{algorithm}}}, MODELC_LANES, {fuse}}};

}}  // namespace programs
}}  // namespace

modelc::EngineOptions {name}::Options() {{
  modelc::EngineOptions options;
  options.algorithm = programs::kLinked.algorithm;
{options}  return options;
}}

{name}::{class}(const modelc::EngineOptions& options, modelc::Location where) : model_(programs::kLinked, options, where) {{}}

{name}::Posteriors {name}::Infer(const Inputs& inputs, modelc::Location where) {{
  Posteriors posteriors;
  {body}
  return posteriors;
}}

const modelc::InferenceReport& {name}::Report() const {{ return model_.Report(); }}
)";

std::string Declarations(const std::vector<Field>& fields) {
  std::string text;
  for (const Field& field : fields) text += fmt::format("    {} {}{{{}}};\n", field.type, field.name, field.initial);
  return text;
}

std::string Assignments(const EngineOptions& options) {
  const auto real = [](double value) { return std::isinf(value) ? "__builtin_inf()" : fmt::format("{:#}", value); };
  return fmt::format(
      "  options.tolerance = {};\n  options.max_sweeps = {};\n  options.sweeps = {};\n  options.seed = {}U;\n"
      "  options.chains = {};\n  options.effective_samples = {};\n  options.memory_budget = {};\n",
      real(options.tolerance), options.max_sweeps, options.sweeps, options.seed, options.chains,
      real(options.effective_samples), options.memory_budget);
}

/// Above all, the source of the model itself must survive a slip in the path.
void RequireReplaceable(const std::string& file, Location where) {
  std::error_code unknown;
  if (!fs::is_regular_file(file, unknown)) return;
  const std::string bytes = dist::ReadWholeFile(file, where);
  if (bytes.empty() || bytes.starts_with(kBanner)) return;
  throw ExportError(where, fmt::format("'{}' exists, and is no exported model", file),
                    "export to another path, or remove the file");
}

}  // namespace

void WriteFiles(const std::string& path, const Interface& interface, std::string_view model,
                const Repertoire& repertoire, Location where) {
  CheckNames(interface, where);
  const std::string stem = fs::path(path).filename();
  if (stem.empty() || std::ranges::any_of(stem, [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; })) {
    throw ExportError(where, fmt::format("'{}' does not end in a name that an #include can hold", path),
                      "give a path with no extension, such as 'generated/ratings'");
  }
  if (repertoire.programs.empty()) {
    throw ExportError(where, "nothing random is inferred, so there is nothing to export",
                      "ask for the posterior of a random variable");
  }
  for (const char* extension : {".hpp", ".cpp"}) RequireReplaceable(path + extension, where);

  const std::size_t split = interface.name.rfind("::");
  const std::string space = split == std::string::npos ? "" : interface.name.substr(0, split);
  const std::string own_name = interface.name.substr(space.empty() ? 0 : split + 2);
  const std::string banner = fmt::format("{}{}. Do not edit: export the model again.", kBanner, Release());
  const std::string header = fmt::format(
      kHeaderLayout, fmt::arg("banner", banner), fmt::arg("header", interface.header),
      fmt::arg("format", kExportFormat), fmt::arg("open", space.empty() ? "" : "namespace " + space + " {\n\n"),
      fmt::arg("close", space.empty() ? "" : "\n}  // namespace " + space + "\n"), fmt::arg("class", own_name),
      fmt::arg("inputs", Declarations(interface.inputs)), fmt::arg("posteriors", Declarations(interface.posteriors)),
      fmt::arg("holder", interface.holder));
  const EngineOptions& options = repertoire.options;
  const std::string source =
      fmt::format(kSourceLayout, fmt::arg("banner", banner), fmt::arg("programs", ProgramsSource(repertoire)),
                  fmt::arg("own_header", stem + ".hpp"), fmt::arg("model", Literal(model)),
                  fmt::arg("rooms", Literal(SaveRooms(repertoire.rooms))), fmt::arg("table", ProgramsTable(repertoire)),
                  fmt::arg("name", interface.name), fmt::arg("class", own_name), fmt::arg("release", Release()),
                  fmt::arg("algorithm", static_cast<int>(options.algorithm)), fmt::arg("fuse", options.fuse),
                  fmt::arg("options", Assignments(options)), fmt::arg("body", fmt::join(interface.body, "\n  ")));

  std::error_code reported_by_the_write;
  fs::create_directories(fs::path(path).parent_path(), reported_by_the_write);
  dist::ReplaceFile(path + ".cpp", source, where);
  dist::ReplaceFile(path + ".hpp", header, where);
}

}  // namespace modelc::detail
