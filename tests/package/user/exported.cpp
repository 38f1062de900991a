// A user's program with exported models. The comments beside its output give the right answers.

#include <exported_triangle.hpp>
#include <exported_weighing.hpp>
#include <iostream>

int main() {
  // The precision matrix is 4 I - J, its inverse (I + J) / 4, and the information (-4, 0, 4).
  const exported::Triangle::Inputs loop{.points = 3, .from = {0, 1, 0}, .to = {1, 2, 2}, .rise = {1, 1, 3}};
  const modelc::Gaussian exact = exported::Triangle().Infer(loop).height[2];
  std::cout << exact.Mean() << ' ' << exact.Variance() << '\n';  // 1.00000 0.500000
  const modelc::Gaussian iterated = exported::Triangle({.memory_budget = 0}).Infer(loop).height[0];
  std::cout << iterated.Mean() << '\n';  // -1.00000

  // Three readings of unit variance add three to the prior's precision of one.
  const modelc::Gaussian weight = exported::Weighing().Infer({.readings = {1, 2, 3}}).weight_2;
  std::cout << weight.Mean() << ' ' << weight.Variance() << '\n';  // 1.50000 0.250000
}
