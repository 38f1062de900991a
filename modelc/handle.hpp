#pragma once

// The untyped calls behind the Variable API. Users never name anything here.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "modelc/runtime/distributions.hpp"
#include "modelc/runtime/errors.hpp"

namespace modelc::detail {

struct Anchor;
struct RangeNode;
struct Term;

/// What one element of a variable holds, or what `Infer` returns. It is in the order of `Kinds`.
enum class Kind : std::uint8_t {
  kBool,
  kInt,
  kReal,
  kVector,
  kMatrix,
  kBernoulli,
  kDiscrete,
  kGaussian,
  kGamma,
  kBeta,
  kVectorGaussian,
  kDirichlet,
  kWishart,
  kGammaPower,
  kPoisson
};

template <typename... Types>
struct TypeList {
  template <typename T>
  static consteval int Find() {
    int position = 0;
    static_cast<void>(((std::is_same_v<T, Types> || (++position, false)) || ...));
    return position < static_cast<int>(sizeof...(Types)) ? position : -1;
  }
};
using Kinds = TypeList<bool, int, double, Vector, Matrix, Bernoulli, Discrete, Gaussian, Gamma, Beta, VectorGaussian,
                       Dirichlet, Wishart, GammaPower, Poisson>;

template <typename T>
consteval Kind KindOf() {
  static_assert(Kinds::Find<T>() >= 0,
                "a variable holds bool, int, double, Vector, Matrix, or a distribution that a belief can be");
  return static_cast<Kind>(Kinds::Find<T>());
}

constexpr bool IsDistribution(Kind kind) { return kind >= Kind::kBernoulli; }

/// A distribution that a variable can hold as data.
template <typename T>
concept Prior =
    Kinds::Find<T>() >= static_cast<int>(Kind::kBernoulli) && Kinds::Find<T>() <= static_cast<int>(Kind::kWishart);

/// A variable, an element of one, or arithmetic on data. It keeps the models of the variables that it names alive.
struct Handle {
  std::shared_ptr<const Term> term;
  std::vector<std::shared_ptr<Anchor>> anchors;
};

using RangePtr = std::shared_ptr<RangeNode>;

RangePtr MakeRange(std::int64_t size, Location where);
RangePtr MakeRange(const Handle& size, Location where);
void Resize(RangeNode& range, std::int64_t size, Location where);
int SizeOf(const RangeNode& range, Location where);
void Name(RangeNode& range, const std::string& name);

Handle Constant(Kind kind, double value, Location where);
Handle IndexOf(const RangePtr& range);
/// A variable in the open blocks, to be defined or observed later.
Handle Declare(Kind kind, const std::vector<RangePtr>& ranges, Location where);
/// A variable that is always observed, and belongs to no block.
Handle DeclareData(Kind kind, const std::vector<RangePtr>& ranges, Location where);
Handle Subscript(const Handle& array, const Handle& index, Location where);
void Define(const Handle& target, const Handle& value, Location where);
void Name(const Handle& variable, const std::string& name);

template <typename T, int kRank>
struct NestedOf {
  using Type = std::vector<typename NestedOf<T, kRank - 1>::Type>;
};
template <typename T>
struct NestedOf<T, 0> {
  using Type = T;
};

/// The elements of nested vectors, a row at a time.
struct Rows {
  std::vector<std::vector<std::size_t>> lengths;  ///< For each depth, the length of every vector at that depth.
  std::vector<const void*> innermost;             ///< Each points at a vector of elements, or of optional elements.
  bool optional = false;

  template <typename Element>
  void Add(const std::vector<Element>& values, std::size_t depth) {
    lengths[depth].push_back(values.size());
    if constexpr (requires { typename Element::allocator_type; }) {
      if (depth == 0) lengths[1].reserve(values.size()), innermost.reserve(values.size());
      for (const Element& row : values) Add(row, depth + 1);
    } else {
      innermost.push_back(&values);
    }
  }
};

void ObserveRows(const Handle& array, const Rows& rows, Location where);
/// `value` points at one element of the variable's kind.
void ObserveOne(const Handle& variable, const void* value, Location where);
void ClearObservation(const Handle& variable, Location where);
/// Data that has `value` for good.
Handle Fixed(Kind kind, const void* value, Location where);
/// Data over the same ranges as the array.
Handle DeclareDataLike(Kind kind, const Handle& array, Location where);
/// `start` is a distribution, or an array of them over the same ranges as `variable`.
void Initialise(const Handle& variable, const Handle& start, Location where);
/// The value of the registered function `name`, or a draw from the distribution of that name.
Handle Call(const char* name, const std::vector<Handle>& arguments, Location where);
void ConstrainEqual(const Handle& left, const Handle& right, Location where);

}  // namespace modelc::detail
