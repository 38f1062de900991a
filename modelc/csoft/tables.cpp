#include "modelc/csoft/tables.hpp"

#include <fmt/core.h>

#include <list>

namespace modelc::csoft {
namespace {

constexpr Origin kTabulated = 0x6C078965U;
constexpr double kMostEntries = 1 << 28;

void AddIndex(Refs& indices, Ref index) {
  if (Contains(indices, index)) return;
  for (const Ref outer : index->length->free) AddIndex(indices, outer);
  indices.push_back(index);
}

/// The branches round `use` that bear on these indices and leaves. It adds the indices that they read.
std::vector<const Context*> BranchesOver(const Context* use, const Refs& leaves, Refs& indices) {
  std::vector<const Context*> branches;
  for (const Context* each = use; each->depth > 0; each = each->outer) {
    if (each->IsPlate() || each->subject->IsLate()) continue;
    const Leaves own(each->subject);
    const bool bears = own.random.empty()
                           ? own.indices.empty() ||
                                 std::ranges::any_of(own.indices, [&](Ref index) { return Contains(indices, index); })
                           : Contains(leaves, each->subject) || ContainsAll(leaves, own.random);
    if (!bears) continue;
    branches.insert(branches.begin(), each);
    for (const Ref index : own.indices) AddIndex(indices, index);
  }
  return branches;
}

/// Entries that no branch reaches repeat the first that one does, so that they pass the engine's checks of the table.
void FillGaps(std::vector<double>& entries, const std::vector<std::pair<std::size_t, std::size_t>>& gaps,
              const std::vector<double>& sample) {
  for (const auto& [first, count] : gaps) {
    for (std::size_t i = 0; i < count; ++i)
      entries[first + i] = sample.size() == count ? sample[i] : 1 / static_cast<double>(count);
  }
}

}  // namespace

bool CanTabulate(Graph& graph, Ref expr, const Leaves& leaves, double most_states) {
  const auto suits = [&](Ref leaf) { return leaf != expr && ContainsAll(expr->free, leaf->free); };
  return !expr->continuous && std::ranges::all_of(leaves.random, suits) &&
         graph.JointStates(leaves.random) <= most_states;
}

Ref Tabulate(Graph& graph, Ref expr, const Leaves& leaves, const Context* use) {
  Host& host = graph.host;
  Refs dimensions;
  for (const Ref index : leaves.indices) AddIndex(dimensions, index);
  const std::vector<const Context*> branches = BranchesOver(use, leaves.random, dimensions);
  const Refs plates = use->Plates();
  std::ranges::sort(dimensions, {},
                    [&](Ref index) { return std::pair(std::ranges::find(plates, index), index->serial); });
  Refs subscripts = dimensions;
  const auto add_dimension = [&](Ref length, Ref subscript) {
    Refs taken = plates;
    taken.insert(taken.end(), dimensions.begin(), dimensions.end());
    dimensions.push_back(graph.Index(length, taken));
    subscripts.push_back(subscript);
  };

  const std::size_t first_leaf = dimensions.size();
  std::list<Host::Pin> pins;
  std::vector<double> lowest;
  double entries = 1;
  for (const Ref leaf : leaves.random) {
    const Interval states = graph.Bounds(leaf);
    lowest.push_back(states.low);
    add_dimension(graph.Integer(states.States()), leaf->kind == Kind::kBool
                                                      ? graph.Select(leaf, graph.Integer(1), graph.Integer(0))
                                                      : graph.Subtract(leaf, graph.Integer(states.low)));
    entries *= states.States();
  }
  if (entries * static_cast<double>(host.LayoutOf(std::span(dimensions).first(first_leaf)).Count()) > kMostEntries) {
    throw SizeError(expr->where, fmt::format("a table of this function would have over {} entries", kMostEntries),
                    "make it a function of fewer or smaller variables");
  }
  const Refs outer = dimensions;
  Refs vectors;
  for (Ref each = expr; each->Is(Op::kEach); each = (*each)[2]) {
    vectors.insert(vectors.begin(), each);
    add_dimension((*each)[1], (*each)[0]);
  }

  for (const Ref leaf : leaves.random) pins.emplace_back(host, leaf);
  Column column;
  std::vector<std::pair<std::size_t, std::size_t>> gaps;
  std::vector<double> sample;
  host.ForEach(outer, [&] {
    auto pin = pins.begin();
    for (std::size_t i = 0; i < lowest.size(); ++i) pin++->Set(lowest[i] + outer[first_leaf + i]->held);
    const std::size_t first = column.own.size();
    if (host.Takes(branches)) {
      host.Flatten(expr, column.own);
      if (sample.empty()) sample.assign(column.own.begin() + static_cast<std::ptrdiff_t>(first), column.own.end());
      return;
    }
    double count = 1;
    for (const Ref each : vectors) count *= host.Evaluate((*each)[1]);
    gaps.emplace_back(first, static_cast<std::size_t>(count));
    column.own.resize(first + gaps.back().second);
  });
  pins.clear();
  FillGaps(column.own, gaps, sample);
  column.layout = std::make_shared<const Layout>(host.LayoutOf(dimensions));

  const Scoped where(graph.where, expr->where);
  Array& table = graph.NewData(vectors.empty() ? expr->kind : Kind::kReal, dimensions, std::move(column), kTabulated);
  Ref result = graph.Element(table, std::move(subscripts));
  for (const Ref each : vectors) result = graph.Each((*each)[0], (*each)[1], result);
  return result;
}

}  // namespace modelc::csoft
