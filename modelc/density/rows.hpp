#pragma once

#include "modelc/density/step.hpp"

namespace modelc::density {

/// A sum, as the terms that many summands share and a row for the rest of each. Equal rows are merged.
struct Rows {
  struct Row {
    double weight;
    int group;
  };
  /// The constant of a linear form, and how many multiples it has.
  struct Leaf {
    double constant;
    int multiples;
  };
  struct Multiple {
    double factor;
    int term;
  };
  /// The last slot has the result.
  struct Formula {
    std::vector<int> leaves;  ///< The slots that hold linear forms of shared terms.
    std::vector<Step> steps;
    int slots = 0;
  };
  /// The rows that have one formula.
  struct Shape {
    Formula formula;
    std::vector<Row> rows = {};
    std::vector<Leaf> leaves = {};  ///< Row by row.
    std::vector<Multiple> multiples = {};
  };

  /// `grouped` are positions of coordinates. If no summand reads two of them, the first group is of the summands that
  /// read none, and then comes one for each. Otherwise all are in one group.
  Rows(ground::Terms& terms, std::span<const ground::Term> coordinates, const ground::Term& total,
       std::span<const int> grouped);

  std::size_t groups = 1;
  double constant = 0;
  std::vector<Shape> shapes;
  std::vector<ground::Term> shared;
};

}  // namespace modelc::density
