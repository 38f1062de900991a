#include "modelc/csoft/inputs.hpp"

#include <fmt/format.h>

#include <numeric>

#include "modelc/csoft/arithmetic.hpp"
#include "modelc/csoft/lists.hpp"

namespace modelc::csoft {
namespace {

using Element = Parameter::Element;

std::size_t CountOf(const Input& input, Element element) {
  const std::array counts{input.bools.size(), input.ints.size(), input.reals.size(), input.texts.size()};
  return counts.at(static_cast<std::size_t>(element));
}

void RequireShape(const Parameter& parameter, const Input& input) {
  std::size_t count = 1;
  bool fits = input.lengths.size() <= parameter.extents.size();
  for (std::size_t depth = 0; fits && depth < parameter.extents.size(); ++depth) {
    const std::span<const std::size_t> lengths =
        depth < input.lengths.size() ? input.lengths[depth] : std::span<const std::size_t>();
    const int extent = parameter.extents[depth];
    fits = lengths.size() == count && std::ranges::all_of(lengths, [&](std::size_t length) {
             return extent < 0 || std::cmp_equal(length, extent);
           });
    count = std::reduce(lengths.begin(), lengths.end());
  }
  const bool complete =
      input.present.empty() ||
      (input.present.size() == count && (parameter.optional || std::ranges::all_of(input.present, std::identity())));
  if (!fits || !complete || CountOf(input, parameter.element) != count) {
    throw SizeError(parameter.where,
                    fmt::format("the value of '{}' is not of the type {}", parameter.name, parameter.type),
                    "give it the shape and the type of element that the parameter has");
  }
}

/// The data with each element converted to the parameter's own type.
Value Narrow(Graph& graph, const Parameter& parameter, const Value& value, Scalar type) {
  if (value.IsCompound())
    return Value::Make(value.tag, {value[0], Narrow(graph, parameter, value[1], type)}, value.expr);
  if (parameter.element == Element::kReal) return Convert(graph, value, Scalar::kDouble, type);
  const Interval range = graph.Bounds(ToExpr(graph, value));
  for (const double extreme : {range.low, range.high}) {
    const Value narrow = Convert(graph, Value::Number(Kind::kInt, extreme, 0), Scalar::kInt64, type);
    if (range.low > range.high ||
        (static_cast<double>(narrow.integer) == extreme && (extreme >= 0 || type != Scalar::kUint64)))
      continue;
    throw ValueError(parameter.where,
                     fmt::format("'{}' holds {}, which does not fit {}", parameter.name, extreme, parameter.type),
                     "correct the data, or give the parameter a wider or a signed type");
  }
  return value;
}

Origin OriginOf(std::size_t position) { return Mix(static_cast<Origin>(position) + 1, 1); }

}  // namespace

Value BindInput(Graph& graph, const Syntax& syntax, std::size_t position, const Input& input, Origin of_length) {
  const Parameter& parameter = syntax.parameters[position];
  RequireShape(parameter, input);
  graph.where = parameter.where;
  const Value value = FromInput(graph, parameter, input, OriginOf(position), of_length);
  const Scalar type = syntax.types[position];
  const bool narrower = type == Scalar::kFloat ||
                        (parameter.element == Element::kInt && type != Scalar::kInt32 && type != Scalar::kInt64);
  return narrower ? Narrow(graph, parameter, value, type) : value;
}

Input ListOf(Input element) {
  element.lengths.insert(element.lengths.begin(), std::vector<std::size_t>{1});
  return element;
}

std::vector<std::optional<Value>> BindInputs(Graph& graph, const Syntax& syntax, const Inputs& inputs,
                                             bool share_lengths) {
  const std::vector<Parameter>& parameters = syntax.parameters;
  for (const auto& [name, input] : inputs) {
    if (std::ranges::find(parameters, name, &Parameter::name) != parameters.end()) continue;
    throw ValueError({}, fmt::format("the model has no parameter '{}'", name), "give only the values that it takes");
  }
  std::vector<std::optional<Value>> values;
  std::map<std::size_t, Origin> lengths;  // Columns of one table are as long as each other, for one reason.
  for (const Parameter& parameter : parameters) {
    const std::size_t position = values.size();
    const auto given = inputs.find(parameter.name);
    if (given == inputs.end()) {
      if (!parameter.has_default)
        throw ValueError(parameter.where, fmt::format("'{}' has no value", parameter.name),
                         "give it one in the data, or a default");
      values.emplace_back();
      continue;
    }
    const Input& input = given->second;

    if (!share_lengths) lengths.clear();
    const Origin of_length =
        input.lengths.empty() || input.lengths[0].empty() || (input.is_part && graph.host.split.index != nullptr)
            ? 0
            : lengths.try_emplace(input.lengths[0][0], Mix(OriginOf(position), 2)).first->second;
    values.emplace_back(BindInput(graph, syntax, position, input, of_length));
  }
  return values;
}

Inputs MakeUpInputs(std::span<const Parameter> parameters) {
  constexpr std::size_t kRows = 5;
  constexpr std::size_t kColumns = 4;
  Inputs inputs;
  for (const Parameter& parameter : parameters) {
    if (parameter.has_default) continue;
    Input& input = inputs[parameter.name];
    std::size_t count = 1;
    for (const int extent : parameter.extents) {
      const std::size_t usual = input.lengths.empty() ? kRows : kColumns;
      count *= input.lengths.emplace_back(count, extent >= 0 ? extent : usual)[0];
    }
    // A lone integer is likely a size, and a column of them indices, which differ from one column to the next.
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t small = (i + inputs.size()) % 3;
      if (parameter.optional) input.present.push_back(i != 1);
      if (parameter.element == Element::kBool) input.bools.push_back(small == 0);
      if (parameter.element == Element::kInt) input.ints.push_back(static_cast<int>(count == 1 ? kRows : small));
      if (parameter.element == Element::kReal)
        input.reals.push_back(1.0 / static_cast<double>(parameter.extents.size() > 1 ? kColumns : small + 2));
      if (parameter.element == Element::kText) input.texts.emplace_back(1, static_cast<char>('a' + small));
    }
  }
  return inputs;
}

}  // namespace modelc::csoft
