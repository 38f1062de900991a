#include "modelc/csoft/host.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

namespace modelc::csoft {

void RefuseSplit(Location where, const std::string& cause, const std::string& fix) {
  throw CannotSplit(where, "the model cannot be split between ranks: " + cause, fix + ", or run without mpirun");
}

void RefuseOtherRow(Ref element) {
  const std::string& name = element->array->name;
  RefuseSplit(
      element->where,
      fmt::format("this needs {} in a row that another rank may have", name.empty() ? "a value" : "'" + name + "'"),
      kOwnRowFix);
}

double Host::Call(const Builtin& function, const double* arguments, Location where) {
  try {
    return function.evaluate(arguments, texts);
  } catch (const NoValue& failure) {
    throw ValueError(where, failure.cause, failure.fix);
  }
}

std::size_t Host::PositionFrom(Ref element, const Layout& layout, std::optional<std::size_t> first_row) {
  std::size_t position = 0;
  for (std::size_t depth = 0; depth < element->arguments.size(); ++depth) {
    double index = Evaluate((*element)[depth]);
    const std::size_t length = layout.Lengths()[depth][position];
    if (depth == 0 && first_row) {
      const auto all = static_cast<std::size_t>(element->array->dimensions[0]->length->value);
      if (!(index >= 0 && index < static_cast<double>(all)))
        ThrowOutside(index, all, element->array->name, element->where);
      index -= static_cast<double>(*first_row);
      if (index < 0 || index >= static_cast<double>(length)) RefuseOtherRow(element);
    } else if (split.index != nullptr && element->array->dimensions[depth] == split.index) {
      if ((*element)[depth] != split.index) RefuseOtherRow(element);
      index -= static_cast<double>(split.first);
    }
    if (!(index >= 0 && index < static_cast<double>(length)))
      ThrowOutside(index, length, element->array->name, element->where);
    position = layout.Start(depth, position) + static_cast<std::size_t>(index);
  }
  return position;
}

double Host::Read(const Expr& element) {
  const Column* column = element.array->column.get();
  if (column->head && element[0] != split.index) column = column->head.get();
  return (*column)[PositionFrom(&element, *column->layout, column->first_row)];
}

bool Host::Takes(std::span<const Context* const> branches) {
  return std::ranges::all_of(branches,
                             [&](const Context* branch) { return (Evaluate(branch->subject) != 0) == branch->holds; });
}

// Shared parts would otherwise be computed once for each path to them.
double Host::Recall(Ref expr) {
  constexpr int kLargestRecomputed = 12;
  if (expr->size <= kLargestRecomputed) return Compute(*expr);
  if (expr->held_at != moment_) {
    expr->held = Compute(*expr);
    expr->held_at = moment_;
  }
  return expr->held;
}

// A long sum of data is kept. A loop that reads the mean of a column would otherwise add it up again in every turn.
double Host::Total(const Expr& sum) {
  constexpr double kFewestKept = 64;
  const Expr& terms = *sum[0];
  const double count = Evaluate(terms[1]);
  const auto add_up = [&] {
    double total = 0;
    ForEachEntry(&terms, [&] { total += Evaluate(terms[2]); });
    return total;
  };
  if (count < kFewestKept || sum.random) return add_up();
  std::vector<double> key = {static_cast<double>(sum.serial)};
  for (const Ref index : sum.free) key.push_back(index->held);
  if (const auto known = totals_.find(key); known != totals_.end()) return known->second;
  return totals_.emplace(std::move(key), add_up()).first->second;
}

double Host::Compute(const Expr& expr) {
  switch (expr.op) {
    case Op::kConstant:
      return expr.value;
    case Op::kElement:
      if (!expr.array->column) break;
      return Read(expr);
    case Op::kUndefined:
      ThrowUninitialised(expr.where);
    case Op::kReal:
      return Evaluate(expr[0]);
    case Op::kNot:
      return Evaluate(expr[0]) == 0 ? 1 : 0;
    case Op::kAdd:
      return Evaluate(expr[0]) + Evaluate(expr[1]);
    case Op::kSubtract:
      return Evaluate(expr[0]) - Evaluate(expr[1]);
    case Op::kMultiply:
      return Evaluate(expr[0]) * Evaluate(expr[1]);
    case Op::kDivide:
    case Op::kModulo: {
      const double left = Evaluate(expr[0]);
      const double right = Evaluate(expr[1]);
      if (expr.kind == Kind::kReal) return left / right;
      if (right == 0) ThrowDivisionByZero(expr.where);
      const double rest = std::fmod(left, right);
      return (expr.Is(Op::kModulo) ? rest : (left - rest) / right) + 0.0;
    }
    case Op::kLess:
      return Evaluate(expr[0]) < Evaluate(expr[1]) ? 1 : 0;
    case Op::kEqual:
      return Evaluate(expr[0]) == Evaluate(expr[1]) ? 1 : 0;
    case Op::kSelect:
      return Evaluate(expr[Evaluate(expr[0]) != 0 ? 1 : 2]);
    case Op::kCall: {
      if (expr.function->evaluate == nullptr) return Total(expr);
      std::array<double, kMostArguments> arguments{};
      std::ranges::transform(expr.arguments, arguments.begin(), [&](Ref argument) { return Evaluate(argument); });
      return Call(*expr.function, arguments.data(), expr.where);
    }
    default:
      break;
  }
  throw InternalError("a value is needed before it is known, at " + expr.where.Short());
}

void Host::Walk(std::span<const Ref> indices, std::vector<std::size_t>* lengths, const std::function<void()>& visit) {
  if (indices.empty()) return visit();
  const std::size_t length = CountOf(indices[0]);
  const std::size_t first = indices[0] == split.index ? split.first : 0;
  lengths->push_back(length);
  const Pin index(*this, indices[0]);
  for (std::size_t i = 0; i < length; ++i) {
    index.Set(static_cast<double>(first + i));
    Walk(indices.subspan(1), lengths + 1, visit);
  }
}

Layout Host::ForEach(std::span<const Ref> indices, const std::function<void()>& visit) {
  std::vector<std::vector<std::size_t>> lengths(indices.size());
  Walk(indices, lengths.data(), visit);
  return Layout(std::move(lengths));
}

Layout Host::LayoutOf(std::span<const Ref> indices) {
  if (indices.empty()) return {};
  std::vector<std::vector<std::size_t>> lengths(indices.size());
  Walk(indices.first(indices.size() - 1), lengths.data(), [&] { lengths.back().push_back(CountOf(indices.back())); });
  return Layout(std::move(lengths));
}

void Host::Flatten(Ref expr, std::vector<double>& entries) {
  if (!expr->Is(Op::kEach)) return entries.push_back(Evaluate(expr));
  ForEachEntry(expr, [&] { Flatten((*expr)[2], entries); });
}

}  // namespace modelc::csoft
