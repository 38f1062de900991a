#pragma once

// Compiles a Csoft model, and runs it on data. docs/csoft.md describes the language.

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "modelc/model_check.hpp"
#include "modelc/ranks.hpp"

namespace modelc::csoft {

/// A parameter of `Model`.
struct Parameter {
  enum class Element : std::uint8_t { kBool, kInt, kReal, kText };

  std::string name;
  std::string type;  ///< As C++ spells it, without `const` and `&`.
  Element element = Element::kReal;
  /// For each level of arrays, the length that the type fixes, or else -1. A Vector is one level and a Matrix two.
  std::vector<int> extents;
  bool optional = false;  ///< Each element is a std::optional.
  bool has_default = false;
  Location where;
};

/// The names of the values 0, 1, ... of an integer.
using Names = std::shared_ptr<const std::vector<std::string>>;

/// The value of one parameter, flat. Only the vector of its type of element is filled.
struct Input {
  Input() = default;
  /// From a number or a string, or any nesting of std::vector, std::array, Vector and Matrix of them or of optionals.
  template <typename T>
  explicit Input(const T& value) {
    Add(value, 0);
  }

  std::vector<std::vector<std::size_t>> lengths;  ///< For each depth, the length of every array at that depth.
  std::vector<bool> bools;
  std::vector<int> ints;
  std::vector<double> reals;
  std::vector<std::string> texts;
  std::vector<bool> present;  ///< Of optional elements. A missing one still takes a place among the values.
  Names categories;           ///< If the integers stand for names. Results that they index then carry those.
  bool is_part = false;       ///< It holds only this rank's rows of a column.

 private:
  template <typename T>
  void Add(const T& value, std::size_t depth);
  void Open(std::size_t depth, std::size_t length) {
    if (lengths.size() <= depth) lengths.resize(depth + 1);
    lengths[depth].push_back(length);
  }
};
using Inputs = std::map<std::string, Input>;

/// The posteriors that one `infer` gives: one, or one for each turn of the loops round it and element of its argument.
struct Series {
  std::string name;  ///< The text of the argument.
  Location where;
  /// A real has the Gaussian with its mean and variance, and so has any number that is known.
  std::variant<std::vector<Gaussian>, std::vector<Bernoulli>, std::vector<Discrete>, std::vector<VectorGaussian>,
               std::vector<Dirichlet>, std::vector<Wishart>>
      posteriors;
  int lowest = 0;            ///< The integer that state 0 of a Discrete stands for.
  std::vector<Names> names;  ///< One for each index of a posterior. Null where that is a plain number.
  /// The indices of each posterior in turn. Empty if there is one index, which counts from zero.
  std::vector<int> indices;
  int shared_loops = 0;  ///< How many of the loops round it are round the series before it too.
  InferenceReport report;
  std::vector<WeightedSample> samples;  ///< One for each posterior, if the model was sampled.
  /// For each Dirichlet or Wishart, the variances of its entries, if its one concentration cannot match them all.
  std::vector<std::vector<double>> variances;

  /// The variance of the posterior at that position, or those.
  template <typename Posterior>
  auto VarianceOf(const Posterior& posterior, std::size_t position) const {
    auto variance = posterior.Variance();
    if constexpr (std::is_same_v<Posterior, Dirichlet> || std::is_same_v<Posterior, Wishart>) {
      for (std::size_t i = 0; position < variances.size() && i < variances[position].size(); ++i)
        variance.Data()[i] = variances[position][i];
    }
    return variance;
  }
};

/// One number's posterior.
struct Row {
  const Series& series;
  std::span<const std::string> index;  ///< Numbers or names, outermost first. Empty for a scalar.
  double mean;                         ///< For a boolean, the probability of true.
  double variance;
  const Discrete* probabilities;  ///< Of an integer, from `series.lowest` up. Otherwise null.
  const WeightedSample* sample = nullptr;
};

/// Visits the rows in the order of the calls of `infer`. A vector or a matrix has a row for each entry.
void ForEachRow(std::span<const Series> results, const std::function<void(const Row&)>& visit);

/// How to read a model's source.
struct SourceOptions {
  std::vector<std::string> include_directories = {};  // NOLINT(readability-redundant-member-init)
  std::vector<std::string> definitions = {};          // NOLINT(readability-redundant-member-init): NAME or NAME=VALUE.
  /// By default $MODELC_CSOFT, else modelc-csoft beside this executable or on the PATH.
  std::string front_end = {};        // NOLINT(readability-redundant-member-init)
  std::string cache_directory = {};  // NOLINT(readability-redundant-member-init): as in EngineOptions.
};

/// Clang refuses a model's source. `Cause()` holds its diagnostics.
struct SourceError : Error {
  using Error::Error;
};

/// Reads a model with Clang, or takes it from the cache. Returns the bytes from which a Program is made.
std::string Translate(const std::filesystem::path& file, const SourceOptions& options = {});

/// What became of one draw or observation of the source, in one run.
struct TraceLine {
  enum class Fate : std::uint8_t { kMarginalised, kObserved, kSampled };

  Fate fate;
  Location where;
  Location forced_at;  ///< For a draw that was marginalised at first: what needed its value.
  int count;
};

struct SamplingReport {
  Algorithm method = Algorithm::kAutomatic;
  std::string reason;
  bool lockstep = false;  ///< The particles took one path through the model, and ran on SIMD lanes.
  std::int64_t samples = 0;
  double effective_samples = 0;  ///< The least of any answer.
  double log_evidence = 0;       ///< NaN from a Markov chain.
  double log_evidence_error = 0;
  std::vector<TraceLine> trace;
};

/// How far a run has come.
struct Progress {
  const char* stage;  ///< "running the model", "inferring" or "sampling".
  std::size_t done;   ///< Counts questions to the engine, or samples.
  std::size_t total;
};

/// A model. It needs no Clang library. Use each from one thread at a time.
class Program {
 public:
  explicit Program(std::string_view translation, EngineOptions options = {});
  Program(Program&& other) noexcept;
  Program& operator=(Program&& other) noexcept;
  ~Program();

  const std::vector<Parameter>& Parameters() const;
  /// The model's own source files, the main one first.
  std::vector<std::string> Files() const;
  /// A few rows of made-up values for each parameter that has no default, to compile a model whose data is not at hand.
  Inputs ExampleInputs() const;

  /// The answer to each `infer`. Data of another size or other values reuses the compiled code.
  std::vector<Series> Run(const Inputs& inputs);
  /// The same by EP or VMP, where each rank has a part of some columns. Rank 0 gets all the answers, and the others
  /// none. All throw UnsupportedError if the model cannot be split: see docs/many-machines.md.
  std::vector<Series> Run(const Inputs& inputs, const Ranks& ranks);

  /// Filters a stream, in bounded memory. `row` has the next element of each std::vector that is streamed, and the
  /// first call's `fixed` the other parameters. Returns what the model infers before it needs a later element.
  /// A row that throws is not taken in.
  std::vector<Series> Feed(const Inputs& row, const Inputs& fixed = {});

  /// After a `Run` with a fixed graph: one variable of each independent part of the model that its last `infer` saw,
  /// for `CheckModel` and `LogEvidence`.
  std::vector<AnyVariable> Parts() const;

  /// How the latest run was sampled, or null if it was not.
  const SamplingReport* Sampling() const;

  /// Called for each loop that touches something random and is no plate, with the reason.
  std::function<void(Location, const std::string&)> on_unrolled;
  /// Called as a run moves on.
  std::function<void(const Progress&)> on_progress;
  /// Called after the engine has answered for these series, while it still holds that program.
  std::function<void(InferenceEngine&, std::span<const Series>)> on_answer;

  /// An error of `Run` as Clang would print it: with the column, the line of source and a caret.
  std::string Render(const Error& error) const;

 private:
  struct State;

  std::vector<Series> RunCompiled(const Inputs& inputs, const Ranks& ranks = {}, bool may_give_way = false);

  std::unique_ptr<State> state_;
};

template <typename T>
void Input::Add(const T& value, std::size_t depth) {
  if constexpr (std::is_same_v<T, bool>) {
    bools.push_back(value);
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    ints.push_back(static_cast<int>(value));
    if (static_cast<T>(ints.back()) != value || (ints.back() < 0) != (value < T{}))
      throw ValueError({}, "an integer in the data does not fit an int", "make the parameter a double");
  } else if constexpr (std::is_floating_point_v<T>) {
    reals.push_back(value);
  } else if constexpr (std::is_convertible_v<T, std::string>) {
    texts.emplace_back(value);
  } else if constexpr (requires { value.has_value(); }) {
    present.push_back(value.has_value());
    Add(value.value_or(typename T::value_type()), depth);
  } else if constexpr (std::is_same_v<T, Matrix>) {
    Open(depth, value.Rows());
    for (int row = 0; row < value.Rows(); ++row) Open(depth + 1, value.Columns());
    reals.insert(reals.end(), value.Data(), value.Data() + static_cast<std::size_t>(value.Rows()) * value.Columns());
  } else if constexpr (std::is_same_v<T, std::vector<double>>) {
    Open(depth, value.size());
    reals.insert(reals.end(), value.begin(), value.end());
  } else if constexpr (std::is_same_v<T, std::vector<int>>) {
    Open(depth, value.size());
    ints.insert(ints.end(), value.begin(), value.end());
  } else {
    Open(depth, value.end() - value.begin());
    for (const auto& element : value) Add<std::remove_cvref_t<decltype(element)>>(element, depth + 1);
  }
}

}  // namespace modelc::csoft
