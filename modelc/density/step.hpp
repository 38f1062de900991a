#pragma once

// One operation of a formula and its derivative, on SIMD lanes. The slots that it names lie `stride` numbers apart.

#include <boost/align/aligned_allocator.hpp>

#include "modelc/ground/terms.hpp"
#include "modelc/runtime/hamiltonian/no_u_turn.hpp"

namespace modelc::density {

using ground::Op;
using Pack = kernel::Pack<runtime::kChains>;
using Packs = std::vector<double, boost::alignment::aligned_allocator<double, 64>>;

/// The derivative by the part `first`, or else by the second. `r` is the result.
MODELC_INLINE Pack Slope(Op op, bool first, Pack a, Pack b, Pack r) {
  switch (op) {
    case Op::kMultiply:
      return first ? b : a;
    case Op::kDivide:
      return first ? 1 / b : -r / b;
    case Op::kLogBetween:
    case Op::kLogCdf: {
      const Pack end = first ? a : b;
      const Pack slope = kernel::ExpAnywhere(-0.5 * (end * end + kernel::kLogTwoPi) - r);
      return first && op == Op::kLogBetween ? -slope : slope;
    }
    case Op::kExp:
      return r;
    case Op::kLog:
      return 1 / a;
    case Op::kLog1p:
      return 1 / (1 + a);
    case Op::kSqrt:
      return 0.5 / r;
    case Op::kAbs:
      return kernel::Select<Pack>(a < 0, -1, 1);
    case Op::kLogistic:
      return r * (1 - r);
    default:
      return kernel::Digamma(a);
  }
}

MODELC_INLINE void AddTo(double* sum, Pack change) { kernel::StorePack(sum, kernel::LoadPack<Pack>(sum) + change); }

struct Step {
  Op op;
  std::uint8_t varying;  ///< One bit for each part that has a derivative.
  int result;
  std::array<int, 3> parts;

  /// Whether it keeps, in the slot `parts[2]`, the lesser of its two exponentials over the greater.
  bool KeepsOdds() const { return op == Op::kLogAddExp || op == Op::kLogOnePlusExp; }
  static bool HasSlope(Op op) { return op != Op::kLess && op != Op::kEqual && op != Op::kTruncate; }
  static bool IsSlow(Op op) {
    return op == Op::kCall || op == Op::kLogBetween || op == Op::kLogCdf || op == Op::kLogGamma;
  }

  /// The operations run on all the packs up to `end` in turn. Their loops are short, so that the processor overlaps
  /// them.
  MODELC_INLINE void Forward(double* values, std::ptrdiff_t stride, std::ptrdiff_t end) const {
    const auto set = [&](int slot, const auto& formula) __attribute__((always_inline)) {
#pragma GCC unroll 1
      for (double* at = values; at < values + end; at += runtime::kChains) {
        const auto part = [&](std::size_t i)
                              __attribute__((always_inline)) { return kernel::LoadPack<Pack>(at + parts[i] * stride); };
        kernel::StorePack(at + slot * stride, formula(part(0), part(1), part(2)));
      }
    };
    if (!KeepsOdds()) {
      return Specialise([&](Op known) __attribute__((always_inline)) {
        set(result, [&](Pack a, Pack b, Pack c) __attribute__((always_inline)) { return Compute(known, a, b, c); });
      });
    }
    if (op == Op::kLogAddExp) {
      set(parts[2], [](Pack a, Pack b, Pack)
                        __attribute__((always_inline)) { return kernel::LesserOdds(runtime::LogOfLesserRatio(a, b)); });
    } else {
      set(parts[2], [](Pack a, Pack, Pack) __attribute__((always_inline)) { return kernel::LesserOdds(a); });
    }
    set(result, [&](Pack a, Pack b, Pack odds)
                    __attribute__((always_inline)) { return kernel::Max(a, Rival(b)) + kernel::Log1pOfOdds(odds); });
  }

  /// Passes the result's adjoint on to the parts, and leaves it at zero for the next pass.
  MODELC_INLINE void Backward(const double* values, double* adjoints, std::ptrdiff_t stride, std::ptrdiff_t end) const {
    Specialise([&](Op known) __attribute__((always_inline)) {
      Step own = *this;
      own.op = known;
#pragma GCC unroll 1
      for (std::ptrdiff_t at = 0; at < end; at += runtime::kChains) own.PassOn(values + at, adjoints + at, stride);
    });
  }

 private:
  /// Calls `visit` with the operation. The commonest are constants there, so that its loop has no switch inside.
  template <typename Visit>
  MODELC_INLINE void Specialise(const Visit& visit) const {
    switch (op) {
      case Op::kAdd:
        return visit(Op::kAdd);
      case Op::kSubtract:
        return visit(Op::kSubtract);
      case Op::kMultiply:
        return visit(Op::kMultiply);
      case Op::kDivide:
        return visit(Op::kDivide);
      case Op::kExp:
        return visit(Op::kExp);
      default:
        return visit(op);
    }
  }
  /// The other exponent, given the second part.
  MODELC_INLINE Pack Rival(Pack second) const { return op == Op::kLogAddExp ? second : Pack{}; }

  MODELC_INLINE void PassOn(const double* values, double* adjoints, std::ptrdiff_t stride) const {
    const auto value = [&](int slot) { return kernel::LoadPack<Pack>(values + slot * stride); };
    const auto add = [&](std::size_t part, Pack change) __attribute__((always_inline)) {
      if ((varying >> part & 1U) != 0) AddTo(adjoints + parts[part] * stride, change);
    };
    const Pack adjoint = kernel::LoadPack<Pack>(adjoints + result * stride);
    kernel::StorePack(adjoints + result * stride, Pack{});
    if (op == Op::kSelect) {
      add(1, kernel::Select<Pack>(value(parts[0]) != 0, adjoint, 0));
      add(2, kernel::Select<Pack>(value(parts[0]) != 0, 0, adjoint));
    } else if (op <= Op::kSubtract) {
      add(0, adjoint);
      add(1, op == Op::kAdd ? adjoint : -adjoint);
    } else if (KeepsOdds()) {
      // The two slopes add up to 1, and only the lesser needs all its digits.
      const auto is_less = value(parts[0]) < Rival(value(parts[1]));
      const Pack lesser = kernel::Select<Pack>(adjoint != 0, adjoint * value(parts[2]) / (1 + value(parts[2])), 0);
      add(0, kernel::Select<Pack>(is_less, lesser, adjoint - lesser));
      add(1, kernel::Select<Pack>(is_less, adjoint - lesser, lesser));
    } else {
      // A branch that is not taken may have no value.
      const auto chain = [&](std::size_t part) __attribute__((always_inline)) {
        if ((varying >> part & 1U) == 0) return;
        const Pack slope = Slope(op, part == 0, value(parts[0]), value(parts[1]), value(result));
        add(part, kernel::Select<Pack>(adjoint != 0, adjoint * slope, 0));
      };
      chain(0);
      chain(1);
    }
  }
};

}  // namespace modelc::density
