#pragma once

#include "modelc/operators/factor.hpp"
#include "modelc/runtime/kernel/buffer.hpp"
#include "modelc/runtime/kernel/scalar_families.hpp"

namespace modelc::operators {

/// VMP for a known sample ~ Discrete(softmax(terms)).
///
/// For terms with means m and variances v, Knowles and Minka (2011) bound the expected log of the sum of their
/// exponentials by sum(a^2 v) / 2 + log sum exp(m + (1 - 2 a) v / 2), for any a. At the best a that log is a level with
/// log(a) + v a = m + v / 2 - level for each term, and sum(a) = 1. So one number determines them all.
struct DiscreteSoftmaxMeanField {
  static double AverageLog(double sample, const kernel::GaussianMoments* terms, Index count) {
    double level = kernel::kInfinity;
    return Solve(sample, terms, count, level);
  }

  static kernel::GaussianNatural ToTerm(Index i, double sample, const kernel::GaussianMoments* terms, Index count) {
    double level = kernel::kInfinity;
    Solve(sample, terms, count, level);
    const double share = kernel::Min(Share(terms[i], level), 1);
    return Slope(i, sample, terms[i], share, share);
  }

  /// Many rows side by side, for updates that each change one term of every row.
  ///
  /// `Tighten` finds the best a, and the updates after it keep that. The bound then never falls, and each update costs
  /// one exponential for a row, however many terms it has.
  class Panel {
   public:
    /// Unless `afresh`, the same rows will be added again, and their searches start from the levels that they had.
    void Clear(bool afresh) {
      if (afresh) blocks_.Resize(0);
      rows_ = 0;
    }
    MODELC_INLINE void Add(double sample, const kernel::GaussianMoments* terms, Index count) {
      const Index block = rows_ / kWidth;
      const Index lane = rows_++ % kWidth;
      if (lane == 0) Extend(block, count);
      blocks_[block].sample[lane] = sample;
      for (Index i = 0; i < count; ++i) Store(terms_[block * count + i], lane, terms[i]);
    }

    [[gnu::noinline]] void Tighten(void* crew) {
      Total(crew, [&](Block& block, const Moments<T>* terms, Summand* summands) {
        Solve(block.sample, terms, count_, block.level, /*last_move=*/1e-4);  // The bound is flat in a there.
        for (Index i = 0; i < count_; ++i) summands[i].share = kernel::Min(Share(terms[i], block.level), 1);
        Rebase(block, terms, summands);
      });
    }

    /// Picks the term that the next three are about, and counts the rows from the first again.
    void Aim(Index term) {
      term_ = term;
      next_ = 0;
    }
    MODELC_INLINE void Set(Index row, const kernel::GaussianMoments& term) {
      Store(terms_[(row >> kWidthBits) * count_ + term_], row & (kWidth - 1), term);
    }
    /// Takes in what has been set.
    [[gnu::noinline]] void Follow(void* crew) {
      Total(crew, [&](const Block& block, const Moments<T>* terms, Summand* summands) {
        Weigh(terms[term_], block.base, summands[term_]);
      });
    }
    MODELC_INLINE kernel::GaussianNatural Message(Index row) const {
      const Index place = (row >> kWidthBits) * count_ + term_;
      const auto of = [&](const T& pack) { return reinterpret_cast<const double*>(&pack)[row & (kWidth - 1)]; };
      const Block& block = blocks_[row >> kWidthBits];
      return Slope<double>(term_, of(block.sample), {of(terms_[place].mean), of(terms_[place].variance)},
                           of(summands_[place].share), of(summands_[place].weight) / of(block.sum));
    }
    /// For rows that no one plate numbers.
    MODELC_INLINE Index NextRow() { return next_++; }

    /// The sum over the rows.
    double AverageLog() const { return average_log_; }

   private:
    static constexpr int kWidthBits = 3;
    static constexpr int kWidth = 1 << kWidthBits;
    using T = kernel::Pack<kWidth>;

    struct Block {
      T sample;
      T level;
      T base;  // Of the exponents.
      T sum;   // Of the weights.
    };
    struct Summand {
      T share;
      T weight;
    };

    MODELC_INLINE static T Exponent(const Moments<T>& term, T share) {
      return term.mean + (0.5 - share) * term.variance;
    }
    [[gnu::noinline]] static void Weigh(const Moments<T>& term, const T& base, Summand& summand) {
      summand.weight = kernel::Exp(kernel::Min(kernel::Max(Exponent(term, summand.share) - base, -300.0), 300));
    }
    [[gnu::noinline]] void Rebase(Block& block, const Moments<T>* terms, Summand* summands) const {
      block.base = kernel::Splat<T>(-kernel::kInfinity);
      for (Index i = 0; i < count_; ++i) block.base = kernel::Max(block.base, Exponent(terms[i], summands[i].share));
      for (Index i = 0; i < count_; ++i) Weigh(terms[i], block.base, summands[i]);
    }
    [[gnu::noinline]] double AverageLog(Index number) {
      Block& block = blocks_[number];
      const Moments<T>* terms = &terms_[number * count_];
      Summand* summands = &summands_[number * count_];
      for (bool is_rebased = false;; is_rebased = true) {
        T sum{};
        T rest{};
        for (Index i = 0; i < count_; ++i) {
          sum += summands[i].weight;
          rest += kernel::Select<T>(block.sample == static_cast<double>(i), terms[i].mean, 0) -
                  0.5 * summands[i].share * summands[i].share * terms[i].variance;
        }
        block.sum = sum;
        if (is_rebased || !kernel::Any(sum < 1e-60 || sum > 1e60)) {
          const auto live = kernel::FirstLanes<T>(static_cast<int>(rows_ - number * kWidth));
          return kernel::SumLanes(kernel::Select<T>(live, rest - block.base - kernel::Log(sum), 0));
        }
        Rebase(block, terms, summands);
      }
    }
    /// Calls `visit` on each block, and works the average log out again.
    template <typename Visit>
    MODELC_INLINE void Total(void* crew, Visit visit) {
      average_log_ = 0;
      kernel::AddUp(crew, sum_, rows_, &average_log_, 1, [&](kernel::Piece piece, double* part) {
        double sum = 0;
        for (const Index i : piece.Of((rows_ + kWidth - 1) / kWidth)) {
          visit(blocks_[i], &terms_[i * count_], &summands_[i * count_]);
          sum += AverageLog(i);
        }
        *part = sum;
      });
    }

    MODELC_INLINE static void Store(Moments<T>& terms, Index lane, const kernel::GaussianMoments& term) {
      reinterpret_cast<double*>(&terms.mean)[lane] = term.mean;
      reinterpret_cast<double*>(&terms.variance)[lane] = term.variance;
    }
    [[gnu::noinline]] void Extend(Index block, Index count) {
      count_ = count;
      if (block == blocks_.Size()) blocks_.Append({T{}, kernel::Splat<T>(kernel::kInfinity), T{}, T{}});
      terms_.Resize((block + 1) * count);
      summands_.Resize(terms_.Size());
      __builtin_memset(&terms_[block * count], 0, count * sizeof(Moments<T>));
    }

    kernel::Buffer<Block> blocks_;
    kernel::Buffer<Moments<T>> terms_;  // Block by block.
    kernel::Buffer<Summand> summands_;
    Index count_ = 0;
    Index rows_ = 0;
    Index term_ = 0;
    Index next_ = 0;
    double average_log_ = 0;
    kernel::SharedSum sum_;
  };

  static constexpr Function kFunction{.name = "DiscreteOfSoftmax",
                                      .kind = Function::Kind::kDistribution,
                                      .parameters = {{"sample", Domain::kCount}, {"score"}},
                                      .bounded_by = 1,
                                      .reduces = true};
  static constexpr Factor kFactor{
      "DiscreteOfSoftmax", Style::kMeanField, {{"Sample"}, {"Term", Family::kGaussian, Use::kTerms}}};

 private:
  /// The share a is W(z) / variance, for Lambert's function. Most often z is small enough for a
  /// Chebyshev fit of W(z) / z.
  template <typename T>
  MODELC_INLINE static T Share(const Moments<T>& term, T level) {
    constexpr double kSmall = 0.15;
    constexpr double kFit[]{1.0,
                            -0.9999999998541719,
                            1.499999955410903,
                            -2.666661777846154,
                            5.208062286046129,
                            -10.791212536205716,
                            23.163400477456115,
                            -49.60142503887153,
                            96.97767854764781,
                            -144.83624292745566,
                            115.16069231642504};
    const T exponent = kernel::Max(term.mean + 0.5 * term.variance - level, -200.0);
    const T plain = kernel::Exp(kernel::Min(exponent, 200));
    const T z = plain * term.variance;
    const T fitted = plain * kernel::Polynomial(kFit, kernel::Min(z, 1));
    if (!kernel::Any(z > kSmall)) return fitted;
    const T variance = kernel::Select<T>(z > kSmall, term.variance, 1);
    return kernel::Select<T>(z > kSmall, kernel::WrightOmega(exponent + kernel::Log(variance)) / variance, fitted);
  }

  /// The term's exponential has the part p of their sum, which the best a equals. The bound's slope is p in the mean
  /// and (p (1 - p) + (a - p)^2) / 2 in the variance.
  template <typename T>
  MODELC_INLINE static kernel::GaussianBelief<T> Slope(Index i, T sample, const Moments<T>& term, T a, T p) {
    const T precision = p * (1 - p) + (a - p) * (a - p);
    return {term.mean * precision + kernel::Select<T>(sample == static_cast<double>(i), 1, 0) - p, precision};
  }

  /// Moves `level` to its root, and returns the average log. It runs Newton's method on the log of the sum of the
  /// shares, which is a line for points. No share passes 1, and some share reaches 1 / count, which brackets the root.
  template <typename T>
  [[gnu::noinline]] static T Solve(const T& sample, const Moments<T>* terms, Index count, T& level,
                                   double last_move = 3e-7) {
    T low = kernel::Splat<T>(-kernel::kInfinity);
    T high = low;
    T chosen = low;
    for (Index i = 0; i < count; ++i) {
      low = kernel::Max(low, terms[i].mean - 0.5 * terms[i].variance);
      high = kernel::Max(high, terms[i].mean + (0.5 - 1 / static_cast<double>(count)) * terms[i].variance);
      chosen = kernel::Select<T>(sample == static_cast<double>(i), terms[i].mean, chosen);
    }
    high += kernel::Log(static_cast<double>(count));  // The root itself where the terms are alike.
    for (int step = 0;; ++step) {
      level = kernel::Min(high, kernel::Max(low, level));  // In this order, a NaN from a refused jump is forgotten.
      T sum{};
      T slope{};
      T squares{};
      for (Index i = 0; i < count; ++i) {
        const T a = Share(terms[i], level);
        sum += a;
        slope += a / (1 + a * terms[i].variance);
        squares += a * a * terms[i].variance;
      }
      const T move = kernel::Log(sum) * sum / slope;
      level += move;
      // The move squares its own error. Meanwhile the squares fall by twice what the slope lacks of the sum.
      if (step == 100 || !kernel::Any(kernel::Abs(move) > last_move))
        return chosen - (level + 0.5 * squares - move * (sum - slope));
    }
  }
};
MODELC_REGISTER(DiscreteSoftmaxMeanField);

}  // namespace modelc::operators
