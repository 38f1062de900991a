#pragma once

// The probabilities of discrete elements, from their log weights.

#include "modelc/runtime/kernel/buffer.hpp"
#include "modelc/runtime/kernel/weights.hpp"

namespace modelc::kernel {

/// For the first `states` states. `top`, if set, takes the greatest log weight.
template <int kStates>
MODELC_INLINE Weights<kStates, double> ChancesOf(Weights<kStates, double> logs, Index states, double* top) {
  Weights<kStates, double> chances;
  services->exponentiate({logs.of, 1, kStates, states}, chances.of, top);
  return chances;
}

/// The same for elements that do not read each other, which wait here until there are enough to work on together.
template <int kStates>
class ChanceQueue {
 public:
  using Each = Weights<kStates, double>;

  /// Both arrays have an entry for each element, and `tops` may be null.
  MODELC_INLINE ChanceQueue(Each* chances, double* tops) : chances_(chances), tops_(tops) {}

  MODELC_INLINE void Put(Index element, const Each& logs, Index states) {
    if (element != first_ + count_ || states != states_ || count_ == kRoom) [[unlikely]] {
      Flush();
      first_ = element;
      states_ = states;
    }
    rows_[count_++] = logs;
  }

  [[gnu::noinline]] void Flush() {
    if (count_ > 0) {
      services->exponentiate({rows_[0].of, count_, kStates, states_}, chances_[first_].of,
                             tops_ != nullptr ? tops_ + first_ : nullptr);
    }
    count_ = 0;
  }

 private:
  static constexpr Index kRoom = 1 + 511 / kStates;

  alignas(64) Each rows_[kRoom];
  Each* chances_;
  double* tops_;
  Index first_ = 0;
  Index count_ = 0;
  Index states_ = 0;
};

}  // namespace modelc::kernel
