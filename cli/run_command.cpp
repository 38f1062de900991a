#include "cli/run_command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "cli/model_results.hpp"
#include "cli/progress.hpp"
#include "cli/run_stream.hpp"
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

}  // namespace

int RunModel(const RunRequest& request) {
  return WithModel(request, [&](csoft::Program& program) {
    if (request.streams) return RunStream(request, program);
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
    if (!request.draws.empty() &&
        std::ranges::all_of(results, [](const csoft::Series& each) { return each.samples.empty(); })) {
      Warn("the model was not sampled, so there are no draws to write", "name a method, such as --algorithm nuts");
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
