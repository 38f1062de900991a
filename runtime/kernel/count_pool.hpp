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

  template <typename Function>
  MODELC_INLINE void Collect(void* crew, Index count, Index states, Function rows) {
    sums_.Assign(kValues, {});
    AddUp(crew, sum_, count, sums_.Data(), kValues, [&](Piece piece, Each* sums) {
      rows(piece, [=](Index value, const Each& q) { Add(sums[value], q, states); });
    });
    Transpose(states);
  }

  /// The counts hold the weights already.
  static double Weight(Index /*state*/) { return 1; }
  const Weights<kValues, double>& Counts(Index state) const { return counts_[state].of; }

 private:
  struct Row {
    Weights<kValues, double> of;
    double stagger[8];  // As in DirichletMoments.
  };

  MODELC_INLINE static void Add(Each& into, const Each& more, Index states = kStates) {
    for (int i = 0; i < kStates && i < states; i += 8) SetEight(into, i, EightAt(into, i) + EightAt(more, i));
  }
  [[gnu::noinline]] void Transpose(Index states) {
    for (int value = 0; value < kValues; ++value) {
#pragma GCC unroll 1
      for (Index state = 0; state < states; ++state) counts_[state].of[value] = sums_[value][state];
    }
  }

  Buffer<Each> logs_;
  Buffer<Each> sums_;
  Buffer<Row> counts_;
  SharedSum sum_;
};

}  // namespace modelc::kernel
