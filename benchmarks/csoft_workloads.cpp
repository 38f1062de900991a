// The workloads that are one model, as the programs in csoft/. A run covers all that Program::Run does.

#include <modelc/csoft_program.hpp>

#include "example_inputs.hpp"
#include "parts.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

using modelc::Algorithm;
using modelc::csoft::Input;
using modelc::csoft::Inputs;

void Measure(const Request& request, const Inputs& inputs, modelc::EngineOptions options = Propagation()) {
  options.threads = request.threads;
  const std::filesystem::path source = std::filesystem::path(MODELC_CSOFT_WORKLOADS) / (request.workload + ".cpp");
  modelc::csoft::Program program(modelc::csoft::Translate(source), options);
  std::vector<modelc::csoft::Series> results = program.Run(inputs);
  Measurement measurement{.first = results[0].report};
  measurement.run_seconds = Time(results, [&] { return program.Run(inputs); });
  measurement.last = results[0].report;
  measurement.last.converged |= options.sweeps > 0;
  Report(request, measurement,
         [&](const Take& take) { ForEachRow(results, [&](const modelc::csoft::Row& row) { take(row.mean); }); });
}

/// For a model whose parameters are the columns of its file.
template <typename... Types>
void OfColumns(const Request& request, const std::array<const char*, sizeof...(Types)>& names,
               const modelc::EngineOptions& options = Propagation()) {
  Inputs inputs;
  std::apply([&, name = names.begin()](const auto&... columns) mutable { ((inputs[*name++] = Input(columns)), ...); },
             ReadColumns<Types...>(FileOf(request)));
  Measure(request, inputs, options);
}

void Classifier(const Request& request) {
  Inputs inputs;
  {
    const auto [labels, features] = ReadExamples<std::vector<double>>(request.inputs / "classifier.csv");
    inputs.emplace("x", Input(features));
    inputs.emplace("label", Input(labels));
  }
  Measure(request, inputs);
}

void Ising(const Request& request) {
  const auto [priors] = ReadColumns<double>(request.inputs / "ising.csv");
  const auto [starts, ends] = GridEdges(static_cast<int>(priors.size()));
  Measure(request, {{"prior", Input(priors)}, {"a", Input(starts)}, {"b", Input(ends)}},
          {.algorithm = Algorithm::kBeliefPropagation, .tolerance = kTolerance});
}

void CrowdLabels(const Request& request) {
  const auto [items, workers, labels] = ReadColumns<int, int, int>(request.inputs / "crowd.csv");
  Measure(request, {{"items", Input(std::ranges::max(items) + 1)},
                    {"which", Input(Group(workers, items))},
                    {"label", Input(Group(workers, labels))}});
}

void Points(const Request& request, const modelc::EngineOptions& options) {
  const auto [first, second] = ReadColumns<double, double>(FileOf(request));
  std::vector<std::array<double, 2>> points;
  points.reserve(first.size());
  for (std::size_t i = 0; i < first.size(); ++i) points.push_back({first[i], second[i]});
  Measure(request, {{"x", Input(points)}}, options);
}

void Sums(const Request& request) {
  const auto [rows, indices, factors] = ReadColumns<int, int, double>(FileOf(request));
  Measure(request, {{"count", Input(std::ranges::max(indices) + 1)},
                    {"index", Input(Group(rows, indices))},
                    {"factor", Input(Group(rows, factors))}});
}

void Classes(const Request& request) {
  const auto [labels, features] = ReadExamples<std::vector<double>, int>(FileOf(request), kWidthOfClasses);
  Measure(request, {{"x", Input(features)}, {"label", Input(labels)}}, Variational(20));
}

void Documents(const Request& request) {
  const auto [owners, words] = ReadColumns<int, int>(request.inputs / "topics.csv");
  Measure(request, {{"documents", Input(Group(owners, words))}}, Variational(5));
}

}  // namespace

std::vector<Workload> Workloads() {
  return {
      {"ratings", [](const Request& request) { OfColumns<int, int, bool>(request, {"winner", "loser", "drawn"}); }},
      {"football",
       [](const Request& request) {
         OfColumns<int, int, int, double>(request, {"home", "away", "outcome", "hosted"});
       }},
      {"classifier", Classifier},
      {"kalman", [](const Request& request) { OfColumns<double>(request, {"y"}); }},
      {"hmm", [](const Request& request) { OfColumns<double>(request, {"y"}); }},
      {"ising", Ising},
      {"vector-classifier", Classifier},
      {"items", [](const Request& request) { OfColumns<int, int, bool>(request, {"who", "which", "correct"}); }},
      {"crowd", CrowdLabels},
      {"mixture", [](const Request& request) { Points(request, Variational(20)); }},
      {"topics", Documents},
      {"factors",
       [](const Request& request) {
         OfColumns<int, int, double>(request, {"who", "which", "rating"}, Variational(10));
       }},
      {"teams", Sums},
      {"sparse", Sums},
      {"seasons", [](const Request& request) { OfColumns<int, int, int>(request, {"year", "winner", "loser"}); }},
      {"track", [](const Request& request) { Points(request, Propagation()); }},
      {"quiz", [](const Request& request) { OfColumns<int, int, int>(request, {"who", "which", "answer"}); }},
      {"clicks", [](const Request& request) { OfColumns<int, bool>(request, {"page", "clicked"}); }},
      {"groups", [](const Request& request) { OfColumns<int, double>(request, {"group", "value"}, OneChain()); }},
      {"skills",
       [](const Request& request) { OfColumns<int, int, int, bool>(request, {"who", "first", "second", "correct"}); }},
      {"classes", Classes},
      {"reviews",
       [](const Request& request) { OfColumns<int, int, double>(request, {"paper", "reviewer", "score"}); }}};
}

}  // namespace bench
