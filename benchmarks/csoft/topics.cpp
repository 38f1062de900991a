// Latent Dirichlet allocation.

#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<std::vector<int>>& documents) {
  constexpr int kTopics = 20;
  std::vector<Vector> phi(kTopics);
  for (Vector& each : phi) each = random(Dirichlet::Symmetric(2000, 0.1));
  std::vector<Vector> theta(documents.size());
  for (std::size_t d = 0; d < documents.size(); ++d) {
    theta[d] = random(Dirichlet::Symmetric(kTopics, 0.5));
    Vector start = Vector::Constant(kTopics, 1);
    start[static_cast<int>(d % kTopics)] = 2;
    InitialiseTo(theta[d], Dirichlet(start));
    for (const int word : documents[d]) observe(Discrete(phi[random(Discrete(theta[d]))]), word);
  }
  infer(theta);
}
