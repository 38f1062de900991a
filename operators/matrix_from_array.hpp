#pragma once

#include "modelc/operators/factor.hpp"

namespace modelc::operators {

/// result = the square matrix whose rows follow each other in a row of an array. It has no messages, so a model with
/// random entries is sampled.
struct MatrixFromArrayFunction {
  template <typename T>
  static T Value(Index entry, Entries terms) {
    return terms[entry];
  }
  static Shape ShapeOf(const Shape* parameters) {
    const int size = static_cast<int>(kernel::Sqrt(static_cast<double>(parameters[0].rows)));
    return Shape{size, size}.If(size * size == parameters[0].rows);
  }

  static constexpr Function kFunction{.name = "MatrixFromArray",
                                      .kind = Function::Kind::kDeterministic,
                                      .parameters = {{"result", Domain::kMatrix}, {"element"}},
                                      .reduces = true};
};
MODELC_REGISTER(MatrixFromArrayFunction);

}  // namespace modelc::operators
