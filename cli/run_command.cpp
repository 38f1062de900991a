#include "cli/run_command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "cli/model_results.hpp"
#include "cli/progress.hpp"
#include "cli/report_pages.hpp"
#include "cli/run_stream.hpp"
#include "csv/cells.hpp"

namespace modelc::cli {
namespace {

namespace fs = std::filesystem;

Format FormatOf(const RunRequest& request) {
  const std::string extension = fs::path(request.output).extension();
  return request.format.value_or(csv::IsOneOf(extension, {".csv"})    ? Format::kCsv
                                 : csv::IsOneOf(extension, {".json"}) ? Format::kJson
                                                                      : Format::kTable);
}

void CheckOutputs(const RunRequest& request, const csoft::Program& program) {
  std::map<fs::path, const char*> options;
  for (const auto& [option, file] : {std::pair("--output", request.output == "-" ? "" : request.output),
                                     {"--draws", request.draws},
                                     {"--report", request.report}}) {
    if (file.empty()) continue;
    CheckOutput(request, program, file);
    if (const auto [other, added] = options.emplace(fs::weakly_canonical(fs::absolute(file)), option); !added)
      throw FileError({}, fmt::format("{} and {} name one file", option, other->second), "give them two names");
  }
}

}  // namespace

int RunModel(const RunRequest& request) {
  return WithModel(request, [&](csoft::Program& program) {
    if (request.streams) return RunStream(request, program);
    CheckOutputs(request, program);
    std::optional<ModelPage> page;
    if (!request.report.empty()) page.emplace(program);
    const std::vector<csoft::Series> results = program.Run(ReadData(request, program));
    ShowProgress("writing the results");
    const std::string text = FormatResults(results, FormatOf(request), program.Sampling());
    HideProgress();
    if (!request.draws.empty() &&
        std::ranges::all_of(results, [](const csoft::Series& each) { return each.samples.empty(); })) {
      Warn("the model was not sampled, so there are no draws to write", "name a method, such as --algorithm nuts");
    } else if (!request.draws.empty()) {
      WriteFile(request.draws, FormatDraws(results));
    }
    if (request.output != "-") {
      WriteFile(request.output, text);
    } else {
      Print(text);
      Flush();
    }
    if (page) WriteFile(request.report, page->Html(results));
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
