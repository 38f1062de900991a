// A grid whose neighbours tend to agree. Each edge joins the sites `a` and `b`.

#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<double>& prior, const std::vector<int>& a, const std::vector<int>& b) {
  std::vector<bool> x(prior.size());
  for (std::size_t site = 0; site < prior.size(); ++site) x[site] = random(Bernoulli(prior[site]));
  for (std::size_t edge = 0; edge < a.size(); ++edge) observe(Bernoulli(0.62), x[a[edge]] == x[b[edge]]);
  infer(x);
}
