#include "modelc/engine/shapes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "modelc/engine/bounds.hpp"
#include "modelc/runtime/algebra.hpp"

namespace modelc::detail {
namespace {

using ir::Expr;
using ir::Statement;
using operators::Domain;
using operators::Shape;

class ShapeFinder {
 public:
  ShapeFinder(BoundData& data, const Statement& statement) : data_(data), statement_(statement), bounds_(data) {
    const auto note = [&](const Expr& part) {
      if (part.Is(ir::Op::kElement) && !part.IsScalar()) shaped_.push_back(part.Id());
    };
    Visit(statement.target, note);
    for (const Expr& argument : statement.arguments) Visit(argument, note);
  }

  bool Matters() const { return !shaped_.empty(); }

  /// If `final`, an array with no element takes any shape that fits.
  void Run(bool final) {
    const int target = statement_.target.IsScalar() ? ir::kNone : statement_.target.Id();
    const auto unknown =
        std::ranges::find_if(shaped_, [&](int id) { return id != target && data_.shapes[id].rows == 0; });
    if (unknown != shaped_.end()) return final ? Guess(*unknown) : void();
    if (!Fits()) Refuse();
  }

 private:
  void Guess(int variable) {
    const bool matrix = data_.graph.variables[variable].type == ir::Type::kMatrix;
    std::vector sizes{1};
    for (const int id : shaped_) sizes.insert(sizes.begin(), {data_.shapes[id].rows, data_.shapes[id].columns});
    std::ranges::sort(sizes, std::greater());
    for (const int size : sizes) {
      data_.shapes[variable] = {size, matrix ? size : 1};
      if (size > 0 &&
          std::ranges::any_of(shaped_, [&](int id) { return data_.shapes[id].rows == 0 && id != shaped_[0]; }))
        return Run(true);
      if (size > 0 && Fits()) return;
    }
    Refuse();
  }

  /// An integer that sets a size must have one value.
  Shape Of(const Expr& expr, bool sets_size) {
    if (expr.Is(ir::Op::kCall) && expr.Function().shape_of != nullptr)
      return Apply(expr.Function(), expr.Arguments(), !expr.IsScalar());
    if (!expr.IsScalar()) return data_.shapes[expr.Id()];
    for (const Expr& part : expr.Arguments()) {
      if (Of(part, false) == Shape::Mismatch()) return Shape::Mismatch();
    }
    if (expr.ValueType() != ir::Type::kInt) return {};
    const Interval values = bounds_.Of(expr);
    if (sets_size && values.low < values.high) {
      throw SizeError(statement_.where,
                      fmt::format("the size of this vector varies from {} to {}", values.low, values.high),
                      "give all the vectors of one statement the same size");
    }
    return {static_cast<int>(std::clamp<double>(values.high, 0, kMostElements)), 0};
  }

  Shape Apply(const ir::Callable& function, std::span<const Expr> arguments, bool shaped) {
    std::vector<Shape> shapes;
    for (const Expr& argument : arguments) shapes.push_back(Of(argument, shaped && function.bounded_by == 0));
    if (function.reduces) shapes[0] = {shapes[1].rows, 1};
    return std::ranges::count(shapes, Shape::Mismatch()) > 0 ? Shape::Mismatch() : function.shape_of(shapes.data());
  }

  bool Fits() {
    if (!std::exchange(entered_, true) && !bounds_.Enter(statement_.context)) bounds_.Forget();
    const Expr& target = statement_.target;
    Shape shape;
    if (statement_.function != nullptr && statement_.function->shape_of != nullptr) {
      shape = Apply(*statement_.function, statement_.arguments, !target.IsScalar());
    } else {
      for (const Expr& argument : statement_.arguments)
        shape = shape == Shape::Mismatch() ? shape : Of(argument, false);
    }
    if (shape == Shape::Mismatch() || target.IsScalar()) return shape != Shape::Mismatch();
    const ir::Variable& variable = data_.graph.variables[target.Id()];
    const int most = variable.family == ir::Family::kDirichlet || !variable.IsRandom() ? kMostStates : kMostDimensions;
    if (shape.rows < 1 || shape.rows > most) {
      throw SizeError(statement_.where, fmt::format("{} has size {}", data_.graph.Describe(target.Id()), shape.rows),
                      fmt::format("give it a size from 1 to {}, or use an array of doubles", most));
    }
    Shape& own = data_.shapes[target.Id()];
    if (own.rows == 0) own = shape;
    return own == shape;
  }

  [[noreturn]] void Refuse() const {
    std::vector<std::string> sizes;
    for (const int id : shaped_) {
      const auto [rows, columns] = data_.shapes[id];
      const bool matrix = data_.graph.variables[id].type == ir::Type::kMatrix;
      if (rows > 0)
        sizes.push_back(
            fmt::format("{} {}", data_.graph.Describe(id),
                        matrix ? fmt::format("is {} by {}", rows, columns) : fmt::format("has {} entries", rows)));
    }
    throw SizeError(
        statement_.where,
        fmt::format("the sizes or indices in this statement do not fit together: {}", fmt::join(sizes, ", and ")),
        "give vectors and matrices that match, and indices below their sizes");
  }

  BoundData& data_;
  const Statement& statement_;
  Bounds bounds_;
  std::vector<int> shaped_;
  bool entered_ = false;
};

/// What is wrong with a value, or null.
const char* Fault(Domain domain, std::span<const double> entries, Shape shape) {
  constexpr double kSumTolerance = 1e-4;
  const auto all = [&](auto holds) { return std::ranges::all_of(entries, holds); };
  if (!all([](double x) { return std::isfinite(x); })) return "finite";
  if (domain == Domain::kPositiveVector && !all([](double x) { return x > 0; })) return "above zero in every entry";
  if (domain == Domain::kCounts && !all([](double x) { return x >= 0 && x == std::floor(x); }))
    return "whole numbers that are not negative";
  if (domain == Domain::kProbabilities && (!all([](double x) { return x >= 0; }) ||
                                           std::abs(std::reduce(entries.begin(), entries.end()) - 1) > kSumTolerance)) {
    return "probabilities that sum to 1";
  }
  if (domain < Domain::kPositiveSemidefinite) return nullptr;
  if (shape.rows != shape.columns || !runtime::IsPositiveSemidefinite(shape.rows, entries.data()))
    return "symmetric, with no negative eigenvalue";
  std::vector<double> inverse(entries.size());
  return domain == Domain::kPositiveDefinite &&
                 std::isnan(runtime::HostAlgebra().invert(shape.rows, entries.data(), inverse.data()))
             ? "positive definite"
             : nullptr;
}

/// For a variable that is computed from data, the elements that its guards leave out. Otherwise empty.
std::vector<bool> FindGaps(BoundData& data, int variable) {
  if (data.graph.variables[variable].source != ir::Variable::Source::kDerived) return {};
  std::vector<bool> gaps(data.LayoutOf(variable).count, true);
  for (const Statement& statement : data.graph.statements) {
    if (statement.defines && statement.target.Id() == variable)
      data.Walk(statement.context, statement.where, [&] { gaps[data.Position(statement.target)] = false; });
  }
  return gaps;
}

}  // namespace

void FindShape(BoundData& data, const Statement& statement) {
  if (statement.target.IsScalar() &&
      !(statement.defines && data.graph.variables[statement.target.Id()].source == ir::Variable::Source::kDerived))
    return;
  if (ShapeFinder finder(data, statement); finder.Matters()) finder.Run(/*final=*/false);
}

void CheckShapes(BoundData& data) {
  for (const bool final : {false, true}) {
    for (const auto* statements : {&data.graph.statements, &data.graph.initials}) {
      for (const Statement& statement : *statements) {
        if (ShapeFinder finder(data, statement); finder.Matters()) finder.Run(final);
      }
    }
  }
}

void CheckDomains(BoundData& data, const std::vector<ir::DomainCheck>& checks) {
  for (const auto& [variable, domain, noun, statement] : checks) {
    const Data& values = data.DataOf(variable);
    if ((domain == Domain::kVector || domain == Domain::kMatrix) && std::isfinite(values.high - values.low)) continue;
    const Shape shape = data.shapes[variable];
    const std::size_t size = static_cast<std::size_t>(shape.rows) * shape.columns;
    const std::vector<bool> gaps = FindGaps(data, variable);
    for (std::size_t i = 0; (i + 1) * size <= values.reals.size() && size > 0; ++i) {
      const char* fault = (values.masked && values.present[i] == 0) || (i < gaps.size() && gaps[i])
                              ? nullptr
                              : Fault(domain, std::span(values.reals).subspan(i * size, size), shape);
      if (fault == nullptr) continue;
      const std::string element =
          data.graph.variables[variable].dimensions.empty() ? "" : fmt::format("value {} of ", i);
      throw ValueError(
          data.graph.statements[statement].where,
          fmt::format("{} must be {}, but {}{} is not", noun, fault, element, data.graph.Describe(variable)),
          "correct that value");
    }
  }
}

}  // namespace modelc::detail
