// Matrix factorisation.

#include <algorithm>
#include <cmath>
#include <modelc/csoft.hpp>
#include <numeric>
#include <vector>

using namespace modelc;

constexpr int kRank = 10;

std::vector<std::vector<double>> Traits(int owners) {
  std::vector<std::vector<double>> traits(owners, std::vector<double>(kRank));
  for (std::vector<double>& row : traits) {
    for (double& each : row) each = random(Gaussian(0, 1));
  }
  return traits;
}

void Model(const std::vector<int>& who, const std::vector<int>& which, const std::vector<double>& rating) {
  constexpr int kItems = 500;
  const auto u = Traits(1 + std::ranges::max(who));
  const auto v = Traits(kItems);
  for (int i = 0; i < kItems; ++i) {
    for (int k = 0; k < kRank; ++k) InitialiseTo(v[i][k], Gaussian(std::sin((i + 1) * (k + 1)), 1));
  }
  for (std::size_t n = 0; n < who.size(); ++n) {
    const std::vector<double>& user = u[who[n]];
    observe(Gaussian(std::inner_product(user.begin(), user.end(), v[which[n]].begin(), 0.0), 1), rating[n]);
  }
  infer(v);
}
