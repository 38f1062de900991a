#pragma once

// Adds variables and statements to models, in the blocks that are open on this thread.

#include <initializer_list>

#include "modelc/model/model.hpp"
#include "modelc/variable.hpp"

namespace modelc::detail {

/// Visits the term, and then its arguments.
void VisitTerms(const Term& term, const std::function<void(const Term&)>& visit);

const ScopePtr& OpenScope();
bool IsOpen(const ScopePtr& scope, const RangeNode& range);

/// Throws unless every index and variable of `term` exists in the open blocks.
void RequireInScope(const Term& term, Location where, const RangeNode* also_open = nullptr);

/// A handle to a new variable, in a model of its own.
Handle NewVariable(Node node);
/// A handle to `term` that keeps the variables of `parts` alive.
Handle HandleOf(TermPtr term, std::initializer_list<const Handle*> parts);

/// Adds the statement in the open blocks, or in its own `scope` if `own_scope`, and joins the models that it links.
/// Nothing changes if it throws.
void AddRecord(Record record, bool own_scope = false);

/// A new scalar, which `record` defines.
Handle AddResult(Kind kind, const char* role, Record record);

/// The value of `function` of the `parts`: a term if it is small and known, and otherwise a variable.
Handle Compute(Term function, const char* role, std::initializer_list<const Handle*> parts, Location where);
std::vector<TermPtr> TermsOf(const std::vector<Handle>& handles);
/// The function's value, or a draw from the distribution.
Handle Call(const FunctionPtr& function, const std::vector<Handle>& arguments, Location where);
/// The same for the registered function of that name, on the line of its first operand.
template <typename T, typename... Operands>
Variable<T> CallOn(const char* name, const auto& first, const Operands&... others) {
  return Variable<T>(Call(name, {first.handle, others.handle...}, first.where));
}
/// A statement that weighs by `prior`, an element of data that holds distributions. It has no target yet.
Record Drawing(const Term& prior, Location where);
/// Multiplies the model of `subject` and `weight` by that weight.
void Multiply(const TermPtr& subject, const TermPtr& weight, Location where);
/// A range of the same size, with an index of its own.
RangePtr TwinOf(const RangePtr& range);
/// `row` with one more index.
TermPtr PartOf(const Term& row, const TermPtr& index);
/// The size of the next range of a row of an array.
TermPtr LengthOf(const Term& row);
/// A range over the next index of a row that is not open.
RangePtr RangeOver(const Term& row);

/// Observes vectors or matrices of one shape, whose entries lie end to end.
void ObserveEntries(const Handle& array, std::vector<std::vector<std::size_t>> lengths,
                    const std::vector<double>& entries, int rows, int columns, Location where);

/// Something that is made on the user's line `where`, as an argument.
template <typename T, typename Value>
Operand<T> At(Location where, const Value& value) {
  Operand<T> operand(value);
  operand.where = where;
  return operand;
}

/// A variable that equals `expression`, for `Infer`. Returns its model too.
std::pair<NodePtr, std::shared_ptr<Model>> VariableFor(const Handle& expression, Location where);

}  // namespace modelc::detail
