#include "cli/run_command.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "cli/model_results.hpp"
#include "cli/progress.hpp"
#include "csv/cells.hpp"
#include "modelc/runtime/distributions/whole_file.hpp"

namespace modelc::cli {
namespace {

namespace fs = std::filesystem;

Format FormatOf(const RunRequest& request) {
  const std::string extension = fs::path(request.output).extension();
  return request.format.value_or(csv::IsOneOf(extension, {".csv"})    ? Format::kCsv
                                 : csv::IsOneOf(extension, {".json"}) ? Format::kJson
                                                                      : Format::kTable);
}

/// Finds before a long run what would stop its results from being written, or make them replace an input.
void CheckOutput(const RunRequest& request, const csoft::Program& program) {
  const auto fail = [&](const std::string& why, const char* fix) {
    throw FileError({}, fmt::format("cannot write {}: {}", request.output, why), fix);
  };
  std::error_code ignored;
  std::vector<std::string> inputs = program.Files();
  inputs.insert(inputs.end(), request.data_files.begin(), request.data_files.end());
  for (const std::string& input : inputs) {
    if (fs::equivalent(input, request.output, ignored))
      fail("it is an input of this run", "give --output another name");
  }
  if (fs::exists(request.output, ignored) && !fs::is_regular_file(request.output, ignored)) {
    fail("it is not a regular file", "give --output the name of a file, or leave it out to print the results");
  }
  if (access(fs::weakly_canonical(fs::absolute(request.output, ignored), ignored).parent_path().c_str(), W_OK) != 0) {
    fail(std::generic_category().message(errno), "give --output a path in a folder that you can write to");
  }
}

}  // namespace

int RunModel(const RunRequest& request) {
  return WithModel(request, [&](csoft::Program& program) {
    const bool to_file = request.output != "-";
    if (to_file) CheckOutput(request, program);
    const std::vector<csoft::Series> results = program.Run(ReadData(request, program));
    ShowProgress("writing the results");
    const std::string text = FormatResults(results, FormatOf(request));
    HideProgress();
    if (to_file) {
      const Uninterrupted scope;
      dist::ReplaceFile(request.output, text, {});
    } else {
      Print(text);
    }
    if (results.empty()) Warn("the model asks for no posterior", "call infer(x) for each value that you want");
    const auto unsettled = std::ranges::find_if(
        results, [](const csoft::Series& series) { return IsInferred(series.report) && !series.report.converged; });
    if (unsettled != results.end()) {
      Warn(fmt::format("the posterior of '{}' has not converged", unsettled->name), "raise --sweeps, or leave it out");
    }
  });
}

}  // namespace modelc::cli
