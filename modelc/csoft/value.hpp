#pragma once

// What a model's variables hold while it runs. Values share their parts until one is written to.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "modelc/csoft/graph.hpp"

namespace modelc::csoft {

struct Cell;
struct Compound;

enum class Tag : std::uint8_t {
  kNothing,  ///< Uninitialised.
  kBool,
  kInteger,
  kReal,
  kExpr,  ///< A number that is not at hand, or a random vector or matrix.

  kLazy,   ///< While a model is sampled: a function of a draw that has been put off,
  kLanes,  ///< or one number for each particle, of the Kind `origin`.

  kPointer,        ///< To a whole cell, or null.
  kPointerAt,      ///< To the part `integer` of what the cell stands for.
  kPointerAtExpr,  ///< To the part `expr`.

  // Compounds, with their parts.
  kRecord,      ///< (field...). `distribution` is set if it is one.
  kDictionary,  ///< (entry...), in the order of their insertion.
  kItems,       ///< (element...)
  kSpan,        ///< (length, element), where `expr` is the binder that stands for the element's position.
  kPatch,       ///< (length, list, index, element): that list with one element replaced or appended.
  /// (length, list, earlier, backwards): a list in which each turn of a plate writes the element `expr`. `earlier`, if
  /// there is any, has those that earlier turns have written.
  kProgress,
  kChoice,  ///< (then, otherwise) by the condition `expr`, where the two have no one shape.
};

struct Value {
  Tag tag = Tag::kNothing;
  Origin origin = 0;
  union {
    std::int64_t integer = 0;
    double real;
    Ref expr;
    const Distribution* distribution;
  };
  std::shared_ptr<void> object = nullptr;

  static Value Bool(bool value, Origin origin = 0) { return {Tag::kBool, origin, {value ? 1 : 0}}; }
  static Value Integer(std::int64_t value, Origin origin = 0) { return {Tag::kInteger, origin, {value}}; }
  static Value Real(double value, Origin origin = 0) { return {Tag::kReal, origin, {.real = value}}; }
  static Value Number(Kind kind, double value, Origin origin);
  /// A number, if the expression is a constant.
  static Value Of(Ref expr);
  static Value Make(Tag tag, std::vector<Value> parts, Ref expr = nullptr);

  bool Is(Tag other) const { return tag == other; }
  bool IsNumber() const { return tag >= Tag::kBool && tag <= Tag::kReal; }
  bool IsScalar() const { return IsNumber() || (Is(Tag::kExpr) && expr->IsScalar()); }
  bool IsPointer() const { return tag >= Tag::kPointer && tag <= Tag::kPointerAtExpr; }
  bool IsCompound() const { return tag >= Tag::kRecord; }
  /// Whether it holds its parts one by one.
  bool IsItemised() const { return tag >= Tag::kRecord && tag <= Tag::kItems; }
  bool IsList() const { return tag >= Tag::kItems && tag <= Tag::kProgress; }
  bool IsRandomVector() const { return Is(Tag::kExpr) && !expr->IsScalar(); }

  /// Of a number.
  double AsDouble() const { return Is(Tag::kReal) ? real : static_cast<double>(integer); }
  Cell& GetCell() const { return *static_cast<Cell*>(object.get()); }
  Compound& Shared() const { return *static_cast<Compound*>(object.get()); }
  const std::vector<Value>& Parts() const;
  const Value& operator[](std::size_t i) const { return Parts()[i]; }
  /// The compound, copied first if another value shares it.
  Compound& Own(const Context* context);
};

/// One variable's memory, or else a stand-in for the part of one that `content` points to.
struct Cell {
  Value content;
  const std::string* name = nullptr;
  std::uint64_t serial = 0;
  std::uint64_t logged_in = 0;  ///< The attempt that has its earlier content.
  bool stands_in = false;
  bool on_stack = false;  ///< Its content is at the position `serial` of whichever particle is running.
};

using Key = std::vector<std::variant<std::int64_t, double, std::string>>;
struct Keys {
  std::string letters;  ///< For each number of a key, t if it is a text.
  std::map<Key, std::size_t> positions;
  std::vector<Key> by_position;
};

struct Compound {
  std::vector<Value> parts;
  std::shared_ptr<Keys> keys = nullptr;
  const Context* context = nullptr;  ///< Where it was last written to, if it has been.
  Value span = {};                   // NOLINT(readability-redundant-member-init): its items as a kSpan, once made.
  std::optional<bool> closed = std::nullopt;  ///< Whether it has no index or binder, once that is known.
  bool read_back = false;                     ///< A kProgress was asked for an earlier turn's element.
  bool is_plain = false;                      ///< It is known to hold no kLazy and no kLanes.
};

inline const std::vector<Value>& Value::Parts() const { return Shared().parts; }

Ref ToExpr(Graph& graph, const Value& scalar);
/// Whether the two are one value with one origin, without looking into compounds.
bool Identical(const Value& a, const Value& b);
/// Whether two integers are equal in every case.
bool SameInteger(Graph& graph, const Value& a, const Value& b);

Value PointerAt(const Value& whole, const Value& index);
/// These two take such a pointer apart.
Value WholeOf(const Value& pointer);
Value IndexOf(const Value& pointer);
/// Whether both point at parts of one thing.
bool AreSiblings(const Value& a, const Value& b);

/// Whether `test` holds of any expression in the value.
bool AnyExpr(const Value& value, const std::function<bool(Ref)>& test);
bool IsRandom(const Value& value);
/// The value with `change` applied to each expression that has an index or a binder.
Value Transform(Graph& graph, const Value& value, const std::function<Ref(Ref)>& change);
Value Substitute(Graph& graph, const Value& value, Ref index, Ref replacement);

/// The value that is `then` where the condition holds, and `otherwise` elsewhere.
Value Merge(Graph& graph, Ref condition, const Value& then, const Value& otherwise);
/// The same for what `arm(holds)` gives in each branch. It must write to no cell.
Value Either(Graph& graph, Ref condition, const std::function<Value(bool)>& arm);

}  // namespace modelc::csoft
