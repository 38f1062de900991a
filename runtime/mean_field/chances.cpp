// Turns log weights into probabilities. Each stage is a loop of its own over many rows, because one row's path through
// all of them is too long for a CPU to overlap with the next row's.

#include "modelc/runtime/mean_field/chances.hpp"

#include "modelc/runtime/kernel/weights.hpp"
#include "modelc/runtime/widest.hpp"

namespace modelc::runtime {
namespace {

using kernel::Index;
using kernel::kInfinity;
using kernel::kLanes;
using kernel::LoadPack;
using kernel::LogRows;
using kernel::Max;
using kernel::Pack;
using kernel::Select;
using kernel::StorePack;

/// Measures each row from its greatest entry, and moves the rows together so that each takes only `used` numbers.
template <typename T>
MODELC_INLINE void TakeGaps(const LogRows& rows, Index used, double* tops) {
  const Index last = used - kLanes<T>;
  const auto is_state = kernel::FirstLanes<T>(static_cast<int>(rows.states - last));
  for (Index row = 0; row < rows.count; ++row) {
    const double* logs = rows.logs + row * rows.capacity;
    double* gaps = rows.logs + row * used;
    const T end = Select<T>(is_state, LoadPack<T>(logs + last), -kInfinity);
    T greatest = end;
    for (Index i = 0; i < last; i += kLanes<T>) greatest = Max(LoadPack<T>(logs + i), greatest);
    const double top = kernel::MaxLanes(greatest);
    if (tops != nullptr) tops[row] = top;
    for (Index i = 0; i < last; i += kLanes<T>) StorePack(gaps + i, LoadPack<T>(logs + i) - top);
    StorePack(gaps + last, end - top);
  }
}

/// No result is tiny unless it is zero, so that products do not underflow. Returns how many it has left.
template <typename T>
MODELC_INLINE Index TakeExps(double* end, Index left) {
  for (; left >= kLanes<T>; left -= kLanes<T>) {
    const T gap = LoadPack<T>(end - left);
    StorePack(end - left, Select<T>(gap < 1e-10 * kernel::kImpossible, 0, kernel::Exp(Max(gap, -200.0))));
  }
  return left;
}

template <typename T>
MODELC_INLINE void Normalise(const LogRows& rows, Index used, double* chances) {
  for (Index row = 0; row < rows.count; ++row, chances += rows.capacity) {
    const double* weights = rows.logs + row * used;
    T sum = LoadPack<T>(weights);
    for (Index i = kLanes<T>; i < used; i += kLanes<T>) sum += LoadPack<T>(weights + i);
    const double scale = 1 / kernel::SumLanes(sum);
    for (Index i = 0; i < rows.capacity; i += kLanes<T>)
      StorePack(chances + i, i < used ? LoadPack<T>(weights + i) * scale : T{});
  }
}

/// A known `kUsed` unrolls the loops over a row.
template <typename T, Index kUsed = 0>
void RunStages(LogRows rows, Index used, double* chances, double* tops) {
  WithWidest([=] {
    const Index each = kUsed > 0 ? kUsed : used;
    const LogRows known{rows.logs, rows.count, kUsed > 0 ? kUsed : rows.capacity, rows.states};
    double* const end = rows.logs + rows.count * each;
    TakeGaps<T>(known, each, tops);
    TakeExps<Pack<2>>(end, TakeExps<Pack<8>>(end, rows.count * each));
    Normalise<T>(known, each, chances);
  });
}

}  // namespace

void Exponentiate(const LogRows& rows, double* chances, double* tops) {
  if (rows.capacity == 2) return RunStages<Pack<2>, 2>(rows, 2, chances, tops);
  const Index used = (rows.states + 3) / 4 * 4;
  if (used == 8 && rows.capacity == 8) return RunStages<Pack<4>, 8>(rows, used, chances, tops);
  RunStages<Pack<4>>(rows, used, chances, tops);
}

}  // namespace modelc::runtime
