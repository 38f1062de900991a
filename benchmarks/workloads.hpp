#pragma once

#include <string_view>
#include <vector>

#include "measure.hpp"

namespace bench {

struct Workload {
  std::string_view name;
  /// Reads the input, states the model and measures it.
  void (*run)(const Request&);
};

std::vector<Workload> Workloads();

std::vector<Workload> ExampleWorkloads();

// In learning_workloads.cpp.
void VectorClassifier(const Request& request);
void Items(const Request& request);
void Crowd(const Request& request);
void Mixture(const Request& request);
void Topics(const Request& request);
void Factors(const Request& request);

}  // namespace bench
