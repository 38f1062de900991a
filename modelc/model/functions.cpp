#include "modelc/functions.hpp"

#include <array>

#include "modelc/blocks.hpp"
#include "modelc/model/recorder.hpp"

namespace modelc {
namespace detail {
namespace {

Handle Negate(const Handle& value, Location where) {
  return Compute({ir::Op::kNot, Kind::kBool, {value.term}}, "negation", {&value}, where);
}

/// The integer `a` where `condition` holds, and otherwise `b`.
Variable<int> Choose(const TermPtr& condition, const Operand<int>& a, const Operand<int>& b) {
  return Variable<int>(Compute({ir::Op::kSelect, Kind::kInt, {condition, a.handle.term, b.handle.term}}, "choice",
                               {&a.handle, &b.handle}, a.where));
}

TermPtr Less(const Operand<int>& a, const Operand<int>& b) {
  return MakeTerm({ir::Op::kLess, Kind::kBool, {a.handle.term, b.handle.term}});
}

/// The sum of what `term(element, index)` defines for each index of the next range of `row`.
template <typename Term>
Variable<double> SumOver(const Handle& row, Term term, Location where) {
  const RangePtr range = RangeOver(*row.term);
  const Handle terms = Declare(Kind::kReal, {range}, where);
  {
    const auto plate = Block::Plate(range, where);
    term(Subscript(terms, IndexOf(range), where), IndexOf(range));
  }
  return Variable<double>(detail::Call("Sum", {terms}, where));
}

Handle Product(const Handle& a, const Handle& b, Location where) {
  return Apply(Function::kMultiply, Kind::kReal, a, b, where, false);
}

}  // namespace

Handle Apply(Function function, Kind result, const Handle& left, const Handle& right, Location where, bool invert) {
  using ir::Op;
  constexpr std::array<std::pair<Op, const char*>, 9> kFunctions{{{Op::kAdd, "sum"},
                                                                  {Op::kSubtract, "difference"},
                                                                  {Op::kMultiply, "product"},
                                                                  {Op::kDivide, "ratio"},
                                                                  {Op::kModulo, "remainder"},
                                                                  {Op::kLess, "comparison"},
                                                                  {Op::kEqual, "equality"},
                                                                  {Op::kAnd, "both"},
                                                                  {Op::kOr, "either"}}};
  const auto [op, role] = kFunctions[static_cast<std::size_t>(function)];
  const Handle value = Compute({op, result, {left.term, right.term}}, role, {&left, &right}, where);
  return invert ? Negate(value, where) : value;
}

}  // namespace detail

using detail::CallOn;
using detail::Function;
using detail::Handle;
using detail::Kind;
using detail::Subscript;

Variable<int> operator%(const Operand<int>& a, const Operand<int>& b) {
  return detail::Apply<int>(Function::kModulo, a, b);
}
Variable<int> operator-(const Operand<int>& a) {
  return Variable<int>(detail::Apply(Function::kMultiply, Kind::kInt, a.handle,
                                     detail::Constant(Kind::kInt, -1, a.where), a.where, false));
}
Variable<bool> operator!(const Logical& a) { return Variable<bool>(detail::Negate(a.handle, a.where)); }
Variable<bool> operator&(const Logical& a, const Logical& b) { return detail::Apply<bool>(Function::kAnd, a, b); }
Variable<bool> operator|(const Logical& a, const Logical& b) { return detail::Apply<bool>(Function::kOr, a, b); }
Variable<bool> operator==(const Logical& a, const Logical& b) { return detail::Apply<bool>(Function::kEqual, a, b); }
Variable<bool> operator!=(const Logical& a, const Logical& b) {
  return detail::Apply<bool>(Function::kEqual, a, b, /*invert=*/true);
}
Variable<bool> operator^(const Logical& a, const Logical& b) { return a != b; }
Variable<bool> operator&&(const Logical& a, const Logical& b) { return a & b; }
Variable<bool> operator||(const Logical& a, const Logical& b) { return a | b; }

Variable<double> Exp(const Operand<double>& x) { return CallOn<double>("Exp", x); }
Variable<double> Log(const Operand<double>& x) { return CallOn<double>("Log", x); }
Variable<double> Logistic(const Operand<double>& x) { return CallOn<double>("Logistic", x); }
Variable<double> Sqrt(const Operand<double>& x) { return CallOn<double>("Sqrt", x); }
Variable<double> Pow(const Operand<double>& base, const Operand<double>& exponent) {
  return CallOn<double>("Pow", base, exponent);
}

Variable<bool> IsBetween(const Operand<double>& value, const Operand<double>& lower, const Operand<double>& upper) {
  const auto at_most = [](const Operand<double>& a, const Operand<double>& b) {
    return detail::MakeTerm(
        {ir::Op::kNot, Kind::kBool, {detail::MakeTerm({ir::Op::kLess, Kind::kBool, {b.handle.term, a.handle.term}})}});
  };
  return Variable<bool>(detail::Compute({ir::Op::kAnd, Kind::kBool, {at_most(lower, value), at_most(value, upper)}},
                                        "between", {&value.handle, &lower.handle, &upper.handle}, value.where));
}

Variable<int> Max(const Operand<int>& a, const Operand<int>& b) { return detail::Choose(detail::Less(b, a), a, b); }
Variable<int> Min(const Operand<int>& a, const Operand<int>& b) { return detail::Choose(detail::Less(a, b), a, b); }
Variable<int> Abs(const Operand<int>& a) {
  const detail::TermPtr negated =
      detail::MakeTerm({ir::Op::kMultiply, Kind::kInt, {a.handle.term, detail::ConstantTerm(Kind::kInt, -1)}});
  return Max(a, Variable<int>(detail::HandleOf(negated, {&a.handle})));
}

Variable<double> Sum(const VariableArray<double>& terms, Location where) {
  return Variable<double>(detail::Call("Sum", {terms.Handle()}, where));
}
Variable<int> CountTrue(const VariableArray<bool>& conditions, Location where) {
  return Variable<int>(detail::Call("CountTrue", {conditions.Handle()}, where));
}
Variable<bool> AllTrue(const VariableArray<bool>& conditions, Location where) {
  return Variable<bool>(detail::Call("AllTrue", {conditions.Handle()}, where));
}
Variable<Vector> Softmax(const VariableArray<double>& scores, Location where) {
  return Variable<Vector>(detail::Call("Softmax", {scores.Handle()}, where));
}
Variable<Vector> VectorFromArray(const VariableArray<double>& entries, Location where) {
  return Variable<Vector>(detail::Call("VectorFromArray", {entries.Handle()}, where));
}

Variable<Matrix> MatrixFromArray(const VariableArray<double, 2>& entries, Location where) {
  const auto integer = [](ir::Op op, const detail::TermPtr& a, const detail::TermPtr& b) {
    return detail::MakeTerm({op, Kind::kInt, {a, b}});
  };
  const detail::TermPtr rows = LengthOf(*entries.Handle().term);
  const detail::TermPtr columns = SizeTerm(entries.Handle().term->variable->ranges.back());
  const auto range = std::make_shared<detail::RangeNode>(
      detail::RangeNode{"entry", 0, integer(ir::Op::kMultiply, rows, columns), where});
  const Handle flat = detail::Declare(Kind::kReal, {range}, where);
  {
    const auto plate = detail::Block::Plate(range, where);
    const Handle row = Subscript(entries.Handle(), {integer(ir::Op::kDivide, IndexTerm(range), rows), {}}, where);
    Define(Subscript(flat, IndexOf(range), where),
           Subscript(row, {integer(ir::Op::kModulo, IndexTerm(range), rows), {}}, where), where);
  }
  return Variable<Matrix>(detail::Call("MatrixFromArray", {flat}, where));
}

Variable<double> SumWhere(const VariableArray<bool>& chosen, const VariableArray<double>& terms, Location where) {
  return detail::SumOver(
      terms.Handle(),
      [&](const Handle& term, const Handle& i) {
        for (const bool holds : {true, false}) {
          const auto branch = detail::Block::Condition(Subscript(chosen.Handle(), i, where), holds, where);
          Define(term, holds ? Subscript(terms.Handle(), i, where) : detail::Constant(Kind::kReal, 0, where), where);
        }
      },
      where);
}

Variable<double> InnerProduct(const VariableArray<double>& a, const VariableArray<double>& b, Location where) {
  return detail::SumOver(
      a.Handle(),
      [&](const Handle& term, const Handle& i) {
        Define(term, detail::Product(Subscript(a.Handle(), i, where), Subscript(b.Handle(), i, where), where), where);
      },
      where);
}

VariableArray<double, 2> MatrixMultiply(const VariableArray<double, 2>& a, const VariableArray<double, 2>& b,
                                        Location where) {
  const detail::RangePtr rows = detail::RangeOver(*a.Handle().term);
  detail::RangePtr columns = b.Handle().term->variable->ranges.back();
  if (columns == rows || IsOpen(detail::OpenScope(), *columns)) columns = TwinOf(columns);
  const Handle product = detail::Declare(Kind::kReal, {rows, columns}, where);
  const auto each_row = detail::Block::Plate(rows, where);
  const auto each_column = detail::Block::Plate(columns, where);
  const Handle row = Subscript(a.Handle(), IndexOf(rows), where);
  const Variable<double> entry = detail::SumOver(
      row,
      [&](const Handle& term, const Handle& k) {
        Define(term,
               detail::Product(Subscript(row, k, where),
                               Subscript(Subscript(b.Handle(), k, where), IndexOf(columns), where), where),
               where);
      },
      where);
  Define(Subscript(Subscript(product, IndexOf(rows), where), IndexOf(columns), where), entry.Handle(), where);
  return VariableArray<double, 2>(product);
}

Variable<double> InnerProduct(const Operand<Vector>& a, const Operand<Vector>& b) {
  return CallOn<double>("InnerProduct", a, b);
}
Variable<Vector> Subvector(const Operand<Vector>& vector, int first, int count) {
  return CallOn<Vector>("Subvector", vector, Operand<int>(first), Operand<int>(count));
}
Variable<Vector> Concat(const Operand<Vector>& a, const Operand<Vector>& b) { return CallOn<Vector>("Concat", a, b); }

VariableArray<double> ArrayFromVector(const Operand<Vector>& vector, const Range& range) {
  const detail::RangePtr each = IsOpen(detail::OpenScope(), *range.Node()) ? TwinOf(range.Node()) : range.Node();
  const Handle entries = detail::Declare(Kind::kReal, {each}, vector.where);
  const auto plate = detail::Block::Plate(each, vector.where);
  Define(Subscript(entries, IndexOf(each), vector.where),
         detail::Call("Component", {vector.handle, IndexOf(each)}, vector.where), vector.where);
  return VariableArray<double>(entries);
}

Variable<Vector> operator+(const Operand<Vector>& a, const Operand<Vector>& b) {
  return CallOn<Vector>("VectorPlus", a, b);
}
Variable<Vector> operator-(const Operand<Vector>& a, const Operand<Vector>& b) { return a + b * -1.0; }
Variable<Vector> operator*(const Operand<Vector>& vector, const Operand<double>& scalar) {
  return CallOn<Vector>("VectorTimesScalar", vector, scalar);
}
Variable<Vector> operator*(const Operand<double>& scalar, const Operand<Vector>& vector) { return vector * scalar; }
Variable<Vector> operator*(const Operand<Matrix>& matrix, const Operand<Vector>& vector) {
  return CallOn<Vector>("MatrixTimesVector", matrix, vector);
}
Variable<Matrix> operator*(const Operand<Matrix>& matrix, const Operand<double>& scalar) {
  return CallOn<Matrix>("MatrixTimesScalar", matrix, scalar);
}
Variable<Matrix> operator*(const Operand<double>& scalar, const Operand<Matrix>& matrix) { return matrix * scalar; }

}  // namespace modelc
