// A chain of vectors: a place and a velocity in the plane.

#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<Vector>& x) {
  const Matrix move{{0.99, 0, 1, 0}, {0, 0.99, 0, 1}, {0, 0, 0.9, 0}, {0, 0, 0, 0.9}};
  const Matrix look{{1, 0, 0, 0}, {0, 1, 0, 0}};
  std::vector<Vector> state(x.size());
  state[0] = random(VectorGaussian(Vector::Zero(4), Matrix::Identity(4)));
  for (std::size_t t = 1; t < x.size(); ++t)
    state[t] = random(VectorGaussian(move * state[t - 1], 0.1 * Matrix::Identity(4)));
  for (std::size_t t = 0; t < x.size(); ++t) observe(VectorGaussian(look * state[t], Matrix::Identity(2)), x[t]);
  infer(state);
}
