// An outbreak in which each day's new cases are counted exactly. Most runs miss a count, which suits the alive filter.
//
//   modelc run samples/csoft/epidemic.cpp --algorithm alive [--data cases.csv]

#include <cmath>
#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<int>& cases = {1, 2, 2, 4, 3, 3, 1, 1}, int people = 40) {
  const double contacts = random(Gamma::FromShapeAndRate(2, 2));
  const double recovery = random(Beta(3, 6));
  int susceptible = people - 1;
  int infectious = 1;
  for (const int counted : cases) {
    const int infected = random(Binomial(susceptible, -std::expm1(-contacts * infectious / people)));
    constrain(infected == counted);
    infectious += infected - random(Binomial(infectious, recovery));
    susceptible -= infected;
  }
  infer(contacts);
  infer(infectious);
}
