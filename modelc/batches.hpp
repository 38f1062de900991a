#pragma once

// Training on data that does not fit in memory, in batches that share variables. docs/large-data.md has examples.

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <source_location>
#include <utility>
#include <vector>

#include "modelc/draw.hpp"
#include "modelc/gaussian_process.hpp"
#include "modelc/inference_engine.hpp"
#include "modelc/ranks.hpp"

namespace modelc {
namespace detail {

class Ledger;

/// Nested vectors of distributions, in row order.
template <typename Distribution>
struct Flat {
  std::vector<std::vector<std::size_t>> lengths;  ///< As in Rows.
  std::vector<Distribution> elements = {};

  template <int kRank>
  static Flat Of(const Nested<Distribution, kRank>& nested) {
    if constexpr (kRank == 0) {
      return {{{1}}, {nested}};
    } else {
      Rows rows{std::vector<std::vector<std::size_t>>(kRank), {}};
      rows.Add(nested, 0);
      Flat flat{std::move(rows.lengths)};
      for (const void* pointer : rows.innermost) {
        const auto& row = *static_cast<const std::vector<Distribution>*>(pointer);
        flat.elements.insert(flat.elements.end(), row.begin(), row.end());
      }
      return flat;
    }
  }

  /// The next part that has `kRank` levels. `taken[rank]` counts the parts of each rank that have gone before.
  template <int kRank>
  Nested<Distribution, kRank> Take(std::vector<std::size_t>& taken) const {
    if constexpr (kRank == 0) {
      return elements[taken[0]++];
    } else {
      Nested<Distribution, kRank> parts(lengths[lengths.size() - kRank][taken[kRank]++]);
      for (auto& part : parts) part = Take<kRank - 1>(taken);
      return parts;
    }
  }
};

/// The calls behind shared variables. The library holds them for each family of prior.
template <Prior Distribution>
struct Ledgers {
  using Reader = Flat<Distribution> (*)(InferenceEngine&, const Handle&, Location);

  /// Keeps the accounts of `variable`, which is drawn from the data `prior`.
  static std::shared_ptr<Ledger> Open(const Handle& variable, const Handle& prior, Reader read, Location where);
  static void SetPrior(Ledger& ledger, Flat<Distribution> prior, Location where);
  static const Flat<Distribution>& Posterior(const Ledger& ledger, Location where);
  /// `prior` for each element of an array over `ranges`.
  static Flat<Distribution> Repeated(const Distribution& prior, const std::vector<RangePtr>& ranges, Location where);
};

/// A variable, or an array over the same ranges, that is drawn from the data `prior`.
Handle DrawEach(const Handle& prior, Location where);

}  // namespace detail

/// Any shared variable, as `TrainInBatches` takes it.
class AnyShared {
 public:
  detail::Ledger& Accounts() const { return *ledger_; }

 protected:
  explicit AnyShared(std::shared_ptr<detail::Ledger> ledger) : ledger_(std::move(ledger)) {}

 private:
  std::shared_ptr<detail::Ledger> ledger_;
};

/// What `Shared` and `SharedArray` add to a variable.
template <detail::Prior Distribution, int kRank>
class Sharing : public AnyShared {
 public:
  /// Given all the batches of the latest training. Throws QueryError if there was none, or if it failed.
  Nested<Distribution, kRank> Posterior(Location where = std::source_location::current()) const {
    std::vector<std::size_t> taken(kRank + 1);
    return Ledgers::Posterior(Accounts(), where).template Take<kRank>(taken);
  }
  /// Replaces the prior, both for the next training and for questions to the engine.
  void SetPrior(const Nested<Distribution, kRank>& prior, Location where = std::source_location::current()) const {
    Ledgers::SetPrior(Accounts(), Flat::template Of<kRank>(prior), where);
  }

 protected:
  using Flat = detail::Flat<Distribution>;
  using Ledgers = detail::Ledgers<Distribution>;

  Sharing(const detail::Handle& variable, const detail::Handle& data, Flat prior, Location where)
      : AnyShared(Ledgers::Open(variable, data, Read, where)) {
    Ledgers::SetPrior(Accounts(), std::move(prior), where);
  }

 private:
  static Flat Read(InferenceEngine& engine, const detail::Handle& variable, Location where) {
    using T = detail::ValueOf<Distribution>;
    using Whole = std::conditional_t<kRank == 0, Variable<T>, VariableArray<T, kRank>>;
    return Flat::template Of<kRank>(engine.Infer<Distribution>(Whole(variable), where));
  }
};

/// A variable that is drawn once from `prior`, and that every batch sees. Copies are one variable.
template <detail::Prior Distribution>
class Shared : public Variable<detail::ValueOf<Distribution>>, public Sharing<Distribution, 0> {
 public:
  explicit Shared(const Distribution& prior, Location where = std::source_location::current())
      : Shared(detail::DeclareData(detail::KindOf<Distribution>(), {}, where), prior, where) {}

 private:
  Shared(const detail::Handle& data, const Distribution& prior, Location where)
      : Variable<detail::ValueOf<Distribution>>(detail::DrawEach(data, where)),
        Sharing<Distribution, 0>(this->Handle(), data, {{{1}}, {prior}}, where) {}
};

/// An array of such variables, over ranges that are the same in every batch.
template <detail::Prior Distribution, int kRank = 1>
class SharedArray : public VariableArray<detail::ValueOf<Distribution>, kRank>, public Sharing<Distribution, kRank> {
 public:
  /// With a prior for each element. The ranges may be jagged.
  template <std::same_as<Range>... Ranges>
    requires(sizeof...(Ranges) + 1 == kRank)
  SharedArray(const Nested<Distribution, kRank>& priors, const Dimension& first, const Ranges&... others)
      : SharedArray(Data(first, others...), detail::Flat<Distribution>::template Of<kRank>(priors), first.where) {}
  /// With one prior for all the elements.
  template <std::same_as<Range>... Ranges>
    requires(sizeof...(Ranges) + 1 == kRank)
  SharedArray(const Distribution& prior, const Dimension& first, const Ranges&... others)
      : SharedArray(Data(first, others...),
                    detail::Ledgers<Distribution>::Repeated(prior, {first.node, others.Node()...}, first.where),
                    first.where) {}

 private:
  SharedArray(const detail::Handle& data, detail::Flat<Distribution> priors, Location where)
      : VariableArray<detail::ValueOf<Distribution>, kRank>(detail::DrawEach(data, where)),
        Sharing<Distribution, kRank>(this->Handle(), data, std::move(priors), where) {}

  template <typename... Ranges>
  static detail::Handle Data(const Dimension& first, const Ranges&... others) {
    return detail::DeclareData(detail::KindOf<Distribution>(), {first.node, others.Node()...}, first.where);
  }
};

/// A function that is drawn once from a Gaussian process, and that every batch sees.
class SharedProcess : public RandomFunction, public Sharing<VectorGaussian, 0> {
 public:
  explicit SharedProcess(const SparseGaussianProcess& prior, Location where = std::source_location::current());

  SparseGaussianProcess Posterior(Location where = std::source_location::current()) const;
  void SetPrior(const SparseGaussianProcess& prior, Location where = std::source_location::current()) const;
};

struct BatchOptions {
  /// The estimated distance to the fixed point at which training stops. It is in standard deviations for means,
  /// relative for variances and absolute for probabilities. Keep the engine's own tolerance well below it.
  double tolerance = 1e-3;
  /// The most passes over the data.
  int max_rounds = 1000;
  /// Whether to find the log evidence of all the data.
  bool log_evidence = false;
  /// Is called after training with each batch loaded in turn, to infer its own variables given all the data.
  /// This and the evidence share one further pass.
  std::function<void(int batch)> visit = {};
  /// The processes that train together. Each makes the same call, with batches of its own.
  Ranks ranks = {};
};

struct BatchReport {
  int rounds = 0;       ///< Passes over the data, not counting the further one.
  double distance = 0;  ///< The estimated distance to the fixed point, in the units of the tolerance.
  std::optional<double> log_evidence = {};  ///< If it was asked for. Under VMP it is the lower bound.
};

/// Finds the posteriors that EP or VMP would give the `shared` variables if all the batches were in one model.
///
/// `load(batch)` observes that batch's data, for batches from 0 to `batch_count` - 1. It is called once in each round,
/// and must give the same data each time. Throws ConvergenceError if the posteriors do not settle. If the engine has a
/// checkpoint, the rounds are kept there.
BatchReport TrainInBatches(InferenceEngine& engine, int batch_count, const std::function<void(int batch)>& load,
                           const std::vector<AnyShared>& shared, const BatchOptions& options = {},
                           Location where = std::source_location::current());

}  // namespace modelc
