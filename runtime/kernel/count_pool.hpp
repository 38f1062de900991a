#pragma once

#include "modelc/runtime/kernel/dirichlet.hpp"
#include "modelc/runtime/kernel/mean_field.hpp"

namespace modelc::kernel {

/// The observations of a mixture of Discretes, with the members of GaussianPool. It holds the components' numbers value
/// by value, so that an observation touches one row of them, and not one entry of each component.
template <int kStates, int kValues>
class CountPool {
 public:
  using Each = Weights<kStates, double>;

  void Reset() {
    logs_.Assign(kValues, {});
    counts_.Assign(kStates, {});
  }

  [[gnu::noinline]] void Load(Index state, const DirichletMoments<kValues>& probabilities) {
#pragma GCC unroll 1
    for (int value = 0; value < kValues; ++value) logs_[value][state] = Penalised(probabilities.log[value]);
  }

  MODELC_INLINE void Weigh(Index value, Each& log_weights) const { Add(log_weights, logs_[value]); }

  /// Each thread takes some eights of the components.
  template <typename Function>
  MODELC_INLINE void Collect(void* crew, Function rows) {
    sums_.Assign(kValues, {});
    Share(crew, loop_, kStates / 8, [&](Index first, Index end) {
      Each* const sums = sums_.Data();
      rows([=](Index value, const Each& q) { Add(sums[value], q, first, end); });
      for (int value = 0; value < kValues; ++value) {
#pragma GCC unroll 1
        for (Index state = 8 * first; state < 8 * end; ++state) counts_[state].of[value] = sums[value][state];
      }
    });
  }

  /// The counts hold the weights already.
  static double Weight(Index /*state*/) { return 1; }
  const Weights<kValues, double>& Counts(Index state) const { return counts_[state].of; }

 private:
  struct Row {
    Weights<kValues, double> of;
    double stagger[8];  // As in DirichletMoments.
  };

  MODELC_INLINE static void Add(Each& into, const Each& more, Index first = 0, Index end = kStates / 8) {
    for (int i = static_cast<int>(8 * first); i < 8 * end; i += 8)
      SetEight(into, i, EightAt(into, i) + EightAt(more, i));
  }

  Buffer<Each> logs_;
  Buffer<Each> sums_;
  Buffer<Row> counts_;
  SharedLoop loop_{.scans = true};
};

}  // namespace modelc::kernel
