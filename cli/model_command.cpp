#include "cli/model_command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "cli/option_names.hpp"
#include "cli/output.hpp"
#include "cli/output_file.hpp"
#include "cli/progress.hpp"
#include "modelc/engine/checkpoint.hpp"

namespace modelc::cli {

int WithModel(const ModelRequest& request, const std::function<void(csoft::Program&)>& work) {
  std::optional<csoft::Program> program;
  std::string message;
  try {
    ShowProgress("reading the model");
    const Ranks& ranks = request.data.ranks;
    ranks.Together([&] {
      const std::string translation = ranks.Rank() == 0 ? csoft::Translate(request.file, request.source) : "";
      program.emplace(ranks.Exchange(translation)[0], request.engine);
      program->on_progress = [](const csoft::Progress& at) { ShowProgress(at.stage, at.done, at.total); };
      // A file that cannot serve is refused before any long work.
      if (ranks.Rank() == 0 && !request.engine.checkpoint.empty())
        detail::CheckpointFile(request.engine.checkpoint, {});
      work(*program);
    });
    HideProgress();
    return 0;
  } catch (const csoft::SourceError& error) {
    message = error.Cause();
  } catch (const Error& error) {
    const Error reworded(error.Where(), error.Cause(), InOptionTerms(error.Fix()));
    message = program ? program->Render(reworded) : reworded.what();
  }
  // A line of source may be indented with tabs, which Tell would spell out.
  std::ranges::replace(message, '\t', ' ');
  HideProgress();
  Tell(message);
  return 1;
}

csoft::Inputs ReadData(const ModelRequest& request, const csoft::Program& program) {
  ShowProgress("reading the data");
  return BindNamedData(program.Parameters(), request.data_files, request.data, request.sources,
                       ReadDirectives(request.file).numberings);
}

csoft::Inputs MakeUpData(const ModelRequest& request, const csoft::Program& program) {
  std::vector<csoft::Parameter> parameters = program.Parameters();
  for (csoft::Parameter& parameter : parameters) parameter.has_default = true;
  csoft::Inputs inputs = BindNamedData(parameters, {}, {}, {.settings = request.sources.settings}, {});
  inputs.merge(program.ExampleInputs());
  return inputs;
}

void CheckOutput(const ModelRequest& request, const csoft::Program& program, const char* option,
                 const std::string& output) {
  if (request.data.ranks.Rank() > 0) return;
  std::vector<std::string> inputs = program.Files();
  inputs.insert(inputs.end(), request.data_files.begin(), request.data_files.end());
  RequireWritable(option, output, inputs);
  if (!request.engine.checkpoint.empty() && WholePath(output) == WholePath(request.engine.checkpoint)) {
    throw FileError({}, fmt::format("cannot write {}: it is the checkpoint of this run", output),
                    "give the two different names");
  }
}

}  // namespace modelc::cli
