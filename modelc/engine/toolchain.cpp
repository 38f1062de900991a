#include "modelc/engine/toolchain.hpp"

#include <fmt/format.h>
#include <fnmatch.h>
#include <gnu/lib-names.h>

#include <cstdlib>
#include <cstring>
#include <string_view>
#include <system_error>
#include <vector>

#include "modelc/engine/child_process.hpp"
#include "modelc/engine/cpu.hpp"
#include "modelc/engine/embedded_headers.hpp"
#include "modelc/engine/files.hpp"

namespace modelc::detail {
namespace {

namespace fs = std::filesystem;

/// No fast-math: infinities carry meaning.
std::vector<std::string> CompileFlags(MessageWidth width) {
  std::vector<std::string> flags = {
      "-std=c++20",  "-O2",   "-ffp-contract=on",    "-fno-math-errno", "-fno-exceptions", "-fno-rtti",
      "-nostdinc++", "-fPIC", "-fvisibility=hidden", "-Wno-everything", "-W#warnings"};
  // Packing the two or three numbers of one message into a register costs more in shuffles than it saves.
  if (width == MessageWidth::kScalar) flags.emplace_back("-fno-slp-vectorize");
  // Short loops are unrolled, and those over rows have lanes of their own, so it would only add to the compile time.
  if (width != MessageWidth::kWide) flags.emplace_back("-fno-vectorize");
#if defined(__x86_64__)
  flags.emplace_back("-march=native");
  flags.emplace_back(
      "-mtune=generic");  // Tuning for Zen unrolls more, which costs a tenth of the time and gains nothing.
  if (NativeLanes() == 8) flags.emplace_back("-mprefer-vector-width=512");
#else
  flags.emplace_back("-mcpu=native");
#endif
  return flags;
}

/// The linker is run directly. Asked to link too, Clang starts a second copy of itself to compile, and has the linker
/// read start files and libraries that nothing here needs, which together take longer than a small model does.
std::vector<std::string> LinkFlags() { return {"-shared", "--eh-frame-hdr", "-l:" LIBM_SO, "-l:" LIBC_SO}; }

constexpr const char* kCompilerFix =
    "install Clang 19 (apt install clang-19), or name one in MODELC_CXX or EngineOptions::compiler";
constexpr const char* kLinkerFix = "install the GNU linker (apt install binutils), and put it on the PATH";

/// Read before the source, so that the output of a failed compilation tells whether the compiler may be to blame.
constexpr std::string_view kOtherCompiler = "this is not Clang 19 or later";
constexpr std::string_view kCompilerCheck = "#if __clang_major__ < 19\n#warning {}\n#endif\n";

bool Succeeded(const Outcome& outcome, const fs::path& product) {
  return outcome.start_error == 0 && outcome.signal == 0 && outcome.exit_code == 0 && fs::exists(product);
}

/// Whether Clang reports an error in the code, as "FILE:LINE:COLUMN: error: ...", and not one of its own.
bool FaultsTheCode(const std::string& output) {
  return fnmatch("*.[ch]pp:*[0-9]: error: *", output.c_str(), 0) == 0 ||
         fnmatch("*.[ch]pp:*[0-9]: fatal error: *", output.c_str(), 0) == 0;
}

/// The start of a tool's output, on lines of its own.
std::string Excerpt(std::string_view output) {
  constexpr std::size_t kMostBytes = 4000;
  output = output.substr(0, kMostBytes);
  output = output.substr(0, output.find_last_not_of('\n') + 1);
  return output.empty() ? "" : fmt::format(":\n{}", output);
}

[[noreturn]] void ThrowFailure(const std::string& tool, const Outcome& outcome, const char* fix, Location where) {
  if (outcome.start_error != 0) {
    throw CompilerError(
        where, fmt::format("{} cannot be run: {}", tool, std::generic_category().message(outcome.start_error)), fix);
  }
  if (outcome.signal != 0) {
    throw CompilerError(where,
                        fmt::format("{} was killed by signal {} ({}){}", tool, outcome.signal,
                                    strsignal(outcome.signal), Excerpt(outcome.output)),
                        "try again; if it recurs, check the limits on memory, CPU time and file size");
  }
  const std::string how =
      outcome.exit_code != 0 ? fmt::format("failed with status {}", outcome.exit_code) : "produced nothing";
  throw CompilerError(where, fmt::format("{} {}{}", tool, how, Excerpt(outcome.output)),
                      fmt::format("check that the cache's disk has room; else {}", fix));
}

fs::path Find(const char* role, const std::string& name, const char* fix, Location where) {
  if (const auto path = FindExecutable(name)) return *path;
  const char* how = name.find('/') == std::string::npos ? "is not on the PATH" : "is not an executable file";
  throw CompilerError(where, fmt::format("the {} '{}', which modelc needs to build a model, {}", role, name, how), fix);
}

std::string CompilerName(const std::string& chosen) {
  if (!chosen.empty()) return chosen;
  const char* named = std::getenv("MODELC_CXX");
  return named != nullptr && *named != '\0' ? named : "clang++-19";
}

}  // namespace

Toolchain::Toolchain(const std::string& compiler, MessageWidth width, Location where)
    : compiler_(Find("compiler", CompilerName(compiler), kCompilerFix, where)), width_(width), where_(where) {}

std::string Toolchain::Identity() const {
  const fs::path file = fs::canonical(compiler_);
  return fmt::format("{} {} {} {} {}", file.string(), fs::file_size(file),
                     fs::last_write_time(file).time_since_epoch().count(), fmt::join(CompileFlags(width_), " "),
                     fmt::join(LinkFlags(), " "));
}

std::string Toolchain::Build(const fs::path& source, const fs::path& scratch) const {
  const fs::path object = scratch / "program.o";
  const fs::path library = scratch / "program.so";
  Compile(source, object);
  Link(object, library);
  return ReadFile(library).value_or("");
}

void Toolchain::Compile(const fs::path& source, const fs::path& object) const {
  const fs::path scratch = object.parent_path();
  for (const EmbeddedHeader& header : EmbeddedHeaders()) {
    const fs::path path = scratch / header.path;
    fs::create_directories(path.parent_path());
    WriteNewFile(path, header.text);
  }
  const fs::path check = scratch / "compiler_check.hpp";
  WriteNewFile(check, fmt::format(kCompilerCheck, kOtherCompiler));

  std::vector<std::string> command = CompileFlags(width_);
  command.insert(command.begin(), compiler_);
  command.insert(command.end(), {"-I", scratch, "-include", check, "-c", source, "-o", object});
  const Outcome outcome = RunChild(std::move(command), scratch / "compiler.log");
  if (Succeeded(outcome, object)) return;

  const std::string tool = fmt::format("the compiler '{}'", compiler_.string());
  if (outcome.output.find(kOtherCompiler) != std::string::npos) {
    throw CompilerError(where_, fmt::format("{} cannot compile the model: {}", tool, kOtherCompiler), kCompilerFix);
  }
  if (outcome.signal == 0 && FaultsTheCode(outcome.output)) {
    throw InternalError(
        fmt::format("Clang rejects the generated code in {}{}", source.string(), Excerpt(outcome.output)));
  }
  ThrowFailure(tool, outcome, kCompilerFix, where_);
}

void Toolchain::Link(const fs::path& object, const fs::path& library) const {
  const fs::path linker = Find("linker", "ld", kLinkerFix, where_);
  std::vector<std::string> command = LinkFlags();
  command.insert(command.begin(), {linker, object, "-o", library});
  const Outcome outcome = RunChild(std::move(command), library.parent_path() / "linker.log");
  if (Succeeded(outcome, library)) return;
  ThrowFailure(fmt::format("the linker '{}'", linker.string()), outcome, kLinkerFix, where_);
}

}  // namespace modelc::detail
