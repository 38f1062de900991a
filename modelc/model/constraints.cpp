#include "modelc/constraints.hpp"

#include <limits>

#include "modelc/model/recorder.hpp"

namespace modelc {
namespace {

using detail::Kind;
using detail::MakeTerm;
using detail::TermPtr;
using ir::Op;
using Statement = ir::Statement::Kind;

void WeighByLog(const TermPtr& log_weight, Location where) {
  detail::AddRecord(
      {.kind = Statement::kWeight, .target = ConstantTerm(Kind::kBool, 1), .arguments = {log_weight}, .where = where});
}

void Charge(const TermPtr& cost, Location where) {
  WeighByLog(MakeTerm({Op::kSubtract, Kind::kReal, {ConstantTerm(Kind::kReal, 0), cost}}), where);
}

void ChargeUnlessEqual(const TermPtr& a, const TermPtr& b, const Operand<double>& cost) {
  Charge(MakeTerm({Op::kSelect,
                   Kind::kReal,
                   {MakeTerm({Op::kEqual, Kind::kBool, {a, b}}), ConstantTerm(Kind::kReal, 0), cost.handle.term}}),
         cost.where);
}

TermPtr Call(const char* name, std::vector<TermPtr> arguments) {
  return MakeTerm({.op = Op::kCall,
                   .kind = Kind::kReal,
                   .arguments = std::move(arguments),
                   .function = detail::FunctionNamed(name)});
}

TermPtr LinearCost(const Operand<int>& a, const Operand<int>& b, const Operand<double>& unit_cost) {
  const TermPtr gap = MakeTerm({Op::kSubtract, Kind::kInt, {a.handle.term, b.handle.term}});
  return MakeTerm({Op::kMultiply, Kind::kReal, {Call("Abs", {gap}), unit_cost.handle.term}});
}

}  // namespace

void ConstrainTrue(const Operand<bool>& condition) {
  detail::ConstrainEqual(detail::Constant(Kind::kBool, 1, condition.where), condition.handle, condition.where);
}
void ConstrainFalse(const Operand<bool>& condition) {
  detail::ConstrainEqual(detail::Constant(Kind::kBool, 0, condition.where), condition.handle, condition.where);
}
void ConstrainEqual(const Operand<bool>& left, const Operand<bool>& right) {
  detail::ConstrainEqual(left.handle, right.handle, left.where);
}
void ConstrainEqual(const Operand<int>& left, const Operand<int>& right) {
  detail::ConstrainEqual(left.handle, right.handle, left.where);
}

void ConstrainBetween(const Operand<double>& value, const Operand<double>& lower, const Operand<double>& upper) {
  detail::AddRecord({.kind = Statement::kBetween,
                     .target = value.handle.term,
                     .arguments = {lower.handle.term, upper.handle.term},
                     .where = value.where});
}

void ConstrainEqual(const Variable<Vector>& left, const Operand<Vector>& right) {
  detail::ConstrainEqual(left.Handle(), right.handle, right.where);
}

void ConstrainPositive(const Operand<double>& value) {
  detail::ConstrainEqual(detail::Constant(Kind::kBool, 1, value.where),
                         {MakeTerm({Op::kLess, Kind::kBool, {ConstantTerm(Kind::kReal, 0), value.handle.term}}), {}},
                         value.where);
}

void AddWeight(const Operand<double>& weight) {
  detail::Multiply(ConstantTerm(Kind::kBool, 1), weight.handle.term, weight.where);
}

void AddLogWeight(const Operand<double>& log_weight) { WeighByLog(log_weight.handle.term, log_weight.where); }

void Potts(const Operand<bool>& a, const Operand<bool>& b, const Operand<double>& cost) {
  ChargeUnlessEqual(a.handle.term, b.handle.term, cost);
}
void Potts(const Operand<int>& a, const Operand<int>& b, const Operand<double>& cost) {
  ChargeUnlessEqual(a.handle.term, b.handle.term, cost);
}
void Linear(const Operand<int>& a, const Operand<int>& b, const Operand<double>& unit_cost) {
  Charge(LinearCost(a, b, unit_cost), a.where);
}
void LinearTruncated(const Operand<int>& a, const Operand<int>& b, const Operand<double>& unit_cost,
                     const Operand<double>& most_cost) {
  Charge(Call("Min", {LinearCost(a, b, unit_cost), most_cost.handle.term}), a.where);
}

}  // namespace modelc
