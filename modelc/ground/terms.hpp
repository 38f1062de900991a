#pragma once

// Scalar formulas of a model's draws, with the data put in. Equal formulas are one term, and what is known is computed.

#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "modelc/operators/registry/registry.hpp"
#include "modelc/runtime/kernel/special.hpp"
#include "modelc/runtime/kernel/truncation.hpp"
#include "modelc/runtime/log_add_exp.hpp"

namespace modelc::ground {

using kernel::Index;
using kernel::kInfinity;

enum class Op : std::uint8_t {
  kConstant,
  kDrawn,  ///< The entry `parts[1]` of the site `parts[0]`.
  kCall,   ///< The opaque function `parts[0]` of `Terms::calls`.
  kSelect,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kLess,
  kEqual,
  kLogBetween,  ///< The log probability that a standard normal lies between the two.
  kLogAddExp,
  kLogCdf,
  kExp,
  kLog,
  kLog1p,
  kSqrt,
  kAbs,
  kLogistic,
  kLogOnePlusExp,
  kLogGamma,
  kTruncate,
};

constexpr int ArityOf(Op op) {
  if (op <= Op::kSelect) return op == Op::kSelect ? 3 : 0;
  return op <= Op::kLogAddExp ? 2 : 1;
}

/// The value of any operation from kSelect on. A condition is 0 or 1.
template <typename T>
MODELC_INLINE T Compute(Op op, T a, T b, T c) {
  switch (op) {
    case Op::kSelect:
      return kernel::Select<T>(a != 0, b, c);
    case Op::kAdd:
      return a + b;
    case Op::kSubtract:
      return a - b;
    case Op::kMultiply:
      return a * b;
    case Op::kDivide:
      return a / b;
    case Op::kLess:
      return kernel::Select<T>(a < b, 1, 0);
    case Op::kEqual:
      return kernel::Select<T>(a == b, 1, 0);
    case Op::kLogAddExp:
      return runtime::LogAddExp(a, b);
    case Op::kLogBetween:
      return kernel::Select<T>(a < b, kernel::TruncateBetween<T>({T{}, kernel::Splat<T>(1)}, a, b).LogMass(),
                               -kInfinity);
    case Op::kLogCdf:
      return kernel::TruncateBelowZero<T>({a, kernel::Splat<T>(1)}).LogMass();
    case Op::kExp:
      return kernel::ExpAnywhere(a);
    case Op::kLog:
      return kernel::Log(a);
    case Op::kLog1p:
      return kernel::Log1p(a);
    case Op::kSqrt:
      return kernel::Sqrt(a);
    case Op::kAbs:
      return kernel::Abs(a);
    case Op::kLogistic:
      return 1 / (1 + kernel::ExpAnywhere(-a));
    case Op::kLogOnePlusExp:
      return kernel::LogOnePlusExp(a);
    case Op::kLogGamma:
      return kernel::LogGamma(a);
    default:
      return kernel::Gather<T>([&](int lane) { return std::trunc(kernel::Lane(a, lane)); });
  }
}

class Terms;

/// A known number, or a formula. A known NaN is undefined: any function of it is too, and a choice passes it over.
struct Term {
  Term(double known = 0) : value(known) {}  // NOLINT(google-explicit-constructor)
  Term(Terms* owner, int position) : terms(owner), id(position) {}

  bool IsKnown() const { return terms == nullptr; }
  bool Is(double known) const { return IsKnown() && value == known; }
  bool IsUndefined() const { return IsKnown() && std::isnan(value); }
  bool IsSame(const Term& other) const { return IsKnown() ? other.Is(value) : id == other.id; }
  Op Kind() const;
  Term operator[](int part) const;
  /// The latest site whose draw it reads, or -1.
  int Latest() const;
  double Low() const;
  double High() const;
  /// Whether each single value has probability zero.
  bool IsDiffuse() const;
  Term Choose(const Term& then, const Term& otherwise) const;

  Terms* terms = nullptr;
  int id = -1;
  double value = 0;
};

inline const double kUndefined = std::nan("");

/// Terms lie after their parts.
class Terms {
 public:
  struct Node {
    Op op;
    bool diffuse = false;
    int latest = -1;
    std::array<int, 3> parts{};
    int reader = -1;          ///< The first term whose newest part it is.
    double low = -kInfinity;  ///< Or the constant.
    double high = kInfinity;
  };
  struct Call {
    const operators::Callable* function;
    std::vector<int> arguments;

    double operator()(std::span<const double> values) const;
  };

  /// Throws UnsupportedError when there would be more than that.
  explicit Terms(std::size_t limit) : most(limit) {}
  Terms(const Terms&) = delete;
  Terms& operator=(const Terms&) = delete;
  ~Terms() = default;

  const Node& operator[](int id) const { return nodes_[id]; }
  int Size() const { return static_cast<int>(nodes_.size()); }
  Term At(int id) { return nodes_[id].op == Op::kConstant ? Term(nodes_[id].low) : Term(this, id); }
  int IdOf(const Term& term);
  std::span<const int> PartsOf(int id) const;
  Term Drawn(int site, int entry, double low, double high, bool diffuse);
  /// With no simplifying.
  Term Make(Op op, const std::array<Term, 3>& parts);
  Term MakeCall(const operators::Callable& function, std::span<const Term> arguments);
  /// Marks what the marked terms are made of.
  void MarkParts(std::vector<bool>& marks) const;

  std::vector<Call> calls;
  std::size_t most;

 private:
  /// Finds the node by its operation and parts, which for a constant are its bits, or adds it.
  int Add(const Node& node);
  int& SlotOf(const Node& node);
  /// Its slot in its newest part, unless another term has that. Most terms find one there, and so miss no cache.
  int* ReaderSlotOf(const Node& node);

  std::vector<Node> nodes_;
  std::vector<int> slots_;  // Open addressing: a node of a std::unordered_map would cost as much as the term.
  std::size_t hashed_ = 0;
};

Term Apply(Op op, const Term& a, const Term& b = {}, const Term& c = {});
/// The scalar value or log density of a function whose formula cannot be followed.
Term CallOpaque(const operators::Callable& function, std::span<const Term> arguments);

/// Replaces draws. `touches` says whether a term may hold one that changes, and `finish` may replace each such term.
class Substitution {
 public:
  Substitution(std::function<bool(const Term&)> touches, std::function<Term(const Term&)> of_draw,
               std::function<Term(const Term&)> finish = {})
      : touches_(std::move(touches)), of_draw_(std::move(of_draw)), finish_(std::move(finish)) {}
  Term operator()(const Term& term);
  /// Has that term replaced as a whole.
  void Replace(int id, const Term& by) { done_[id] = by; }

 private:
  std::function<bool(const Term&)> touches_;
  std::function<Term(const Term&)> of_draw_;
  std::function<Term(const Term&)> finish_;
  std::unordered_map<int, Term> done_;
};

inline Term operator+(const Term& a, const Term& b) { return Apply(Op::kAdd, a, b); }
inline Term operator-(const Term& a, const Term& b) { return Apply(Op::kSubtract, a, b); }
inline Term operator*(const Term& a, const Term& b) { return Apply(Op::kMultiply, a, b); }
inline Term operator/(const Term& a, const Term& b) { return Apply(Op::kDivide, a, b); }
inline Term operator-(const Term& a) { return -1 * a; }
inline Term operator!(const Term& a) { return 1 - a; }
inline Term operator<(const Term& a, const Term& b) { return Apply(Op::kLess, a, b); }
inline Term operator>(const Term& a, const Term& b) { return b < a; }
inline Term operator<=(const Term& a, const Term& b) { return !(b < a); }
inline Term operator>=(const Term& a, const Term& b) { return b <= a; }
inline Term operator==(const Term& a, const Term& b) { return Apply(Op::kEqual, a, b); }
inline Term operator!=(const Term& a, const Term& b) { return !(a == b); }
inline Term operator&&(const Term& a, const Term& b) { return a.Choose(b, 0); }
inline Term operator||(const Term& a, const Term& b) { return a.Choose(1, b); }
inline Term Exp(const Term& a) { return Apply(Op::kExp, a); }
inline Term Log(const Term& a) { return Apply(Op::kLog, a); }
inline Term Sqrt(const Term& a) { return Apply(Op::kSqrt, a); }
inline Term Max(const Term& a, const Term& b) { return (a < b).Choose(b, a); }
inline Term Min(const Term& a, const Term& b) { return (b < a).Choose(b, a); }

}  // namespace modelc::ground
