#include "modelc/engine/exact_program.hpp"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>

namespace modelc::detail {
namespace {

constexpr double kWorkForEachByte = 8;

ir::GeneratedSource Generate(const ir::FactorGraph& graph) {
  ir::PassRunner run;
  return ir::Compile(graph, {.exact = true}, run);
}

}  // namespace

// Elements and the offsets within a table are ints, which bounds what any budget can use.
ExactProgram::ExactProgram(const ir::FactorGraph& graph, const BoundData& data, Workshop& workshop, Location where)
    : program(Generate(graph), workshop, where),
      data_(data),
      budget_{std::min(static_cast<double>(workshop.options.memory_budget) / sizeof(double), 0x1p31 - 1),
              kWorkForEachByte * static_cast<double>(workshop.options.memory_budget)} {}

int ExactProgram::WidthOf(int variable) const {
  return std::max(data_.shapes[program.source.graph.Original(variable)].rows, 1);
}

void ExactProgram::Load() {
  Index next = 0;
  for (const int variable : program.source.stored) {
    firsts_[variable] = next;
    next += CountOf(variable) * WidthOf(variable);
  }
  program.Bind(data_);
  Fill({});
}

std::span<double> ExactProgram::Publish(int variable, kernel::Format format, int width) {
  std::vector<double>& beliefs = beliefs_[variable];
  const Index count = CountOf(variable);
  beliefs.resize(count * width);
  program.SetBeliefs(variable, {format, width, beliefs.data(), count, variable});
  return beliefs;
}

bool IsForest(Index elements, Index rows, const std::function<Index(Index)>& row_end,
              const std::function<int(Index)>& element) {
  boost::disjoint_sets_with_storage<> trees(elements);
  for (Index row = 0, first = 0; row < rows; first = row_end(row++)) {
    for (Index i = first + 1; i < row_end(row); ++i) {
      if (trees.find_set(element(first)) == trees.find_set(element(i))) return false;
      trees.union_set(element(first), element(i));
    }
  }
  return true;
}

}  // namespace modelc::detail
