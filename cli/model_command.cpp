#include "cli/model_command.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <optional>
#include <system_error>

#include "cli/option_names.hpp"
#include "cli/output.hpp"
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

void CheckOutput(const ModelRequest& request, const csoft::Program& program, const std::string& output) {
  namespace fs = std::filesystem;
  if (request.data.ranks.Rank() > 0) return;
  const auto fail = [&](const std::string& why, const char* fix) {
    throw FileError({}, fmt::format("cannot write {}: {}", output, why), fix);
  };
  std::error_code ignored;
  std::vector<std::string> inputs = program.Files();
  inputs.insert(inputs.end(), request.data_files.begin(), request.data_files.end());
  for (const std::string& input : inputs) {
    if (fs::equivalent(input, output, ignored)) fail("it is an input of this run", "give --output another name");
  }
  const auto whole_path = [&](const std::string& path) {
    return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  };
  if (!request.engine.checkpoint.empty() && whole_path(output) == whole_path(request.engine.checkpoint))
    fail("it is the checkpoint of this run", "give the two different names");
  if (fs::exists(output, ignored) && !fs::is_regular_file(output, ignored)) {
    fail("it is not a regular file", "give --output the name of a file, or leave it out to print the results");
  }
  if (access(whole_path(output).parent_path().c_str(), W_OK) != 0) {
    fail(std::generic_category().message(errno), "give --output a path in a folder that you can write to");
  }
}

}  // namespace modelc::cli
