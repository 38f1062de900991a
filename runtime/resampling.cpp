#include "modelc/runtime/resampling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "modelc/runtime/kernel/special.hpp"
#include "modelc/runtime/widest.hpp"

namespace modelc::runtime {

double Normalise(std::span<const double> log_weights, std::vector<double>& shares) {
  using Pack = kernel::Pack<8>;
  constexpr std::size_t kWidth = kernel::kLanes<Pack>;
  const std::size_t count = log_weights.size();
  shares.assign(log_weights.begin(), log_weights.end());
  shares.resize((count + kWidth - 1) / kWidth * kWidth, -kernel::kInfinity);
  double top = -kernel::kInfinity;
  double total = 0;
  WithWidest([&] {
    const auto change = [&](const auto& formula) {
      for (std::size_t i = 0; i < shares.size(); i += kWidth)
        kernel::StorePack(&shares[i], formula(kernel::LoadPack<Pack>(&shares[i])));
    };
    auto tops = kernel::Splat<Pack>(-kernel::kInfinity);
    change([&](Pack pack) {
      tops = kernel::Max(tops, pack);
      return pack;
    });
    for (std::size_t lane = 0; lane < kWidth; ++lane) top = std::max(top, tops[lane]);
    Pack totals{};
    const double unit = top == -kernel::kInfinity ? 0 : top;
    change([&](Pack pack) {
      pack = kernel::ExpAnywhere(pack - unit);
      totals += pack;
      return pack;
    });
    total = kernel::SumLanes(totals);
    change([scale = 1 / std::max(total, 1.0)](Pack pack) { return pack * scale; });
  });
  shares.resize(count);
  return top + std::log(total / static_cast<double>(count));
}

std::vector<std::uint32_t> Systematic(std::span<const double> shares, Rng& rng) {
  // Each particle marks the first point that is its own, and a running maximum fills in the rest, with no branch.
  std::vector<std::uint32_t> ancestors(shares.size() + 1);
  const auto count = static_cast<double>(shares.size());
  double reached = rng.Uniform();
  for (std::uint32_t i = 0; i < shares.size(); ++i) {
    ancestors[shares[i] > 0 ? static_cast<std::int64_t>(std::min(reached, count)) : std::ssize(shares)] = i;
    reached += shares[i] * count;
  }
  ancestors.pop_back();
  std::inclusive_scan(ancestors.begin(), ancestors.end(), ancestors.begin(),
                      [](std::uint32_t a, std::uint32_t b) { return std::max(a, b); });
  return ancestors;
}

double EffectiveNumber(std::span<const double> shares) {
  return 1 / std::transform_reduce(shares.begin(), shares.end(), shares.begin(), 0.0);
}

}  // namespace modelc::runtime
