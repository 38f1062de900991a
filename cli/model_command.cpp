#include "cli/model_command.hpp"

#include <algorithm>
#include <optional>

#include "cli/option_names.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"

namespace modelc::cli {

int WithModel(const ModelRequest& request, const std::function<void(csoft::Program&)>& work) {
  std::optional<csoft::Program> program;
  std::string message;
  try {
    ShowProgress("reading the model");
    program.emplace(csoft::Translate(request.file, request.source), request.engine);
    program->on_progress = [](const csoft::Progress& at) { ShowProgress(at.stage, at.done, at.total); };
    work(*program);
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
  return BindData(program.Parameters(), request.data_files, request.data);
}

}  // namespace modelc::cli
