#pragma once

#include "modelc/runtime/kernel/buffer.hpp"
#include "modelc/runtime/kernel/scalar_families.hpp"

namespace modelc::kernel {

/// The rows of a regression, for updating its weights one by one. Each row hears a Gaussian message about the sum of
/// the weights times its coefficients. Rows are copied side by side once, so that each update is one pass in SIMD
/// lanes.
class Panel {
 public:
  /// Starts with no rows.
  void Clear(Index weights) {
    stride_ = weights + 1;
    rows_ = 0;
    Return(0, 0);
  }

  /// `coefficient(k)` is the message to the weight k where the one to its term is exp(x - x^2 / 2), and so holds the
  /// expectations of the coefficient and of its square.
  template <typename Function>
  MODELC_INLINE void Add(const GaussianNatural& to_sum, Function coefficient) {
    const Index place = rows_ & (kRows - 1);
    const Index first = rows_++ / kRows * stride_;
    if (place == 0) cells_.Resize(first + stride_);
    SetRow(reinterpret_cast<Pair*>(&cells_[first]) + place, stride_ - 1, to_sum, coefficient);
  }

  /// Follows the last row. Takes each weight's term, at `mean(k)`, out of the residuals.
  template <typename Function>
  MODELC_INLINE void Close(Function mean) {
    while (rows_ % kRows != 0) Add({}, [](Index /*k*/) { return GaussianNatural{}; });
    const Index stride = stride_;
    for (Cell *cells = cells_.Data(), *end = End(); cells != end; cells += stride) {
      Cell sum{};
#pragma GCC unroll 1
      for (Index k = 1; k < stride; ++k) sum += mean(k - 1) * cells[k];
      cells[0] -= sum * Precisions(cells[0]);
    }
  }

  /// Puts the term of a weight whose mean is `mean` back into the residuals, and gives the message to that weight.
  MODELC_INLINE GaussianNatural Withdraw(Index weight, double mean) {
    const Index stride = stride_;
    const Index returned = returned_;
    const double returned_mean = returned_mean_;
    Cell sums{};
    for (Cell *cells = cells_.Data(), *end = End(); cells != end; cells += stride) {
      const Cell own = cells[weight + 1];
      const Cell residuals = cells[0] + (mean * own - returned_mean * cells[returned + 1]) * Precisions(cells[0]);
      sums += own * residuals;
      cells[0] = residuals;
    }
    const Pair total = Folded(Folded(sums));
    return {total[0], total[1]};
  }

  /// Follows each `Withdraw`, with the weight's new mean. The next one's pass does the work.
  MODELC_INLINE void Return(Index weight, double mean) {
    returned_ = weight;
    returned_mean_ = mean;
  }

 private:
  static constexpr int kRows = 4;
  using Pair = Pack<2>;
  /// A pair for each row. Of each `stride_` cells, the first has residuals times precisions, and precisions.
  using Cell = Pack<2 * kRows>;

  /// Each row's precision, and zero.
  MODELC_INLINE static Cell Precisions(Cell residuals) {
    return Gather<Cell>([&](int lane) { return lane % 2 == 0 ? residuals[lane + 1] : 0; });
  }

  template <typename Function>
  MODELC_INLINE static void SetRow(Pair* __restrict row, Index weights, const GaussianNatural& to_sum,
                                   Function coefficient) {
    const auto pair = [](const GaussianNatural& numbers) {
      return Pair{numbers.mean_times_precision, numbers.precision};
    };
    row[0] = pair(to_sum);
#ifdef __clang__
#pragma clang loop vectorize(disable) unroll_count(2)
#endif
    for (Index k = 0; k < weights; ++k) row[(k + 1) * kRows] = pair(coefficient(k));
  }

  MODELC_INLINE Cell* End() const { return cells_.Data() + rows_ / kRows * stride_; }

  Buffer<Cell> cells_;
  Index stride_ = 1;
  Index rows_ = 0;
  Index returned_ = 0;
  double returned_mean_ = 0;
};

}  // namespace modelc::kernel
