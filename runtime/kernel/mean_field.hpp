#pragma once

// What programs for VMP and Gibbs sampling are built from. Both update one element at a time from the expectations of
// its neighbours. VMP then stores the element's expectations, and Gibbs sampling those of a draw.

#include "modelc/runtime/kernel/chances.hpp"
#include "modelc/runtime/kernel/discrete_belief.hpp"
#include "modelc/runtime/kernel/scalar_families.hpp"

namespace modelc::kernel {

/// A log weight that is never minus infinity, so that a state which breaks a constraint can still be left.
MODELC_INLINE double Penalised(double log_weight) { return log_weight > -kInfinity ? log_weight : kImpossible; }

MODELC_INLINE GaussianNatural& NaturalIn(GaussianNatural& belief) { return belief; }
template <typename Belief>
MODELC_INLINE auto& NaturalIn(Belief& belief) {
  return belief.natural;
}

MODELC_INLINE bool IsWithin(Index i, Index first, Index end) { return i >= first && i < end; }

template <typename Expectations>
MODELC_INLINE bool Differ(const Expectations& a, const Expectations& b) {
  return __builtin_memcmp(&a, &b, sizeof a) != 0;  // NOLINT(bugprone-suspicious-memory-comparison): bits will do.
}

/// A proper member of each family, from which a search can start.
inline void Standardise(GaussianNatural& m) { m = {0, 1}; }
inline void Standardise(GammaNatural& m) { m = {1, 1}; }
inline void Standardise(BetaNatural& m) { m = {1, 1}; }
template <ExponentialFamily M>
void Standardise(M& m) {
  m = {};
  if constexpr (requires { m.precision; }) m.precision = m.precision.Diagonal(1);
  if constexpr (requires { m.rate; }) m.rate = m.rate.Diagonal(1);
}

/// Narrows a vague belief about its mean. Under a vague one, the expectations of a function may overflow.
template <typename M>
M Tempered(M m) {
  if constexpr (__is_same(M, GaussianNatural)) {
    if (m.precision < 1) m = {m.precision > 0 ? Expect(m).mean : 0, 1};
  } else if constexpr (__is_same(M, GammaNatural)) {
    if (m.power < 0) m = {0, m.rate / (m.power + 1)};
  } else if constexpr (requires { m.precision; }) {
    m.location = Combined(m.location, Expect(m).mean);
    m.precision = Combined(m.precision, m.precision.Diagonal(1));
  }
  return m;
}

/// A narrow belief at whichever of the landmarks, or of the points halfway between neighbours, has the most energy.
template <typename M, int kCount, typename Energy>
[[gnu::noinline]] M Locate(const double (&landmarks)[kCount], Energy energy) {
  M best;
  Standardise(best);
  double most = energy(PointOf(best));
  for (int i = 0; i < 2 * kCount - 1; ++i) {
    const double x = 0.5 * (landmarks[i / 2] + landmarks[(i + 1) / 2]);
    M candidate;
    Fit(Spread<1>{{x}, 1e-8 * x * x + 1e-12}, candidate);
    if (!Proper(candidate)) continue;
    if (const double found = energy(PointOf(candidate)); found > most) {
      most = found;
      best = candidate;
    }
  }
  return best;
}

inline double Entropy(const GaussianNatural& m, const GaussianMoments& /*x*/) {
  return 0.5 * (1 + kLogTwoPi - Log(m.precision));
}
template <ExponentialFamily M, typename Expectations>
double Entropy(const M& m, const Expectations& x) {
  if constexpr (requires { m.precision; }) {
    return 0.5 * (M::kEntries * (1 + kLogTwoPi) - LogDeterminant(m.precision));
  } else {
    return LogNormaliser(m) - Dot(m, x);
  }
}
template <int kStates>
double Entropy(const Weights<kStates, double>& q) {
  constexpr int kWidth = kStates < 8 ? kStates : 8;
  Pack<kWidth> sum{};
  for (int i = 0; i < kStates; i += kWidth) {
    const auto some = Gather<Pack<kWidth>>([&](int lane) { return q[i + lane]; });
    sum -= some * Log(Max(some, 1e-300));
  }
  return SumLanes(sum);
}

/// What an engine and its program share while they iterate.
struct Sweeping {
  bool starting = false;     ///< Updates hear only each element's definition.
  bool adapting = false;     ///< Slice samplers may change their widths.
  double* scores = nullptr;  ///< If set, takes the greatest log weight of each discrete element that is updated.
  Random random{};
};

/// What the engine has changed behind a program's back.
enum class Change : unsigned char {
  kNothing,
  kBeliefs,       ///< The natural parameters of continuous variables, without their expectations.
  kExpectations,  ///< Of any variables.
};

/// Of the slices of each entry of one element. Zero stands for a first guess.
template <int kEntries>
struct Widths {
  double of[kEntries];
};

/// The base of a generated class that has such updates.
struct MeanFieldBase : ProgramBase, Sweeping {
  enum Totals : unsigned char { kStale, kMeans, kFresh };
  Totals totals = kStale;  ///< How much of the stored sums is up to date.
  int latest_block = -1;   ///< That of the latest update, unless the engine has made a change since.

  MODELC_INLINE double* ScoreOf(Index element) const { return scores != nullptr ? scores + element : nullptr; }

  template <int kStates>
  Weights<kStates, double> Choose(const Weights<kStates, double>& q) const {
    double rest = random.Uniform();
    Index state = 0;
    for (Index i = 0; i < kStates && rest >= 0; ++i) {
      if (q[i] > 0) state = i;
      rest -= q[i];
    }
    return q.Point(state);
  }

  /// A chain starts near the mean of its prior, since a draw from a vague one could overflow.
  template <typename M>
  auto Sample(const M& natural) const {
    if (!starting) return Draw(natural, random);
    auto point = PointOf(natural);
    if constexpr (__is_same(M, GaussianNatural)) point.mean += random.Normal() / Sqrt(Max(natural.precision, 1));
    return point;
  }

  /// A step of non-conjugate VMP from `natural` towards `target`, halved until the bound does not fall.
  /// `energy(expectations)` stores them, and returns the terms of the bound that they enter.
  template <typename M, typename Energy>
  [[gnu::noinline]] void Improve(M& natural, const M& target, Energy energy) const {
    double before = 0;
    // The first trial and the last are the old belief.
    constexpr int kTrials = 32;
    for (int trial = 0; trial <= kTrials; ++trial) {
      const double step = trial % kTrials == 0 ? 0 : __builtin_ldexp(2, -trial);
      M candidate = natural;
      Raise(candidate, 1 - step);
      if (step > 0) Accumulate(candidate, target, step);
      if (!Proper(candidate)) continue;
      const auto expectations = Expect(candidate);
      const double bound = energy(expectations) + Entropy(candidate, expectations);
      if (trial == 0) {
        before = Penalised(bound);
      } else if (bound >= before - 1e-12 * (1 + Abs(before))) {
        natural = candidate;
        return;
      }
    }
  }

  /// A slice sample of each entry of `point`, in a coordinate without bounds. `widths` has one for each entry.
  template <typename Point, typename Energy>
  [[gnu::noinline]] void Slice(Point point, double* widths, Energy energy) const {
    constexpr bool kScalar = sizeof point.mean == sizeof(double);
    for (int i = 0; i < static_cast<int>(sizeof point.mean / sizeof(double)); ++i) {
      auto log_density = [&](double t) {
        if constexpr (__is_same(Point, GammaMoments)) {
          return energy(GammaMoments{__builtin_exp(t), t, kInfinity}) + t;
        } else if constexpr (__is_same(Point, BetaMoments)) {
          const BetaMoments x = BetaAtLogOdds(t);
          return energy(x) + x.log + x.log_rest;
        } else {
          reinterpret_cast<double*>(&point)[i] = t;
          return energy(point);
        }
      };
      double from = reinterpret_cast<double*>(&point)[i];
      if constexpr (kScalar && requires { point.log; }) from = point.log;
      if constexpr (__is_same(Point, BetaMoments)) from -= point.log_rest;
      random.slice(random.generator, from, widths[i], adapting, &log_density,
                   [](void* function, double t) { return (*static_cast<decltype(log_density)*>(function))(t); });
    }
  }
};

/// The rows of a term, sorted by the element that they touch.
struct Listing {
  Buffer<int> listed;
  Buffer<int> sorted;
  Buffer<Index> starts;

  void Clear() { listed.Resize(0); }
  /// A real takes two columns.
  template <typename... Columns>
  MODELC_INLINE void Add(Index key, Columns... columns) {
    const Index end = listed.Size();
    listed.Resize(end + (1 + ... + (__is_same(Columns, double) ? 2 : 1)));
    int* out = &listed[end];
    Put(out, key);
    (Put(out, columns), ...);
  }
  MODELC_INLINE static double RealAt(const int* columns) {
    double real = 0;
    __builtin_memcpy(&real, columns, sizeof real);
    return real;
  }
  void Sort(Index keys, int columns) { services->books->sort(*this, keys, columns); }
  /// A row with no columns takes the room of one.
  MODELC_INLINE const int* First(Index key) const { return sorted.Data() + starts[key]; }
  MODELC_INLINE const int* End(Index key) const { return First(key + 1); }

 private:
  template <typename Value>
  MODELC_INLINE static void Put(int*& out, Value value) {
    if constexpr (__is_same(Value, double)) {
      __builtin_memcpy(out, &value, sizeof value);
      out += 2;
    } else {
      *out++ = static_cast<int>(value);
    }
  }
};

/// Finds an element that one row reads twice. The two would be taken for independent.
class Repeats {
 public:
  void Begin(Index elements) { seen_.Assign(elements, 0); }
  void NextRow() { ++row_; }
  void Visit(Index element, Status& status, int statement) {
    if (seen_[element] == row_) status.repeats = statement;
    seen_[element] = row_;
  }

 private:
  Buffer<Index> seen_;
  Index row_ = 0;
};

/// One variable, as the engine sees it.
struct BlockView {
  Field beliefs;  ///< Natural parameters, or for a discrete variable its expectations again.
  double* expectations;
  int width;    ///< Doubles in the expectations of each element.
  int entries;  ///< Those of them that lead, and are its mean. For a discrete element, its capacity.
  /// Sets a belief from the means of its entries, followed by their covariances or else the sum of their variances.
  void (*fit)(void* belief, const double* summary);
};

template <typename Belief, typename Expectations>
[[gnu::noinline]] void ExpectAll(Buffer<Belief>& beliefs, Buffer<Expectations>& expectations) {
#pragma GCC unroll 1
  for (Index i = 0; i < beliefs.Size(); ++i) expectations[i] = Expect(NaturalIn(beliefs[i]));
}

/// Hands a result to the belief that predictions and users read.
template <int kStates, typename Belief>
void Publish(const Weights<kStates, double>& q, Belief& belief, Status& /*status*/) {
  if constexpr (kStates == 2) {
    belief.odds = decltype(belief.odds)(q[1]) / decltype(belief.odds)(q[0]);
  } else {
    for (int i = 0; i < kStates; ++i) belief.weights[i] = static_cast<__typeof__(belief.weights.of[0])>(q[i]);
  }
}
template <typename Stored, typename Belief>
void Publish(const Stored& stored, Belief& belief, Status& status) {
  belief = {};
  belief.Absorb(stored.Whole(), status, 0);
}
template <typename Stored, typename Belief>
MODELC_INLINE void PublishAll(const Buffer<Stored>& stored, Buffer<Belief>& beliefs, Status& status) {
  if constexpr (Belief::kFormat == Format::kWeights ||
                (Belief::kFormat == Format::kNatural && __is_same(Stored, Belief))) {
    static_assert(sizeof(Stored) == sizeof(Belief));
    if (beliefs.Size() > 0)
      __builtin_memcpy(static_cast<void*>(beliefs.Data()), stored.Data(), beliefs.Size() * sizeof(Belief));
  } else {
#pragma GCC unroll 1
    for (Index i = 0; i < beliefs.Size(); ++i) Publish(stored[i], beliefs[i], status);
  }
}

template <int kStates>
BlockView ViewOf(Buffer<Weights<kStates, double>>& probabilities) {
  auto* data = reinterpret_cast<double*>(probabilities.Data());
  return {{Format::kWeights, kStates, data, probabilities.Size(), Status::kNone}, data, kStates, kStates, nullptr};
}

/// Also makes every element standard.
template <bool kSampled, bool kFitted = kSampled, typename Belief, typename Expectations>
[[gnu::noinline]] BlockView ViewOf(Buffer<Belief>& beliefs, Buffer<Expectations>& expectations) {
  constexpr int kEntries = sizeof(Expectations::mean) / sizeof(double);
  Belief standard;
  Standardise(NaturalIn(standard));
  beliefs.FillOnce(standard);
  BlockView view{FieldOf(beliefs), reinterpret_cast<double*>(expectations.Data()), kNumbers<Expectations>, kEntries,
                 nullptr};
  if constexpr (kSampled) {
    expectations.FillOnce(PointOf(NaturalIn(standard)));
  } else {
    expectations.FillOnce(Expect(NaturalIn(standard)));
  }
  if constexpr (kFitted) {
    view.fit = [](void* belief, const double* summary) {
      auto& natural = NaturalIn(*static_cast<Belief*>(belief));
      if constexpr (requires(Expectations x) { x.covariance; }) {
        Fit(*reinterpret_cast<const Expectations*>(summary), natural);
      } else {
        Fit(*reinterpret_cast<const Spread<kEntries>*>(summary), natural);
      }
    };
  }
  return view;
}

/// The calls that the engine iterates.
struct MeanFieldInterface {
  /// Lists the rows, and says where each block is.
  Sweeping* (*prepare)(void* program, BlockView* blocks, Status& status);
  void (*update)(void* program, int block);
  /// Has the stored sums worked out again, and whatever else follows from the change.
  void (*refresh)(void* program, Change change);
  /// The lower bound, or for a sample the log of the joint density.
  double (*bound)(void* program);
};

template <typename Program>
inline constexpr MeanFieldInterface kMeanFieldOf{
    [](void* program, BlockView* blocks, Status& status) -> Sweeping* {
      Program& self = *static_cast<Program*>(program);
      self.status = {};
      self.totals = Program::kStale;
      self.latest_block = -1;
      self.Prepare(blocks);
      status = self.status;
      return &self;
    },
    [](void* program, int block) { static_cast<Program*>(program)->Update(block); },
    [](void* program, Change change) { static_cast<Program*>(program)->Refresh(change); },
    [](void* program) { return static_cast<Program*>(program)->Bound(); }};

}  // namespace modelc::kernel
