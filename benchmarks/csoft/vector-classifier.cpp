// A Bayes point machine with a full covariance.

#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<Vector>& x, const std::vector<bool>& label) {
  const Vector w = random(VectorGaussian(Vector::Zero(x[0].Size()), Matrix::Identity(x[0].Size())));
  for (std::size_t n = 0; n < x.size(); ++n) constrain((random(Gaussian(InnerProduct(w, x[n]), 1)) > 0) == label[n]);
  infer(w);
}
