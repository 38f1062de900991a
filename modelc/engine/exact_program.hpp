#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "modelc/engine/program.hpp"
#include "modelc/runtime/distributions/rng.hpp"
#include "modelc/runtime/exact/budget.hpp"

namespace modelc::detail {

using runtime::Solution;

/// Neighbouring elements of one variable.
struct Slice {
  int variable = ir::kNone;
  Index first = 0;
  Index end = 0;

  bool operator==(const Slice&) const = default;
};

/// One run of a statement: its number, and how many runs of it come before. That is kNone if it is not known.
struct Instance {
  int statement;
  Index ordinal;
};

/// A program that lists a model's factors, with the solver that eliminates their variables.
class ExactProgram {
 public:
  ExactProgram(const ExactProgram&) = delete;
  ExactProgram& operator=(const ExactProgram&) = delete;
  virtual ~ExactProgram() = default;

  /// Lists the factors for the data as it is now.
  void Load();
  /// Whether they are many and form no loop. Plain messages are then exact too, and faster.
  bool IsLargeForest() const { return IsForest(2000); }
  /// The same for at least that many uses of elements.
  virtual bool IsForest(Index members) const = 0;

  /// Sets the program's beliefs of at least the slice, or with no variable finds the evidence.
  virtual Solution Marginals(Slice slice) = 0;
  /// After `Marginals`: the evidence. After `Collect(true)`: the log weight of the best state.
  double LogWeight() const { return log_weight_; }

  /// The multiplications of one elimination, where they are counted.
  virtual double Work() const { return 0; }

  /// Prepares for `Trace`.
  virtual Solution Collect(bool best) = 0;
  /// Writes the slice's values in a draw from the posterior, or in the best state if `rng` is null. That of an element
  /// which does not exist in that state is NaN.
  virtual void Trace(Rng* rng, Slice slice, double* values) = 0;

  /// The joint of distinct elements, each a slice of its own. Tables give the number of states of each, and weights.
  /// Gaussians give the number of entries of each, and the means followed by their covariances.
  virtual Solution Joint(std::span<const Slice> elements, std::vector<int>& sizes, std::vector<double>& numbers) = 0;

  /// After the outcome kImpossible: observations and constraints that cannot hold together.
  virtual std::vector<Instance> Blame() = 0;

  Program program;

 protected:
  ExactProgram(const ir::FactorGraph& graph, const BoundData& data, Workshop& workshop, Location where);

  /// Runs the generated code on the derived class's list.
  virtual void Fill(kernel::Settings settings) = 0;
  Index CountOf(int variable) const { return data_.LayoutOf(program.source.graph.Original(variable)).count; }
  /// The entries of one element.
  int WidthOf(int variable) const;
  /// The number that the list gives to the first entry of an element.
  int NumberOf(int variable, Index position) const {
    return static_cast<int>(firsts_.at(variable) + position * WidthOf(variable));
  }
  /// Makes room for the variable's beliefs, and shows it to the program's readers.
  std::span<double> Publish(int variable, kernel::Format format, int width);

  // NOLINTBEGIN(readability-identifier-naming): protected, and named as private members are.
  const BoundData& data_;
  runtime::Budget budget_;
  double log_weight_ = 0;
  // NOLINTEND(readability-identifier-naming)

 private:
  std::map<int, Index> firsts_;
  std::map<int, std::vector<double>> beliefs_;
};

std::unique_ptr<ExactProgram> MakeTableProgram(const BoundData& data, Workshop& workshop, Location where);
std::unique_ptr<ExactProgram> MakeLinearProgram(const BoundData& data, Workshop& workshop, Location where);

/// Whether the rows that `row_end` cuts a list of elements into form no loop.
bool IsForest(Index elements, Index rows, const std::function<Index(Index)>& row_end,
              const std::function<int(Index)>& element);

}  // namespace modelc::detail
