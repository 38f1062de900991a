// Ranges, declarations, indexing and assignment.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "modelc/model/recorder.hpp"

namespace modelc::detail {
namespace {

void RequireSize(const RangeNode& range, std::int64_t size, Location where) {
  if (size >= 0 && size <= kMostElements) return;
  throw SizeError(where, fmt::format("the size of {} is {}", Describe(range), size),
                  fmt::format("give a size from 0 to {}", kMostElements));
}

/// Throws unless every index that the size depends on comes earlier in the array or is open.
void RequireOuterRanges(const Term& size, const RangeNode& range, const Node& array) {
  for (const TermPtr& argument : size.arguments) RequireOuterRanges(*argument, range, array);
  if (size.op != ir::Op::kIndex || IsOpen(array.scope, *size.range) || std::ranges::count(array.ranges, size.range) > 0)
    return;
  throw SizeError(array.where, fmt::format("the size of {} depends on {}", Describe(range), Describe(*size.range)),
                  "give the array that range too, before this one");
}

Handle Declare(Node node, const std::vector<RangePtr>& ranges) {
  node.rank = static_cast<int>(ranges.size());
  for (const RangePtr& range : ranges) {
    RequireOuterRanges(*SizeTerm(range), *range, node);
    // Each dimension needs an index of its own, so a range that repeats gets a twin.
    const bool repeats = IsOpen(node.scope, *range) || std::ranges::count(node.ranges, range) > 0;
    node.ranges.push_back(repeats ? TwinOf(range) : range);
  }
  if (node.kind == Kind::kDiscrete) {
    std::vector<TermPtr> indices;
    std::ranges::transform(node.ranges, std::back_inserter(indices), IndexTerm);
    Node sizes = node;
    sizes.kind = Kind::kInt;
    sizes.role = "states";
    const TermPtr size = ElementTerm(std::make_shared<Node>(std::move(sizes)), std::move(indices));
    node.ranges.push_back(std::make_shared<RangeNode>(RangeNode{"state", 0, size, node.where}));
  } else if (node.kind == Kind::kVectorGaussian || node.kind == Kind::kWishart) {
    Node partner = node;
    partner.kind = node.kind == Kind::kWishart ? Kind::kReal : Kind::kMatrix;
    node.partner = std::make_shared<Node>(std::move(partner));
  } else if (IsDistribution(node.kind) && node.kind != Kind::kDirichlet) {
    node.ranges.push_back(
        std::make_shared<RangeNode>(RangeNode{"parameter", 0, ConstantTerm(Kind::kInt, 2), node.where}));
  }
  return NewVariable(std::move(node));
}

}  // namespace

RangePtr MakeRange(std::int64_t size, Location where) {
  auto range = std::make_shared<RangeNode>(RangeNode{.size = size, .where = where});
  RequireSize(*range, size, where);
  return range;
}

RangePtr MakeRange(const Handle& size, Location where) {
  // A variable that has no definition yet is taken for data that is observed later.
  Node* const variable = size.term->variable.get();
  const bool element = variable != nullptr && std::ranges::all_of(size.term->arguments, &Term::fixed);
  if (element && !variable->defined && !variable->scope) {
    variable->is_data = true;
  } else if (!size.term->fixed) {
    throw SizeError(where, "the size of a range is not data",
                    "give a number, or a variable that is observed and has no definition");
  }
  return std::make_shared<RangeNode>(RangeNode{.size_term = size.term, .where = where});
}

void Resize(RangeNode& range, std::int64_t size, Location where) {
  SizeOf(range, where);
  RequireSize(range, size, where);
  range.size = size;
}

int SizeOf(const RangeNode& range, Location where) {
  if (range.size_term) {
    throw SizeError(where, fmt::format("the size of {} is data, not a number", Describe(range)),
                    "read or observe the variable that it was made from");
  }
  return static_cast<int>(range.size);
}

void Name(RangeNode& range, const std::string& name) { range.name = name; }

Handle Constant(Kind kind, double value, Location where) {
  if (std::isnan(value)) throw ValueError(where, "a number in this statement is NaN", "give a number");
  if (kind == Kind::kInt && std::abs(value) > std::numeric_limits<int>::max()) {
    throw ValueError(where, fmt::format("{} does not fit an int", value), "write it as a double");
  }
  return {ConstantTerm(kind, value), {}};
}

Handle IndexOf(const RangePtr& range) { return {IndexTerm(range), {}}; }

Handle Declare(Kind kind, const std::vector<RangePtr>& ranges, Location where) {
  // A distribution is always data.
  if (IsDistribution(kind)) return DeclareData(kind, ranges, where);
  return Declare({.kind = kind, .role = ranges.empty() ? "variable" : "array", .scope = OpenScope(), .where = where},
                 ranges);
}

Handle DeclareData(Kind kind, const std::vector<RangePtr>& ranges, Location where) {
  return Declare({.kind = kind, .role = "data", .where = where, .is_data = true}, ranges);
}

Handle DeclareDataLike(Kind kind, const Handle& array, Location where) {
  return DeclareData(kind, array.term->variable->ranges, where);
}

Handle Fixed(Kind kind, const void* value, Location where) {
  Handle data = DeclareData(kind, {}, where);
  ObserveOne(data, value, where);
  return data;
}

void Initialise(const Handle& variable, const Handle& start, Location where) {
  Node* const node = variable.term->variable.get();
  const NodePtr& values = start.term->variable;
  if (node == nullptr || !variable.term->arguments.empty() || !start.term->arguments.empty() ||
      (values->rank != 0 && values->rank != node->rank)) {
    throw DefinitionError(
        where, "only a whole variable or array can be initialised, from one distribution or a whole array of them",
        "give the array one distribution for each element");
  }
  if (!IsDistribution(values->kind) || ValueKind(values->kind) != node->kind) {
    throw DefinitionError(where,
                          fmt::format("{} is of type {}, so it cannot start as a {}", Describe(*node),
                                      TypeName(node->kind), TypeName(values->kind)),
                          "give a distribution of the family that Infer returns for it");
  }
  node->initial = values;
  node->initialised_at = where;
  variable.anchors[0]->Resolve()->version = NextSerial();
}

Handle Subscript(const Handle& array, const Handle& index, Location where) {
  if (index.term->size > kMostNesting) {
    throw SizeError(where, fmt::format("an index has more than {} parts", kMostNesting),
                    "give part of it a variable of its own with SetTo");
  }
  return HandleOf(PartOf(*array.term, index.term), {&array, &index});
}

void Define(const Handle& target, const Handle& value, Location where) {
  if (!target.term->variable) {
    throw DefinitionError(where, "SetTo is called on the result of arithmetic, which has a definition already",
                          "declare a Variable and call SetTo on that");
  }
  AddRecord({.kind = ir::Statement::Kind::kAssign,
             .target = target.term,
             .arguments = {value.term},
             .defines = true,
             .where = where});
}

void Name(const Handle& variable, const std::string& name) {
  Node* node = variable.term->variable.get();
  if (node == nullptr || !variable.term->arguments.empty() || node->name == name) return;
  node->name = name;
  if (node->partner) node->partner->name = name;
  if (node->kind == Kind::kDiscrete) node->ranges.back()->size_term->variable->name = name;
  variable.anchors[0]->Resolve()->version = NextSerial();
}

}  // namespace modelc::detail
