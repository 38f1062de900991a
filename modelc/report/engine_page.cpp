// Reads what a report shows out of an engine.

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "modelc/engine/engine_state.hpp"
#include "modelc/engine/flat_reader.hpp"
#include "modelc/engine/sampled_session.hpp"
#include "modelc/report/page.hpp"
#include "modelc/runtime/distributions/whole_file.hpp"

namespace modelc {
namespace {

using detail::Index;
using report::Quantity;

/// The model of the latest question, or null if there was none.
const detail::Snapshot* ModelOf(const InferenceEngine& engine) {
  const auto& state = detail::FlatReader::StateOf(engine);
  if (state.Shown() != nullptr) return &state.Shown()->Stated();
  return state.Sampler() != nullptr ? &state.Sampler()->ground.snapshot : nullptr;
}

/// Adds the numbers of a variable to its quantity.
struct Collector {
  Quantity& quantity;
  const detail::Layout& layout;
  operators::Shape shape;

  std::string Label(Index position, int entry) const {
    std::vector<Index> indices;
    if (shape.columns > 1) indices.push_back(entry % shape.columns);
    if (shape.columns > 0) indices.push_back(entry / shape.columns);
    for (std::size_t dimension = layout.sizes.size(); dimension-- > 0;) {
      const std::vector<Index>& starts = layout.starts[dimension];
      const Index row = starts.empty() ? position / layout.sizes[dimension]
                                       : std::ranges::upper_bound(starts, position) - starts.begin() - 1;
      indices.push_back(position - layout.Start(dimension, row));
      position = row;
    }
    return fmt::format("{}", fmt::join(indices.rbegin(), indices.rend(), ", "));
  }

  template <typename Posterior>
  void Add(const Posterior& posterior, Index position, int entry = 0) const {
    bool has_mean = true;
    if constexpr (requires { posterior.IsProper(); }) has_mean = posterior.IsProper();
    quantity.Add(has_mean ? posterior.Mean() : NAN, [&] {
      report::Estimate estimate = report::EstimateOf(posterior);
      estimate.label = Label(position, entry);
      return estimate;
    });
  }

  template <typename Posterior>
  void AddAll(const detail::Marginals& marginals) const {
    for (Index position = 0; position < layout.count; ++position) {
      const auto posterior = marginals.One<Posterior>(position);
      if constexpr (std::is_arithmetic_v<typename Posterior::ValueType>) {
        Add(posterior, position);
      } else if constexpr (std::is_same_v<Posterior, Dirichlet>) {
        const Vector means = posterior.Mean();
        const double total = posterior.IsPointMass() ? 0 : posterior.TotalCount();
        for (int entry = 0; entry < means.Size(); ++entry) {
          const double count = means[entry] * total;
          Add(count > 0 && count < total ? Beta(count, total - count) : Beta::PointMass(means[entry]), position, entry);
        }
      } else {
        const auto means = posterior.Mean();
        const auto variances = posterior.Variance();
        for (int entry = 0; entry < shape.rows * shape.columns; ++entry)
          Add(Gaussian(Unchecked{}, means.Data()[entry], variances.Data()[entry]), position, entry);
      }
    }
  }
};

void AddMarginals(const detail::Session& session, int variable, Quantity& quantity, Location where) {
  const detail::BoundData& bound = session.Bound();
  const ir::Variable& described = bound.graph.variables[variable];
  detail::Marginals marginals;
  marginals.Select(session, variable, where);
  const bool is_scalar = described.type <= ir::Type::kReal;
  const Collector collector{quantity, marginals.Shape(), is_scalar ? operators::Shape() : bound.shapes[variable]};
  session.RequireDefined(variable, 0, collector.layout.count);
  if (described.type == ir::Type::kBool) return collector.AddAll<Bernoulli>(marginals);
  if (described.type == ir::Type::kInt) return collector.AddAll<Discrete>(marginals);
  if (described.type == ir::Type::kMatrix) {
    quantity.note = "Each entry is drawn as the Gaussian with its mean and variance.";
    return collector.AddAll<Wishart>(marginals);
  }
  if (described.family == ir::Family::kDirichlet) return collector.AddAll<Dirichlet>(marginals);
  if (described.type == ir::Type::kVector) return collector.AddAll<VectorGaussian>(marginals);
  if (described.family == ir::Family::kBeta) return collector.AddAll<Beta>(marginals);
  if (described.family == ir::Family::kGamma || described.family == ir::Family::kGammaPower)
    return collector.AddAll<GammaPower>(marginals);
  collector.AddAll<Gaussian>(marginals);
}

void AddSamples(const detail::DrawnVariable& drawn, ir::Type type, Quantity& quantity, Location where) {
  const Collector collector{quantity, drawn.layout, type <= ir::Type::kReal ? operators::Shape() : drawn.shape};
  for (Index position = drawn.slice.first; position < drawn.slice.end; ++position) {
    if (type == ir::Type::kBool) {
      collector.Add(drawn.One<Bernoulli>(position, where), position);
      continue;
    }
    int entry = 0;
    for (const WeightedSample& sample : drawn.EntriesOf(position)) collector.Add(sample, position, entry++);
  }
}

}  // namespace

report::Method report::MethodOf(const InferenceEngine& engine) {
  Method method{.report = engine.Report(), .passes = engine.Passes(), .generated = engine.GeneratedSource()};
  if (const detail::Session* session = detail::FlatReader::StateOf(engine).Shown())
    method.changes.assign(session->History().Changes().begin(), session->History().Changes().end());
  if (const detail::Snapshot* model = ModelOf(engine)) method.diagram = DiagramOf(*model);
  return method;
}

void InferenceEngine::WriteReport(const std::string& path, Location where) {
  const detail::Snapshot* model = ModelOf(*this);
  if (model == nullptr) throw QueryError(where, "there is no answer to report", "call Infer before WriteReport");
  report::Page page{.title = std::filesystem::path(path).stem(), .methods = {report::MethodOf(*this)}};
  detail::Session* session = state_->Shown() == state_->latest.get() ? state_->latest.get() : nullptr;
  if (session != nullptr && !session->Watch())
    throw QueryError(where, "other variables are observed than at the latest question", "call Infer again first");
  detail::SampledSession* sampler = state_->Shown() == nullptr ? state_->Sampler() : nullptr;
  const detail::DrawnVariable* latest_draws = state_->sampled;

  for (int id = 0; id < std::ssize(model->nodes); ++id) {
    const ir::Variable& variable = model->graph.variables[id];
    if (!variable.kept || (!variable.IsRandom() && !variable.masked)) continue;
    Quantity quantity(variable.name.empty() ? model->graph.Describe(id) : variable.name, variable.where);
    try {
      if (sampler != nullptr) {
        const detail::DrawnVariable* drawn = sampler->Recall({model->nodes[id], nullptr, nullptr}, where);
        if (drawn == nullptr && latest_draws != nullptr && latest_draws->slice.variable == id) drawn = latest_draws;
        if (drawn != nullptr) AddSamples(*drawn, variable.type, quantity, where);
      } else if (session != nullptr && session->Find(*model->nodes[id]) != ir::kNone) {
        state_->Solve(*session, id, nullptr, where);
        AddMarginals(*session, id, quantity, where);
        if (!state_->workshop.report.exact && page.methods[0].report.exact) quantity.note = "This one is approximate.";
      }
    } catch (const Error& error) {
      quantity.note = error.Cause();
    }
    if (quantity.Count() > 0 || !quantity.note.empty()) page.quantities.push_back(std::move(quantity));
  }
  state_->ReportSampled(page.methods[0].report);  // Report() still describes the user's question.
  page.LinkByName();
  dist::ReplaceFile(path, page.Html(), where);
}

}  // namespace modelc
