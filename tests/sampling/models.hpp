#pragma once

#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "modelc/csoft_program.hpp"
#include "scratch.hpp"

namespace modelc::csoft {

inline std::string Translated(const std::string& source) {
  const testing::Scratch scratch;
  return Translate(
      scratch.Write("model.cpp", "#include <cmath>\n#include <modelc/csoft.hpp>\nusing namespace modelc;\n" + source));
}

struct Moments {
  double mean;
  double variance;
  double error;
};

inline std::vector<Moments> MomentsOf(const std::vector<Series>& results) {
  std::vector<Moments> all;
  ForEachRow(results, [&](const Row& row) {
    all.push_back({row.mean, row.variance, row.sample != nullptr ? row.sample->error : 0});
  });
  return all;
}

}  // namespace modelc::csoft
