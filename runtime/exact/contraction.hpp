#pragma once

// The one loop of exact discrete inference: multiply two tables, and sum some variables out.

#include <cstdint>
#include <span>
#include <vector>

#include "modelc/runtime/kernel/pack.hpp"

namespace modelc::runtime {

using kernel::Index;

/// What the entries of tables are, and what adding them means.
enum class Arithmetic : std::uint8_t { kSum, kLogSum, kLogMax };

struct Axis {
  int variable;
  int size;
  Index stride;
};

struct Tensor {
  double* data;
  std::span<const Axis> axes;

  Index Size() const;
};

/// Lays the axes out densely, with the last fastest. Returns the number of entries.
Index MakeDense(std::span<Axis> axes);

/// Calls `visit` on each entry.
template <typename Function>
void ForEachEntry(const Tensor& tensor, const Function& visit) {
  if (tensor.axes.empty()) return visit(*tensor.data);
  const Axis& axis = tensor.axes[0];
  for (Index i = 0; i < axis.size; ++i) ForEachEntry({tensor.data + i * axis.stride, tensor.axes.subspan(1)}, visit);
}

/// Keeps its scratch space from one call to the next.
class Contractor {
 public:
  /// Sets `result`, which is dense, to a times b, summed over the variables that it lacks. Under kSum it is scaled to
  /// stay in range. Returns the log of the factor that was taken out, or minus infinity if every entry is zero.
  double Contract(Arithmetic arithmetic, const Tensor& result, const Tensor& a, const Tensor& b);

  int threads = 1;  ///< For a large one. The result does not depend on it.

 private:
  /// The strides are those of the result, of a and of b.
  struct Loop {
    int variable;
    Index size;
    Index strides[3];
    Index position = 0;
  };
  /// How one of the three meets the innermost block of loops.
  struct Side {
    enum class Form : std::uint8_t { kRun, kSingle, kScattered };

    Form form;
    const double* data;
    std::vector<int> offsets;
    std::vector<double> block;
    const double* gathered_from;
  };

  static bool Advance(std::span<Loop> loops, Index (&offsets)[3]);
  Index FindLoops(const Tensor* const (&tensors)[3]);
  void SplitLoops(Index total, int lead);
  void Prepare(int number, const double* data, Index total);
  const double* Fetch(Side& side, Index offset) const;
  template <typename Ring>
  double RunSmall(double* result, const double* a, const double* b);
  /// Over those of the steps of the kept loops. Returns the greatest entry, if the result is written in place.
  template <typename Ring>
  double RunBlocks(double* result, Index step, Index end);
  template <typename Ring>
  double RunLarge(double* result, Index total);
  /// For another thread. It reads the tables that this one has unfolded.
  Contractor Fork() const;

  // Outermost first: those that the result has, those that are summed, and the block.
  std::vector<Loop> loops_;
  std::span<Loop> kept_;
  std::span<Loop> summed_;
  std::span<Loop> inner_;
  Index block_ = 1;
  Index result_size_ = 1;
  Side sides_[3];
};

/// Scales the entries by a power of two, if the greatest is far from 1. Returns the log of the factor taken out.
double Rescale(std::span<double> entries);

}  // namespace modelc::runtime
