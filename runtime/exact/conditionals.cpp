#include "modelc/runtime/exact/conditionals.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <utility>

#include "modelc/runtime/kernel/natural.hpp"
#include "modelc/runtime/parallel.hpp"
#include "modelc/runtime/widest.hpp"

namespace modelc::runtime {
namespace {

#ifdef __SIZEOF_FLOAT128__
__extension__ using Quadruple = __float128;
#else
using Quadruple = long double;
#endif

/// The library has no std::abs for a Quadruple.
template <typename Real>
MODELC_INLINE Real Size(Real value) {
  return value < 0 ? -value : value;
}

/// A pivot that keeps less than this share of what was summed into it needs more digits than a double has.
constexpr double kMostLoss = 1e-6;

/// What one part adds to the Conditionals.
struct alignas(64) Part {
  Solution outcome = Solution::kFound;
  double log_volume = 0;
  std::vector<int> wide;
};

template <typename Real>
class Eliminator {
 public:
  MODELC_INLINE Eliminator(const Squares& squares, const SparsePattern& pattern, Conditionals& out)
      : pattern_(pattern),
        later_(pattern.later),
        out_(out),
        diagonal_(later_.Size()),
        magnitudes_(later_.Size()),
        pulls_(later_.Size()),
        couplings_(later_.numbers.size()) {
    out.offsets.assign(later_.Size(), 0);
    out.variances.assign(later_.Size(), 0);
    out.slopes.assign(later_.numbers.size(), 0);
    out.log_volume = 0;
    out.culprits.clear();
    out.wide.clear();
    for (int number = 0; number < squares.places.Size(); ++number) {
      const std::span<const int> places = squares.places[number];
      const double* const coefficients = squares.coefficients.data() + squares.places.starts[number];
      const Squares::Weight& weight = squares.weights[number];
      if (weight.precision < kernel::kInfinity) {
        AddSquare(places, coefficients, weight);
        continue;
      }
      std::vector<Term> terms(places.size());
      for (std::size_t i = 0; i < places.size(); ++i) terms[i] = {places[i], coefficients[i]};
      File({std::move(terms), weight.constant, Size(weight.constant), {number}});
    }
  }

  /// Constraints wait in one list, so their parts must run in order.
  bool IsConstrained() const { return !constraints_.empty(); }

  /// Eliminates one part of the pattern. A pivot must keep at least the share `least` of what was summed into it.
  MODELC_INLINE Solution Run(int number, Real least, Part& part) {
    std::vector<Real> slopes;
    std::vector<Real> rest;
    int panel_end = 0;
    for (int place = pattern_.cuts[number]; place < pattern_.cuts[number + 1] && out_.culprits.empty(); ++place) {
      const std::span<const int> others = later_[place];
      const Real* const couplings = couplings_.data() + later_.starts[place];
      if (std::is_same_v<Real, double> && place >= panel_end && others.size() > 8 * kPanel && pattern_.IsFull(place) &&
          constraints_.empty())
        panel_end = place + kPanel;
      slopes.assign(others.size(), 0);
      Real offset = 0;
      const bool constrained = !constraints_.empty() && constraints_.begin()->first == place;
      if (constrained) {
        offset = Substitute(place, slopes, part);
      } else {
        if (!(diagonal_[place] > least * magnitudes_[place])) return Solution::kOutOfReach;
        if (diagonal_[place] < kMostLoss * magnitudes_[place]) part.wide.push_back(place);
        const Real variance = 1 / diagonal_[place];
        offset = pulls_[place] * variance;
        for (std::size_t i = 0; i < others.size(); ++i) slopes[i] = -couplings[i] * variance;
        out_.variances[place] = static_cast<double>(variance);
        part.log_volume += 0.5 * (kernel::kLogTwoPi + std::log(out_.variances[place]));
      }
      out_.offsets[place] = static_cast<double>(offset);
      std::ranges::transform(slopes, out_.slopes.begin() + later_.starts[place],
                             [](Real slope) { return static_cast<double>(slope); });

      // Puts offset + slopes x into the quadratic form. `rest` is zero where the square was completed.
      rest.assign(others.size(), 0);
      for (std::size_t i = 0; constrained && i < others.size(); ++i)
        rest[i] = couplings[i] + slopes[i] * diagonal_[place];
      const Real pull = constrained ? pulls_[place] - offset * diagonal_[place] : 0;
      for (std::size_t i = 0; i < others.size(); ++i) {
        const auto change = [coupling = couplings[i], slope = slopes[i], all = slopes.data(),
                             left = rest.data()](std::size_t j) { return coupling * all[j] + slope * left[j]; };
        pulls_[others[i]] += slopes[i] * pull - offset * couplings[i];
        diagonal_[others[i]] += change(i);
        magnitudes_[others[i]] += Size(change(i)) + (constrained ? slopes[i] * slopes[i] * magnitudes_[place] : 0);
        if (others[i] < panel_end || panel_end <= place)
          AddToColumn(others[i], i + 1, others.size(), [&](std::size_t j) { return others[j]; }, change);
      }
      if (place + 1 == panel_end) ApplyPanel(panel_end);
    }
    return out_.culprits.empty() ? Solution::kFound : Solution::kImpossible;
  }

 private:
  struct Term {
    int place;
    Real coefficient;
  };
  /// The terms, in order, and the constant sum to zero.
  struct Constraint {
    std::vector<Term> terms;
    Real constant;
    Real magnitude;  ///< Of what was summed into the constant.
    std::vector<int> rows;
  };

  static constexpr Real kRounding = 1e-11;

  static constexpr int kPanel = 8;

  /// Full columns change those beyond their panel together, so that each of these is read once for all of them.
  MODELC_INLINE void ApplyPanel(int panel_end) {
    for (int column = panel_end; column < later_.Size(); ++column) {
      std::array<Real, kPanel> couplings{};
      std::array<const double*, kPanel> slopes{};
      for (int k = 0; k < kPanel; ++k) {
        const Index at = pattern_.Find(panel_end - kPanel + k, column);
        couplings[k] = couplings_[at];
        slopes[k] = out_.slopes.data() + at + 1;
      }
      Real* __restrict const own = couplings_.data() + later_.starts[column];
      for (Index j = 0, count = later_.Size() - column - 1; j < count; ++j) {
        Real sum = own[j];
        for (int k = 0; k < kPanel; ++k) sum += couplings[k] * slopes[k][j];
        own[j] = sum;
      }
    }
  }

  /// The places are in order, and all in the column's pattern.
  template <typename Place, typename Value>
  MODELC_INLINE void AddToColumn(int column, std::size_t first, std::size_t end, Place place, Value value) {
    const std::span<const int> places = later_[column];
    Real* const couplings = couplings_.data() + later_.starts[column];
    if (first == end) return;
    const bool is_full = pattern_.IsFull(column);
    if (places.size() == end - first || (is_full && std::cmp_equal(place(end - 1) - place(first), end - 1 - first))) {
      Real* const run = couplings + (is_full ? place(first) - column - 1 : 0);
      for (std::size_t j = first; j < end; ++j) run[j - first] += value(j);
      return;
    }
    if (is_full) {
      for (std::size_t j = first; j < end; ++j) couplings[place(j) - column - 1] += value(j);
      return;
    }
    auto at = places.begin();
    for (std::size_t j = first; j < end; ++j, ++at) {
      if (*at != place(j)) at = std::lower_bound(at, places.end(), place(j));
      couplings[at - places.begin()] += value(j);
    }
  }

  MODELC_INLINE void AddSquare(std::span<const int> places, const double* coefficients, const Squares::Weight& square) {
    const Real pull = square.pull - Real{square.precision} * square.constant;
    for (std::size_t i = 0; i < places.size(); ++i) {
      const Real weight = Real{coefficients[i]} * square.precision;
      pulls_[places[i]] += coefficients[i] * pull;
      diagonal_[places[i]] += weight * coefficients[i];
      magnitudes_[places[i]] += Size(weight * coefficients[i]);
      AddToColumn(
          places[i], i + 1, places.size(), [=](std::size_t j) { return places[j]; },
          [=](std::size_t j) { return weight * coefficients[j]; });
    }
  }

  /// Keeps a constraint until the turn of its first term. One with no term left either holds or is a contradiction.
  void File(Constraint constraint) {
    if (!constraint.terms.empty()) {
      const int first = constraint.terms[0].place;
      constraints_[first].push_back(std::move(constraint));
    } else if (Size(constraint.constant) > 100 * kRounding * constraint.magnitude) {
      out_.culprits = std::move(constraint.rows);
    }
  }

  /// Solves one of the place's constraints for it, and takes it out of the others. Returns the offset.
  Real Substitute(int place, std::span<Real> slopes, Part& part) {
    constexpr std::size_t kMostRows = 8;
    std::vector<Constraint> all = std::move(constraints_.extract(place).mapped());
    const auto strength = [](const Constraint& each) {
      return Size(each.terms[0].coefficient) / Size(std::ranges::max(each.terms, {}, [](const Term& term) {
                                                      return Size(term.coefficient);
                                                    }).coefficient);
    };
    std::iter_swap(all.begin(), std::ranges::max_element(all, {}, strength));
    const Constraint& pivot = all[0];
    const Real lead = pivot.terms[0].coefficient;
    part.log_volume -= std::log(std::abs(static_cast<double>(lead)));
    const std::span<const int> others = later_[place];
    const auto position = [&](const Term& term) {
      return std::ranges::lower_bound(others, term.place) - others.begin();
    };
    for (const Term& term : std::span(pivot.terms).subspan(1)) slopes[position(term)] = -term.coefficient / lead;

    for (Constraint& other : std::span(all).subspan(1)) {
      const Real weight = other.terms[0].coefficient;
      std::vector<Real> rest(others.size());
      for (const Term& term : std::span(other.terms).subspan(1)) rest[position(term)] = term.coefficient;
      other.terms.clear();
      for (std::size_t i = 0; i < others.size(); ++i) {
        const Real sum = rest[i] + weight * slopes[i];
        if (Size(sum) > kRounding * Size(rest[i])) other.terms.push_back({others[i], sum});
      }
      other.constant -= weight / lead * pivot.constant;
      other.magnitude += Size(weight / lead) * pivot.magnitude;
      if (other.rows.size() < kMostRows) other.rows.insert(other.rows.end(), pivot.rows.begin(), pivot.rows.end());
      File(std::move(other));
    }
    return -pivot.constant / lead;
  }

  const SparsePattern& pattern_;
  const Lists& later_;
  Conditionals& out_;
  // The log density is pulls x - x (diagonal and couplings) x / 2, where the constraints hold.
  std::vector<Real> diagonal_;
  std::vector<Real> magnitudes_;
  std::vector<Real> pulls_;
  std::vector<Real> couplings_;
  std::map<int, std::vector<Constraint>> constraints_;
};

template <typename Real>
Solution Eliminate(const Squares& squares, const SparsePattern& pattern, Real least, int threads, Conditionals& out) {
  const auto widest = [](const auto& body) {
    if constexpr (std::is_same_v<Real, double>) {
      WithWidest(body);
    } else {
      body();
    }
  };
  std::optional<Eliminator<Real>> eliminator;
  widest([&] { eliminator.emplace(squares, pattern, out); });
  if (!out.culprits.empty()) return Solution::kImpossible;
  std::vector<Part> parts(pattern.Parts());
  RunTasks(eliminator->IsConstrained() ? 1 : threads, pattern.Parts(), [&](std::int64_t i) {
    widest([&] { parts[i].outcome = eliminator->Run(static_cast<int>(i), least, parts[i]); });
  });
  for (const Part& part : parts) {
    if (part.outcome != Solution::kFound) return part.outcome;
    out.log_volume += part.log_volume;
    out.wide.insert(out.wide.end(), part.wide.begin(), part.wide.end());
  }
  return Solution::kFound;
}

}  // namespace

Solution Conditionals::Find(const Squares& squares, const SparsePattern& pattern, int threads) {
  Solution outcome = Eliminate<double>(squares, pattern, kMostLoss, threads, *this);
  if (outcome != Solution::kOutOfReach) return outcome;
  outcome = Eliminate<long double>(squares, pattern, 1e5 * std::numeric_limits<long double>::epsilon(), threads, *this);
  // Software does this arithmetic, at some 30 times the cost. Below that share, the rounding of the data decides.
  constexpr double kMostWork = 1e8;
  if (outcome != Solution::kOutOfReach || pattern.work > kMostWork || std::is_same_v<Quadruple, long double>)
    return outcome;
  return Eliminate<Quadruple>(squares, pattern, 1e-24, threads, *this);
}

}  // namespace modelc::runtime
