// Softmax regression.

#include <algorithm>
#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<Vector>& x, const std::vector<int>& label) {
  std::vector<Vector> weight(1 + std::ranges::max(label));
  for (Vector& each : weight) each = random(VectorGaussian(Vector::Zero(x[0].Size()), Matrix::Identity(x[0].Size())));
  for (std::size_t n = 0; n < x.size(); ++n) {
    std::vector<double> score(weight.size());
    for (std::size_t k = 0; k < weight.size(); ++k) score[k] = InnerProduct(weight[k], x[n]);
    observe(Discrete(Softmax(score)), label[n]);
  }
  infer(weight);
}
