// The standard workloads that are one model, exported from the programs in csoft/. A run is one call of Infer.

#include <exported_classifier.hpp>
#include <exported_crowd.hpp>
#include <exported_factors.hpp>
#include <exported_football.hpp>
#include <exported_hmm.hpp>
#include <exported_ising.hpp>
#include <exported_items.hpp>
#include <exported_kalman.hpp>
#include <exported_mixture.hpp>
#include <exported_ratings.hpp>
#include <exported_topics.hpp>
#include <exported_vector_classifier.hpp>

#include "example_inputs.hpp"
#include "parts.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

template <typename Model>
void Measure(const Request& request, const typename Model::Inputs& inputs) {
  modelc::EngineOptions options = Model::Options();
  options.threads = request.threads;
  Model model(options);
  typename Model::Posteriors posteriors = model.Infer(inputs);
  Measurement measurement{.first = model.Report()};
  measurement.run_seconds = Time(posteriors, [&] { return model.Infer(inputs); });
  measurement.last = model.Report();
  measurement.last.converged |= options.sweeps > 0;
  Report(request, measurement, [](const Take& /*take*/) {});
}

/// For a model whose parameters are the columns of its file.
template <typename Model, typename... Types>
void OfColumns(const Request& request) {
  std::apply([&](const auto&... columns) { Measure<Model>(request, {columns...}); },
             ReadColumns<Types...>(FileOf(request)));
}

template <typename Model>
void OfExamples(const Request& request) {
  const auto [labels, features] = ReadExamples<std::vector<double>>(request.inputs / "classifier.csv");
  Measure<Model>(request, {features, labels});
}

void Grid(const Request& request) {
  const auto [priors] = ReadColumns<double>(FileOf(request));
  const auto [starts, ends] = GridEdges(static_cast<int>(priors.size()));
  Measure<ExportedIsing>(request, {priors, starts, ends});
}

void Labels(const Request& request) {
  const auto [items, workers, labels] = ReadColumns<int, int, int>(FileOf(request));
  Measure<ExportedCrowd>(request, {std::ranges::max(items) + 1, Group(workers, items), Group(workers, labels)});
}

void Points(const Request& request) {
  ExportedMixture::Inputs inputs;
  for (Table table(FileOf(request), 2); inputs.x.size() < table.Rows();) {
    const std::span<const double> row = table.Next();
    inputs.x.emplace_back(row.begin(), row.end());
  }
  Measure<ExportedMixture>(request, inputs);
}

void Documents(const Request& request) {
  const auto [owners, words] = ReadColumns<int, int>(FileOf(request));
  Measure<ExportedTopics>(request, {Group(owners, words)});
}

}  // namespace

std::vector<Workload> Workloads() {
  return {{"ratings", OfColumns<ExportedRatings, int, int, bool>},
          {"football", OfColumns<ExportedFootball, int, int, int, double>},
          {"classifier", OfExamples<ExportedClassifier>},
          {"kalman", OfColumns<ExportedKalman, double>},
          {"hmm", OfColumns<ExportedHmm, double>},
          {"ising", Grid},
          {"vector-classifier", OfExamples<ExportedVectorClassifier>},
          {"items", OfColumns<ExportedItems, int, int, bool>},
          {"crowd", Labels},
          {"mixture", Points},
          {"topics", Documents},
          {"factors", OfColumns<ExportedFactors, int, int, double>}};
}

}  // namespace bench
