// Forward-backward over eight sticky states.

#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<double>& y) {
  constexpr int kStates = 8;
  std::vector<std::vector<double>> move(kStates, std::vector<double>(kStates, 0.025));
  for (int i = 0; i < kStates; ++i) move[i][i] = 0.825;
  std::vector<int> z(y.size());
  for (std::size_t t = 0; t < y.size(); ++t) {
    z[t] = random(t == 0 ? Discrete::Uniform(kStates) : Discrete(move[z[t - 1]]));
    observe(Gaussian(z[t], 1), y[t]);
  }
  infer(z);
}
