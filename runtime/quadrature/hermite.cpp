#include "modelc/runtime/quadrature/hermite.hpp"

#include <cmath>

#include "modelc/runtime/kernel/special.hpp"
#include "modelc/runtime/widest.hpp"

namespace modelc::runtime::quadrature {
namespace {

using kernel::Block;
using kernel::LoadPack;
using kernel::SumLanes;
using Which = SmoothedStatistics::Which;

constexpr int kLanes = kernel::kLanes<Block>;

/// The nodes above zero of two rules for a standard normal, and then zero. Each node has a weight in one of them.
template <int kNodes>
struct RulePair {
  double at[kNodes];
  double fine[kNodes];
  double coarse[kNodes];
};

/// Of 9 and 7 nodes.
constexpr RulePair<8> kShort{{1.0232556637891326, 2.07684797867783, 3.20542900285647, 4.512745863399783,
                              1.1544053947399682, 2.366759410734541, 3.7504397177257425},
                             {0.24409750289493945, 0.04991640676521787, 0.002789141321231769, 2.2345844007746583e-05},
                             {0, 0, 0, 0, 0.24012317860501273, 0.030757123967586498, 0.0005482688559722178}};
/// Of 17 and 15.
constexpr RulePair<16> kLong{
    {0.7518426007038962, 1.5098833077967408, 2.281019440252989, 3.0737971753281936, 3.90006571719801, 4.778531589629984,
     5.744460078659406, 6.889122439895332, 0.799129068324548, 1.6067100690287297, 2.432436827009758, 3.2890824243987664,
     4.1962077112690155, 5.190093591304781, 6.363947888829839},
    {0.22670630846897694, 0.09740637116272113, 0.02308665702571096, 0.0028589460622846213, 0.00016849143155133847,
     4.012679447979852e-06, 2.8080161179305687e-08, 2.5843149193749077e-11},
    {0, 0, 0, 0, 0, 0, 0, 0, 0.23246229360973222, 0.0894177953998444, 0.017365774492137605, 0.0015673575035499562,
     5.642146405189017e-05, 5.975419597920605e-07, 8.58964989963327e-10}};

MODELC_INLINE Block Statistic(int which, Block value, double centre) {
  if (which == Which::kLog) return kernel::Log(value);
  if (which == Which::kLogRest) return kernel::Log1p(-value);
  return which == Which::kStep ? value - centre : (value - centre) * (value - centre);
}

/// `values` has those above the mean, and then those below. Returns whether the rules agree.
template <int kNodes>
MODELC_INLINE bool Sum(const RulePair<kNodes>& rules, const double* values, int which, double deviation,
                       Smoothed& out) {
  // The gap is the error of the coarse rule, which is several times that of the fine one.
  constexpr double kTolerance = 1e-7;
  constexpr double kRounding = 1e-14;
  const double centre = values[kNodes - 1];
  double origin = 0;
  Block sums[3]{};
  Block gaps[3]{};
  Block size{};
  for (int i = kNodes - kLanes; i >= 0; i -= kLanes) {
    const Block above = Statistic(which, LoadPack<Block>(values + i), centre);
    const Block below = Statistic(which, LoadPack<Block>(values + kNodes + i), centre);
    if (i + kLanes == kNodes) origin = above[kLanes - 1];
    const auto z = LoadPack<Block>(rules.at + i);
    const auto weight = LoadPack<Block>(rules.fine + i);
    const Block even = (above - origin) + (below - origin);
    // By Stein's lemma, a Hermite polynomial of z stands for a derivative.
    const Block terms[3]{even, z * (above - below), (z * z - 1) * even};
    for (int k = 0; k < 3; ++k) {
      sums[k] += weight * terms[k];
      gaps[k] += (weight - LoadPack<Block>(rules.coarse + i)) * terms[k];
    }
    size += weight * (kernel::Abs(terms[0]) + kernel::Abs(terms[1]));
  }
  out = {origin + SumLanes(sums[0]), SumLanes(sums[1]) / deviation, SumLanes(sums[2]) / (deviation * deviation)};
  const double gap = std::abs(SumLanes(gaps[0])) + std::abs(SumLanes(gaps[1])) + std::abs(SumLanes(gaps[2]));
  const double rounding = which == Which::kSquare ? 0 : kRounding * std::abs(which == Which::kStep ? centre : origin);
  return gap < kernel::kInfinity && gap <= kTolerance * SumLanes(size) + rounding;
}

template <int kNodes>
bool Apply(const RulePair<kNodes>& rules, const kernel::Integrand& f, const double* point, double deviation, Which last,
           SmoothedStatistics& out) {
  bool agree = true;
  WithWidest([&] {
    double nodes[2 * kNodes];
    double values[2 * kNodes];
    for (int i = 0; i < kNodes; i += kLanes) {
      const Block step = deviation * LoadPack<Block>(rules.at + i);
      kernel::StorePack(nodes + i, out.mean + step);
      kernel::StorePack(nodes + kNodes + i, out.mean - step);
    }
    f.evaluate(f.closure, point, out.argument, nodes, values, 2 * kNodes);
    out.centre = values[kNodes - 1];
    for (int which = 0; which <= last; ++which) agree &= Sum(rules, values, which, deviation, out.of[which]);
  });
  return agree;
}

}  // namespace

std::optional<SmoothedStatistics> Smooth(const kernel::Integrand& f, Which last) {
  if (!f.landmarks->plain) return std::nullopt;
  SmoothedStatistics out{.argument = -1};
  double point[kernel::Integrand::kMostArguments];
  for (int i = 0; i < f.arguments; ++i) {
    const kernel::Marginal& marginal = f.marginals[i];
    if (marginal.kind != kernel::Marginal::Kind::kGaussian || (marginal.spread != 0 && out.argument >= 0))
      return std::nullopt;
    point[i] = marginal.first / marginal.second;
    if (marginal.spread != 0) out.argument = i;
  }
  if (out.argument < 0) return std::nullopt;
  out.mean = point[out.argument];
  const double deviation = std::sqrt(f.marginals[out.argument].spread / f.marginals[out.argument].second);
  if (Apply(kShort, f, point, deviation, last, out) || Apply(kLong, f, point, deviation, last, out)) return out;
  return std::nullopt;
}

}  // namespace modelc::runtime::quadrature
