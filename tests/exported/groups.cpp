// Each group has a level, and readings of it, some of them missing.

#include <modelc/csoft.hpp>
#include <optional>
#include <vector>

using namespace modelc;

void Model(const std::vector<std::vector<std::optional<double>>>& readings) {
  std::vector<double> levels(readings.size());
  for (std::size_t group = 0; group < readings.size(); ++group) {
    levels[group] = random(Gaussian(0, 1));
    for (const std::optional<double>& reading : readings[group]) {
      if (reading) observe(Gaussian(levels[group], 1), *reading);
    }
  }
  infer(levels);
  for (std::size_t group = 0; group < readings.size(); ++group) {
    for (std::size_t i = 0; i < readings[group].size(); ++i) {
      const double again = random(Gaussian(levels[group], 1));
      infer(again);
    }
  }
}
