#pragma once

#include <functional>
#include <span>

#include "modelc/csoft/builtins.hpp"
#include "modelc/csoft/expr.hpp"

namespace modelc::csoft {

[[noreturn]] void ThrowOutside(double index, std::size_t length, const std::string& name, Location where);
[[noreturn]] void ThrowUninitialised(Location where);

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
  std::size_t Position(Ref element, const Layout& layout);
  /// Whether each of the branches is taken.
  bool Takes(std::span<const Context* const> branches);
  /// Calls `visit` with these indices pinned to each of their values. Returns the lengths that it met.
  Layout ForEach(std::span<const Ref> indices, const std::function<void()>& visit);
  Layout LayoutOf(std::span<const Ref> indices);
  /// Appends the entries of a scalar, a vector or a matrix.
  void Flatten(Ref expr, std::vector<double>& entries);

  Texts texts;

 private:
  double Recall(Ref expr);
  double Compute(const Expr& expr);
  void Walk(std::span<const Ref> indices, std::vector<std::size_t>* lengths, const std::function<void()>& visit);

  std::uint64_t moment_ = 1;  // Changes with any pin.
};

}  // namespace modelc::csoft
