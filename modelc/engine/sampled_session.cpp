#include "modelc/engine/sampled_session.hpp"

#include <algorithm>
#include <numeric>

#include "modelc/engine/bounds.hpp"
#include "modelc/engine/checkpoint.hpp"
#include "modelc/engine/own_stack.hpp"
#include "modelc/engine/tails.hpp"

namespace modelc::detail {
namespace {

using ground::Tensor;

std::vector<Index> SizesOf(const Snapshot& snapshot) {
  std::vector<Index> sizes(snapshot.ranges.size());
  std::ranges::transform(snapshot.ranges, sizes.begin(), [](const RangePtr& range) { return range->size; });
  return sizes;
}

Snapshot Keeping(std::span<const Node* const> nodes, Snapshot snapshot) {
  for (const Node* node : nodes) snapshot.graph.variables[snapshot.ids.at(node)].kept = true;
  return snapshot;
}

/// Keeps the draws in which `exists` holds. Returns false if there are none.
bool Restrict(WeightedSample& sample, const WeightedSample& exists) {
  const double share = exists.Mean();
  if (sample.values.size() != exists.values.size() || share >= 1) return share > 0;
  WeightedSample kept{.error = sample.error / std::sqrt(share), .effective_samples = sample.effective_samples * share};
  for (std::size_t i = 0; i < sample.values.size(); ++i) {
    if (exists.values[i] == 0) continue;
    kept.values.push_back(sample.values[i]);
    kept.weights.push_back(sample.weights[i] / share);
  }
  sample = std::move(kept);
  return !sample.values.empty();
}

}  // namespace

void Deeply(const std::function<void()>& work) { RunWithStack(ground::GroundModel::kStackBytes, work); }

SampledSession::SampledSession(const Model& model, const NodePtr& query, std::size_t most_terms,
                               std::span<const Node* const> unnamed)
    : ground(Keeping(unnamed, TakeSnapshot(model, query, IsNameable)), most_terms),
      model_version_(model.version),
      changes_(Changes()),
      sizes_(SizesOf(ground.snapshot)) {}

std::uint64_t SampledSession::Changes() const {
  std::uint64_t changes = 0;
  for (const NodePtr& node : ground.snapshot.nodes) changes += node->data.version;
  return changes;
}

bool SampledSession::IsCurrent(const Model& model) const {
  return model.version == model_version_ && Changes() == changes_ && SizesOf(ground.snapshot) == sizes_;
}

density::Posterior& SampledSession::PosteriorBy(const EngineOptions& options, Location where) {
  if (posterior) return *posterior;
  shelf_ = ShelfOfJournal(options, ground.snapshot, where);
  return posterior.emplace(ground.sites, options, shelf_.get());
}

int SampledSession::Find(const Node& node, Location where) const {
  const int variable = ground.Find(node);
  if (variable != ir::kNone) return variable;
  throw QueryError(where, Describe(node) + " was no part of the model when it was sampled",
                   "make it a variable before the step");
}

const DrawnVariable* SampledSession::Recall(const Subject& subject, Location where) {
  const int variable = Find(*subject.node, where);
  for (const DrawnVariable& each : drawn_) {
    if (each.slice.variable != variable) continue;
    const Slice slice = Locate(subject.term, each.layout, variable, where).slice;
    if (each.slice.first <= slice.first && slice.end <= each.slice.end) return &each;
  }
  return nullptr;
}

Slice SampledSession::SliceOf(const Subject& subject, Location where) {
  const int variable = Find(*subject.node, where);
  const bool again =
      std::ranges::any_of(drawn_, [&](const DrawnVariable& each) { return each.slice.variable == variable; });
  return Locate(again ? nullptr : subject.term, ground.LayoutOf(variable), variable, where).slice;
}

std::list<DrawnVariable> SampledSession::Draw(std::span<const Slice> slices, const Sampler& sampler, Location where) {
  std::vector<ground::Term> asked;
  std::list<DrawnVariable> fresh;
  const auto for_each_element =
      [&](const std::function<void(DrawnVariable&, const Tensor&, const ground::Term&)>& visit) {
        for (DrawnVariable& each : fresh) {
          for (Index position = each.slice.first; position < each.slice.end; ++position) {
            const Tensor value = ground.Read(each.slice.variable, position);
            visit(each, value, ground.Exists(each.slice.variable, position));
          }
        }
      };
  for (const Slice& slice : slices)
    fresh.push_back({ground.snapshot.graph.Describe(slice.variable), ground.LayoutOf(slice.variable), slice});
  for_each_element([&](DrawnVariable& each, const Tensor& value, const ground::Term& exists) {
    if (value.IsUndefined())
      throw DefinitionError(where, each.name + " has an element with no definition",
                            "define it, or ask only for the others");
    each.shape = value.shape;
    if (value[0].High() < kMostStates)
      each.states = std::max(each.states, 1 + static_cast<int>(std::max(value[0].High(), 0.0)));
    std::ranges::copy_if(value.entries, std::back_inserter(asked),
                         [](const ground::Term& entry) { return !entry.IsKnown(); });
    if (!exists.IsKnown()) asked.push_back(exists);
  });

  Drawn drawn = sampler(asked);
  auto next = drawn.samples.begin();
  for_each_element([&](DrawnVariable& each, const Tensor& value, const ground::Term& exists) {
    for (const ground::Term& entry : value.entries) {
      each.entries.push_back(entry.IsKnown() ? WeightedSample{{entry.value}, {1}, 0, dist::kInfinity}
                                             : std::move(*next++));
      // The weights of particles would hide a tail.
      each.lacks_moments = each.lacks_moments || (checks_tails && !fallback && exists.IsKnown() && !entry.IsKnown() &&
                                                  LacksMoments(ground.sites, entry, each.entries.back()));
    }
    if (exists.IsKnown()) return;
    for (WeightedSample& entry : std::span(each.entries).last(value.Size())) {
      if (!Restrict(entry, *next))
        throw ConvergenceError(where, "no sample takes the branch that defines " + each.name, "take more samples");
    }
    ++next;
  });
  for (DrawnVariable& each : fresh) {
    each.report = drawn.report;
    each.may_have_missed = drawn.may_have_missed;
  }
  drawn.samples.clear();
  if (!std::isnan(drawn.log_evidence) && !evidence) evidence = std::move(drawn);
  return fresh;
}

}  // namespace modelc::detail
