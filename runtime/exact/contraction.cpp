#include "modelc/runtime/exact/contraction.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "modelc/runtime/kernel/weights.hpp"
#include "modelc/runtime/parallel.hpp"
#include "modelc/runtime/widest.hpp"

namespace modelc::runtime {
namespace {

using kernel::kInfinity;

/// Loops with fewer steps than this do not repay the planning of blocks.
constexpr Index kSmall = 48;
/// Three blocks fit in the first cache, and an unfolded table in the second.
constexpr Index kMostBlock = 1024;
constexpr Index kMostUnfolded = 1 << 16;

/// The bits of numbers that are not negative are in the same order, and that loop can run in SIMD lanes.
double Greatest(std::span<const double> entries) {
  std::int64_t top = 0;
  for (const double entry : entries) top = std::max(top, std::bit_cast<std::int64_t>(entry));
  return std::bit_cast<double>(top);
}

struct Sum {
  static constexpr double kZero = 0;
  static double Add(double a, double b) { return a + b; }
  static double Multiply(double a, double b) { return a * b; }
  static double Top(std::span<const double> entries) { return Greatest(entries); }
};

struct LogMax {
  static constexpr double kZero = -kInfinity;
  static double Add(double a, double b) { return a > b ? a : b; }
  static double Multiply(double a, double b) { return a + b; }
  static double Top(std::span<const double> entries) { return std::ranges::max(entries); }
};

struct LogSum : LogMax {
  static double Add(double a, double b) { return (kernel::LogWeight::FromLog(a) + kernel::LogWeight::FromLog(b)).log; }
};

template <typename Ring, typename Operand>
void MultiplyAdd(double* __restrict sums, const double* __restrict a, Operand b, Index count, bool first) {
  if (first) {
    for (Index i = 0; i < count; ++i) sums[i] = Ring::Multiply(a[i], b(i));
  } else {
    for (Index i = 0; i < count; ++i) sums[i] = Ring::Add(sums[i], Ring::Multiply(a[i], b(i)));
  }
}

double RescaleBelow(std::span<double> entries, double top) {
  if (top == 0) return -kInfinity;
  if ((top > 0x1p-64 && top < 0x1p64) || !(top < kInfinity)) return 0;
  const int exponent = std::clamp(std::ilogb(top), -1000, 1000);
  const double factor = std::ldexp(1, -exponent);
  for (double& entry : entries) entry *= factor;
  return exponent * std::numbers::ln2;
}

}  // namespace

Index Tensor::Size() const {
  Index size = 1;
  for (const Axis& axis : axes) size *= axis.size;
  return size;
}

Index MakeDense(std::span<Axis> axes) {
  Index size = 1;
  for (std::size_t i = axes.size(); i-- > 0; size *= axes[i].size) axes[i].stride = size;
  return size;
}

double Rescale(std::span<double> entries) { return RescaleBelow(entries, Greatest(entries)); }

// After the last step everything is as it was before the first.
inline bool Contractor::Advance(std::span<Loop> loops, Index (&offsets)[3]) {
  for (std::size_t i = loops.size(); i-- > 0;) {
    Loop& loop = loops[i];
    const bool more = ++loop.position < loop.size;
    for (int side = 0; side < 3; ++side) offsets[side] += (more ? 1 : 1 - loop.size) * loop.strides[side];
    if (more) return true;
    loop.position = 0;
  }
  return false;
}

Index Contractor::FindLoops(const Tensor* const (&tensors)[3]) {
  loops_.clear();
  Index total = 1;
  for (int side = 0; side < 3; ++side) {
    for (const Axis& axis : tensors[side]->axes) {
      auto loop = std::ranges::find(loops_, axis.variable, &Loop::variable);
      if (loop == loops_.end()) {
        loop = loops_.insert(loop, {axis.variable, axis.size, {}});
        total *= axis.size;
      }
      loop->strides[side] = axis.stride;
    }
    if (side == 0) result_size_ = total;
  }
  return total;
}

// The block is a run of the largest table, which is then read or written in order.
void Contractor::SplitLoops(Index total, int lead) {
  std::ranges::sort(loops_, std::greater(), [&](const Loop& loop) {
    return std::pair(static_cast<std::uint64_t>(loop.strides[lead] - 1),
                     std::max({loop.strides[0], loop.strides[1], loop.strides[2]}));
  });
  const Index most = std::clamp<Index>(total / 8, kSmall, kMostBlock);
  auto first = loops_.end() - 1;
  for (block_ = first->size; first != loops_.begin() && block_ * first[-1].size <= (block_ < 16 ? 4 * most : most);)
    block_ *= (--first)->size;
  auto middle = loops_.begin();
  for (auto loop = middle; loop != first; ++loop) {
    if (loop->strides[0] != 0) std::rotate(middle++, loop, loop + 1);
  }
  kept_ = {loops_.begin(), middle};
  summed_ = {middle, first};
  inner_ = {first, loops_.end()};
}

void Contractor::Prepare(int number, const double* data, Index total) {
  Side& side = sides_[number];
  side.data = data;
  side.gathered_from = nullptr;
  bool run = true;
  bool single = number > 0;
  Index count = 1;
  for (std::size_t i = inner_.size(); i-- > 0; count *= inner_[i].size) {
    run &= inner_[i].strides[number] == count;
    single &= inner_[i].strides[number] == 0;
  }
  side.form = run ? Side::Form::kRun : (single ? Side::Form::kSingle : Side::Form::kScattered);
  if (side.form != Side::Form::kScattered) return;

  side.offsets.resize(block_);
  side.offsets[0] = 0;
  count = 1;
  for (std::size_t i = inner_.size(); i-- > 0; count *= inner_[i].size) {
    const auto stride = static_cast<int>(inner_[i].strides[number]);
    for (Index j = count; j < count * inner_[i].size; ++j) side.offsets[j] = side.offsets[j - count] + stride;
  }
  const std::span outer(kept_.data(), inner_.data());
  Index unfolded = block_;
  for (const Loop& loop : outer) unfolded *= loop.strides[number] == 0 ? 1 : loop.size;
  const bool unfolds = number > 0 && unfolded <= kMostUnfolded && unfolded < total;
  side.block.resize(std::max<std::size_t>(side.block.size(), unfolds ? unfolded : block_));
  if (!unfolds) return;

  // A small table is gathered once for each block that it has, and not once for each use.
  Loop own[64];
  std::size_t rank = 0;
  for (Loop& loop : outer) {
    if (loop.strides[number] == 0) continue;
    own[rank++] = loop;
    loop.strides[number] = unfolded /= loop.size;
  }
  Index offsets[3]{};
  double* out = side.block.data();
  do {
    for (const int offset : side.offsets) *out++ = data[offsets[number] + offset];
  } while (Advance({own, rank}, offsets));
  side.data = side.block.data();
  side.form = Side::Form::kRun;
}

inline const double* Contractor::Fetch(Side& side, Index offset) const {
  const double* const from = side.data + offset;
  if (side.form != Side::Form::kScattered) return from;
  double* __restrict const block = side.block.data();
  if (from == side.gathered_from) return block;
  side.gathered_from = from;
  const int* const offsets = side.offsets.data();
  for (Index i = 0, count = block_; i < count; ++i) block[i] = from[offsets[i]];
  return block;
}

template <typename Ring>
double Contractor::RunSmall(double* result, const double* a, const double* b) {
  std::fill_n(result, result_size_, Ring::kZero);
  Index offsets[3]{};
  do {
    result[offsets[0]] = Ring::Add(result[offsets[0]], Ring::Multiply(a[offsets[1]], b[offsets[2]]));
  } while (Advance(loops_, offsets));
  return Ring::Top({result, static_cast<std::size_t>(result_size_)});
}

template <typename Ring>
double Contractor::RunBlocks(double* result, Index step, Index end) {
  const bool in_place = sides_[0].form == Side::Form::kRun;
  const int first_side = sides_[1].form == Side::Form::kSingle ? 2 : 1;
  const int second_side = 3 - first_side;
  const Index block = block_;
  double top = Ring::kZero;
  Index offsets[3]{};
  for (Index i = std::ssize(kept_), rest = step; rest > 0; rest /= kept_[i].size) {
    Loop& loop = kept_[--i];
    loop.position = rest % loop.size;
    for (int side = 0; side < 3; ++side) offsets[side] += loop.position * loop.strides[side];
  }
  for (; step < end; ++step, Advance(kept_, offsets)) {
    double* const out = result + offsets[0];
    double* const sums = in_place ? out : sides_[0].block.data();
    bool first = true;
    do {
      const double* const a = Fetch(sides_[first_side], offsets[first_side]);
      const double* const b = Fetch(sides_[second_side], offsets[second_side]);
      if (sides_[first_side].form == Side::Form::kSingle) {
        std::fill_n(sums, block, Ring::Add(first ? Ring::kZero : *sums, Ring::Multiply(*a, *b)));
      } else if (sides_[second_side].form == Side::Form::kSingle) {
        MultiplyAdd<Ring>(sums, a, [value = *b](Index) { return value; }, block, first);
      } else {
        MultiplyAdd<Ring>(sums, a, [b](Index i) { return b[i]; }, block, first);
      }
      first = false;
    } while (Advance(summed_, offsets));
    if (in_place) {
      top = std::max(top, Ring::Top({sums, static_cast<std::size_t>(block)}));
    } else {
      const int* const places = sides_[0].offsets.data();
      for (Index i = 0; i < block; ++i) out[places[i]] = Ring::Add(out[places[i]], sums[i]);
    }
  }
  return top;
}

Contractor Contractor::Fork() const {
  Contractor fork;
  fork.loops_ = loops_;
  fork.kept_ = std::span(fork.loops_).first(kept_.size());
  fork.summed_ = std::span(fork.loops_).subspan(kept_.size(), summed_.size());
  fork.block_ = block_;
  for (int i = 0; i < 3; ++i)
    fork.sides_[i] = {sides_[i].form, sides_[i].data, sides_[i].offsets, std::vector<double>(block_), nullptr};
  return fork;
}

// Each step of the kept loops has entries of the result to itself.
template <typename Ring>
double Contractor::RunLarge(double* result, Index total) {
  constexpr Index kLeastOfTask = 1 << 17;
  const bool in_place = sides_[0].form == Side::Form::kRun;
  if (!in_place) std::fill_n(result, result_size_, Ring::kZero);
  Index steps = 1;
  for (const Loop& loop : kept_) steps *= loop.size;
  const auto run = [&](Contractor& own, Index step, Index end) {
    double top = 0;
    if constexpr (std::is_same_v<Ring, LogSum>) {
      top = own.RunBlocks<Ring>(result, step, end);
    } else {
      WithWidest([&] { top = own.RunBlocks<Ring>(result, step, end); });
    }
    return top;
  };
  double top = 0;
  if (total < 2 * kLeastOfTask || steps == 1 || CountThreads(threads) == 1) {
    top = run(*this, 0, steps);
  } else {
    const auto tasks = std::min<Index>({total / kLeastOfTask, steps, Index{4} * CountThreads(threads)});
    std::vector<double> tops(tasks);
    RunTasks(threads, tasks, [&](Index task) {
      Contractor own = Fork();
      tops[task] = run(own, steps * task / tasks, steps * (task + 1) / tasks);
    });
    top = Ring::Top(tops);
  }
  return in_place ? top : Ring::Top({result, static_cast<std::size_t>(result_size_)});
}

double Contractor::Contract(Arithmetic arithmetic, const Tensor& result, const Tensor& a, const Tensor& b) {
  const Index total = FindLoops({&result, &a, &b});
  if (total > kSmall) {
    const Index sizes[]{result_size_, a.Size(), b.Size()};
    SplitLoops(total, static_cast<int>(std::ranges::max_element(sizes) - sizes));
    Prepare(0, result.data, total);
    Prepare(1, a.data, total);
    Prepare(2, b.data, total);
  }
  double top = 0;
  const auto run = [&]<typename Ring>(Ring /*ring*/) {
    top = total <= kSmall ? RunSmall<Ring>(result.data, a.data, b.data) : RunLarge<Ring>(result.data, total);
  };
  const std::span entries(result.data, result_size_);
  if (arithmetic == Arithmetic::kSum) {
    run(Sum());
    return RescaleBelow(entries, top);
  }
  arithmetic == Arithmetic::kLogSum ? run(LogSum()) : run(LogMax());
  if (top == -kInfinity) return top;
  for (double& entry : entries) entry -= top;  // Large logarithms would lose the digits of their differences.
  return top;
}

}  // namespace modelc::runtime
