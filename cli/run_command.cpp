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
void CheckOutput(const RunRequest& request, const csoft::Program& program, const std::string& output) {
  const auto fail = [&](const std::string& why, const char* fix) {
    throw FileError({}, fmt::format("cannot write {}: {}", output, why), fix);
  };
  std::error_code ignored;
  std::vector<std::string> inputs = program.Files();
  inputs.insert(inputs.end(), request.data_files.begin(), request.data_files.end());
  for (const std::string& input : inputs) {
    if (fs::equivalent(input, output, ignored)) fail("it is an input of this run", "give --output another name");
  }
  if (fs::exists(output, ignored) && !fs::is_regular_file(output, ignored)) {
    fail("it is not a regular file", "give --output the name of a file, or leave it out to print the results");
  }
  if (access(fs::weakly_canonical(fs::absolute(output, ignored), ignored).parent_path().c_str(), W_OK) != 0) {
    fail(std::generic_category().message(errno), "give --output a path in a folder that you can write to");
  }
}

}  // namespace

int RunModel(const RunRequest& request) {
  return WithModel(request, [&](csoft::Program& program) {
    const bool to_file = request.output != "-";
    if (to_file) CheckOutput(request, program, request.output);
    if (!request.draws.empty()) CheckOutput(request, program, request.draws);
    if (!request.draws.empty() &&
        fs::weakly_canonical(fs::absolute(request.draws)) == fs::weakly_canonical(fs::absolute(request.output)))
      throw FileError({}, "--draws and --output name one file", "give them two names");
    const std::vector<csoft::Series> results = program.Run(ReadData(request, program));
    ShowProgress("writing the results");
    const std::string text = FormatResults(results, FormatOf(request), program.Sampling());
    HideProgress();
    if (!request.draws.empty() && program.Sampling() == nullptr) {
      Warn("the model was not sampled, so there are no draws to write", "name a method, such as --algorithm filter");
    } else if (!request.draws.empty()) {
      const std::string draws = FormatDraws(results);
      const Uninterrupted scope;
      dist::ReplaceFile(request.draws, draws, {});
    }
    if (to_file) {
      const Uninterrupted scope;
      dist::ReplaceFile(request.output, text, {});
    } else {
      Print(text);
    }
    if (results.empty()) Warn("the model asks for no posterior", "call infer(x) for each value that you want");
    const auto unsettled = std::ranges::find_if(results, [](const csoft::Series& series) {
      return (IsInferred(series.report) || !series.samples.empty()) && !series.report.converged;
    });
    if (unsettled != results.end()) {
      Warn(fmt::format("the posterior of '{}' has not converged", unsettled->name),
           unsettled->samples.empty() ? "raise --sweeps, or leave it out"
                                      : "see its error, and give a larger --samples");
    }
  });
}

}  // namespace modelc::cli
