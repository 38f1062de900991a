#include "modelc/csoft/split.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "modelc/ranks/packing.hpp"

namespace modelc::csoft {
namespace {

using Lengths = std::vector<std::vector<std::size_t>>;

constexpr Origin kRows = 0x85EBCA77U;

Interval ExtremesOfAll(const Ranks& ranks, const Column& column) {
  Interval all{kInfinity, -kInfinity};
  for (const Interval part : detail::ValuesOfAll(ranks, column.Extremes())) {
    if (std::isnan(part.low)) return part;
    all = all.Hull(part);
  }
  return all;
}

/// The entries of one row.
std::span<double> RowOf(Column& column, std::size_t row) {
  const std::size_t width = column.own.size() / column.layout->Lengths()[0][0];
  return std::span(column.own).subspan(row * width, width);
}

/// With room for `rows` rows, and the array's own dimensions after the first.
std::shared_ptr<const Layout> LayoutWith(Graph& graph, std::size_t rows, const Array& array) {
  Refs dimensions = array.dimensions;
  dimensions[0] = graph.Index(graph.Integer(static_cast<double>(rows)), dimensions);
  return std::make_shared<const Layout>(graph.host.LayoutOf(dimensions));
}

}  // namespace

void BeginSplit(Graph& graph, const Inputs& inputs, const Ranks& ranks) {
  std::optional<std::size_t> own;
  for (const auto& [name, input] : inputs) {
    if (!input.is_part) continue;
    if (input.lengths.empty() || input.lengths[0].size() != 1 ||
        input.lengths[0][0] != own.value_or(input.lengths[0][0]))
      throw SizeError({}, fmt::format("'{}' does not have the rows of the other parts", name),
                      "split all at one place");
    own = input.lengths[0][0];
  }
  if (!own) throw ValueError({}, "no input is split between the ranks", "set is_part on the columns that are");
  const std::vector<std::size_t> counts = detail::ValuesOfAll(ranks, *own);
  const std::size_t total = std::reduce(counts.begin(), counts.end());
  constexpr std::size_t kMostOwn = 1 << 28;
  if (total > std::numeric_limits<int>::max() || *own > kMostOwn) {
    throw SizeError({}, fmt::format("there are {} rows, of which one rank has {}", total, std::ranges::max(counts)),
                    fmt::format("give at most {} rows, and enough ranks for each to have at most {}",
                                std::numeric_limits<int>::max(), kMostOwn));
  }
  const Ref length = graph.Constant(Kind::kInt, static_cast<double>(total), kRows);
  graph.host.split = {ranks, graph.Index(length, {}), std::reduce(counts.begin(), counts.begin() + ranks.Rank()), *own};
}

Column GatherRows(const Split& split, const Column& column, std::span<const std::size_t> rows) {
  const Lengths& lengths = column.layout->Lengths();
  Lengths own(lengths.size());
  std::vector<double> values;
  for (const std::size_t row : rows) {
    if (row < split.first || row >= split.first + split.count) continue;
    std::size_t first = row - split.first;
    std::size_t end = first + 1;
    for (std::size_t depth = 1; depth < lengths.size(); ++depth) {
      std::ranges::copy(std::span(lengths[depth]).subspan(first, end - first), std::back_inserter(own[depth]));
      first = column.layout->Start(depth, first);
      end = column.layout->Start(depth, end);
    }
    while (first < end) values.push_back(column[first++]);
  }
  Column gathered;
  Lengths all(lengths.size());
  all[0] = {rows.size()};
  for (const std::string& part : split.ranks.Exchange(detail::Packed(own, values))) {
    std::string_view bytes = part;
    detail::Unpack(bytes, own, values);
    for (std::size_t depth = 1; depth < all.size(); ++depth)
      std::ranges::copy(own[depth], std::back_inserter(all[depth]));
    std::ranges::copy(values, std::back_inserter(gathered.own));
  }
  gathered.layout = std::make_shared<const Layout>(std::move(all));
  return gathered;
}

void ShareOutline(const Split& split, Column& column) {
  constexpr std::size_t kHeadRows = 256;
  std::vector<std::size_t> rows(std::min(kHeadRows, split.Total()));
  std::iota(rows.begin(), rows.end(), 0);
  Column head = GatherRows(split, column, rows);
  head.first_row = 0;
  column.head = std::make_shared<const Column>(std::move(head));
  column.extremes = ExtremesOfAll(split.ranks, column);
}

Ref SumAcrossRanks(Graph& graph, Ref term) {
  Host& host = graph.host;
  const Refs plates = graph.context->Plates();
  Column sums;
  host.split.ranks.Together([&] {
    sums.layout = std::make_shared<const Layout>(host.ForEach(plates, [&] {
      double& sum = sums.own.emplace_back();
      host.ForEach({&host.split.index, 1}, [&] { sum += host.Evaluate(term); });
    }));
  });
  host.split.ranks.AddUp(sums.own);
  return graph.Element(graph.NewData(term->kind, plates, std::move(sums), Mix(kRows, term->origin)), plates);
}

void ComputeAcrossRanks(Graph& graph, const std::vector<Array*>& arrays, const std::function<void()>& start,
                        const std::function<void()>& turns) {
  const Split& split = graph.host.split;
  std::vector<Array*> carried;
  split.ranks.Together([&] {
    for (Array* array : arrays) {
      const Ref states = graph.Index(graph.Add(split.index->length, graph.Integer(1)), {});
      const bool is_carried = array->dimensions[0] == states;
      if ((!is_carried && array->dimensions[0] != split.index) ||
          std::ranges::any_of(std::span(array->dimensions).subspan(1), [&](Ref index) {
            return index->length == split.index->length || (is_carried && !index->length->free.empty());
          }))
        RefuseSplit(graph.where, "this loop over the rows fills an array that has other rows", kOwnRowFix);
      array->column = std::make_unique<Column>();
      array->column->layout = LayoutWith(graph, split.count + (is_carried ? 1 : 0), *array);
      array->column->own.resize(array->column->layout->Count());
      if (is_carried) carried.emplace_back(array)->column->first_row = 0;
    }
    start();
    for (Array* array : carried) array->column->first_row = split.first;
    if (carried.empty()) turns();
    for (int rank = 0; rank < split.ranks.Count() && !carried.empty(); ++rank) {
      if (rank == split.ranks.Rank()) turns();
      for (Array* array : carried) {
        const std::span<double> last = RowOf(*array->column, split.count);
        std::vector<double> state(last.size());
        if (rank == split.ranks.Rank()) std::ranges::copy(last, state.begin());
        split.ranks.AddUp(state);
        // The ranks that are yet to run start from it, and the others end with it.
        std::ranges::copy(state, (rank < split.ranks.Rank() ? RowOf(*array->column, 0) : last).begin());
      }
    }
  });
  for (Array* array : arrays) {
    Column& column = *array->column;
    if (!column.first_row) {
      ShareOutline(split, column);
      continue;
    }
    const std::span<const double> last = RowOf(column, split.count);
    column = {.layout = LayoutWith(graph, 1, *array),
              .own = {last.begin(), last.end()},
              .first_row = split.Total(),
              .extremes = ExtremesOfAll(split.ranks, column)};
  }
}

}  // namespace modelc::csoft
