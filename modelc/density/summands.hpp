#pragma once

#include "modelc/density/tape.hpp"

namespace modelc::density {

/// A sum of terms and its gradient, for a point in each lane. What many summands share goes on a tape. The rest of each
/// is a row, and rows of one shape run in blocks, forwards and at once backwards, so that their steps stay in the
/// cache. Equal rows are merged, and a linear form is one step.
class Summands {
 public:
  /// `grouped` are positions of coordinates. If no summand reads two of them, the first group is of the summands that
  /// read none, and then comes one for each. Otherwise all are in one group.
  Summands(ground::Terms& terms, std::span<const Term> coordinates, const Term& total, std::span<const int> grouped);

  /// As a runtime::LogDensity.
  void Evaluate(std::span<const double> points, std::span<double> logs, std::span<double> gradients);

  /// Finds the sum of each group, at the coordinates that the tape holds. Given the lanes of a weight for each group,
  /// it adds the gradient of their weighted sum to the tape's adjoints.
  void Run(const double* weights);
  /// The lanes of each group.
  const double* Sums() const { return parts_[0].sums.data(); }
  std::size_t Groups() const { return groups_; }
  Tape& Shared() { return tape_; }
  /// In the units of Tape::Size.
  std::size_t Size() const { return tape_.Size() + static_cast<std::size_t>(cost_); }

  int threads = 1;  ///< The results do not depend on it.

 private:
  struct Multiple {
    double factor;
    int slot;
  };
  struct Leaf {
    double constant;
    int multiples;
  };
  struct Row {
    double weight;
    int group;
  };
  /// The last slot has the result.
  struct Shape {
    std::vector<int> leaves;  // The slots that hold linear forms of the tape's.
    std::vector<Step> steps;
    int slots = 0;
    std::vector<Row> rows;
    std::vector<Leaf> forms;  // For each row, one for each leaf.
    std::vector<Multiple> multiples;
  };
  struct Block {
    int shape;
    int rows;
    std::size_t first_row;
    std::size_t first_multiple;
  };
  /// What one thread does at a time. Their number depends only on the sum.
  struct Part {
    std::vector<Block> blocks;
    Packs values;
    Packs adjoints;
    Packs sums;
    Packs shared_adjoints;  // The first part uses those of the tape.
  };
  class Builder;

  void Divide();
  void RunPart(Part& part, const double* given);

  std::size_t groups_ = 1;
  double constant_ = 0;
  std::vector<Shape> shapes_;
  Tape tape_;
  std::vector<Part> parts_;
  Packs ones_;
  double cost_ = 0;
};

}  // namespace modelc::density
