#pragma once

// The model's functions, as formulas of terms.

#include <boost/container/small_vector.hpp>

#include "modelc/ground/terms.hpp"

namespace modelc::ground {

/// A number, a vector, or a matrix by rows.
struct Tensor {  // NOLINT(bugprone-exception-escape): a small vector may allocate as it moves.
  Tensor(const Term& scalar = kUndefined) : entries{scalar} {}  // NOLINT(google-explicit-constructor)
  Tensor(operators::Shape size, const std::function<Term(int)>& entry);

  bool IsUndefined() const;
  int Size() const { return static_cast<int>(entries.size()); }
  const Term& operator[](int i) const { return entries[i]; }
  const Term& operator()(int row, int column) const { return entries[row * shape.columns + column]; }
  int Latest() const;

  boost::container::small_vector<Term, 1> entries;
  operators::Shape shape;
};

Tensor Choose(const Term& condition, const Tensor& then, const Tensor& otherwise);
/// The option at the index, or undefined.
Tensor Pick(const Term& index, Index count, const std::function<Tensor(Index)>& option);
Term Sum(int count, const std::function<Term(int)>& term);
Term LogSumExp(std::span<const Term> terms);
bool FitTogether(const operators::Callable& function, std::span<const Tensor> arguments,
                 const Tensor* result = nullptr);
/// A deterministic function. One that reduces takes its row as a vector.
Tensor Call(const operators::Callable& function, std::span<const Tensor> arguments);

}  // namespace modelc::ground
