// The graph has a statement for each step.

#include <modelc/csoft.hpp>

using namespace modelc;

double Walk(int steps) { return steps == 0 ? 0 : random(Gaussian(Walk(steps - 1), 1)); }

void Model(int steps, int faces) {
  const double end = Walk(steps);
  infer(end);
  const int offset = random(Discrete::Uniform(faces)) - 2;
  infer(offset);
}
