#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "modelc/operators/registry/registry.hpp"

namespace modelc::ir {

using operators::Callable;
using operators::Family;
using operators::Method;

enum class Type : std::uint8_t { kBool, kInt, kReal, kVector, kMatrix };

/// The type of the values in a domain.
Type TypeOf(operators::Domain domain);

enum class Op : std::uint8_t {
  // Leaves, which name a range or a variable by `id`.
  kConstant,
  kIndex,       ///< The current index of a range.
  kSize,        ///< The size of a range that was given a number.
  kElement,     ///< An element of a variable. The arguments are its indices.
  kPresent,     ///< Whether that element was observed.
  kState,       ///< The value of a random element, its argument, in one case of a gate or one entry of a table.
  kFirstState,  ///< The lowest value of a random integer, or 0 if that is lower.
  kEndState,    ///< One past its highest value.
  kLength,      ///< The number of entries of each vector of a variable.
  kTotal,       ///< Where the value of an element is kept, once its sum has been written into its readers.
  kUndefined,   ///< A variable in a case that does not define it. Reaching this is an error.
  // Functions. kAnd, kOr and kSelect read only the arguments that they need.
  kNot,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kModulo,
  kLess,
  kEqual,
  kAnd,
  kOr,
  kSelect,
  kLogNormal,  ///< The log density at (value, mean, variance).
  /// The method `id` of a registered function. One that reduces takes a known vector, or else (term, index of the
  /// range, number of terms, kTotal).
  kCall,
};

/// An immutable expression, compared by structure.
class Expr {
 public:
  /// The constant `true`.
  Expr();
  Expr(Op op, Type type, int id, std::vector<Expr> arguments = {}, double value = 0,
       const Callable* function = nullptr);

  Op Kind() const { return node_->op; }
  bool Is(Op op) const { return node_->op == op; }
  Type ValueType() const { return node_->type; }
  int Id() const { return node_->id; }
  double Value() const { return node_->value; }
  const Callable& Function() const { return *node_->function; }
  bool IsContinuous() const { return node_->type >= Type::kReal; }
  bool IsScalar() const { return node_->type <= Type::kReal; }
  /// Whether it is the value of the function of that name.
  bool Calls(std::string_view name) const { return Is(Op::kCall) && Id() == 0 && Function().name == name; }
  const std::vector<Expr>& Arguments() const { return node_->arguments; }
  const Expr& operator[](std::size_t i) const { return node_->arguments[i]; }
  /// The number of nodes, counting shared ones each time.
  int Size() const { return node_->size; }
  std::size_t Hash() const { return node_->hash; }
  bool IsConstant(double value) const { return Is(Op::kConstant) && Value() == value; }

  bool operator==(const Expr& other) const;

 private:
  struct Node {
    Op op;
    Type type;
    int id;
    int size;
    double value;
    std::size_t hash;
    std::vector<Expr> arguments;
    const Callable* function;
  };
  std::shared_ptr<const Node> node_;
};

struct ExprHash {
  std::size_t operator()(const Expr& expr) const { return expr.Hash(); }
};
template <typename T>
using ExprMap = std::unordered_map<Expr, T, ExprHash>;

Expr Constant(Type type, double value);
inline Expr Int(double value) { return Constant(Type::kInt, value); }
inline Expr Real(double value) { return Constant(Type::kReal, value); }
inline Expr IndexOf(int range) { return {Op::kIndex, Type::kInt, range}; }
inline Expr StateOf(const Expr& element) { return {Op::kState, element.ValueType(), -1, {element}}; }

/// Builds a function, folding constants and identities.
Expr Apply(Op op, Type type, std::vector<Expr> arguments);
Expr Call(const Callable& function, std::vector<Expr> arguments, Method method = Method::kMain);
Expr Call(std::string_view function, std::vector<Expr> arguments);
inline Expr Times(const Expr& a, const Expr& b) { return Apply(Op::kMultiply, Type::kReal, {a, b}); }
inline Expr Ratio(const Expr& a, const Expr& b) { return Apply(Op::kDivide, Type::kReal, {a, b}); }
inline Expr Plus(const Expr& a, const Expr& b) { return Apply(Op::kAdd, Type::kReal, {a, b}); }
inline Expr Minus(const Expr& a, const Expr& b) { return Apply(Op::kSubtract, Type::kReal, {a, b}); }
inline Expr Not(const Expr& a) { return Apply(Op::kNot, Type::kBool, {a}); }
inline Expr And(const Expr& a, const Expr& b) { return Apply(Op::kAnd, Type::kBool, {a, b}); }
inline Expr Less(const Expr& a, const Expr& b) { return Apply(Op::kLess, Type::kBool, {a, b}); }
inline Expr Equal(const Expr& a, const Expr& b) { return Apply(Op::kEqual, Type::kBool, {a, b}); }
inline Expr Select(const Expr& condition, const Expr& a, const Expr& b) {
  return Apply(Op::kSelect, std::max(a.ValueType(), b.ValueType()), {condition, a, b});
}

/// The value of a function from kAdd to kOr. An integer divisor must not be zero.
double Compute(Op op, Type type, double a, double b);

/// Rebuilds `expr` from its leaves up, passing each node through `change`.
Expr Rewrite(const Expr& expr, const std::function<Expr(const Expr&)>& change);
/// Replaces whole subexpressions, outermost first. It does not look inside a state that it keeps.
Expr Substitute(const Expr& expr, const ExprMap<Expr>& replacements);
/// Calls `visit` on each node, arguments first. It looks inside states only if `into_states`.
void Visit(const Expr& expr, const std::function<void(const Expr&)>& visit, bool into_states = true);
bool Mentions(const Expr& expr, Op op, int id);
bool Mentions(const Expr& expr, Op op);

/// The index of `range`, plus `shift`.
struct Offset {
  int range;
  int shift;
};
std::optional<Offset> AsOffset(const Expr& expr);

/// Writes `expr` in C++ syntax. `leaf` spells calls, and the leaves other than constants.
std::string Print(const Expr& expr, const std::function<std::string(const Expr&)>& leaf);
/// "Name(arguments)", for people to read.
std::string PrintCall(const Expr& call, const std::function<std::string(const Expr&)>& show);
/// The same as Print, in brackets unless it is one term. A quotient needs them too: i * (n / 2).
std::string PrintFactor(const Expr& expr, const std::function<std::string(const Expr&)>& leaf);

}  // namespace modelc::ir
