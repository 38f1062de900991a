#pragma once

#include <functional>
#include <map>
#include <span>

#include "modelc/csoft/builtins.hpp"
#include "modelc/csoft/expr.hpp"
#include "modelc/csoft/faults.hpp"

namespace modelc::csoft {

/// The model has a meaning, but none that ranks can find from their own rows.
struct CannotSplit : UnsupportedError {
  using UnsupportedError::UnsupportedError;
};
[[noreturn]] void RefuseSplit(Location where, const std::string& cause, const std::string& fix);
[[noreturn]] void RefuseOtherRow(Ref element);
inline constexpr const char* kOwnRowFix = "loop from 0 to the size of a column, and let turn i use only row i";

/// How the rows of the data are split between ranks.
struct Split {
  Ranks ranks;
  Ref index = nullptr;  ///< Of the plate over all the rows. Null if there is one rank.
  std::size_t first = 0;
  std::size_t count = 0;

  std::size_t Total() const { return static_cast<std::size_t>(index->length->value); }
  bool IsInside(const Context* context) const {
    return index != nullptr && std::ranges::count(context->Plates(), index) > 0;
  }
};

/// Computes expressions here, as opposed to in generated code.
class Host {
 public:
  /// Gives a value to an index, a binder or a discrete random expression, for its own lifetime.
  class Pin {
   public:
    Pin(Host& host, Ref expr) : host_(host), expr_(expr), pinned_(expr->pinned), held_(expr->held) {
      expr->pinned = true;
    }
    Pin(const Pin&) = delete;
    Pin& operator=(const Pin&) = delete;
    ~Pin() {
      Set(held_);
      expr_->pinned = pinned_;
    }
    void Set(double value) const {
      expr_->held = value;
      ++host_.moment_;
    }

   private:
    Host& host_;
    Ref expr_;
    bool pinned_;
    double held_;
  };

  double Evaluate(Ref expr) { return expr->pinned ? expr->held : Recall(expr); }
  double Call(const Builtin& function, const double* arguments, Location where);
  /// The flat position of an element in that layout.
  std::size_t Position(Ref element, const Layout& layout) {
    const Column* column = element->array->column.get();
    return PositionFrom(element, layout, column != nullptr ? column->first_row : std::nullopt);
  }
  /// Whether each of the branches is taken.
  bool Takes(std::span<const Context* const> branches);
  /// Calls `visit` with these indices pinned to each of their values. Returns the lengths that it met.
  Layout ForEach(std::span<const Ref> indices, const std::function<void()>& visit);
  Layout LayoutOf(std::span<const Ref> indices);
  /// Calls `visit` with the binder of a kEach pinned to each of its positions.
  template <typename Visit>
  void ForEachEntry(Ref each, const Visit& visit) {
    const auto length = static_cast<std::int64_t>(Evaluate((*each)[1]));
    const Pin binder(*this, (*each)[0]);
    for (std::int64_t i = 0; i < length; ++i) {
      binder.Set(static_cast<double>(i));
      visit();
    }
  }
  /// Appends the entries of a scalar, a vector or a matrix.
  void Flatten(Ref expr, std::vector<double>& entries);

  /// How many instances of a plate this rank has.
  std::size_t CountOf(Ref index) {
    return index == split.index ? split.count : static_cast<std::size_t>(Evaluate(index->length));
  }

  Texts texts;
  Split split;

 private:
  double Read(const Expr& element);
  /// The same as `Position`, where the layout has the rows from `first_row` on.
  std::size_t PositionFrom(Ref element, const Layout& layout, std::optional<std::size_t> first_row);
  double Recall(Ref expr);
  double Total(const Expr& sum);
  double Compute(const Expr& expr);
  void Walk(std::span<const Ref> indices, std::vector<std::size_t>* lengths, const std::function<void()>& visit);

  std::uint64_t moment_ = 1;                      // Changes with any pin.
  std::map<std::vector<double>, double> totals_;  // By the serial of a sum, and the values of its free indices.
};

}  // namespace modelc::csoft
