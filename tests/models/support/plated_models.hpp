#pragma once

// Models whose rows hold a gate or a factor with no closed form, on simulated data of any size.

#include <functional>
#include <modelc/modelc.hpp>
#include <string>
#include <vector>

namespace modelc::test {

struct PlatedModel {
  std::string name;
  /// States it with so many rows, each of which reads some of `groups` levels, and returns those.
  std::function<VariableArray<double>(int rows, int groups)> state;
};

std::vector<PlatedModel> PlatedModels();

}  // namespace modelc::test
