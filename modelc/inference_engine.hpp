#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <source_location>
#include <string>
#include <vector>

#include "modelc/gaussian_process.hpp"
#include "modelc/variable.hpp"
#include "modelc/weighted_sample.hpp"

namespace modelc {

struct ExportOptions;
class StreamingFilter;
namespace detail {
class Catalogue;
struct FlatReader;
}  // namespace detail

enum class Algorithm : std::uint8_t {
  kAutomatic,  ///< The cheapest that is accurate for the model: see docs/choosing.md.
  kExpectationPropagation,
  kJointPropagation,   ///< EP that keeps the correlations of Gaussians which linear statements tie together.
  kBeliefPropagation,  ///< EP where no message needs projecting. Naming it refuses models where one does.
  kVariationalMessagePassing,
  kGibbsSampling,
  kMaxProduct,  ///< Gives max-marginals, whose modes together are a best state.
  kQuadrature,  ///< Sums over a few hyperparameters, given which the model is nearly linear Gaussian, or a tree.
  kExact,       ///< A junction tree, or sparse Gaussian elimination. Naming it refuses models that neither can answer.

  // docs/sampling.md describes these.
  kRejectionSampling,
  kImportanceSampling,
  kBootstrapFilter,
  kAuxiliaryFilter,
  kAliveFilter,
  kParticleFilter,  ///< With delayed sampling, so Rao-Blackwellised.
  kParticleMetropolis,
  kParticleGibbs,
  kNoUTurnSampling,
  kTemperedSampling,
  kLaplaceSampling,
};

struct EngineOptions {
  Algorithm algorithm = Algorithm::kAutomatic;
  /// The estimated distance to the fixed point at which iteration stops. It is absolute for probabilities and relative
  /// for variances. For a mean it is absolute, in a unit that is kept between 1 and 100 standard deviations.
  double tolerance = 1e-7;
  /// The most sweeps of one attempt to converge. A chain of Gibbs sampling may take 64 times as many.
  int max_sweeps = 5000;
  /// If above zero, exactly this many sweeps are run, or draws of each chain kept, converged or not.
  int sweeps = 0;
  /// Fixes every random choice: of any method of sampling, and of where VMP starts.
  std::uint64_t seed = 0;
  int chains = 4;  ///< Of Gibbs sampling.
  /// Sampling goes on until every quantity has this many, and an R-hat of at most 1.01.
  double effective_samples = 4000;
  /// How many instances of a plate run side by side: 1 (no SIMD), 2, 4, 8 or 16. Zero follows the CPU.
  int lanes = 0;
  /// Whether neighbouring factors share one loop, with their messages in registers.
  bool fuse = true;
  /// The Clang that compiles generated code. By default $MODELC_CXX, or else clang++-19 on the PATH.
  std::string compiler = {};  // NOLINT(readability-redundant-member-init): lets designated initialisers omit it.
  /// By default $MODELC_CACHE_DIR, $XDG_CACHE_HOME/modelc or ~/.cache/modelc.
  std::string cache_directory = {};  // NOLINT(readability-redundant-member-init)
  /// The bytes that exact inference may take. It may also take 8 multiplications for each.
  std::int64_t memory_budget = std::int64_t{1} << 30;
  /// Set by exported source, whose programs take the place of the compiler and the cache.
  std::shared_ptr<detail::Catalogue> catalogue = {};  // NOLINT(readability-redundant-member-init)
  /// Runs, particles or draws, for any method of sampling but Gibbs's. With zero it goes on until it is precise.
  std::int64_t samples = 0;
  /// The most threads to use, or zero for one on each core. The answers do not depend on it.
  int threads = 0;
  /// If not empty, a long run keeps its state in this file, and goes on from there when it is started again.
  std::string checkpoint = {};     // NOLINT(readability-redundant-member-init)
  double checkpoint_seconds = 60;  ///< The time between two writings of it.
  /// Has VMP add the variance that correlations account for, in a conjugate model with few continuous unknowns.
  bool widen = false;
};

/// What the engine did for the latest question.
struct InferenceReport {
  Algorithm algorithm = Algorithm::kAutomatic;
  bool exact = false;  ///< The answer has the true posterior's moments or probabilities.
  bool converged = false;
  int sweeps = 0;                ///< For quadrature, the points at which the rest of the model was solved.
  double distance = 0;           ///< The estimated distance to the fixed point, in the units of the tolerance.
  double effective_samples = 0;  ///< The least of any quantity that was sampled,
  double r_hat = 0;              ///< and the greatest.
  int lanes = 1;                 ///< The widest SIMD pack over a plate in the program.

  // Totals over the engine's life.
  int programs = 0;      ///< Distinct programs, compiled or loaded from the cache.
  int compilations = 0;  ///< Those of them that the cache did not hold.
  std::int64_t runs = 0;

  double compile_seconds = 0;  ///< The passes, and compiling or loading the latest program.
  double run_seconds = 0;      ///< Binding the data and passing messages. Runs under 2 microseconds are sampled.
  std::string source_path;     ///< Where the generated source is kept.
  std::string reason;          ///< Why this algorithm answered, for a person to read.

  std::int64_t samples = 0;       ///< Zero unless the answer is made of weighted samples.
  double log_evidence_error = 0;  ///< The Monte Carlo standard error, if the evidence was sampled.
};

std::ostream& operator<<(std::ostream& out, Algorithm algorithm);
std::ostream& operator<<(std::ostream& out, const InferenceReport& report);

/// The model as one pass of the compiler left it.
struct PassDump {
  std::string pass;
  std::string text;
};

/// A variable, an element, an expression or an array, of any type.
struct AnyVariable {
  template <typename Named>
    requires requires(const Named& named) { named.Handle(); }
  AnyVariable(const Named& named) : handle(named.Handle()) {}  // NOLINT(google-explicit-constructor)

  detail::Handle handle;
};

/// Compiles models, runs them and keeps their latest answers. Use each engine from one thread at a time.
class InferenceEngine {
 public:
  InferenceEngine() : InferenceEngine(EngineOptions{}) {}
  explicit InferenceEngine(EngineOptions options, Location where = std::source_location::current());
  InferenceEngine(InferenceEngine&& other) noexcept;
  InferenceEngine& operator=(InferenceEngine&& other) noexcept;
  ~InferenceEngine();

  /// The posterior of `variable`: a Bernoulli for a bool and a Discrete for an int. A double, a Vector or a Matrix has
  /// the family that it is drawn from, and any double can be had as a Gaussian.
  template <typename Distribution, typename T>
  Distribution Infer(const Variable<T>& variable, Location where = std::source_location::current()) {
    return Read<Distribution>(Ask(variable.Handle(), detail::KindOf<Distribution>(), where));
  }

  /// The posterior of each element, nested as the array is indexed.
  template <typename Distribution, typename T, int kRank>
  Nested<Distribution, kRank> Infer(const VariableArray<T, kRank>& array,
                                    Location where = std::source_location::current()) {
    return ReadNested<Distribution, kRank>(Ask(array.Handle(), detail::KindOf<Distribution>(), where),
                                           [&](Span span) { return Read<Distribution>(span); });
  }

  /// The posterior of a function that is drawn from a Gaussian process.
  template <std::same_as<SparseGaussianProcess> Distribution>
  Distribution Infer(const RandomFunction& function, Location where = std::source_location::current()) {
    return function.Prior().WithWhitened(Infer<VectorGaussian>(function.Whitened(), where), where);
  }

  /// The posterior as weighted samples, with quantiles. If the engine's algorithm keeps none, it chooses one that does.
  template <typename T>
    requires std::is_arithmetic_v<T>
  WeightedSample Draws(const Variable<T>& variable, Location where = std::source_location::current()) {
    return Read<WeightedSample>(AskForDraws(variable.Handle(), where));
  }
  template <typename T, int kRank>
    requires std::is_arithmetic_v<T>
  Nested<WeightedSample, kRank> Draws(const VariableArray<T, kRank>& array,
                                      Location where = std::source_location::current()) {
    return ReadNested<WeightedSample, kRank>(AskForDraws(array.Handle(), where),
                                             [&](Span span) { return Read<WeightedSample>(span); });
  }

  /// Under Gibbs sampling: up to 4000 of the draws, evenly spaced. Those of different variables belong together.
  template <typename T>
  std::vector<T> Samples(const Variable<T>& variable, Location where = std::source_location::current()) {
    return ReadSamples<T>(Ask(variable.Handle(), detail::KindOf<T>(), where));
  }

  /// Exact, independent draws from the posterior of a discrete or linear Gaussian model. The seed fixes them, and those
  /// of different variables belong together.
  template <typename T>
  std::vector<T> Samples(const Variable<T>& variable, int count, Location where = std::source_location::current()) {
    return ReadDraws<T, 0>(Draw(variable.Handle(), count, where), count);
  }
  template <typename T, int kRank>
  std::vector<Nested<T, kRank>> Samples(const VariableArray<T, kRank>& array, int count,
                                        Location where = std::source_location::current()) {
    return ReadDraws<T, kRank>(Draw(array.Handle(), count, where), count);
  }

  /// Its value in the most probable state of the whole model. Those of different variables belong together.
  template <typename T>
  T MostProbable(const Variable<T>& variable, Location where = std::source_location::current()) {
    return ReadDraws<T, 0>(Maximise(variable.Handle(), where), 1)[0];
  }
  template <typename T, int kRank>
  Nested<T, kRank> MostProbable(const VariableArray<T, kRank>& array,
                                Location where = std::source_location::current()) {
    return std::move(ReadDraws<T, kRank>(Maximise(array.Handle(), where), 1)[0]);
  }
  /// The log probability of that state and the observations together.
  double LogProbabilityOfMostProbable(const AnyVariable& variable, Location where = std::source_location::current());

  /// The exact joint posterior: a JointDiscrete of booleans and integers, or a VectorGaussian of reals and vectors. An
  /// array stands for its elements in order.
  template <typename Distribution>
    requires std::same_as<Distribution, JointDiscrete> || std::same_as<Distribution, VectorGaussian>
  Distribution Joint(const std::vector<AnyVariable>& variables, Location where = std::source_location::current());

  /// Whether the graph alone makes `a` and `b` independent, given those variables and all that is observed.
  bool IsIndependent(const AnyVariable& a, const AnyVariable& b, const std::vector<AnyVariable>& given = {},
                     Location where = std::source_location::current());

  /// The log probability of all observations and constraints of the model that holds `variable`. Under VMP it is the
  /// lower bound, and under max-product that of the best state.
  double LogEvidence(const AnyVariable& variable, Location where = std::source_location::current()) {
    return EvidenceOf(variable.handle, where);
  }

  /// Writes source that answers as this engine would, and needs no compiler at run time. See docs/export.md.
  void Export(const ExportOptions& options, Location where = std::source_location::current()) const;

  const InferenceReport& Report() const;
  /// The C++ that answered the latest question.
  const std::string& GeneratedSource() const;
  /// That program's intermediate representation after each pass.
  std::vector<PassDump> Passes() const;
  /// Writes one HTML page that shows the model of the latest question, its posteriors and how they were found.
  void WriteReport(const std::string& path, Location where = std::source_location::current());

 private:
  class State;
  friend struct detail::FlatReader;
  friend class StreamingFilter;

  /// Neighbouring elements of an array, or its rows if further ranges follow.
  struct Span {
    std::size_t first;
    std::size_t count;
  };

  /// Runs inference if need be. Returns the flat position of `variable` among its array's elements or rows.
  std::size_t Ask(const detail::Handle& variable, detail::Kind distribution, Location where);
  std::size_t AskForDraws(const detail::Handle& variable, Location where);
  double EvidenceOf(const detail::Handle& variable, Location where);
  /// The same, after which `ReadValues` has the draws, or the one best state.
  std::size_t Draw(const detail::Handle& variable, int count, Location where);
  std::size_t Maximise(const detail::Handle& variable, Location where);
  /// The parts of row `position` of the array asked for, which has `rank` ranges left.
  Span Parts(std::size_t position, int rank) const;

  template <typename Distribution>
  Distribution Read(std::size_t position) const;
  template <typename Distribution>
  std::vector<Distribution> Read(Span span) const;
  template <typename T>
  std::vector<T> ReadSamples(std::size_t position) const;

  template <typename T>
  std::vector<T> ReadValues(int draw, Span span) const;

  template <typename T, int kRank, typename ReadRow>
  Nested<T, kRank> ReadNested(std::size_t position, const ReadRow& read_row) const {
    const Span parts = Parts(position, kRank);
    if constexpr (kRank == 1) {
      return read_row(parts);
    } else {
      Nested<T, kRank> rows;
      rows.reserve(parts.count);
      for (std::size_t i = 0; i < parts.count; ++i) rows.push_back(ReadNested<T, kRank - 1>(parts.first + i, read_row));
      return rows;
    }
  }

  template <typename T, int kRank>
  std::vector<Nested<T, kRank>> ReadDraws(std::size_t position, int count) const {
    std::vector<Nested<T, kRank>> draws;
    for (int draw = 0; draw < count; ++draw) {
      if constexpr (kRank == 0) {
        draws.push_back(ReadValues<T>(draw, {position, 1})[0]);
      } else {
        draws.push_back(ReadNested<T, kRank>(position, [&](Span span) { return ReadValues<T>(draw, span); }));
      }
    }
    return draws;
  }

  std::unique_ptr<State> state_;
};

template <>
JointDiscrete InferenceEngine::Joint(const std::vector<AnyVariable>& variables, Location where);
template <>
VectorGaussian InferenceEngine::Joint(const std::vector<AnyVariable>& variables, Location where);

}  // namespace modelc
