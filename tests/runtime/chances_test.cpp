#include "modelc/runtime/mean_field/chances.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

using modelc::kernel::Index;

TEST_CASE("Rows of log weights become probabilities, whatever lies past their states") {
  std::mt19937_64 bits(1);
  for (const auto& [capacity, states] :
       std::vector<std::pair<Index, Index>>{{2, 1}, {2, 2}, {4, 3}, {8, 4}, {8, 7}, {8, 8}, {32, 17}, {64, 64}}) {
    for (const Index count : {1, 3, 10}) {
      std::vector<double> logs(count * capacity, std::nan("")), expected(logs.size()), greatest;
      for (Index first = 0; first < std::ssize(logs); first += capacity) {
        double* row = &logs[first];
        std::generate_n(row, states, [&] { return std::uniform_real_distribution(-5020.0, -5000.0)(bits); });
        if (states > 2) row[bits() % states] = -modelc::kernel::kInfinity;
        greatest.push_back(*std::max_element(row, row + states));
        double total = 0;
        for (Index i = 0; i < states; ++i) total += expected[first + i] = std::exp(row[i] - greatest.back());
        for (Index i = 0; i < states; ++i) expected[first + i] /= total;
      }
      std::vector<double> chances(logs.size(), -1), tops(count);
      modelc::runtime::Exponentiate({logs.data(), count, capacity, states}, chances.data(), tops.data());
      INFO(count, " rows of ", states, " in ", capacity);
      CHECK(std::ranges::equal(chances, expected, [](double a, double b) { return std::abs(a - b) <= 1e-14 * b; }));
      CHECK((tops == greatest));
    }
  }
}
