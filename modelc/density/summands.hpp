#pragma once

#include "modelc/density/rows.hpp"
#include "modelc/density/tape.hpp"

namespace modelc::density {

/// A sum of terms and its gradient, for a point in each lane. What many summands share goes on a tape. Rows of one
/// shape run in blocks, forwards and at once backwards, so that their steps stay in the cache.
class Summands {
 public:
  /// As for Rows.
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
  static constexpr int kRowsOfBlock = 4;

  /// One term of a linear form, in each row of a block.
  struct Column {
    std::array<double, kRowsOfBlock> factors;
    std::array<int, kRowsOfBlock> slots;
    bool is_common;  ///< All the slots are the same.
  };
  struct Form {
    std::array<double, kRowsOfBlock> constants;
    int columns;
  };
  /// Rows of one shape. If they are too few, the last stands in for the others.
  struct Block {
    int shape;
    int count;
    std::array<Rows::Row, kRowsOfBlock> rows;
    std::size_t first_form;
    std::size_t first_column;
  };
  /// What one thread does at a time. Their number depends only on the sum.
  struct Part {
    std::vector<Block> blocks;
    Packs values;
    Packs adjoints;
    Packs sums;
    Packs shared_adjoints;  // The first part uses those of the tape.
  };

  Summands(ground::Terms& terms, std::span<const Term> coordinates, const Rows& rows);
  /// Returns its cost.
  double AddBlock(const Rows::Shape& shape, Block& block, std::size_t first_row, std::size_t& next_multiple);
  void Divide(std::span<const Rows::Shape> shapes);
  void RunPart(Part& part, const double* given);

  std::size_t groups_;
  double constant_;
  std::vector<Rows::Formula> formulas_;  // By shape.
  std::vector<Form> forms_;
  std::vector<Column> columns_;
  Tape tape_;
  std::vector<Part> parts_;
  Packs ones_;
  double cost_ = 0;
};

}  // namespace modelc::density
