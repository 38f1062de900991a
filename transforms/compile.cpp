#include "modelc/transforms/compile.hpp"

#include "modelc/transforms/emit/emit_cpp.hpp"
#include "modelc/transforms/passes/graph_passes.hpp"
#include "modelc/transforms/passes/loop_passes.hpp"
#include "modelc/transforms/passes/mean_field_passes.hpp"
#include "modelc/transforms/passes/message_passes.hpp"

namespace modelc::ir {

FactorGraph Lower(FactorGraph graph, PassRunner& run, Inference inference) {
  graph = run("model", std::move(graph));
  graph = run("coalesce", Coalesce(std::move(graph)));
  graph = run("atoms", PreferAtoms(std::move(graph)));
  graph = run("censoring", SimplifyCensoring(std::move(graph)));
  graph = run("missing", SplitMissing(std::move(graph)));
  graph = run("fold", Fold(std::move(graph)));
  graph = run("choices", SplitChoices(std::move(graph)));
  graph = run("families", InferFamilies(std::move(graph)));
  graph = run("bounds", JoinBounds(std::move(graph)));
  graph = run("invert", InvertObservations(std::move(graph)));
  graph = run("links", JoinLinks(std::move(graph)));
  graph = run("rejoin", RejoinFormulas(std::move(graph)));
  graph = run("inline", InlineFunctions(std::move(graph)));
  graph = run("prune", Prune(std::move(graph), inference == Inference::kMaxProduct));
  graph = run("validate", Validate(std::move(graph)));
  graph = run("gates", LowerGates(std::move(graph)));
  graph = run("comparisons", ExpandComparisons(std::move(graph)));
  return run("convert", ConvertArguments(std::move(graph)));
}

GeneratedSource Compile(FactorGraph graph, const Target& target, PassRunner& run) {
  // Which cliques are needed depends on the data, so the runtime plans that.
  if (target.exact) return EmitCpp({{std::move(graph)}, target});

  // Which messages are needed.
  MessageProgram messages{std::move(graph)};
  if (target.inference >= Inference::kVariational) {
    messages = run("terms", SelectTerms(std::move(messages.graph), target.inference == Inference::kGibbs));
    if (target.fuse) messages = run("pool", PoolObservations(std::move(messages)));
    messages = run("updates", PlanUpdates(std::move(messages), target.fuse));
  }
  messages = run("operators", SelectOperators(std::move(messages)));
  messages = run("tables", TabulateGates(std::move(messages)));
  messages = run("kernels", FuseFactors(std::move(messages), target.fuse));
  if (target.fuse && !target.careful && target.inference != Inference::kMaxProduct)
    messages = run("flatten", FlattenGates(std::move(messages)));

  // When they run and where they live.
  messages = run("schedule", Schedule(std::move(messages)));
  LoopProgram loops = run("messages", OrderMessages(std::move(messages), target));
  loops = run("fuse", FuseLoops(std::move(loops)));
  loops = run("storage", PlanStorage(std::move(loops)));
  loops = run("vectorise", Vectorise(std::move(loops)));
  return EmitCpp(loops);
}

}  // namespace modelc::ir
