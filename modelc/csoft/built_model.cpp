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
  detail::ObserveRows(
      data, {layout.Lengths().empty() ? decltype(detail::Rows::lengths){{1}} : layout.Lengths(), {&values}}, where);
}

template <typename T>
BuiltModel::Slot Starts(Host& host, const Statement& statement, const Handle& variable,
                        T (*make)(std::vector<double>, Location)) {
  return {detail::DeclareDataLike(detail::KindOf<T>(), variable, statement.where),
          [&host, statement, make](const Handle& data) {
            std::vector<T> starts;
            const Layout layout = host.ForEach(statement.context->Plates(), [&] {
              std::vector<double> numbers;
              for (const Ref argument : statement.arguments) host.Flatten(argument, numbers);
              starts.push_back(make(std::move(numbers), statement.where));
            });
            ObserveAll(data, layout, starts, statement.where);
          }};
}

VectorGaussian MakeVectorGaussian(std::vector<double> numbers, Location where) {
  const int size = static_cast<int>(std::sqrt(static_cast<double>(numbers.size())));
  Matrix covariance(size, size, where);
  std::copy_n(numbers.begin() + size, std::min<std::ptrdiff_t>(std::ssize(numbers) - size, std::ptrdiff_t{size} * size),
              covariance.Data());
  numbers.resize(size);
  return {Vector(std::move(numbers)), std::move(covariance), where};
}

}  // namespace

void BuiltModel::Seal() {
  std::unordered_set<const detail::Model*> seen;
  for (const std::vector<Handle>* handles : {&asked, &unasked}) {
    for (const Handle& handle : *handles) {
      const detail::Model& model = *handle.anchors[0]->Resolve();
      if (seen.insert(&model).second)
        structure.push_back(TakeSnapshot(model, nullptr, [](const detail::Node&) { return false; }));
    }
  }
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

BuiltModel::Slot StartsOf(Host& host, const Statement& statement, const Handle& variable) {
  using Numbers = std::vector<double>;
  const std::string_view name = statement.distribution->name;
  const auto starts = [&](auto make) { return Starts(host, statement, variable, +make); };
  // NOLINTBEGIN(performance-unnecessary-value-param)
  if (name == "Gaussian") return starts([](Numbers x, Location where) { return Gaussian(x[0], x[1], where); });
  if (name == "Beta") return starts([](Numbers x, Location where) { return Beta(x[0], x[1], where); });
  if (name == "Bernoulli") return starts([](Numbers x, Location where) { return Bernoulli(x[0], where); });
  if (name == "Discrete") return starts([](Numbers x, Location where) { return Discrete(x, where); });
  if (name == "Dirichlet")
    return starts([](Numbers x, Location where) { return Dirichlet(Vector(std::move(x)), where); });
  if (name == "Gamma::FromShapeAndRate")
    return starts([](Numbers x, Location where) { return Gamma::FromShapeAndRate(x[0], x[1], where); });
  // NOLINTEND(performance-unnecessary-value-param)
  if (name == "VectorGaussian") return starts(MakeVectorGaussian);
  throw UnsupportedError(
      statement.where, fmt::format("iteration cannot start at a {}", name),
      "give a Gaussian, Beta, Bernoulli, Discrete, Dirichlet, VectorGaussian or Gamma::FromShapeAndRate");
}

}  // namespace modelc::csoft
