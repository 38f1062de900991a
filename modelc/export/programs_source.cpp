// The headers of generated code are written into the source, inside an unnamed namespace. The library has its own
// copies of their inline functions, compiled with other flags, which the linker must never take for the same.

#include "modelc/export/programs_source.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "modelc/engine/digest.hpp"
#include "modelc/engine/embedded_headers.hpp"

namespace modelc::detail {
namespace {

constexpr const char* kLayout = R"(#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__
#error "an exported model needs infinities: compile this file with -fno-fast-math"
#endif

{lanes}
#ifdef __clang__
#pragma clang diagnostic ignored "-Weverything"
#else
{ignored}#endif

namespace {{
namespace programs {{
{headers}{programs}
}}  // namespace programs
}}  // namespace
)";

/// One of kExportedLanes. Clang is fastest with two registers, but GCC takes a pack apart unless it fits in one.
constexpr const char* kChooseLanes = R"(#if defined(__AVX512F__)
#define MODELC_REGISTER_LANES 8
#elif defined(__AVX__)
#define MODELC_REGISTER_LANES 4
#else
#define MODELC_REGISTER_LANES 2
#endif
#ifdef __clang__
#define MODELC_LANES (2 * MODELC_REGISTER_LANES)
#else
#define MODELC_LANES MODELC_REGISTER_LANES
#endif
)";

/// GCC cannot be told to ignore all warnings.
constexpr std::array kWarningsOfGcc{"attributes",
                                    "conversion",
                                    "double-promotion",
                                    "float-conversion",
                                    "float-equal",
                                    "maybe-uninitialized",
                                    "missing-field-initializers",
                                    "overlength-strings",
                                    "parentheses",
                                    "psabi",
                                    "shadow",
                                    "sign-conversion",
                                    "unused-but-set-parameter",
                                    "unused-but-set-variable",
                                    "unused-function",
                                    "unused-local-typedefs",
                                    "unused-parameter",
                                    "unused-variable"};

/// Moves what programs include, and the macros that they define for it, into one text.
class Flattener {
 public:
  /// Returns the rest of the text, with its entry point no longer exported.
  std::string Strip(std::string_view text, bool program) {
    constexpr std::string_view kInclude = "#include \"";
    std::string rest;
    while (!text.empty()) {
      const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
      text.remove_prefix(line.size());
      if (line.starts_with(kInclude)) {
        Include(line.substr(kInclude.size(), line.find('"', kInclude.size()) - kInclude.size()));
      } else if (program && line.starts_with("#define ")) {
        if (seen_.emplace(line).second) headers_ += line;
      } else if (program && line.starts_with("extern \"C\"")) {
        rest += line.substr(line.find("const "));
      } else if (line == "#pragma GCC unroll 1\n") {
        // GCC unrolls little unasked, and on some loops this draws a warning that has no switch.
        rest += fmt::format("#ifdef __clang__\n{}#endif\n", line);
      } else if (line != "#pragma once\n") {
        rest += line;
      }
    }
    return rest;
  }

  const std::string& Headers() const { return headers_; }

 private:
  void Include(std::string_view path) {
    if (!seen_.emplace(path).second) return;
    const auto header = std::ranges::find(embedded_, path, &EmbeddedHeader::path);
    if (header == embedded_.end()) throw InternalError(fmt::format("generated code includes {}", path));
    const std::string rest = Strip(header->text, /*program=*/false);
    headers_ += fmt::format("\n// {}\n{}", path, rest);
  }

  std::vector<EmbeddedHeader> embedded_ = EmbeddedHeaders();
  std::set<std::string> seen_;
  std::string headers_;
};

/// `text`, compiled only for the widths that use the program.
std::string ForItsLanes(const Repertoire& repertoire, const Repertoire::Program& program, const std::string& text) {
  if (program.lanes.size() == repertoire.lanes.size()) return text;
  return fmt::format("#if MODELC_LANES == {}\n{}#endif\n", fmt::join(program.lanes, " || MODELC_LANES == "), text);
}

}  // namespace

std::string ProgramsSource(const Repertoire& repertoire) {
  Flattener flattener;
  std::string programs;
  for (std::size_t i = 0; i < repertoire.programs.size(); ++i) {
    const Repertoire::Program& program = repertoire.programs[i];
    programs += '\n' + ForItsLanes(repertoire, program,
                                   fmt::format("namespace p{0} {{\n{1}}}  // namespace p{0}\n", i,
                                               flattener.Strip(program.text, /*program=*/true)));
  }
  std::string ignored;
  for (const char* warning : kWarningsOfGcc)
    ignored += fmt::format("#pragma GCC diagnostic ignored \"-W{}\"\n", warning);
  const std::vector<int>& lanes = repertoire.lanes;
  return fmt::format(
      kLayout, fmt::arg("lanes", lanes.size() == 1 ? fmt::format("#define MODELC_LANES {}\n", lanes[0]) : kChooseLanes),
      fmt::arg("ignored", ignored), fmt::arg("headers", flattener.Headers()), fmt::arg("programs", programs));
}

std::string ProgramsTable(const Repertoire& repertoire) {
  std::string table;
  for (std::size_t i = 0; i < repertoire.programs.size(); ++i) {
    const Repertoire::Program& program = repertoire.programs[i];
    table += ForItsLanes(repertoire, program,
                         fmt::format("    {{\"{}\", &programs::p{}::modelc_program}},\n", Digest(program.text), i));
  }
  return table;
}

}  // namespace modelc::detail
