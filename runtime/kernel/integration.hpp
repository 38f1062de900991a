#pragma once

// What generated code knows of numerical integration. It supplies integrands, which it evaluates in SIMD packs, and the
// precompiled runtime decides where.

#include "modelc/runtime/kernel/interface.hpp"
#include "modelc/runtime/kernel/tilted.hpp"

namespace modelc::kernel {

/// The number type of an integrand. It crosses to the runtime only through memory, because the two sides are compiled
/// for different registers.
using Block = Pack<8>;

/// Values near which an integrand may have a spike, a kink or an edge.
struct Landmarks {
  static constexpr int kMostGiven = 6;
  static constexpr int kMost = 16;  ///< Leaves room for the values of the other arguments.

  int count = 0;
  double at[kMost];
  /// Promises that it has no feature which would not show some way off, so that a few nodes can vouch for it.
  bool plain = false;

  template <typename... Values>
  MODELC_INLINE Landmarks(Values... values) {  // NOLINT(google-explicit-constructor)
    static_assert(sizeof...(Values) <= kMostGiven);
    (Add(static_cast<double>(values)), ...);
  }

  MODELC_INLINE Landmarks& Plain() {
    plain = true;
    return *this;
  }

  /// Ignores what is not finite.
  MODELC_INLINE void Add(double value) {
    if (Abs(value) < kInfinity) at[count++] = value;
  }
};

/// Points of a line, and what the integrand is at each: a weight, and the moments of some quantities given that point.
struct Nodes {
  static constexpr int kMost = 32;
  static constexpr int kMostQuantities = 6;
  static constexpr int kRows = 1 + 2 * kMostQuantities;

  alignas(64) double at[kMost];  ///< Padded with copies to a whole number of blocks.
  double rows[kRows][kMost];
  int count;

  MODELC_INLINE double* LogWeight() { return rows[0]; }
  MODELC_INLINE const double* LogWeight() const { return rows[0]; }
  MODELC_INLINE double* Mean(int quantity) { return rows[1 + 2 * quantity]; }
  /// The variance. Where only the mean is wanted, it is instead the size that the mean's error is relative to.
  MODELC_INLINE double* Spread(int quantity) { return rows[2 + 2 * quantity]; }
};

/// The nodes that an integral ended with, and weights that are proportional to their shares of it.
struct Rule {
  static constexpr int kMost = 2560;

  int count;
  double at[kMost];
  double weight[kMost];
};

/// An integral over the real line.
struct Line {
  /// A guess at the interval that holds the mass. A poor one costs time.
  double from;
  double to;
  Landmarks landmarks = {};
  /// Promises that the integrand is analytic with no feature narrower than this, so that halving a step below it
  /// squares the error.
  double smoothness = 0;
  /// The log of how much more a faint region may add to some variance than to the mass.
  double leverage = 0;
  /// Set where an improper cavity may make the weight grow again far away. The integral then ends in the valley
  /// between, and diverges if there is none. A log weight of infinity marks where it has diverged already.
  bool local = false;
  /// The distance below which rounding hides a move along the line from the integrand.
  double grain = 0;
  /// For the estimated relative error, which overstates the true one.
  double tolerance = 3e-8;
  int quantities = 0;
  int variances = 0;  ///< How many of the quantities, from the first, need more than a mean.
  void (*evaluate)(const void* closure, Nodes& nodes) = nullptr;
  const void* closure = nullptr;
  Rule* rule = nullptr;  ///< Filled if it is set.

  /// `write(nodes)` fills the rows of the nodes. It must outlive the line's use.
  template <typename Write>
  MODELC_INLINE void SetIntegrand(const Write& write) {
    closure = &write;
    evaluate = [](const void* self, Nodes& nodes) { (*static_cast<const Write*>(self))(nodes); };
  }
};

struct Integral {
  /// Infinite if the integral diverges, and minus infinity if no mass was found. The moments are then zero.
  double log_mass;
  /// Where only the mean is wanted, the variance is the average size.
  Moments<double> of[Nodes::kMostQuantities];
};

/// A cavity, a belief or a message of any scalar family.
struct Marginal {
  enum class Kind : unsigned char { kGaussian, kGamma, kBeta };

  Kind kind;
  double first;       ///< The location of a GaussianMessage, a Gamma's shape or a Beta's a.
  double second;      ///< Its weight, the rate or b.
  double spread = 1;  ///< Zero for a point mass, whose kind is Gaussian.
};

/// A function of several arguments, each with a marginal.
struct Integrand {
  static constexpr int kMostArguments = 8;

  /// Writes whole blocks of `values`. The argument `varying` runs through `x`, and the others stay `fixed`.
  void (*evaluate)(const void* closure, const double* fixed, int varying, const double* x, double* values, int count);
  const void* closure;
  const Landmarks* landmarks;
  const Marginal* marginals;
  int arguments;

  double At(const double* point) const {
    double x[kLanes<Block>] = {};
    double values[kLanes<Block>];
    evaluate(closure, point, -1, x, values, 1);
    return values[0];
  }
};

/// The expectations of a value, of its log and of the log of one minus it.
struct Pushed {
  Moments<double> moments;
  double logs[2];
};

/// The two natural parameters of a message, in the order of its family's struct.
struct Natural {
  double first;
  double second;
};

/// The precompiled integrator. operators/density.hpp says what its results mean. It allocates nothing, and leaves the
/// underflow and overflow flags as it found them.
struct Integration {
  Integral (*line)(const Line& line);
  /// The moments are those of the arguments, and the log mass is the log average of `Tilted`.
  Integral (*tilt)(const Integrand& log_density, bool defines);
  /// The same, with the result's moments first.
  Integral (*tilt_function)(const Integrand& value, const Marginal& result);
  double (*average)(const Integrand& f);
  /// Of f, or of the log of `message` at f if that is set.
  Natural (*gradient)(const Integrand& f, int target, const Marginal* message);
  /// Computes the first `logs` of the logs.
  Pushed (*push)(const Integrand& value, int logs);
  /// log P(lower < x < upper) for x ~ Gamma(shape, 1).
  double (*log_gamma_mass)(double shape, double lower, double upper);
};

/// How far below its peak a log weight is at the ends of a good guess for a line.
inline constexpr double kGuessDepth = 28;
/// The same in standard deviations of a Gaussian.
inline constexpr double kGuessDeviations = 7.5;

/// The smoothness of an integrand that is built from exp(u), and so is analytic up to pi / 2 from the real line.
inline constexpr double kSmoothnessOfExp = 0.6;

/// A distance within which exp(-d) - 1 + d reaches `depth`. For x ~ Gamma(shape) the log density of log(x) falls by
/// shape times that function below its peak, and by shape times the next one above.
template <typename T>
MODELC_INLINE T GammaReachBelow(T depth) {
  return 0.5 * (depth + Sqrt(depth * (depth + 8)));
}
/// A distance within which exp(d) - 1 - d reaches `depth`.
template <typename T>
MODELC_INLINE T GammaReachAbove(T depth) {
  return Log1p(depth + Sqrt(2 * depth));
}

template <int kCount>
MODELC_INLINE Tilted<double, kCount> TiltedOf(const Integral& integral) {
  Tilted<double, kCount> tilted{.log_average = integral.log_mass, .proper = integral.log_mass < kInfinity};
  for (int k = 0; k < kCount; ++k) tilted.of[k] = integral.of[k];
  return tilted;
}

/// The mixture along `line` of `given(u)`, which returns a Tilted<Block, kCount> whose log average is the weight of u.
template <int kCount, typename Given>
Tilted<double, kCount> Mix(Line line, const Given& given) {
  line.quantities = line.variances = kCount;
  const auto write = [&](Nodes& nodes) {
#pragma GCC unroll 1
    for (int i = 0; i < nodes.count; i += kLanes<Block>) {
      const Tilted<Block, kCount> part = given(LoadPack<Block>(nodes.at + i));
      StorePack(nodes.LogWeight() + i, part.log_average);
      for (int k = 0; k < kCount; ++k) {
        StorePack(nodes.Mean(k) + i, part.of[k].mean);
        StorePack(nodes.Spread(k) + i, part.of[k].variance);
      }
    }
  };
  line.SetIntegrand(write);
  return TiltedOf<kCount>(services->integration->line(line));
}

/// The same for a pack of easy integrals, by the trapezoid rule. Each is analytic, vanishes beyond `from` and `to`, and
/// is resolved by `step`, which is zero in a lane that is not wanted. Returns 1 in the lanes where the even and the odd
/// nodes agree to 1e-4. All of them together then square that error.
template <typename T, int kCount, typename Given>
MODELC_INLINE T MixInLanes(T from, T to, T step, Tilted<T, kCount>& tilted, const Given& given) {
  constexpr double kMostNodes = 128;
  constexpr double kMostLog = 200;
  const auto wanted = to - from < kMostNodes * step;
  if (!Any(wanted)) return T{};
  const int nodes = 1 + static_cast<int>(MaxLanes(Select<T>(wanted, (to - from) / step, 0)));
  from = Select<T>(wanted, from, 0);
  step = Select<T>(wanted, (to - from) / nodes, 0);
  T mass{};
  T alternating{};
  Moments<T> sums[kCount]{};
#pragma GCC unroll 1
  for (int node = 0; node < nodes; ++node) {
    // Off centre, because the two halves of a symmetric grid would agree on any symmetric integrand.
    const Tilted<T, kCount> part = given(from + (node + 0.75) * step);
    const T weight = Exp(Min(Max(part.log_average, -kMostLog), kMostLog));
    mass += weight;
    alternating = weight - alternating;
    const T share = weight / mass;
    for (int k = 0; k < kCount; ++k) {
      const T gap = part.of[k].mean - sums[k].mean;  // Welford's update, which does not cancel.
      sums[k].mean += share * gap;
      sums[k].variance += weight * (part.of[k].variance + (1 - share) * gap * gap);
    }
  }
  for (int k = 0; k < kCount; ++k) tilted.of[k] = {sums[k].mean, sums[k].variance / mass};
  tilted.log_average = Log(mass * step);
  return Select<T>(wanted && Abs(alternating) < 1e-4 * mass && Abs(tilted.log_average) < 0.75 * kMostLog, 1, 0);
}

/// The same over the distance from the mode, which `given` must give back as its only quantity. There the cavity has
/// the curvature `precision` and the factor `own`, and the factor's higher derivatives are no greater than about that.
/// Returns false unless every lane is so narrow and so little skewed that Gauss and Hermite's eight nodes give 1e-7.
template <typename T, typename Given>
MODELC_INLINE bool MixNearGaussian(T precision, T own, Tilted<T, 1>& tilted, const Given& given) {
  constexpr double kNodes[] = {0.5390798113513751, 1.6365190424351079, 2.802485861287542, 4.144547186125894};
  constexpr double kWeights[] = {0.3730122576790775, 0.11723990766175904, 0.009635220120788267, 0.00011261453837536769};
  const T bend = precision + own;
  const T width = Sqrt(1 / bend);
  if (Any(!(bend > 12 && bend < 1e100 && own * width < 0.03 * bend))) return false;
  T sums[3]{};
#pragma GCC unroll 1
  for (int node = 0; node < 8; ++node) {
    const double z = node % 2 == 0 ? kNodes[node / 2] : -kNodes[node / 2];
    const T d = z * width;
    const T weight = kWeights[node / 2] * Exp(Min(Max(given(d).log_average + 0.5 * z * z, -200.0), 200.0));
    sums[0] += weight;
    sums[1] += weight * d;
    sums[2] += weight * d * d;
  }
  const T mean = sums[1] / sums[0];
  tilted = {{{mean, sums[2] / sums[0] - mean * mean}}, Log(sums[0] * width) + 0.5 * kLogTwoPi};
  return true;
}

}  // namespace modelc::kernel
