// Copies users' values into a variable's data. Values are checked first, so a refused call changes nothing.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "modelc/model/recorder.hpp"
#include "modelc/runtime/huge_pages.hpp"
#include "modelc/runtime/kernel/pack.hpp"
#include "modelc/runtime/widest.hpp"

namespace modelc::detail {
namespace {

[[noreturn]] void ThrowNotWhole(const Handle& handle, Location where) {
  if (!handle.term->variable) {
    throw DefinitionError(where, "the result of arithmetic on data cannot be observed", "observe the data instead");
  }
  throw DefinitionError(where, "only the whole of " + Describe(*handle.term->variable) + " can be observed",
                        "observe it with std::optional elements, or use ConstrainEqual on this part");
}

Node& WholeVariable(const Handle& handle, Location where) {
  if (!handle.term->variable || !handle.term->arguments.empty()) ThrowNotWhole(handle, where);
  return *handle.term->variable;
}

/// An observation holds everywhere that its variable exists, so it cannot be made in some branches only.
void RequireOwnBranch(const Node& node, Location where) {
  for (const Scope* block = OpenScope().get(); block != nullptr && block != node.scope.get();
       block = block->outer.get()) {
    if (block->kind != ir::Region::Kind::kGuard) continue;
    throw DefinitionError(
        where, Describe(node) + " was made outside this branch, so observing it here would apply in every case",
        "call Observe outside the branch, or use ConstrainEqual to tie it to a value in this case only");
  }
}

void MarkChanged(const Handle& handle, Node& node, bool observed, bool masked, Location where) {
  Data& data = node.data;
  if (data.observed != observed || data.masked != masked) handle.anchors[0]->Resolve()->version = NextSerial();
  NoteNewData();
  data.observed = observed;
  data.masked = masked;
  data.where = where;
  ++data.version;
  ++data.layout_version;
}

[[noreturn]] void ThrowNan(const Node& node, const Rows& rows, std::size_t position, Location where) {
  std::string indices;
  for (std::size_t depth = rows.lengths.size(); depth-- > 0;) {
    std::size_t row = 0;
    for (; position >= rows.lengths[depth][row]; ++row) position -= rows.lengths[depth][row];
    indices.insert(0, fmt::format("[{}]", position));
    position = row;
  }
  throw ValueError(
      where, fmt::format("{}{} is NaN", indices.empty() ? "" : "element " + indices + " of ", Describe(node)),
      indices.empty() ? "give a number, or call ClearObservation"
                      : "give a number, or observe std::optional values with std::nullopt for the missing ones");
}

/// The least and greatest of the values seen, and whether any was NaN.
class Extremes {
 public:
  void Add(std::span<const double> values) {
    std::size_t i = 0;
    for (; i + kStride <= values.size(); i += kStride) {
      for (std::size_t chain = 0; chain < kChains; ++chain)
        Add(chain, Pair{values[i + 2 * chain], values[i + 2 * chain + 1]});
    }
    for (; i < values.size(); ++i) Add(0, kernel::Splat<Pair>(values[i]));
  }
  bool HasNan() const { return kernel::Any(nan_); }
  void Store(Data& data) const {
    data.low = std::min({low_[0][0], low_[0][1], low_[1][0], low_[1][1]});
    data.high = std::max({high_[0][0], high_[0][1], high_[1][0], high_[1][1]});
  }

 private:
  using Pair = kernel::Pack<2>;
  static constexpr std::size_t kChains = 2;
  static constexpr std::size_t kStride = 2 * kChains;
  static constexpr Pair kInfinite{kernel::kInfinity, kernel::kInfinity};

  void Add(std::size_t chain, Pair values) {
    low_[chain] = kernel::Min(low_[chain], values);
    high_[chain] = kernel::Max(high_[chain], values);
    nan_ |= values != values;  // NOLINT(misc-redundant-expression)
  }

  Pair low_[kChains]{kInfinite, kInfinite};
  Pair high_[kChains]{-kInfinite, -kInfinite};
  decltype(Pair{} < Pair{}) nan_{};
};

template <typename T>
const std::vector<T>& RowAt(const void* row) {
  return *static_cast<const std::vector<T>*>(row);
}

/// Short rows lie all over the heap, so each is fetched well before its turn.
template <typename T, typename Visit>
void VisitRows(const Rows& rows, const Visit& visit) {
  constexpr std::size_t kAhead = 16;
  for (std::size_t i = 0; i < rows.innermost.size(); ++i) {
    if constexpr (!std::is_same_v<T, bool>) {
      if (!rows.optional && i + kAhead < rows.innermost.size()) {
        const std::vector<T>& later = RowAt<T>(rows.innermost[i + kAhead]);
        __builtin_prefetch(later.data());
        __builtin_prefetch(later.data() + later.size());
      }
    }
    visit(rows.innermost[i]);
  }
}

/// Flattens rows of `T`, or of optional `T` with `filler` for the gaps.
template <typename T, typename Stored>
void Flatten(const Rows& rows, const T& filler, std::vector<Stored>& values, std::vector<unsigned char>& present) {
  std::size_t count = 0;
  for (const std::size_t length : rows.lengths.back()) count += length;
  values.clear();
  runtime::ReserveInHugePages(values, count);
  present.clear();
  VisitRows<T>(rows, [&](const void* row) {
    if (!rows.optional) {
      values.insert(values.end(), RowAt<T>(row).begin(), RowAt<T>(row).end());
      return;
    }
    for (const std::optional<T>& value : RowAt<std::optional<T>>(row)) {
      values.push_back(value.value_or(filler));
      present.push_back(value ? 1 : 0);
    }
  });
}

void StoreReals(Node& node, const Rows& rows, Location where) {
  Extremes extremes;
  std::size_t position = 0;
  VisitRows<double>(rows, [&](const void* row) {
    if (rows.optional) {
      for (const std::optional<double>& value : RowAt<std::optional<double>>(row)) {
        if (value) extremes.Add({&*value, 1});
        if (extremes.HasNan()) ThrowNan(node, rows, position, where);
        ++position;
      }
      return;
    }
    const std::vector<double>& values = RowAt<double>(row);
    extremes.Add(values);
    if (extremes.HasNan()) {
      ThrowNan(node, rows,
               position + (std::ranges::find_if(values, [](double x) { return std::isnan(x); }) - values.begin()),
               where);
    }
    position += values.size();
  });
  Flatten(rows, 0.0, node.data.reals, node.data.present);
  extremes.Store(node.data);
}

void BoundInts(Data& data) {
  runtime::WithWidest([&] {
    int low = std::numeric_limits<int>::max();
    int high = std::numeric_limits<int>::min();
    for (const int value : data.ints) {
      low = std::min(low, value);
      high = std::max(high, value);
    }
    data.low = low;
    data.high = high;
  });
}

operators::Shape ShapeOf(const Vector& vector) { return {vector.Size(), 1}; }
operators::Shape ShapeOf(const Matrix& matrix) { return {matrix.Rows(), matrix.Columns()}; }

/// Calls `visit` on each element, or on null for a missing one.
template <typename T, typename Visit>
void VisitElements(const Rows& rows, Visit visit) {
  for (const void* row : rows.innermost) {
    if (rows.optional) {
      for (const std::optional<T>& value : RowAt<std::optional<T>>(row)) visit(value ? &*value : nullptr);
    } else {
      for (const T& value : RowAt<T>(row)) visit(&value);
    }
  }
}

/// For vectors and matrices, which must all have one shape.
template <typename T>
void StoreShaped(Node& node, const Rows& rows, Location where) {
  operators::Shape shape;
  std::size_t count = 0;
  Extremes extremes;
  VisitElements<T>(rows, [&](const T* value) {
    ++count;
    if (value == nullptr) return;
    const operators::Shape own = ShapeOf(*value);
    if (shape.rows == 0) shape = own;
    if (own != shape || own.rows * own.columns == 0) {
      throw SizeError(where,
                      own == shape ? Describe(node) + " is given a value with no entries"
                                   : fmt::format("value {} of {} has {} entries, but an earlier one has {}", count - 1,
                                                 Describe(node), own.rows * own.columns, shape.rows * shape.columns),
                      "give every element the same size, of at least 1");
    }
    extremes.Add({value->Data(), static_cast<std::size_t>(own.rows) * own.columns});
    if (extremes.HasNan()) ThrowNan(node, node.rank == 0 ? Rows{} : rows, count - 1, where);
  });
  Data& data = node.data;
  const std::size_t size = static_cast<std::size_t>(shape.rows) * shape.columns;
  data.shape = shape;
  data.present.clear();
  if (count * size > data.reals.capacity()) data.reals.clear();
  runtime::ReserveInHugePages(data.reals, count * size);
  data.reals.resize(count * size);
  double* out = data.reals.data();
  VisitElements<T>(rows, [&](const T* value) {
    if (rows.optional) data.present.push_back(value != nullptr ? 1 : 0);
    out = value != nullptr ? std::copy_n(value->Data(), size, out) : std::fill_n(out, size, 0);
  });
  extremes.Store(data);
}

/// Stores vectors and whatever is computed from them: all of it, or nothing if any part is refused.
void StoreVectors(Node& node, const Rows& rows, Location where) {
  std::erase_if(node.dependents, [](const auto& dependent) { return dependent.expired(); });
  std::vector<std::function<void()>> updates;
  if (!node.dependents.empty()) {
    Node next{.kind = node.kind, .name = node.name, .rank = node.rank, .where = node.where};
    StoreShaped<Vector>(next, rows, where);
    next.data.lengths = rows.lengths;
    next.data.where = where;
    for (const auto& dependent : node.dependents) updates.push_back(dependent.lock()->Prepare(next.data, where));
  }
  StoreShaped<Vector>(node, rows, where);
  for (const auto& update : updates) update();
}

void Finish(Node& node, const Rows& rows, Location where) {
  Data& data = node.data;
  data.lengths = rows.lengths;
  data.observed = true;
  data.where = where;
  ++data.version;
  ++data.layout_version;
}

template <typename Distribution>
void RequirePriors(const Node& node, const Rows& rows, Location where) {
  if (rows.optional) {
    throw ValueError(where, Describe(node) + " holds priors, so none can be missing", "give a flat prior in its place");
  }
  VisitElements<Distribution>(rows, [&](const Distribution* prior) {
    constexpr Kind kKind = KindOf<Distribution>();
    const bool flat = kKind == Kind::kGaussian && prior->IsUniform();
    const bool point = kKind > Kind::kGaussian && kKind != Kind::kVectorGaussian && prior->IsPointMass();
    if ((prior->IsProper() && !point) || flat) return;
    throw ValueError(where,
                     fmt::format("{} is given {}, which is {}", Describe(node), prior->ToString(),
                                 point ? "a point mass" : "improper"),
                     point ? "observe the variable that is drawn from it instead" : "give a proper prior");
  });
}

/// Stores one part of each distribution as the values of `node`.
template <typename Distribution, typename Part>
void StorePart(Node& node, const Rows& rows, Part part, Location where) {
  std::vector<decltype(part(std::declval<Distribution>()))> parts;
  VisitElements<Distribution>(rows, [&](const Distribution* prior) { parts.push_back(part(*prior)); });
  const Rows flat{{{parts.size()}}, {&parts}};
  if constexpr (std::is_same_v<decltype(parts), std::vector<double>>) {
    StoreReals(node, flat, where);
  } else {
    StoreShaped<typename decltype(parts)::value_type>(node, flat, where);
  }
}

template <typename Distribution, typename First, typename Second = std::nullptr_t>
void StoreParts(Node& node, const Rows& rows, Location where, First first, Second second = nullptr) {
  RequirePriors<Distribution>(node, rows, where);
  StorePart<Distribution>(node, rows, first, where);
  if constexpr (!std::is_null_pointer_v<Second>) {
    StorePart<Distribution>(*node.partner, rows, second, where);
    Finish(*node.partner, rows, where);
  }
}

void AppendParameters(const Gamma& prior, std::vector<double>& out) {
  out.insert(out.end(), {prior.Shape(), prior.Rate()});
}
void AppendParameters(const Beta& prior, std::vector<double>& out) { out.insert(out.end(), {prior.A(), prior.B()}); }
void AppendParameters(const Gaussian& prior, std::vector<double>& out) {
  out.insert(out.end(), {prior.Mean(), prior.Variance()});
}
void AppendParameters(const Bernoulli& prior, std::vector<double>& out) {
  out.insert(out.end(), {prior.ProbTrue(), prior.ProbFalse()});
}
void AppendParameters(const Discrete& prior, std::vector<double>& out) {
  for (int i = 0; i < prior.Size(); ++i) out.push_back(prior[i]);
}

template <typename Distribution>
void StoreDistributions(Node& node, const Rows& rows, Location where) {
  RequirePriors<Distribution>(node, rows, where);
  Data& data = node.data;
  data.reals.clear();
  std::vector<int> sizes;
  for (const void* row : rows.innermost) {
    for (const Distribution& prior : RowAt<Distribution>(row)) {
      AppendParameters(prior, data.reals);
      if constexpr (std::is_same_v<Distribution, Discrete>) sizes.push_back(prior.Size());
    }
  }
  // Their constructors have checked the parameters. Probabilities need bounds all the same, to spare a second check.
  data.low = node.kind == Kind::kGaussian ? -kernel::kInfinity : 0;
  data.high = node.kind == Kind::kGaussian ? kernel::kInfinity : 1;
  if (node.kind > Kind::kGaussian) {
    Extremes extremes;
    extremes.Add(data.reals);
    extremes.Store(data);
  }
  if constexpr (std::is_same_v<Distribution, Discrete>) {
    Node& states = *node.ranges.back()->size_term->variable;
    states.data.ints = std::move(sizes);
    BoundInts(states.data);
    Finish(states, rows, where);
  }
}

void Store(const Handle& handle, Node& node, const Rows& rows, Location where) {
  if (!node.is_data) RequireOwnBranch(node, where);
  Data& data = node.data;
  switch (node.kind) {
    case Kind::kBool:
      Flatten(rows, false, data.bools, data.present);
      data.low = 0;
      data.high = 1;
      break;
    case Kind::kInt:
      Flatten(rows, 0, data.ints, data.present);
      BoundInts(data);
      break;
    case Kind::kReal:
      StoreReals(node, rows, where);
      break;
    case Kind::kBernoulli:
      StoreDistributions<Bernoulli>(node, rows, where);
      break;
    case Kind::kDiscrete:
      StoreDistributions<Discrete>(node, rows, where);
      break;
    case Kind::kGaussian:
      StoreDistributions<Gaussian>(node, rows, where);
      break;
    case Kind::kGamma:
      StoreDistributions<Gamma>(node, rows, where);
      break;
    case Kind::kBeta:
      StoreDistributions<Beta>(node, rows, where);
      break;
    case Kind::kVector:
      StoreVectors(node, rows, where);
      break;
    case Kind::kMatrix:
      StoreShaped<Matrix>(node, rows, where);
      break;
    case Kind::kVectorGaussian:
      StoreParts<VectorGaussian>(
          node, rows, where, [](const VectorGaussian& prior) { return prior.Mean(); },
          [](const VectorGaussian& prior) { return prior.Covariance(); });
      break;
    case Kind::kDirichlet:
      StoreParts<Dirichlet>(node, rows, where, [](const Dirichlet& prior) { return prior.Counts(); });
      break;
    case Kind::kWishart:
      StoreParts<Wishart>(
          node, rows, where, [](const Wishart& prior) { return prior.Rate(); },
          [](const Wishart& prior) { return prior.Shape(); });
      break;
    default:
      throw UnsupportedError(where, fmt::format("a {} cannot be data", TypeName(node.kind)),
                             "observe its parameters, and draw from them");
  }
  data.lengths = rows.lengths;
  MarkChanged(handle, node, /*observed=*/true, rows.optional, where);
}

template <typename T>
void StoreOne(const Handle& handle, Node& node, const void* value, Location where) {
  const std::vector<T> row{*static_cast<const T*>(value)};
  if constexpr (std::is_same_v<T, double>) {
    if (std::isnan(row[0])) ThrowNan(node, {}, 0, where);
  }
  Store(handle, node, {{{1}}, {&row}}, where);
}

/// Overwrites a scalar that has a value already, which is what a loop of online updates does.
bool Overwrite(Node& node, const void* value) {
  Data& data = node.data;
  if (!data.observed || (!node.is_data && OpenScope())) return false;
  switch (node.kind) {
    case Kind::kBool:
      data.bools[0] = *static_cast<const bool*>(value) ? 1 : 0;
      return true;
    case Kind::kInt:
      data.low = data.high = data.ints[0] = *static_cast<const int*>(value);
      return true;
    case Kind::kReal:
      if (std::isnan(*static_cast<const double*>(value))) return false;
      data.low = data.high = data.reals[0] = *static_cast<const double*>(value);
      return true;
    case Kind::kBernoulli:
      data.reals[0] = static_cast<const Bernoulli*>(value)->ProbTrue();
      data.reals[1] = static_cast<const Bernoulli*>(value)->ProbFalse();
      return true;
    case Kind::kGaussian:
      if (!(static_cast<const Gaussian*>(value)->Variance() >= 0)) return false;
      data.reals[0] = static_cast<const Gaussian*>(value)->Mean();
      data.reals[1] = static_cast<const Gaussian*>(value)->Variance();
      return true;
    default:
      return false;
  }
}

}  // namespace

void ObserveRows(const Handle& array, const Rows& rows, Location where) {
  Store(array, WholeVariable(array, where), rows, where);
}

void ObserveEntries(const Handle& array, std::vector<std::vector<std::size_t>> lengths,
                    const std::vector<double>& entries, int rows, int columns, Location where) {
  Node& node = WholeVariable(array, where);
  StoreReals(node, {{{entries.size()}}, {&entries}}, where);
  node.data.shape = {rows, columns};
  node.data.lengths = lengths.empty() ? decltype(lengths){{1}} : std::move(lengths);
  MarkChanged(array, node, /*observed=*/true, /*masked=*/false, where);
}

void ObserveOne(const Handle& variable, const void* value, Location where) {
  Node& node = WholeVariable(variable, where);
  if (Overwrite(node, value)) {
    ++node.data.version;
    NoteNewData();
    return;
  }
  constexpr auto kStores = []<typename... Types>(TypeList<Types...>) {
    return std::array{StoreOne<Types>...};
  }(Kinds());
  kStores[static_cast<std::size_t>(node.kind)](variable, node, value, where);
}

void ClearObservation(const Handle& variable, Location where) {
  Node& node = WholeVariable(variable, where);
  if (node.is_data) {
    throw DefinitionError(where, Describe(node) + " is data, so it cannot become random",
                          "declare it as a Variable or VariableArray with a definition, and call Observe on that");
  }
  node.data.present.clear();
  MarkChanged(variable, node, /*observed=*/false, /*masked=*/false, where);
}

}  // namespace modelc::detail
