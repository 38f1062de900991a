// A confusion matrix for each worker, who gives each item of `which` a `label`.

#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(int items, const std::vector<std::vector<int>>& which, const std::vector<std::vector<int>>& label) {
  constexpr int kClasses = 4;
  std::vector<int> truth(items);
  for (int& each : truth) each = random(Discrete::Uniform(kClasses));
  for (std::size_t worker = 0; worker < which.size(); ++worker) {
    std::vector<Vector> confusion(kClasses);
    for (int k = 0; k < kClasses; ++k) {
      Vector counts = Vector::Constant(kClasses, 1);
      counts[k] = 3;
      confusion[k] = random(Dirichlet(counts));
    }
    for (std::size_t n = 0; n < which[worker].size(); ++n)
      observe(Discrete(confusion[truth[which[worker][n]]]), label[worker][n]);
  }
  infer(truth);
}
