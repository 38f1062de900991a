// Each reviewer has a precision of their own.

#include <algorithm>
#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<int>& paper, const std::vector<int>& reviewer, const std::vector<double>& score) {
  std::vector<double> quality(1 + std::ranges::max(paper));
  std::vector<double> precision(1 + std::ranges::max(reviewer));
  for (double& each : quality) each = random(Gaussian(0, 1));
  for (double& each : precision) each = random(Gamma::FromShapeAndRate(10, 10));
  for (std::size_t n = 0; n < paper.size(); ++n)
    observe(Gaussian::FromMeanAndPrecision(quality[paper[n]], precision[reviewer[n]]), score[n]);
  infer(quality);
}
