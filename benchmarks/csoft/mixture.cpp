// Eight Gaussians in two dimensions.

#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<Vector>& x) {
  constexpr int kComponents = 8;
  std::vector<Vector> mean(kComponents);
  std::vector<Matrix> precision(kComponents);
  for (int k = 0; k < kComponents; ++k) {
    mean[k] = random(VectorGaussian::FromMeanAndPrecision(Vector::Zero(2), Matrix::Identity(2, 0.01)));
    precision[k] = random(Wishart::FromShapeAndRate(2, Matrix::Identity(2)));
    InitialiseTo(mean[k], VectorGaussian(x[k], Matrix::Identity(2)));
  }
  const Vector weights = random(Dirichlet::Uniform(kComponents));
  for (const Vector& point : x) {
    const int z = random(Discrete(weights));
    observe(VectorGaussian::FromMeanAndPrecision(mean[z], precision[z]), point);
  }
  infer(mean);
}
