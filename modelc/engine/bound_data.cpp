#include "modelc/engine/bound_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>

#include "modelc/engine/shapes.hpp"

namespace modelc::detail {

using ir::Expr;
using ir::Op;
using ir::Region;
using ir::Variable;

BoundData::BoundData(const ir::FactorGraph& lowered, const Snapshot& snapshot)
    : states(lowered.variables.size()),
      shapes(lowered.variables.size()),
      graph(lowered),
      snapshot_(snapshot),
      layouts_(lowered.variables.size()),
      indices_(lowered.ranges.size()) {
  std::vector<bool> used(graph.variables.size());
  const std::function<void(const Expr&)> note = [&](const Expr& part) {
    if (part.Is(Op::kIndex)) Visit(graph.ranges[part.Id()].size, note);
    if ((!part.Is(Op::kElement) && !part.Is(Op::kPresent)) || used[part.Id()]) return;
    used[part.Id()] = true;
    Visit(graph.ElementOf(part.Id()), note);
    used_.push_back(part.Id());
  };
  for (const auto* statements : {&graph.statements, &graph.initials}) {
    for (const ir::Statement& statement : *statements) {
      for (const Region& region : statement.context) Visit(region.expr, note);
      for (const Expr& argument : statement.arguments) Visit(argument, note);
      Visit(statement.target, note);
    }
  }
  for (int id = 0; id < std::ssize(graph.variables); ++id) {
    if (graph.variables[id].queried) Visit(graph.ElementOf(id), note);
  }
}

void BoundData::Refresh() {
  open_ranges_.clear();
  open_states_.clear();
  // A variable comes after the data that gives its sizes.
  std::map<std::vector<int>, int> examples;
  for (const int variable : used_) {
    const Variable& described = graph.variables[variable];
    const auto [example, first] = examples.try_emplace(described.dimensions, variable);
    if (first || described.source == Variable::Source::kDerived) {
      LayOut(variable);
    } else {
      layouts_[variable] = layouts_[example->second];
      for (std::size_t d = 0; d < described.dimensions.size(); ++d) CheckShape(variable, d);
    }
    shapes[variable] = described.source == Variable::Source::kObserved ? DataOf(variable).shape : operators::Shape{};
  }
  for (const ir::Statement& statement : graph.statements) {
    FindShape(*this, statement);
    if (graph.Derives(statement)) Derive(statement);
  }
}

Index BoundData::CheckedSize(int range) {
  const double size = Evaluate(graph.ranges[range].size);
  if (size >= 0 && size <= kMostElements) return static_cast<Index>(size);
  const std::string source = DescribeValue(graph.ranges[range].size);
  throw SizeError(graph.ranges[range].where,
                  fmt::format("the size of {} is {}{}", Describe(*snapshot_.ranges[range]), size,
                              source.empty() ? Circumstances() : ", from " + source),
                  fmt::format("give sizes from 0 to {}", kMostElements));
}

void BoundData::LayOut(int variable) {
  const Variable& described = graph.variables[variable];
  Layout& layout = layouts_[variable];
  layout.count = 1;
  layout.sizes.assign(described.dimensions.size(), 0);
  layout.starts.resize(described.dimensions.size());
  for (std::size_t d = 0; d < described.dimensions.size(); ++d) {
    const int range = described.dimensions[d];
    where_ = described.where;
    if (Mentions(graph.ranges[range].size, Op::kIndex)) {
      ir::Context outer;
      for (std::size_t i = 0; i < d; ++i) outer.push_back(ir::Plate(described.dimensions[i]));
      std::vector<Index>& starts = layout.starts[d];
      starts.assign(1, 0);
      Walk(outer, described.where, [&] { starts.push_back(starts.back() + CheckedSize(range)); });
      layout.count = starts.back();
    } else {
      layout.count *= layout.sizes[d] = CheckedSize(range);
    }
    if (layout.count > kMostElements) {
      throw SizeError(described.where,
                      fmt::format("{} has more than {} elements", graph.Describe(variable), kMostElements),
                      "split the data into parts, and pass each part's posterior on as the next one's prior");
    }
    CheckShape(variable, d);
  }
  if (described.source != Variable::Source::kDerived) return;
  Data& data = derived_[variable];
  data.low = kernel::kInfinity;
  data.high = -kernel::kInfinity;
  if (described.type == ir::Type::kBool) data.bools.assign(layout.count, 0);
  if (described.type == ir::Type::kInt) data.ints.assign(layout.count, 0);
  if (described.type == ir::Type::kReal) data.reals.assign(layout.count, 0);
}

void BoundData::CheckShape(int variable, std::size_t dimension) const {
  const Variable& described = graph.variables[variable];
  if (described.source != Variable::Source::kObserved) return;
  const Node& node = *snapshot_.nodes[described.origin];
  if (static_cast<int>(dimension) >= node.rank) return;
  const std::vector<std::size_t>& lengths = node.data.lengths[dimension];
  for (Index row = 0; row < std::ssize(lengths); ++row) {
    const Index size = layouts_[variable].Row(dimension, row).second;
    if (static_cast<Index>(lengths[row]) == size) continue;
    throw SizeError(
        node.data.where,
        fmt::format("{}{} has {} values, but {} has size {}", dimension > 0 ? fmt::format("row {} of ", row) : "",
                    Describe(node), lengths[row], Describe(*node.ranges[dimension]), size),
        node.where, "it is declared here", "observe as many values as the range has indices, or resize the range");
  }
}

void BoundData::Derive(const ir::Statement& statement) {
  const int id = statement.target.Id();
  Data& data = derived_[id];
  const ir::Type type = graph.variables[id].type;
  const ir::Context over{ir::Plate(statement.range)};
  std::vector<double> terms;
  std::vector<double> values(type > ir::Type::kReal ? shapes[id].rows * shapes[id].columns : 1);
  if (type > ir::Type::kReal) data.reals.resize(layouts_[id].count * values.size());
  data.shape = shapes[id];
  Walk(statement.context, statement.where, [&] {
    if (statement.kind == ir::Statement::Kind::kReduce) {
      terms.clear();
      Walk(over, statement.where, [&] { terms.push_back(Evaluate(statement.arguments[0])); });
      const kernel::Entries row{terms.data(), std::ssize(terms)};
      for (Index i = 0; i < std::ssize(values); ++i) values[i] = statement.function->methods[0](i, &row);
    } else {
      Evaluate(statement.arguments[0], values);
    }
    Index position = Position(statement.target) * std::ssize(values);
    for (const double value : values) {
      if (std::isnan(value) || (type == ir::Type::kInt && std::abs(value) > std::numeric_limits<int>::max())) {
        throw ValueError(where_, fmt::format("{} comes to {}{}", graph.Describe(id), value, Circumstances()),
                         "check the data that it is computed from");
      }
      if (type == ir::Type::kBool) data.bools[position] = value != 0 ? 1 : 0;
      if (type == ir::Type::kInt) data.ints[position] = static_cast<int>(value);
      if (type >= ir::Type::kReal) data.reals[position++] = value;
      data.low = std::min(data.low, value);
      data.high = std::max(data.high, value);
    }
  });
}

kernel::Entries BoundData::EntriesOf(const Expr& element) {
  Read(element);
  const auto [rows, columns] = shapes[element.Id()];
  return {DataOf(element.Id()).reals.data() + Position(element) * rows * columns, rows, columns};
}

void BoundData::Evaluate(const Expr& expr, std::span<double> result) {
  if (!expr.Is(Op::kCall)) {
    if (expr.IsScalar()) {
      result[0] = Evaluate(expr);
    } else {
      std::copy_n(EntriesOf(expr).data, result.size(), result.begin());
    }
    return;
  }
  std::array<double, operators::kMostArguments> numbers{};
  std::array<kernel::Entries, operators::kMostArguments> arguments{};
  for (std::size_t i = 0; i < expr.Arguments().size(); ++i) {
    arguments[i] = expr[i].IsScalar() ? kernel::Entries{&(numbers[i] = Evaluate(expr[i])), 1} : EntriesOf(expr[i]);
    const bool indexes = i == 1 && expr.Calls("Component");
    if (indexes && !(numbers[i] >= 0 && numbers[i] < static_cast<double>(arguments[0].rows))) {
      throw IndexError(where_,
                       fmt::format("index {} is out of range for {}, which has {} entries", numbers[i],
                                   graph.Describe(expr[0].Id()), arguments[0].rows),
                       "indices start at 0 and end before the size");
    }
  }
  for (Index i = 0; i < std::ssize(result); ++i) result[i] = expr.Function().methods[expr.Id()](i, arguments.data());
}

void BoundData::Walk(std::span<const Region> context, Location where, const std::function<void()>& visit) {
  where_ = context.empty() || context[0].where.line == 0 ? where : context[0].where;
  if (context.empty()) return visit();
  const Expr& expr = context[0].expr;
  const std::span<const Region> inside = context.subspan(1);
  if (context[0].kind == Region::Kind::kGuard) {
    if (Evaluate(expr) != 0) Walk(inside, where, visit);
  } else if (context[0].kind == Region::Kind::kPlate) {
    const Index size = CheckedSize(expr.Id());
    open_ranges_.push_back(expr.Id());
    for (Index& index = indices_[expr.Id()] = 0; index < size; ++index) Walk(inside, where, visit);
    open_ranges_.pop_back();
  } else {
    Position(expr);
    const auto end = static_cast<Index>(Evaluate(graph.EndState(expr)));
    open_states_.emplace_back(expr, 0);
    for (auto state = static_cast<Index>(Evaluate(graph.FirstState(expr))); state < end; ++state) {
      open_states_.back().second = static_cast<double>(state);
      Walk(inside, where, visit);
    }
    open_states_.pop_back();
  }
}

Index BoundData::Position(const Expr& element) {
  const Layout& layout = layouts_[element.Id()];
  Index position = 0;
  for (std::size_t d = 0; d < element.Arguments().size(); ++d) {
    const double index = Evaluate(element[d]);
    const auto [first, size] = layout.Row(d, position);
    if (index < 0 || index >= static_cast<double>(size)) ThrowOutOfRange(element, d, index, size);
    position = first + static_cast<Index>(index);
  }
  return position;
}

void BoundData::ThrowOutOfRange(const Expr& element, std::size_t dimension, double index, Index size) {
  const std::string source = DescribeValue(element[dimension]);
  throw IndexError(
      where_,
      fmt::format("index {} is out of range for {}{}, which has size {}{}", index,
                  element.Arguments().size() > 1 ? "a dimension of " : "", graph.Describe(element.Id()), size,
                  source.empty() ? Circumstances() : "; the index is " + source),
      "indices start at 0: correct the data, resize the range, or put the statement in an If that skips this case");
}

double BoundData::Read(const Expr& element) {
  const Index position = Position(element);
  if (graph.IsRandom(element)) return 0;
  const Data& data = DataOf(element.Id());
  if (element.Is(Op::kPresent)) return data.present[position];
  if (data.masked && data.present[position] == 0) {
    throw ValueError(where_, DescribeValue(element) + " is missing, and has no definition to fill the gap",
                     "give the array a definition, so that missing elements are inferred, or supply the value");
  }
  if (!element.IsScalar()) return 0;
  if (element.ValueType() == ir::Type::kBool) return data.bools[position];
  return element.ValueType() == ir::Type::kInt ? data.ints[position] : data.reals[position];
}

double BoundData::Evaluate(const Expr& expr) {
  switch (expr.Kind()) {
    case Op::kConstant:
      return expr.Value();
    case Op::kIndex:
      return static_cast<double>(indices_[expr.Id()]);
    case Op::kSize:
      return static_cast<double>(SizeOf(expr.Id()));
    case Op::kElement:
    case Op::kPresent:
      return Read(expr);
    case Op::kState:
      return std::ranges::find(open_states_, expr[0], &std::pair<Expr, double>::first)->second;
    case Op::kFirstState:
      return states[expr.Id()].low;
    case Op::kEndState:
      return states[expr.Id()].high + 1;
    case Op::kLength:
      return shapes[expr.Id()].rows;
    case Op::kCall: {
      double value = 0;
      Evaluate(expr, {&value, 1});
      return value;
    }
    case Op::kUndefined:
      throw DefinitionError(where_, graph.Describe(expr.Id()) + " has no definition" + Circumstances(),
                            graph.variables[expr.Id()].where, "it is declared here",
                            "define it in that case too, or use it only where it is defined");
    case Op::kNot:
      return Evaluate(expr[0]) == 0 ? 1 : 0;
    case Op::kAnd:
      return Evaluate(expr[0]) != 0 ? Evaluate(expr[1]) : 0;
    case Op::kOr:
      return Evaluate(expr[0]) != 0 ? 1 : Evaluate(expr[1]);
    case Op::kSelect:
      return Evaluate(expr[Evaluate(expr[0]) != 0 ? 1 : 2]);
    default:
      break;
  }
  const double left = Evaluate(expr[0]);
  const double right = Evaluate(expr[1]);
  if ((expr.Is(Op::kDivide) || expr.Is(Op::kModulo)) && expr.ValueType() == ir::Type::kInt && right == 0) {
    throw ValueError(where_, "an integer is divided by zero" + Circumstances(),
                     "put the statement in an If that skips this case");
  }
  return ir::Compute(expr.Kind(), expr.ValueType(), left, right);
}

std::string BoundData::DescribeValue(const Expr& expr) {
  const Expr& element = expr.Is(Op::kState) ? expr[0] : expr;
  if (!element.Is(Op::kElement)) return "";
  std::string indices;
  for (const Expr& index : element.Arguments()) indices += fmt::format("[{}]", Evaluate(index));
  return (indices.empty() ? "" : "element " + indices + " of ") + graph.Describe(element.Id());
}

std::string BoundData::Circumstances() const {
  std::vector<std::string> facts;
  facts.reserve(open_ranges_.size() + open_states_.size());
  for (const int range : open_ranges_) {
    facts.push_back(fmt::format("the index of {} is {}", Describe(*snapshot_.ranges[range]), indices_[range]));
  }
  for (const auto& [selector, state] : open_states_) {
    facts.push_back(fmt::format("{} is {}", graph.Describe(selector.Id()), StateName(selector, state)));
  }
  return facts.empty() ? "" : fmt::format(" when {}", fmt::join(facts, " and "));
}

std::string StateName(const Expr& selector, double state) {
  return selector.ValueType() == ir::Type::kBool ? fmt::format("{}", state != 0) : fmt::format("{}", state);
}

}  // namespace modelc::detail
