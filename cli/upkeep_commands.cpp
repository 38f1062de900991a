#include "cli/upkeep_commands.hpp"

#include <fmt/format.h>

#include <cmath>
#include <filesystem>
#include <functional>

#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/ready_models.hpp"
#include "modelc/csoft_program.hpp"
#include "modelc/engine/build_cache.hpp"
#include "modelc/engine/cache_directory.hpp"
#include "modelc/engine/cache_size.hpp"
#include "modelc/engine/child_process.hpp"
#include "modelc/engine/files.hpp"
#include "modelc/engine/toolchain.hpp"

namespace modelc::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kEmptyProgram = R"(extern "C" [[gnu::visibility("default")]] const int modelc_program = 0;)";

/// Each x has the posterior N(1, 1/2).
constexpr const char* kModel = R"(#include <modelc/csoft.hpp>
using namespace modelc;
void Model() {
  std::vector<double> x(100);
  for (double& each : x) each = random(Gaussian(0, 1));
  for (const double each : x) observe(Gaussian(each, 1), 2.0);
  infer(x);
})";

std::string DescribeCache(const fs::path& cache) {
  return fmt::format("{} holds {:.1f} of {} MiB", cache.string(),
                     static_cast<double>(detail::CacheSize(cache)) / (1U << 20U), detail::CacheLimit() >> 20U);
}

/// Prints what `check` returns, or else why it failed. Returns whether it passed.
bool Check(const char* subject, const std::function<std::string()>& check) {
  std::string outcome;
  bool passed = false;
  try {
    const Uninterrupted scope;
    outcome = check();
    passed = true;
  } catch (const Error& error) {
    outcome = fmt::format("{}\n  fix: {}", error.Cause(), error.Fix());
  } catch (const fs::filesystem_error& error) {
    outcome = fmt::format("{}\n  fix: set MODELC_CACHE_DIR to a folder that you can write to", error.what());
  }
  Print(PrintableLines(fmt::format("{:7}{:14}{}", passed ? "ok" : "FAULT", subject, outcome)));
  return passed;
}

/// Works in a new folder inside the cache, so that all is built afresh, on the cache's own file system.
bool CheckTools(const fs::path& folder) {
  const bool compiles = Check("compiler", [&] {
    detail::LoadProgram(kEmptyProgram, "", folder, {});
    return detail::Toolchain("", detail::MessageWidth::kWide, {}).Compiler().string() + " and ld build code that loads";
  });
  std::string translation;
  const bool translates = Check("headers", [&] {
    detail::WriteNewFile(folder / "model.cpp", kModel);
    try {
      translation = csoft::Translate(folder / "model.cpp", {.cache_directory = folder});
    } catch (const csoft::SourceError& error) {
      throw CompilerError({}, error.Cause(), "install the C++ library's headers (apt install libstdc++-12-dev)");
    }
    return "modelc-csoft reads a Csoft model";
  });
  return compiles && translates && Check("CPU", [&] {
           const std::vector<csoft::Series> results = csoft::Program(translation, {.cache_directory = folder}).Run({});
           csoft::ForEachRow(results, [](const csoft::Row& row) {
             if (std::abs(row.mean - 1) + std::abs(row.variance - 0.5) < 1e-12) return;
             throw InternalError("code that was compiled for this CPU gives a wrong answer");
           });
           return fmt::format("{} doubles in a SIMD register; a test model's answer is right", detail::NativeLanes());
         });
}

}  // namespace

int RunDoctor() {
  std::optional<detail::TemporaryFolder> folder;
  bool is_well = Check("cache", [&] {
    const fs::path cache = detail::OpenCacheDirectory("", {});
    folder.emplace(cache);
    return DescribeCache(cache);
  });
  if (!folder) folder.emplace(fs::temp_directory_path());
  is_well &= CheckTools(folder->Path());
  is_well &= Check("ready models", [] { return ReadyModelFolder().string(); });
  if (const auto dot = detail::FindExecutable("dot")) {
    Check("Graphviz", [&] { return dot->string(); });
  } else {
    Print("note   Graphviz      is missing, so reports have no graph\n  fix: apt install graphviz\n");
  }
  return is_well ? 0 : 1;
}

void RunCache(bool clears) try {
  const fs::path cache = detail::OpenCacheDirectory("", {});
  if (clears) detail::ClearCache(cache);
  Print(PrintableLines(DescribeCache(cache)));
} catch (const fs::filesystem_error& error) {
  throw FileError({}, error.what(), "check the permissions of the cache's folder");
}

}  // namespace modelc::cli
