#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "modelc/engine/bound_data.hpp"
#include "modelc/engine/build_cache.hpp"
#include "modelc/inference_engine.hpp"
#include "modelc/runtime/crew.hpp"
#include "modelc/runtime/kernel/gaussian_belief.hpp"
#include "modelc/runtime/mean_field/gibbs.hpp"
#include "modelc/transforms/compile.hpp"

namespace modelc::detail {

class Rehearsal;

/// What all the models of one engine share.
struct Workshop {
  EngineOptions options;
  InferenceReport report;
  std::unordered_map<std::string, Library> libraries;  ///< By source.
  Rehearsal* rehearsal = nullptr;                      ///< If set, questions are noted there, and not answered.
};

/// Of beliefs in one of the two formats of a scalar Gaussian.
inline kernel::Moments<double> GaussianAt(const kernel::Field& beliefs, Index position) {
  return MomentsOf(beliefs.format == kernel::Format::kGaussian
                       ? static_cast<const kernel::GaussianBelief<double>*>(beliefs.data)[position].Whole()
                       : static_cast<const kernel::CarefulGaussianBelief*>(beliefs.data)[position].Whole());
}

/// A loaded program, with the memory of one model.
class Program {
 public:
  Program(ir::GeneratedSource generated, Workshop& workshop, Location where);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() = default;

  /// `extra` holds the values of the variables that were added after the data was checked.
  void Bind(const BoundData& data, const std::map<int, std::vector<double>>& extra = {});
  bool Holds(int variable) const { return variable < std::ssize(numbers_of_) && numbers_of_[variable] != ir::kNone; }
  /// Returns whether a discrete weight left the range of a double.
  bool Run(const kernel::Settings& settings, kernel::Status& status) {
    if (!source.has_weights && widest_ <= kWidestOnOwnStack) {
      crew_.interface.run(crew_.lead, settings, status);
      return false;
    }
    return RunWatchingRange(settings, status);
  }
  /// Iterates VMP or samples, which comes before `Run`. Throws UnsupportedError if a row reads one element twice.
  /// If it `widens` a mixture, it also looks for a better fit, and adds the variance that correlations account for.
  runtime::Ending Iterate(const BoundData& data, const EngineOptions& options, const kernel::Settings& settings,
                          bool widens);
  double Bound() const { return crew_.interface.mean_field->bound(crew_.lead); }
  /// Of a kept variable, as runtime::Draws lays them out.
  std::span<const double> DrawsOf(int variable) const;
  const kernel::Field& BeliefsOf(int variable) const { return beliefs_.at(numbers_of_.at(variable)); }

  /// For exact inference, whose results are not in the program's own memory.
  void SetBeliefs(int variable, const kernel::Field& beliefs) { beliefs_.at(numbers_of_.at(variable)) = beliefs; }

  const ir::GeneratedSource source;
  const Library library;

 private:
  /// Messages live on the stack. Wider ones than this may not fit on the caller's.
  static constexpr int kWidestOnOwnStack = 512;
  void WithStack(const std::function<void()>& work) const;
  bool RunWatchingRange(const kernel::Settings& settings, kernel::Status& status);

  runtime::Crew crew_;
  std::vector<int> numbers_of_;
  std::vector<kernel::Field> beliefs_;
  std::vector<const void*> arrays_;
  std::vector<Index> numbers_;
  runtime::Draws draws_;
  Index widest_ = 0;  ///< The most numbers in any message.
};

}  // namespace modelc::detail
