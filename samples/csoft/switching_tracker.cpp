// Follows a target that cruises and now and then manoeuvres. Only the mode is sampled: each particle is a Kalman
// filter.
//
//   modelc run samples/csoft/switching_tracker.cpp --algorithm filter [--data positions.csv]

#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<double>& position = {1.0, 2.1, 2.9, 4.0, 5.1, 3.0, 0.9, -1.1}) {
  const Matrix motion{{1, 1}, {0, 1}};
  Vector state = random(VectorGaussian(Vector{0, 0}, Matrix::Identity(2, 4)));  // The position and the speed.
  for (const double seen : position) {
    const bool manoeuvres = random(Bernoulli(0.1));
    state = random(VectorGaussian(motion * state, Matrix{{0.25, 0.5}, {0.5, 1.01}} * (manoeuvres ? 9 : 0.01)));
    observe(Gaussian(state[0], 0.04), seen);
    infer(state[1]);
  }
}
