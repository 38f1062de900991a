#include "cli/run_command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "cli/learned.hpp"
#include "cli/model_results.hpp"
#include "cli/named_results.hpp"
#include "cli/output_file.hpp"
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
  std::map<std::string, const char*> options;
  if (!request.load.empty()) options[WholePath(request.load)] = "--load";
  for (const auto& [option, file] : {std::pair("--output", request.output == "-" ? "" : request.output),
                                     {"--draws", request.draws},
                                     {"--report", request.report},
                                     {"--save", request.save}}) {
    if (file.empty()) continue;
    CheckOutput(request, program, option, file);
    if (const auto [other, added] = options.emplace(WholePath(file), option); !added)
      throw FileError({}, fmt::format("{} and {} name one file", option, other->second), "give them two names");
  }
}

csoft::SourceOptions ForPredict(csoft::SourceOptions options) {
  options.definitions.emplace_back("MODELC_PREDICT");
  return options;
}

Numbering* NumberingOf(std::span<Numbering> all, const std::string& parameter) {
  const auto found = std::ranges::find_if(all, [&](const Numbering& each) { return each.Holds(parameter); });
  return found != all.end() ? &*found : nullptr;
}

/// A directive adds its parameters to the numbering that has one of them, so that none is numbered twice.
void Join(std::vector<Numbering>& all, const Numbering& directed) {
  for (const std::string& parameter : directed.parameters) {
    Numbering* known = NumberingOf(all, parameter);
    if (known == nullptr) continue;
    for (const std::string& other : directed.parameters) {
      if (NumberingOf(all, other) == nullptr) known->parameters.push_back(other);
    }
    return;
  }
  all.push_back(directed);
}

/// Saved names that no input takes, beside an input that has none saved, suggest one thing under two parameters.
void WarnIfNumberedAfresh(const csoft::Inputs& inputs, std::span<Numbering> all) {
  const auto unused = std::ranges::find_if(all, [&](const Numbering& each) {
    return !each.names.empty() && !each.parameters.empty() &&
           std::ranges::none_of(each.parameters, [&](const std::string& name) { return inputs.contains(name); });
  });
  if (unused == all.end()) return;
  for (const auto& [name, input] : inputs) {
    const Numbering* own = NumberingOf(all, name);
    if (!input.categories || (own != nullptr && (!own->is_saved || !own->names.empty()))) continue;
    Warn(fmt::format("the names in '{}' are numbered afresh, and not as those that were saved for '{}'", name,
                     unused->parameters[0]),
         fmt::format("write '// modelc: names {0} {1}' if they name the same things, and 'unsaved-names {1}' if not",
                     unused->parameters[0], name));
  }
}

/// What was learned, and the new data under the numberings and the columns of the old.
csoft::Inputs BindToLearned(RunRequest& request, const csoft::Program& program, const Directives& directives) {
  ShowProgress("reading the data");
  Learned learned = ReadLearned(request.load, request.file, program.Parameters());
  std::vector<csoft::Parameter> open;
  for (csoft::Parameter parameter : program.Parameters()) {
    const std::string& name = parameter.name;
    if (learned.values.contains(name)) {
      if (!parameter.extents.empty()) continue;
      parameter.has_default = true;  // A single value may be given anew.
    } else if (learned.columns.contains(name) && !request.sources.settings.contains(name)) {
      request.sources.columns.emplace(name, learned.columns[name]);
    }
    open.push_back(std::move(parameter));
  }
  for (const Numbering& directed : directives.numberings) Join(learned.numberings, directed);
  csoft::Inputs inputs = BindNamedData(open, request.data_files, request.data, request.sources, learned.numberings);
  for (const std::string& name : learned.numbers) {
    if (!inputs.contains(name) || !inputs[name].categories) continue;
    throw ValueError({}, fmt::format("'{}' holds names, but held numbers when the model was learned", name),
                     "give numbers here too");
  }
  WarnIfNumberedAfresh(inputs, learned.numberings);
  inputs.merge(learned.values);
  return inputs;
}

/// Runs the model, saves what it has learned if that is asked for, and returns what is to be shown.
std::vector<csoft::Series> Answer(RunRequest& request, csoft::Program& program, const Directives& directives) {
  std::vector<csoft::Parameter> wanted;
  if (!request.save.empty())
    wanted = csoft::Program(csoft::Translate(request.file, ForPredict(request.source))).Parameters();
  const csoft::Inputs inputs =
      request.load.empty() ? ReadData(request, program) : BindToLearned(request, program, directives);
  std::vector<csoft::Series> results = program.Run(inputs, request.data.ranks);
  if (!request.save.empty() && request.data.ranks.Rank() == 0)
    WriteFile(request.save, FormatLearned({request.file, directives, request.sources, inputs, results}, wanted));
  return NameResults(std::move(results), directives, inputs, request.sources, program.Sampling() != nullptr);
}

void WarnIfNotKept(const std::vector<csoft::Series>& results, const csoft::SamplingReport* sampling) {
  const auto is_not_kept = [&](const csoft::Series& series) {
    const Algorithm algorithm = sampling != nullptr ? sampling->method : series.report.algorithm;
    return algorithm == Algorithm::kGibbsSampling ||
           (algorithm >= Algorithm::kRejectionSampling && algorithm <= Algorithm::kParticleGibbs);
  };
  if (const auto found = std::ranges::find_if(results, is_not_kept); found != results.end()) {
    Warn(fmt::format("the method that answered for '{}' keeps no checkpoint", found->name),
         "name --algorithm ep, vmp or nuts for a run that must survive being killed");
  }
}

}  // namespace

int RunModel(RunRequest request) {
  const Directives directives = ReadDirectives(request.file);
  DefaultTo(request.load.empty() ? directives.algorithm : directives.predicting_algorithm, request);
  if (!request.load.empty()) request.source = ForPredict(request.source);
  return WithModel(request, [&](csoft::Program& program) {
    const Ranks& ranks = request.data.ranks;
    if (ranks.Count() > 1 && (request.streams || !request.report.empty())) {
      throw UnsupportedError({}, fmt::format("{} needs one process", request.streams ? "--stream" : "--report"),
                             "leave it out, or run without mpirun");
    }
    if (request.streams) return RunStream(request, program);
    CheckOutputs(request, program);
    std::optional<ModelPage> page;
    if (!request.report.empty()) page.emplace(program);
    const std::vector<csoft::Series> results = Answer(request, program, directives);
    if (ranks.Rank() > 0) return;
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
    if (!request.engine.checkpoint.empty()) WarnIfNotKept(results, program.Sampling());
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
