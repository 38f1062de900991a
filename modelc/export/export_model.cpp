// Exports a model of the Variable API.

#include <fmt/core.h>

#include <array>

#include "modelc/engine/engine_state.hpp"
#include "modelc/export.hpp"
#include "modelc/export/model_image.hpp"
#include "modelc/export/write_files.hpp"

namespace modelc {
namespace {

using detail::Handle;
using detail::Kind;
using detail::ModelImage;
using detail::Node;

/// How an output is found.
struct Answer {
  const char* family;
  std::ptrdiff_t engine;
};

std::string TypeOfValue(Kind kind) {
  return std::string(kind > Kind::kReal ? "modelc::" : "") + detail::TypeName(kind);
}

int RankOf(const Handle& handle) {
  return handle.term->variable->rank - static_cast<int>(handle.term->arguments.size());
}

/// The variable or array of the Variable API that wraps `source`, which spells the handle.
std::string Typed(const Handle& handle, const std::string& source) {
  const std::string type = TypeOfValue(handle.term->kind);
  return RankOf(handle) == 0 ? fmt::format("modelc::Variable<{}>({})", type, source)
                             : fmt::format("modelc::VariableArray<{}, {}>({})", type, RankOf(handle), source);
}

void RequireObserved(const ExportInput& input, Location where) {
  const detail::Term& term = *input.variable.term;
  if (term.variable && term.arguments.empty() && term.variable->data.observed) return;
  throw ExportError(where, fmt::format("the input '{}' is not a whole variable or array that is observed", input.name),
                    "observe it, with values like those that it will get");
}

ModelImage ImageOf(const ExportOptions& options, Location where) {
  if (options.outputs.empty()) throw ExportError(where, "no output is named", "list them in ExportOptions::outputs");
  ModelImage image;
  for (const ExportInput& input : options.inputs) {
    if (input.range) {
      detail::SizeOf(*input.range, where);
    } else {
      RequireObserved(input, where);
    }
    for (std::size_t i = 0; i < image.inputs.size(); ++i) {
      const ModelImage::Input& other = image.inputs[i];
      if (other.range != input.range ||
          (!input.range && other.variable.term->variable != input.variable.term->variable))
        continue;
      throw ExportError(where, fmt::format("the inputs '{}' and '{}' are the same", options.inputs[i].name, input.name),
                        "list it once");
    }
    image.inputs.push_back({input.variable, input.range});
  }
  for (const auto& [name, variable] : options.outputs) {
    if (IsDistribution(variable.handle.term->kind))
      throw ExportError(where, fmt::format("the output '{}' holds a prior, which is data", name), "leave it out");
    const detail::Subject subject = detail::SubjectOf(variable.handle, where);
    image.outputs.push_back({subject.term != nullptr ? variable.handle.term : detail::ElementTerm(subject.node, {}),
                             {std::make_shared<detail::Anchor>(detail::Anchor{subject.model})}});
  }
  return image;
}

const char* PosteriorOf(const ir::Variable& variable) {
  constexpr std::array kOfKnown{"Bernoulli", "Discrete", "Gaussian", "VectorGaussian", "Wishart"};
  return variable.IsRandom() ? NameOf(variable.family) : kOfKnown[static_cast<std::size_t>(variable.type)];
}

void AddInput(detail::Interface& interface, const ExportInput& input) {
  const std::size_t position = interface.inputs.size();
  if (input.range) {
    interface.inputs.push_back({"int", input.name, std::to_string(input.range->size)});
    interface.body.push_back(fmt::format("model_.Resize({}, inputs.{}, where);", position, input.name));
    return;
  }
  const Node& node = *input.variable.term->variable;
  const std::string value = TypeOfValue(node.kind);
  interface.inputs.push_back(
      {detail::NestedType(node.data.masked ? "std::optional<" + value + ">" : value, node.rank), input.name});
  interface.body.push_back(fmt::format("{}.Observe(inputs.{}, where);",
                                       Typed(input.variable, fmt::format("model_.Input({})", position)), input.name));
}

detail::Interface InterfaceOf(const ExportOptions& options, const ModelImage& image,
                              const std::vector<Answer>& answers) {
  detail::Interface interface{.name = options.name, .header = "exported.hpp", .holder = "ExportedModel"};
  for (const ExportInput& input : options.inputs) AddInput(interface, input);
  interface.body.emplace_back("model_.Begin(where);");
  if (options.evidence) interface.body.emplace_back("posteriors.log_evidence = model_.LogEvidence(where);");
  for (std::size_t i = 0; i < image.outputs.size(); ++i) {
    const std::string family = fmt::format("modelc::{}", answers[i].family);
    const std::string& name = options.outputs[i].name;
    interface.posteriors.push_back({detail::NestedType(family, RankOf(image.outputs[i])), name});
    interface.body.push_back(fmt::format("posteriors.{} = model_.Engine({}).Infer<{}>({}, where);", name,
                                         answers[i].engine, family,
                                         Typed(image.outputs[i], fmt::format("model_.Output({})", i))));
  }
  if (options.evidence) interface.posteriors.push_back({"double", "log_evidence"});
  interface.body.emplace_back("model_.End();");
  return interface;
}

}  // namespace

// The questions are rehearsed on a restored copy, in the order of the exported code, so they meet the same programs.
void InferenceEngine::Export(const ExportOptions& options, Location where) const {
  detail::RequireNoOpenBlock(where);
  const ModelImage original = ImageOf(options, where);
  const ModelImage copy = detail::LoadImage(SaveImage(original, /*with_inputs_values=*/true, where));
  std::vector<Answer> answers;
  const auto ask = [&](const EngineOptions& rehearsing, const detail::Repertoire& /*so_far*/) {
    // Each engine keeps one session for good, so that no answer depends on the calls before it.
    std::vector<InferenceEngine> engines;
    if (options.evidence) {
      for (const Handle& model : copy.OneOfEachModel()) engines.emplace_back(rehearsing).EvidenceOf(model, where);
    }
    for (const Handle& output : copy.outputs) {
      const Node& node = *output.term->variable;
      const auto holds = [&](const InferenceEngine& engine) {
        const detail::Session& session = *engine.state_->latest;
        return session.ModelVersion() == output.anchors[0]->model->version && session.Find(node) != ir::kNone;
      };
      const std::ptrdiff_t number = std::ranges::find_if(engines, holds) - engines.begin();
      InferenceEngine& engine = number < std::ssize(engines) ? engines[number] : engines.emplace_back(rehearsing);
      engine.Ask(output, output.term->kind, where);
      const detail::Session& session = *engine.state_->latest;
      answers.push_back({PosteriorOf(session.Bound().graph.variables[session.Find(node)]), number});
    }
  };
  const detail::Repertoire repertoire = detail::Rehearse(state_->workshop.options, options.states, ask, where);
  WriteFiles(options.path, InterfaceOf(options, copy, answers),
             SaveImage(original, /*with_inputs_values=*/false, where), repertoire, where);
}

}  // namespace modelc
