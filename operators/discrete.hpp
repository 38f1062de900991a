#pragma once

#include "modelc/operators/factor.hpp"
#include "modelc/runtime/kernel/dirichlet.hpp"
#include "modelc/runtime/kernel/tilted.hpp"

namespace modelc::operators {

/// sample ~ Discrete(probabilities), for a Vector of probabilities.
struct DiscreteDensity {
  template <typename T>
  MODELC_INLINE static T LogDensity(T sample, Entries probabilities) {
    const auto state = static_cast<Index>(sample);
    return state >= 0 && state < probabilities.rows ? kernel::Log(probabilities[state]) : -kernel::kInfinity;
  }
  static Shape ShapeOf(const Shape* /*parameters*/) { return {}; }

  static constexpr Function kFunction{"Discrete",
                                      Function::Kind::kDistribution,
                                      {{"sample", Domain::kCount}, {"probabilities", Domain::kProbabilities}},
                                      1};
};
MODELC_REGISTER(DiscreteDensity);

struct DiscreteConjugate {
  template <int kStates>
  MODELC_INLINE static kernel::OneCount ToProbabilities(double sample) {
    return {static_cast<Index>(sample)};
  }
  template <int kStates>
  MODELC_INLINE static double AverageLog(double sample, const kernel::DirichletMoments<kStates>& probabilities) {
    return probabilities.log[static_cast<Index>(sample)];
  }

  static constexpr Factor kFactor{"Discrete", Style::kMeanField, {{"Sample"}, {"Probabilities", Family::kDirichlet}}};
};
MODELC_REGISTER(DiscreteConjugate);

/// A random sample arrives as its probabilities, and is sent log weights.
struct DiscreteMeanField {
  template <int kStates>
  MODELC_INLINE static const Weights<kStates, double>& ToSample(
      const kernel::DirichletMoments<kStates>& probabilities) {
    return probabilities.log;
  }
  template <int kStates>
  MODELC_INLINE static kernel::DirichletMessage<kStates> ToProbabilities(const Weights<kStates, double>& sample) {
    return {sample};
  }
  template <int kStates>
  static double AverageLog(const Weights<kStates, double>& sample,
                           const kernel::DirichletMoments<kStates>& probabilities) {
    return Total(Product(sample, probabilities.log));
  }

  static constexpr Factor kFactor{
      "Discrete", Style::kMeanField, {{"Sample", Family::kInt}, {"Probabilities", Family::kDirichlet}}};
};
MODELC_REGISTER(DiscreteMeanField);

/// A Dirichlet that gains a count in the state i with probability gains[i]. Those sum to at most 1.
///
/// With counts c and total n, the mixture has the means (c (1 - g / (n + 1)) + gains n / (n + 1)) / n, where g is the
/// sum of the gains. Its variances are those within its parts plus those between them, neither of which cancels.
template <typename T>
struct CountGain {
  T keep;  ///< The new means are keep * c + per_next * gains.
  T per_next;
  T total;  ///< The total count that matches the variance.

  /// `squares`, `overlap` and `gain_squares` are the sums of c c, c gains and gains gains.
  MODELC_INLINE static CountGain Of(T n, T gain, T squares, T overlap, T gain_squares) {
    const T per_count = 1 / n;
    const T per_next = 1 / (n + 1);
    const T spread = (n * n - squares) * per_count * per_count;
    const T spread_after = ((n * n - squares) * gain + 2 * (n * gain - overlap)) * per_next * per_next;
    const T between = (gain - gain_squares + (1 - gain) * per_count * (gain * squares * per_count - 2 * overlap)) *
                      per_next * per_next;
    // Both of these are multiplied by n + 2.
    const T variance = ((1 - gain) * spread * per_next + between) * (n + 2) + spread_after;
    const T mean_spread = ((1 - gain) * spread + spread_after + between) * (n + 2);
    return {per_count * (1 - gain * per_next), per_next,
            kernel::Select<T>(variance > 0, mean_spread / kernel::Select<T>(variance > 0, variance, 1) - 1, n)};
  }

  /// The EP message.
  template <int kStates>
  MODELC_INLINE kernel::DirichletMessage<kStates> Over(const Weights<kStates, double>& counts,
                                                       const Weights<kStates, double>& gains, bool keep_proper) const {
    double matched = total;
    if (keep_proper) [[unlikely]] {
      for (int i = 0; i < kStates; ++i)
        matched = counts[i] > 0 ? kernel::Max(matched, counts[i] / (counts[i] * keep + gains[i] * per_next)) : matched;
    }
    kernel::DirichletMessage<kStates> message;
    for (int i = 0; i < kStates; i += 8)
      SetEight(message.powers, i, EightAt(counts, i) * (matched * keep - 1) + EightAt(gains, i) * (matched * per_next));
    return message;
  }
};

/// The EP message to a Dirichlet that gains a count with those probabilities.
template <int kStates>
MODELC_INLINE kernel::DirichletMessage<kStates> GainCount(const kernel::DirichletMessage<kStates>& cavity,
                                                          const Weights<kStates, double>& gains, bool keep_proper) {
  const Weights<kStates, double> counts = cavity.Counts();
  return CountGain<double>::Of(Total(counts), Total(gains), Total(Product(counts, counts)),
                               Total(Product(counts, gains)), Total(Product(gains, gains)))
      .Over(counts, gains, keep_proper);
}

template <typename W, int kStates>
MODELC_INLINE Weights<kStates, W> MeanChances(const kernel::DirichletMessage<kStates>& probabilities) {
  const Weights<kStates, double> means = Normalised(probabilities.Counts());
  Weights<kStates, W> chances;
  for (int i = 0; i < kStates; ++i) chances[i] = W(means[i]);
  return chances;
}

/// A random sample under EP.
struct DiscreteFromDirichlet {
  template <int kStates, typename W>
  struct Result {
    Weights<kStates, W> chances;
    Weights<kStates, double> posterior;
    kernel::LogOf<W> log_average;
    bool proper;

    template <int kArgument, typename Message>
    Message To(const Message& cavity, const kernel::Settings& settings) const {
      if constexpr (kArgument == 0) {
        return chances;
      } else {
        return GainCount(cavity, posterior, settings.keep_proper);
      }
    }
  };

  template <int kStates, typename W>
  MODELC_INLINE static Result<kStates, W> Tilt(const Weights<kStates, W>& sample,
                                               const kernel::DirichletMessage<kStates>& probabilities) {
    Result<kStates, W> result;
    result.chances = MeanChances<W>(probabilities);
    result.log_average = Condition(sample, result.chances, result.posterior);
    result.proper = Proper(probabilities);
    return result;
  }

  static constexpr Factor kFactor{
      "Discrete", Style::kTilted, {{"Sample", Family::kInt}, {"Probabilities", Family::kDirichlet}}};
};
MODELC_REGISTER(DiscreteFromDirichlet);

/// sample ~ Discrete(rows[selector]), for a known sample: a whole gate, as in a confusion matrix.
struct DiscreteOfChosenRow {
  template <int kCases, typename W>
  struct Result {
    static constexpr int kWidth = kCases < 8 ? kCases : 8;
    using T = kernel::Pack<kWidth>;

    CountGain<T> gains[kCases / kWidth];  // With the rows side by side.
    Weights<kCases, W> chances;
    Weights<kCases, double> posterior;
    Index sample;
    kernel::LogOf<W> log_average;
    bool proper;

    template <int kArgument>
    MODELC_INLINE const Weights<kCases, W>& To(const Weights<kCases, W>& /*cavity*/,
                                               const kernel::Settings& /*settings*/) const {
      return chances;
    }
    template <int kStates>
    MODELC_INLINE kernel::DirichletMessage<kStates> ToTerm(Index i, const kernel::DirichletMessage<kStates>& cavity,
                                                           const kernel::Settings& settings) const {
      Weights<kStates, double> gain;
      for (int first = 0; first < kStates; first += 8) {
        const auto states = kernel::Gather<kernel::Pack<8>>([&](int lane) { return first + lane; });
        SetEight(gain, first, kernel::Select<kernel::Pack<8>>(states == static_cast<double>(sample), posterior[i], 0));
      }
      const CountGain<T>& some = gains[i / kWidth];
      const auto own = [&](const T& pack) { return reinterpret_cast<const double*>(&pack)[i % kWidth]; };
      return CountGain<double>{own(some.keep), own(some.per_next), own(some.total)}.Over(cavity.Counts(), gain,
                                                                                         settings.keep_proper);
    }
  };

  template <int kStates, int kCases, typename W>
  MODELC_INLINE static Result<kCases, W> Tilt(double sample, kernel::Terms<kernel::DirichletMessage<kStates>> rows,
                                              const Weights<kCases, W>& selector) {
    using T = typename Result<kCases, W>::T;
    constexpr int kWidth = kernel::kLanes<T>;
    Result<kCases, W> result;
    result.sample = static_cast<Index>(sample);
    result.proper = true;
    // A row that does not exist has one count, which is not in the sample's state.
    T totals[kCases / kWidth];
    T squares[kCases / kWidth];
    T seen[kCases / kWidth];
    for (int block = 0; block < kCases / kWidth; ++block) {
      T n = kernel::Splat<T>(1);
      T square = n;
      T count{};
#pragma GCC unroll 1
      for (Index i = block * kWidth; i < rows.count && i < (block + 1) * kWidth; ++i) {
        const Weights<kStates, double> counts = rows[i].Counts();
        const auto here = kernel::Gather<T>([](int lane) { return lane; }) == static_cast<double>(i % kWidth);
        n = kernel::Select<T>(here, Total(counts), n);
        square = kernel::Select<T>(here, Total(Product(counts, counts)), square);
        count = kernel::Select<T>(here, rows[i].powers[result.sample] + 1, count);
        result.proper &= Proper(rows[i]);
      }
      totals[block] = n;
      squares[block] = square;
      seen[block] = count;
      const T chances = count / n;
      for (int lane = 0; lane < kWidth; ++lane) result.chances[block * kWidth + lane] = W(chances[lane]);
    }
    result.log_average = Condition(selector, result.chances, result.posterior);
    for (int block = 0; block < kCases / kWidth; ++block) {
      const T gain = kernel::Gather<T>([&](int lane) { return result.posterior[block * kWidth + lane]; });
      result.gains[block] = CountGain<T>::Of(totals[block], gain, squares[block], seen[block] * gain, gain * gain);
    }
    return result;
  }

  static constexpr Factor kFactor{"DiscreteOfChosen",
                                  Style::kTilted,
                                  {{"Sample"}, {"Row", Family::kDirichlet, Use::kTerms}, {"Selector", Family::kInt}}};
};
MODELC_REGISTER(DiscreteOfChosenRow);

/// The same for a random sample, as in a Markov chain whose transitions are learned.
struct DiscreteFromChosenRow {
  template <int kStates, int kCases, typename W>
  struct Result {
    Weights<kStates, W> sample;  // Its cavity.
    Weights<kStates, W> to_sample{};
    Weights<kCases, W> to_selector{};
    Weights<kCases, double> posterior;
    kernel::LogOf<W> log_average;
    bool proper = true;

    template <int kArgument, typename Message>
    MODELC_INLINE const Message& To(const Message& /*cavity*/, const kernel::Settings& /*settings*/) const {
      if constexpr (kArgument == 0) {
        return to_sample;
      } else {
        return to_selector;
      }
    }
    MODELC_INLINE kernel::DirichletMessage<kStates> ToTerm(Index i, const kernel::DirichletMessage<kStates>& cavity,
                                                           const kernel::Settings& settings) const {
      Weights<kStates, double> given;
      Condition(sample, MeanChances<W>(cavity), given);
      return GainCount(cavity, Scaled(given, posterior[i]), settings.keep_proper);
    }
  };

  template <int kStates, int kCases, typename W>
  MODELC_INLINE static Result<kStates, kCases, W> Tilt(const Weights<kStates, W>& sample,
                                                       kernel::Terms<kernel::DirichletMessage<kStates>> rows,
                                                       const Weights<kCases, W>& selector) {
    Result<kStates, kCases, W> result{sample};
    for (Index i = 0; i < rows.count; ++i) {
      const Weights<kStates, W> chances = MeanChances<W>(rows[i]);
      result.to_selector[i] = Total(Product(sample, chances));
      for (int state = 0; state < kStates; ++state) result.to_sample[state] += selector[i] * chances[state];
      result.proper &= Proper(rows[i]);
    }
    result.log_average = Condition(selector, result.to_selector, result.posterior);
    return result;
  }

  static constexpr Factor kFactor{
      "DiscreteOfChosen",
      Style::kTilted,
      {{"Sample", Family::kInt}, {"Row", Family::kDirichlet, Use::kTerms}, {"Selector", Family::kInt}}};
};
MODELC_REGISTER(DiscreteFromChosenRow);

}  // namespace modelc::operators
