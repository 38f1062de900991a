#include "modelc/csoft/built_model.hpp"

#include <fmt/core.h>

#include <cmath>
#include <unordered_set>

#include "modelc/csoft/forms.hpp"
#include "modelc/model/recorder.hpp"

namespace modelc::csoft {
namespace {

using detail::Handle;

auto KeyOf(const ir::Statement& s) {
  return std::tie(s.kind, s.target, s.arguments, s.defines, s.range, s.context, s.of_probabilities, s.function);
}

bool Alike(const ir::FactorGraph& a, const ir::FactorGraph& b) {
  const auto variable = [](const ir::Variable& v) { return std::tie(v.name, v.type, v.dimensions, v.rank, v.context); };
  return std::ranges::equal(a.ranges, b.ranges, {}, &ir::Range::size, &ir::Range::size) &&
         std::ranges::equal(a.variables, b.variables, {}, variable, variable) &&
         std::ranges::equal(a.statements, b.statements, {}, KeyOf, KeyOf) &&
         std::ranges::equal(a.initials, b.initials, {}, KeyOf, KeyOf);
}

/// Where each slot, size and question lies in the structure.
std::vector<std::ptrdiff_t> Wiring(const BuiltModel& model) {
  std::vector<std::ptrdiff_t> wiring;
  for (const detail::Snapshot& part : model.structure) {
    const auto add = [&](const Handle& handle) {
      const auto found = part.ids.find(handle.term->variable.get());
      wiring.push_back(found == part.ids.end() ? -1 : found->second);
      wiring.push_back(static_cast<std::ptrdiff_t>(handle.term->kind));
      wiring.push_back(handle.term->variable->rank);
    };
    for (const BuiltModel::Slot& slot : model.slots) add(slot.data);
    std::ranges::for_each(model.asked, add);
    for (const detail::RangePtr& size : model.sizes)
      wiring.push_back(std::ranges::find(part.ranges, size) - part.ranges.begin());
  }
  return wiring;
}

int ToInt(double value, Location where) {
  if (std::abs(value) <= std::numeric_limits<int>::max()) return static_cast<int>(value);
  throw ValueError(where, fmt::format("{} meets a random value, but does not fit an int", value),
                   "compute it as a double");
}

template <typename T>
void ObserveAll(const Handle& data, const Layout& layout, const std::vector<T>& values, Location where) {
  detail::ObserveRows(data, {LengthsOf(layout), {&values}}, where);
}

using Numbers = std::vector<double>;

/// Takes a square matrix off the end of the numbers, of which it is all but a few.
Matrix TakeMatrix(Numbers& numbers, Location where) {
  const int size = static_cast<int>(std::sqrt(static_cast<double>(numbers.size() - 1)));
  Matrix matrix(size, size, where);
  const auto first = numbers.end() - std::ptrdiff_t{size} * size;
  std::copy(first, numbers.end(), matrix.Data());
  numbers.erase(first, numbers.end());
  return matrix;
}

}  // namespace

std::vector<Handle> BuiltModel::Parts() const {
  std::vector<Handle> parts;
  std::unordered_set<const detail::Model*> seen;
  for (const std::vector<Handle>* handles : {&asked, &unasked}) {
    std::ranges::copy_if(*handles, std::back_inserter(parts),
                         [&](const Handle& handle) { return seen.insert(handle.anchors[0]->Resolve().get()).second; });
  }
  return parts;
}

void BuiltModel::Seal() {
  for (const Handle& part : Parts())
    structure.push_back(TakeSnapshot(*part.anchors[0]->Resolve(), nullptr, [](const detail::Node&) { return false; }));
}

bool BuiltModel::IsLike(const BuiltModel& other) const {
  constexpr std::size_t kMostCompared = 1 << 22;
  return structure.size() * (slots.size() + asked.size()) <= kMostCompared && slots.size() == other.slots.size() &&
         asked.size() == other.asked.size() && unasked.size() == other.unasked.size() &&
         sizes.size() == other.sizes.size() &&
         std::ranges::equal(structure, other.structure, Alike, &detail::Snapshot::graph, &detail::Snapshot::graph) &&
         Wiring(*this) == Wiring(other);
}

void BuiltModel::Fill(const BuiltModel& from, Location where) {
  for (std::size_t i = 0; i < sizes.size(); ++i) detail::Resize(*sizes[i], from.sizes[i]->size, where);
  for (std::size_t i = 0; i < slots.size(); ++i) {
    slots[i].array = from.slots[i].array;
    if (from.slots[i].fill) from.slots[i].fill(slots[i].data);
  }
}

void Observe(const Handle& data, const Array& array, int packed) {
  const Column& column = *array.column;
  const Layout& layout = *column.layout;
  const std::vector<double>& reals = column.reals != nullptr ? *column.reals : column.own;
  if (packed > 0) {
    const auto inner = layout.Lengths().end() - packed;
    const auto extent = [&](int depth) {
      return depth >= packed || inner[depth].empty() ? 1 : static_cast<int>(inner[depth][0]);
    };
    detail::ObserveEntries(data, {layout.Lengths().begin(), inner}, reals, extent(0), extent(1), array.where);
  } else if (array.kind == Kind::kReal) {
    ObserveAll(data, layout, reals, array.where);
  } else if (column.bools != nullptr) {
    ObserveAll(data, layout, *column.bools, array.where);
  } else if (column.ints != nullptr) {
    ObserveAll(data, layout, *column.ints, array.where);
  } else if (array.kind == Kind::kBool) {
    ObserveAll(data, layout, std::vector<bool>(reals.begin(), reals.end()), array.where);
  } else {
    std::vector<int> ints(reals.size());
    std::ranges::transform(reals, ints.begin(), [&](double value) { return ToInt(value, array.where); });
    ObserveAll(data, layout, ints, array.where);
  }
}

void ObserveNumber(const Handle& data, double value, Location where) {
  if (data.term->kind == Kind::kReal) return Variable<double>(data).Observe(value, where);
  if (data.term->kind == Kind::kInt) return Variable<int>(data).Observe(ToInt(value, where), where);
  Variable<bool>(data).Observe(value != 0, where);
}

Kind FamilyOf(const AnyPriors& priors) {
  return std::visit([]<typename D>(const detail::Flat<D>& /*flat*/) { return detail::KindOf<D>(); }, priors);
}

std::vector<std::vector<std::size_t>> LengthsOf(const Layout& layout) {
  return layout.Lengths().empty() ? decltype(detail::Rows::lengths){{1}} : layout.Lengths();
}

std::optional<AnyPriors> DistributionsOf(Host& host, const Statement& statement) {
  const Location where = statement.where;
  Numbers x;
  const auto each = [&](const auto& make) -> AnyPriors {
    detail::Flat<decltype(make())> all;
    all.lengths = LengthsOf(host.ForEach(statement.context->Plates(), [&] {
      x.clear();
      for (const Ref argument : statement.arguments) host.Flatten(argument, x);
      all.elements.push_back(make());
    }));
    return all;
  };
  const std::string_view name = statement.distribution->name;
  if (name == "Gaussian") return each([&] { return Gaussian(x[0], x[1], where); });
  if (name == "Gaussian::FromMeanAndPrecision")
    return each([&] { return Gaussian::FromMeanAndPrecision(x[0], x[1], where); });
  if (name == "Gamma::FromShapeAndRate") return each([&] { return Gamma::FromShapeAndRate(x[0], x[1], where); });
  if (name == "Gamma::FromShapeAndScale") return each([&] { return Gamma::FromShapeAndScale(x[0], x[1], where); });
  if (name == "Exponential") return each([&] { return Gamma::FromShapeAndRate(1, x[0], where); });
  if (name == "Beta") return each([&] { return Beta(x[0], x[1], where); });
  if (name == "Bernoulli") return each([&] { return Bernoulli(x[0], where); });
  if (name == "Discrete") return each([&] { return Discrete(x, where); });
  if (name == "Discrete::Uniform") return each([&] { return Discrete::Uniform(ToInt(x[0], where), where); });
  if (name == "Dirichlet") return each([&] { return Dirichlet(Vector(x), where); });
  if (name == "Dirichlet::Symmetric")
    return each([&] { return Dirichlet::Symmetric(ToInt(x[0], where), x[1], where); });
  if (name == "Wishart::FromShapeAndRate")
    return each([&] { return Wishart::FromShapeAndRate(x[0], TakeMatrix(x, where), where); });
  if (!name.starts_with("VectorGaussian")) return std::nullopt;
  return each([&] {
    Matrix spread = TakeMatrix(x, where);
    return name == "VectorGaussian" ? VectorGaussian(Vector(x), std::move(spread), where)
                                    : VectorGaussian::FromMeanAndPrecision(Vector(x), std::move(spread), where);
  });
}

BuiltModel::Slot StartsOf(Host& host, const Statement& statement, const Handle& variable) {
  std::optional<AnyPriors> starts = DistributionsOf(host, statement);
  if (!starts) {
    throw UnsupportedError(statement.where, fmt::format("iteration cannot start at a {}", statement.distribution->name),
                           "give a Gaussian, Gamma, Beta, Bernoulli, Discrete, Dirichlet, VectorGaussian or Wishart");
  }
  return {detail::DeclareDataLike(FamilyOf(*starts), variable, statement.where),
          [all = std::move(*starts), where = statement.where](const Handle& data) {
            std::visit([&](const auto& flat) { detail::ObserveRows(data, {flat.lengths, {&flat.elements}}, where); },
                       all);
          }};
}

}  // namespace modelc::csoft
