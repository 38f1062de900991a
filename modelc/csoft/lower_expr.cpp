// Expressions as terms, variables and tables of the Variable API.

#include <fmt/core.h>

#include <cmath>

#include "modelc/csoft/lowering.hpp"
#include "modelc/csoft/tables.hpp"
#include "modelc/functions.hpp"
#include "modelc/model/recorder.hpp"

namespace modelc::csoft {
namespace {

using detail::Handle;

/// An expression with more nodes than this is better as a table.
constexpr int kLargestTerm = 48;
/// A function is tabulated over its own variables up to this many states, and beyond that over its arguments.
constexpr double kSmallTable = 4096;

ir::Op OpOf(Ref expr) {
  constexpr std::array kOps{ir::Op::kNot,    ir::Op::kAdd,  ir::Op::kSubtract, ir::Op::kMultiply, ir::Op::kDivide,
                            ir::Op::kModulo, ir::Op::kLess, ir::Op::kEqual,    ir::Op::kSelect,   ir::Op::kCall};
  return kOps.at(static_cast<std::size_t>(expr->op) - static_cast<std::size_t>(Op::kNot));
}

const char* RoleOf(Ref expr) {
  constexpr std::array kRoles{"negation",  "sum",        "difference", "product", "ratio",
                              "remainder", "comparison", "equality",   "choice",  "value"};
  return kRoles.at(static_cast<std::size_t>(expr->op) - static_cast<std::size_t>(Op::kNot));
}

/// The operation of `expr` on these terms.
detail::Term TermOf(Ref expr, const std::vector<Handle>& parts) {
  detail::Term term{OpOf(expr), expr->kind, detail::TermsOf(parts)};
  if (expr->Is(Op::kCall)) {
    term.function = detail::FunctionNamed(expr->function->factor);
    term.fixed = false;
  } else if (expr->Is(Op::kSelect) && expr->kind == Kind::kBool &&
             ((*expr)[2]->IsLiteral(0) || (*expr)[1]->IsLiteral(1))) {
    const bool both = (*expr)[2]->IsLiteral(0);
    term.op = both ? ir::Op::kAnd : ir::Op::kOr;
    term.arguments.erase(term.arguments.begin() + (both ? 2 : 1));
  }
  return term;
}

/// Whether it is a small function of few variables, none of which has to be computed in one of its arms.
bool CanInline(Ref expr) {
  constexpr std::size_t kMostLeaves = 4;
  if (expr->continuous || expr->hosted || expr->size > kLargestTerm) return false;
  const Leaves leaves(expr);
  return leaves.random.size() <= kMostLeaves && std::ranges::all_of(leaves.random, [&](Ref leaf) {
           if (leaf == expr) return false;
           return !expr->Is(Op::kSelect) || leaf == (*expr)[0] ||
                  (!leaf->partial && (leaf->Is(Op::kElement) || leaves.indices.empty()));
         });
}

void RequireNoTie(Ref expr) {
  if (!expr->Is(Op::kEqual) || std::ranges::none_of(expr->arguments, &Expr::continuous)) return;
  throw FinalError(expr->where, "a continuous random value equals another with probability zero",
                   "call observe with the distribution that it is drawn from, or compare it with < and >");
}

bool ReadsGaps(Ref expr) {
  return (expr->Is(Op::kElement) && expr->array->has_gaps) || std::ranges::any_of(expr->arguments, ReadsGaps);
}

/// The element that gives each entry of a vector or a matrix, if these are whole rows of its array. Otherwise null.
Ref RowsOf(Graph& graph, Ref each, std::size_t depth) {
  Refs binders;
  Refs lengths;
  for (; each->Is(Op::kEach); each = (*each)[2]) {
    binders.push_back((*each)[0]);
    lengths.push_back((*each)[1]);
  }
  if (!each->Is(Op::kElement) || each->array->has_gaps || each->arguments.size() < depth) return nullptr;
  const std::size_t first = each->arguments.size() - depth;
  Substitution outer;
  for (std::size_t i = 0; i < each->arguments.size(); ++i) {
    const Ref subscript = (*each)[i];
    const Ref dimension = each->array->dimensions[i];
    if (i < first) {
      if (std::ranges::any_of(binders, [&](Ref binder) { return subscript->Mentions(binder); })) return nullptr;
      outer[dimension] = subscript;
      continue;
    }
    const Linear excess = Difference(graph.Substitute(dimension->length, outer), lengths[i - first]);
    if (subscript != binders[i - first] || !excess.terms.empty() || excess.constant != 0) return nullptr;
  }
  return each;
}

}  // namespace

std::vector<Handle> Lowering::LowerAll(std::span<const Ref> exprs, const Context* use) {
  std::vector<Handle> handles;
  for (const Ref expr : exprs) handles.push_back(Lower(expr, use));
  return handles;
}

Handle Lowering::Lower(Ref expr, const Context* use) {
  if (expr->Is(Op::kIndex) && expr != split_.index) return detail::IndexOf(RangeOf(expr));
  if (expr->Is(Op::kReal)) return Lower((*expr)[0], use);
  const Context* place = graph_.PlaceOf(expr, use);
  if (cut_ != nullptr && !split_.IsInside(place) && cut_->kept.contains(expr) &&
      defining_ != cut_->kept.at(expr)->array)
    return Lower(cut_->kept.at(expr), use);
  if (const auto found = lowered_.find({expr, place}); found != lowered_.end()) return found->second;
  const Scoped where(graph_.where, expr->where);
  return lowered_[{expr, place}] = LowerAt(expr, place);
}

Ref Lowering::AsTable(Ref expr, const Context* use) {
  if (!expr->random) {
    // The index of a rank's plate is not the number of the row.
    const bool beyond = expr == split_.index || expr->hosted || expr->size > kLargestTerm || ReadsGaps(expr);
    return beyond && !expr->IsLate() ? Tabulate(graph_, expr, Leaves(expr), use) : nullptr;
  }
  const bool needed = expr->Is(Op::kCall) && expr->function->factor == nullptr;
  if (!expr->hosted && !(expr->Is(Op::kSelect) && expr->size > kLargestTerm)) return nullptr;
  if (expr->continuous) return nullptr;
  const Leaves all(expr);
  if (!all.hosted && all.size <= kLargestTerm / 2) return nullptr;
  if (CanTabulate(graph_, expr, all, kSmallTable)) return Tabulate(graph_, expr, all, use);
  for (const bool nearest : {true, false}) {
    const Leaves leaves(expr, nearest);
    if (needed && CanTabulate(graph_, expr, leaves, kMostTableStates)) return Tabulate(graph_, expr, leaves, use);
  }
  return nullptr;
}

Handle Lowering::LowerAt(Ref expr, const Context* place) {
  if (expr->Is(Op::kConstant)) return LowerConstant(expr);
  if (expr->Is(Op::kUndefined)) ThrowUninitialised(expr->where);
  if (expr->Is(Op::kEach)) return LowerVector(expr, place);
  if (const Ref table = AsTable(expr, place)) return Lower(table, place);
  if (expr->Is(Op::kElement)) return LowerElement(expr, place);
  if (!expr->random || (expr->kind == Kind::kReal && CanInline(expr))) return Inline(expr, place);
  for (const bool holds : {true, false}) {
    const std::optional<Between> between = expr->kind == Kind::kBool ? AsBetween({expr, holds}) : std::nullopt;
    if (!between) continue;
    const auto [value, lower, upper] = LowerBetween(*between, place);
    Enter(place);
    const Variable<bool> inside = IsBetween(detail::At<double>(expr->where, Variable<double>(value)),
                                            Variable<double>(lower), Variable<double>(upper));
    return holds ? inside.Handle()
                 : detail::Compute({ir::Op::kNot, Kind::kBool, {inside.Handle().term}}, "negation", {}, expr->where);
  }
  const auto extreme = AsExtreme(expr);
  const auto is_formula = [](Ref argument) { return argument->Is(Op::kSelect) || !AsFormula(argument).empty(); };
  if (const Refs leaves = AsFormula(expr);
      !leaves.empty() && (!extreme || std::ranges::any_of(extreme->second, is_formula))) {
    const Handle formula = Formula(expr, leaves, place);
    Enter(place);
    return detail::Compute(*formula.term, RoleOf(expr), {}, expr->where);
  }
  if (expr->Is(Op::kCall)) return LowerCall(expr, place);
  if (expr->Is(Op::kSelect)) {
    Handle chosen = LowerSelect(expr, place);
    if (expr->kind != Kind::kInt) return chosen;
    const Interval bounds = graph_.BoundsIn(expr, place);
    const bool narrows = !bounds.Holds(graph_.BoundsIn((*expr)[1], place).Hull(graph_.BoundsIn((*expr)[2], place)));
    return narrows ? Clamp(chosen, expr, bounds, place) : chosen;
  }
  RequireNoTie(expr);
  const std::vector<Handle> parts = LowerAll(expr->arguments, place);
  Enter(place);
  return detail::Compute(TermOf(expr, parts), RoleOf(expr), {}, expr->where);
}

Handle Lowering::LowerConstant(Ref constant) {
  if (constant->origin == 0) return detail::Constant(constant->kind, constant->value, graph_.where);
  const auto fill = [constant](const Handle& data) { ObserveNumber(data, constant->value, constant->where); };
  return model_.slots.emplace_back(BuiltModel::Slot{detail::DeclareData(constant->kind, {}, constant->where), fill})
      .data;
}

Handle Lowering::LowerWithin(Ref integer, Interval bounds, const Context* use) {
  Handle handle = Lower(integer, use);
  if (!integer->random || (integer->Is(Op::kElement) && bounds.low <= 0 && bounds.Holds(integer->array->bounds)))
    return handle;
  return Clamp(std::move(handle), integer, bounds, use);
}

Handle Lowering::Clamp(Handle handle, Ref integer, Interval bounds, const Context* use) {
  for (const bool lower : {true, false}) {
    const double bound = lower ? bounds.low : bounds.high;
    if (std::isinf(bound) || bounds.low > bounds.high) continue;
    const detail::TermPtr end =
        Lower(graph_.Constant(Kind::kInt, bound, bound == 0 ? 0 : Mix(integer->origin, 1)), use).term;
    const detail::TermPtr beyond =
        detail::MakeTerm({ir::Op::kLess, Kind::kBool, {lower ? handle.term : end, lower ? end : handle.term}});
    handle.term = detail::MakeTerm({ir::Op::kSelect, Kind::kInt, {beyond, end, handle.term}});
  }
  Enter(use);
  return detail::Compute(*handle.term, "clamped", {}, integer->where);
}

Handle Lowering::LowerElement(Ref element, const Context* use, std::size_t spared, int packed) {
  Array& array = *element->array;
  Handle handle = array.random ? VariableOf(array) : DataOf(array, packed);
  const std::size_t end = element->arguments.size() - spared;
  for (std::size_t i = 0; i < array.dimensions.size(); ++i) {
    const Ref index = (*element)[i];
    const bool is_row = array.dimensions[i] == split_.index;
    if ((is_row && (index != split_.index || i >= end)) || (array.column && array.column->first_row))
      RefuseOtherRow(element);
    if (i >= end || (array.random && i < inside_.at(&array))) continue;
    const Handle subscript = is_row ? detail::IndexOf(RangeOf(index))
                                    : LowerWithin(index, index->random ? graph_.BoundsIn(index, use) : Interval(), use);
    handle = detail::Subscript(handle, subscript, element->where);
  }
  return handle;
}

Handle Lowering::Inline(Ref expr, const Context* use) {
  std::vector<Handle> parts;
  for (const Ref argument : expr->arguments) {
    const bool guarded = expr->Is(Op::kSelect) && !parts.empty() && !(*expr)[0]->random && !argument->random;
    const Ref bare = argument->Is(Op::kReal) ? (*argument)[0] : argument;
    const bool opens = bare->random && !bare->Is(Op::kElement) && Leaves(bare).random != Refs{bare};
    parts.push_back(opens ? Inline(bare, use)
                          : Lower(bare, guarded ? graph_.Branch(use, (*expr)[0], parts.size() == 1) : use));
  }
  return {detail::MakeTerm(TermOf(expr, parts)), {}};
}

Handle Lowering::Formula(Ref expr, const Refs& leaves, const Context* use) {
  if (!expr->random || Contains(leaves, expr)) return Lower(expr, use);
  if (expr->Is(Op::kReal)) return Formula((*expr)[0], leaves, use);
  RequireNoTie(expr);
  std::vector<Handle> parts;
  for (const Ref argument : expr->arguments) parts.push_back(Formula(argument, leaves, use));
  return {detail::MakeTerm(TermOf(expr, parts)), {}};
}

Handle Lowering::LowerSelect(Ref select, const Context* place) {
  if (const auto extreme = AsExtreme(select)) {
    const std::vector<Handle> arguments = LowerAll(extreme->second, place);
    Enter(place);
    return detail::Call(extreme->first, arguments, select->where);
  }
  if (CanInline(select)) {
    const Handle term = Inline(select, place);
    Enter(place);
    return detail::Compute(*term.term, "choice", {}, select->where);
  }

  if (select->IsDiscrete() && (*select)[0]->random && !select->IsGate() && !(*select)[1]->partial &&
      !(*select)[2]->partial) {
    const std::vector<Handle> parts = LowerAll(select->arguments, place);
    Enter(place);
    return detail::Compute(TermOf(select, parts), "choice", {}, select->where);
  }
  Enter(place);
  Handle chosen = detail::Declare(select->kind, {}, select->where);
  for (const bool holds : {true, false}) {
    const Ref arm = (*select)[holds ? 1 : 2];
    if (arm->Is(Op::kUndefined)) continue;
    const Context* branch = graph_.Branch(place, (*select)[0], holds);
    const Handle value = Lower(arm, branch);
    Enter(branch);
    detail::Define(chosen, value, select->where);
  }
  return chosen;
}

Handle Lowering::LowerCall(Ref call, const Context* place) {
  const Builtin& function = *call->function;
  const bool reduces = function.name == "Sum" || function.name == "CountTrue" || function.name == "Softmax";
  if (function.factor == nullptr && (!function.smooth || function.kind != Kind::kReal)) {
    graph_.RefuseGraph(
        fmt::format("this operation needs a table, and its random operands have over {} states", kMostTableStates),
        "use a signed int or a double, and + - * / %");
  }
  const std::vector<Handle> arguments =
      reduces ? std::vector{LowerRow((*call)[0], place)} : LowerAll(call->arguments, place);
  Enter(place);
  if (function.factor != nullptr) return detail::Call(function.factor, arguments, call->where);
  std::shared_ptr<const detail::UserFactor>& factor = functions_[&function];
  if (!factor) {
    const auto evaluate = [&function](const double* values) {
      thread_local Texts none;
      return function.evaluate(values, none);
    };
    factor = detail::Register(
        {std::string(function.name), function.support, false, static_cast<int>(arguments.size()), evaluate},
        call->where);
  }
  return detail::Apply(factor, arguments, nullptr, call->where);
}

std::array<Handle, 3> Lowering::LowerBetween(const Between& between, const Context* use) {
  const Ref lower = between.lower != nullptr
                        ? between.lower
                        : graph_.Make(Op::kMultiply, {between.upper, graph_.Constant(Kind::kReal, -1)});
  return {Lower(between.value, use), Lower(lower, use), Lower(between.upper, use)};
}

Handle Lowering::LowerRow(Ref each, const Context* use) {
  if (!each->Is(Op::kEach)) {
    const Ref binder = graph_.Binder(each->length);
    return LowerRow(graph_.Each(binder, each->length, graph_.Call("Component", {each, binder}), /*whole=*/false), use);
  }
  if (split_.index != nullptr && (*each)[1] == split_.index->length)
    RefuseSplit(each->where, "this combines all the rows in one random value", "observe each row on its own");
  if (const Ref element = RowsOf(graph_, each, 1)) return LowerElement(element, use, 1);
  if (const Leaves leaves(each); CanTabulate(graph_, each, leaves, kSmallTable))
    return LowerRow(Tabulate(graph_, each, leaves, use), use);
  const Ref index = graph_.Index((*each)[1], use->Plates());
  const Context* plate = graph_.Branch(use, index, true);
  const Ref entry = [&] {
    const auto inside = graph_.Visit(plate);
    return graph_.Substitute((*each)[2], (*each)[0], index);
  }();
  const Handle value = Lower(entry, plate);
  const detail::RangePtr range = RangeOf(index);
  Enter(use);
  Handle row = detail::Declare(entry->kind, {range}, each->where);
  Enter(plate);
  detail::Define(detail::Subscript(row, detail::IndexOf(range), each->where), value, each->where);
  return row;
}

Handle Lowering::LowerVector(Ref each, const Context* use) {
  const int packed = each->kind == Kind::kMatrix ? 2 : 1;
  const Ref element = RowsOf(graph_, each, packed);
  if (!(*each)[1]->Is(Op::kConstant)) graph_.RefuseGraph("these vectors differ in size", "give them all one size");
  if (element != nullptr && !element->array->random) return LowerElement(element, use, packed, packed);
  if (const Leaves leaves(each); CanTabulate(graph_, each, leaves, kSmallTable))
    return LowerVector(Tabulate(graph_, each, leaves, use), use);
  if (packed == 2) {
    const Ref size = (*each)[1];
    const Ref inner = (*each)[2];
    if (!inner->Is(Op::kEach) || (*inner)[1]->value != size->value)
      graph_.RefuseGraph("a matrix with random entries must be square", "use a std::vector for each row");
    const Ref count = graph_.Make(Op::kMultiply, {size, size});
    const Ref position = graph_.Binder(count);
    const Ref entry = graph_.Substitute((*inner)[2], (*inner)[0], graph_.Make(Op::kModulo, {position, size}));
    each =
        graph_.Each(position, count, graph_.Substitute(entry, (*each)[0], graph_.Make(Op::kDivide, {position, size})),
                    /*whole=*/false);
  }
  const Handle row = LowerRow(each, use);
  Enter(use);
  return detail::Call(packed == 2 ? "MatrixFromArray" : "VectorFromArray", {row}, each->where);
}

}  // namespace modelc::csoft
