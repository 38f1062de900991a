#include "modelc/export/variations.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "modelc/csoft/inputs.hpp"

namespace modelc::csoft {
namespace {

using Change = std::function<void(Inputs&)>;

/// Keeps the elements that are marked, unless the vector is unused.
template <typename T>
void Filter(std::vector<T>& values, const std::vector<bool>& kept) {
  std::vector<T> rest;
  for (std::size_t i = 0; i < std::min(values.size(), kept.size()); ++i) {
    if (kept[i]) rest.push_back(values[i]);
  }
  values = std::move(rest);
}

/// Cuts each array at that depth to at most its length in `most`.
void Cut(Input& input, std::size_t depth, const std::vector<std::size_t>& most) {
  std::vector<bool> kept;
  for (std::size_t row = 0; row < most.size(); ++row) {
    std::size_t& length = input.lengths[depth][row];
    for (std::size_t i = 0; i < length; ++i) kept.push_back(i < most[row]);
    length = std::min(length, most[row]);
  }
  while (++depth < input.lengths.size()) {
    std::vector<bool> inner;
    for (std::size_t row = 0; row < kept.size(); ++row) inner.insert(inner.end(), input.lengths[depth][row], kept[row]);
    Filter(input.lengths[depth], std::exchange(kept, std::move(inner)));
  }
  Filter(input.bools, kept);
  Filter(input.ints, kept);
  Filter(input.reals, kept);
  Filter(input.texts, kept);
  Filter(input.present, kept);
}

/// Empties the outermost array. Further in, it makes even rows jagged, and jagged ones even.
void Reshape(Input& input, std::size_t depth) {
  if (depth >= input.lengths.size() || input.lengths[depth].empty()) return;
  std::vector<std::size_t> most = input.lengths[depth];
  const auto [shortest, longest] = std::ranges::minmax(most);
  if (depth > 0 && shortest == longest) {
    most.back() -= std::min<std::size_t>(longest, 1);
  } else {
    std::ranges::fill(most, depth == 0 ? 0 : shortest);
  }
  Cut(input, depth, most);
}

std::vector<Change> ChangesOf(std::span<const Parameter> parameters) {
  std::vector<Change> changes;
  for (const Parameter& parameter : parameters) {
    if (parameter.has_default) {
      changes.emplace_back([&parameter](Inputs& inputs) {
        Parameter required = parameter;
        required.has_default = false;
        if (inputs.erase(parameter.name) == 0) inputs.merge(MakeUpInputs({&required, 1}));
      });
    }
    for (std::size_t depth = 0; depth < parameter.extents.size(); ++depth) {
      if (parameter.extents[depth] >= 0) continue;
      changes.emplace_back([&parameter, depth](Inputs& inputs) {
        if (const auto found = inputs.find(parameter.name); found != inputs.end()) Reshape(found->second, depth);
      });
    }
  }
  return changes;
}

}  // namespace

void ForEachVariation(std::span<const Parameter> parameters, const Inputs& example,
                      const std::function<bool(const Inputs&)>& visit) {
  const std::vector<Change> changes = ChangesOf(parameters);
  // Sets of changes, each in rising order.
  for (std::deque<std::vector<std::size_t>> sets(1); !sets.empty(); sets.pop_front()) {
    for (std::size_t next = sets[0].empty() ? 0 : sets[0].back() + 1; next < changes.size(); ++next) {
      std::vector<std::size_t>& set = sets.emplace_back(sets[0]);
      set.push_back(next);
      Inputs inputs = example;
      for (const std::size_t change : set) changes[change](inputs);
      if (!visit(inputs)) return;
    }
  }
}

}  // namespace modelc::csoft
