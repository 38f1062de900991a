#include "modelc/sampling/conjugates.hpp"

#include <cmath>
#include <numeric>

#include "modelc/operators/binomial.hpp"
#include "modelc/operators/negative_binomial.hpp"
#include "modelc/runtime/distributions/internal/checks.hpp"
#include "modelc/sampling/lanes.hpp"
#include "modelc/sampling/plain_draws.hpp"

namespace modelc::sampling {
namespace {

using Family = DelayedNode::Family;
using kernel::LogRising;

DelayedNode Root(Family family, const Number& first, const Number& second) {
  return {.family = family, .state = DelayedNode::State::kMarginal, .scalar = {{}, first, second}};
}

std::shared_ptr<const Belief<Vector, Matrix>> Counts(Vector counts) {
  return std::make_shared<const Belief<Vector, Matrix>>(Belief<Vector, Matrix>{{}, std::move(counts), {}});
}

}  // namespace

DelayedNode Conjugates::VectorChild(std::span<const Value> mean, Matrix covariance) {
  int parent = kNoNode;
  for (const Value& entry : mean) {
    const int node = lazy_.Read(entry).node;
    if (node != kNoNode && graph_[node].family == Family::kVectorGaussian) parent = std::max(parent, node);
  }
  for (const Value& entry : mean) {
    if (const Affine affine = lazy_.Read(entry); affine.node != parent) lazy_.Force(affine);
  }
  if (parent != kNoNode && graph_.IsRealised(parent)) parent = kNoNode;
  const int size = static_cast<int>(mean.size());
  const VectorGaussian checked(Vector::Zero(size), std::move(covariance), around_.where);
  VectorLink link{Matrix(size, parent == kNoNode ? 0 : graph_[parent].vector->link.offset.Size()), Vector::Zero(size),
                  checked.Covariance()};
  for (int row = 0; row < size; ++row) {
    const Affine affine = lazy_.Read(mean[row]);
    link.offset[row] = affine.offset.Shared();
    for (const auto& [entry, weight] : affine.entries) link.slope(row, entry) = affine.scale.Shared() * weight;
  }
  return graph_.Child(parent, std::move(link));
}

std::optional<DelayedNode> Conjugates::GaussianChild(std::string_view name, std::span<const Value> parameters) {
  const bool by_precision = name.ends_with("Precision");
  if (name.starts_with("VectorGaussian")) {
    Value spread = parameters[1];
    lazy_.Force(spread);
    const Matrix matrix = ToMatrix(spread, around_.where);
    return VectorChild(parameters[0].Parts(), by_precision ? matrix.Inverse(around_.where) : matrix);
  }
  if (!name.starts_with("Gaussian")) return std::nullopt;
  // The commonest case: a known variance, and a mean that is a plain multiple of a plain Gaussian.
  if (const Value& mean = parameters[0]; !by_precision && mean.Is(Tag::kLazy) && !mean.object &&
                                         parameters[1].Is(Tag::kReal) && kernel::IsAboveZero(parameters[1].real)) {
    const DelayedNode& parent = graph_[static_cast<int>(mean.origin)];
    if (parent.family == Family::kGaussian && parent.state < DelayedNode::State::kRealised &&
        parent.precision == kNoNode)
      return DelayedNode{.parent = static_cast<int>(mean.origin), .scalar = {{mean.real, 0, parameters[1].real}, 0, 0}};
  }
  const Value spread = by_precision ? lazy_.Operate('/', Value::Real(1), parameters[1]) : parameters[1];
  Affine mean = lazy_.Read(parameters[0]);
  const Family family = mean.node == kNoNode ? Family::kGaussian : graph_[mean.node].family;
  if (family > Family::kVectorGaussian) mean = {.offset = lazy_.Force(mean)};

  // A variance can stay a multiple of a Gamma's reciprocal only if the mean's is one too.
  Affine variance = lazy_.Read(spread);
  const int inherited = mean.node == kNoNode ? variance.node : graph_[mean.node].precision;
  if (!variance.Scales(graph_, Family::kGamma, /*inverted=*/true) || variance.node != inherited) {
    variance = {.offset = lazy_.Force(variance)};
    if (mean.node != kNoNode && inherited != kNoNode) graph_.Realise(inherited, around_);
    mean = lazy_.Read(parameters[0]);
  }
  const Number noise = variance.node == kNoNode ? variance.offset : variance.scale;
  if (!IsWithin(noise, 0) || !IsWithin(mean.offset, -dist::kInfinity)) return std::nullopt;
  if (mean.node != kNoNode && family == Family::kVectorGaussian)
    return VectorChild(parameters.first(1), Matrix::Identity(1, noise.Shared()));
  return graph_.Child(mean.node, {mean.scale, mean.offset, noise}, variance.node);
}

Value Conjugates::EntriesOf(DelayedNode&& node, int size, const void* site) {
  node.site = site;
  const int id = graph_.Add(std::move(node));
  if (size == 0) return {Tag::kLazy, static_cast<csoft::Origin>(id), {.real = 1}};
  std::vector<Value> entries;
  entries.reserve(size);
  for (int i = 0; i < size; ++i) entries.push_back(Affine{id, 1, 0, false, {{i, 1}}}.ToValue());
  return Value::Make(Tag::kItems, std::move(entries));
}

std::optional<Value> Conjugates::DrawRoot(std::string_view name, std::span<const Value> parameters, const void* site) {
  const Location where = around_.where;
  const auto x = [&](std::size_t i) { return lazy_.Force(lazy_.Read(parameters[i])); };
  if (name.starts_with("Dirichlet")) {
    Value counts = parameters[0];
    lazy_.Force(counts);
    const Dirichlet prior = name == "Dirichlet"
                                ? Dirichlet(ToVector(counts), where)
                                : Dirichlet::Symmetric(static_cast<int>(x(0).Shared()), x(1).Shared(), where);
    DelayedNode node = Root(Family::kDirichlet, 0, 0);
    node.vector = Counts(prior.Counts());
    return EntriesOf(std::move(node), prior.Counts().Size(), site);
  }
  const bool inverse = name.starts_with("GammaPower") && x(2).Is(-1);
  if (name != "Beta" && name != "Gamma::FromShapeAndRate" && name != "Gamma::FromShapeAndScale" && !inverse)
    return std::nullopt;
  const Number first = x(0);
  const Number second = name.ends_with("Scale") ? 1 / x(1) : x(1);
  if (!IsWithin(first, 0) || !IsWithin(second, 0)) return std::nullopt;
  const Value drawn = EntriesOf(Root(name == "Beta" ? Family::kBeta : Family::kGamma, first, second), 0, site);
  return inverse ? lazy_.Operate('/', Value::Real(1), drawn) : drawn;
}

std::optional<Affine> Conjugates::PriorOf(std::string_view name, std::span<const Value> parameters) {
  const Value& last = parameters.back();
  if (name == "Discrete" || name == "Multinomial") {
    if (last.Parts().empty()) return std::nullopt;
    Affine first = lazy_.Read(last[0]);
    if (!first.Scales(graph_, Family::kDirichlet) || graph_[first.node].vector->mean.Size() != std::ssize(last.Parts()))
      return std::nullopt;
    for (int i = 0; i < std::ssize(last.Parts()); ++i) {
      const Affine entry = lazy_.Read(last[i]);
      if (entry.node != first.node || !entry.scale.Is(1) || !entry.offset.Is(0) || entry.entries.size() != 1 ||
          entry.entries[0] != std::pair(i, 1.0))
        return std::nullopt;
    }
    return first;
  }
  if (!last.Is(Tag::kLazy)) return std::nullopt;
  Affine prior = lazy_.Read(last);
  const bool counts =
      (name == "Bernoulli" || name == "Binomial") && prior.Scales(graph_, Family::kBeta) && prior.scale.Is(1);
  const bool rates = (name == "Poisson" || name == "Exponential") && prior.Scales(graph_, Family::kGamma);
  return counts || rates ? std::optional(std::move(prior)) : std::nullopt;
}

double Conjugates::UpdateDirichlet(std::string_view name, double trials, int id, const Value& value) {
  Vector counts = graph_[id].vector->mean;
  double log_density = -LogRising(std::reduce(counts.begin(), counts.end()), trials);
  if (name == "Discrete") {
    if (value.integer < 0 || value.integer >= counts.Size()) return -dist::kInfinity;
    log_density += std::log(counts[static_cast<int>(value.integer)]++);
  } else {
    // The ways of ordering the counts, as the multinomial itself counts them.
    const Vector seen = ToVector(value);
    const Multinomial even(static_cast<int>(trials), Vector::Constant(counts.Size(), 1.0 / counts.Size()),
                           around_.where);
    log_density += even.LogDensity(seen, around_.where) + trials * std::log(counts.Size());
    if (std::isinf(log_density)) return log_density;
    for (int i = 0; i < counts.Size(); ++i)
      log_density += LogRising(std::exchange(counts[i], counts[i] + seen[i]), seen[i]);
  }
  graph_.Edit(id).vector = Counts(std::move(counts));
  return log_density;
}

std::function<Number()> Conjugates::Update(std::string_view name, std::span<const Value> parameters,
                                           const Affine& prior, const Value& value) {
  const Number trials = parameters.size() == 2 ? Number(parameters[0]) : 1;
  const Family family = graph_[prior.node].family;
  if (family == Family::kDirichlet)
    return [log_density = UpdateDirichlet(name, trials.Shared(), prior.node, value)] { return Number(log_density); };
  const Number x = lazy_.Read(value).offset;
  constexpr double kBelowZero = -std::numeric_limits<double>::denorm_min();
  if (!IsWithin(x, kBelowZero) || (family == Family::kBeta && !IsWithin(trials - x, -1))) {
    if (!x.IsShared() || !trials.IsShared()) throw Diverges{};
    dist::RequireNumber(x.Shared(), around_.where);
    return [] { return Number(-dist::kInfinity); };
  }
  Belief<Number, Number>& belief = graph_.Edit(prior.node).scalar;
  const Number a = belief.mean;
  const Number b = belief.spread;
  const Number& scale = prior.scale;
  if (family == Family::kBeta) {
    belief = {{}, a + x, b + trials - x};
    const auto beta_binomial = [](auto ones, auto zeros, auto p, auto q) {
      return operators::BinomialDensity::LogWays(ones, zeros) + LogRising(p, ones) + LogRising(q, zeros) -
             LogRising(p + q, ones + zeros);
    };
    return [=] { return Map<false>(beta_binomial, x, trials - x, a, b); };
  }
  if (name == "Poisson") {
    belief = {{}, a + x, b + scale};
    return [=] {
      return Map<false>([](auto... each) { return operators::NegativeBinomialDensity::LogDensity(each...); }, x,
                        scale * a / b, a);
    };
  }
  belief = {{}, a + 1, b + scale * x};
  return [=] {
    return Map<false>([](auto time, auto shape,
                         auto rate) { return kernel::Log(shape * rate) - (shape + 1) * kernel::Log1p(rate * time); },
                      x, a, scale / b);
  };
}

std::optional<Value> Conjugates::Draw(const csoft::Distribution& form, std::span<const Value> parameters,
                                      const void* site) {
  if (std::optional<DelayedNode> child = GaussianChild(form.name, parameters)) {
    const int size = child->vector ? child->vector->link.offset.Size() : 0;
    Value drawn = EntriesOf(std::move(*child), size, site);
    if (form.kind == csoft::Kind::kReal && size > 0) return drawn[0];
    return drawn;
  }
  const std::optional<Affine> prior = PriorOf(form.name, parameters);
  if (!prior) return DrawRoot(form.name, parameters, site);

  const DelayedNode before = graph_[prior->node];
  std::optional<Value> drawn;
  if (around_.lanes != nullptr && form.name == "Poisson")
    drawn = DrawSmallCounts(*around_.lanes, before.scalar.mean, before.scalar.spread / prior->scale, around_.rng);
  if (!drawn) {
    // A draw given a value of the prior that is then forgotten is a draw from the predictive distribution.
    const DelayedGraph::Surroundings quiet{around_.rng, around_.where, around_.lanes};
    std::vector<Value> known(parameters.begin(), parameters.end());
    Lazy(graph_, quiet).Force(known.back());
    graph_.Edit(prior->node) = before;
    drawn = DrawPlainly(around_.lanes, form, known, around_.rng, around_.where);
  }
  Update(form.name, parameters, *prior, *drawn);
  if (around_.active != nullptr && !around_.active->IsShared()) {
    Belief<Number, Number>& belief = graph_.Edit(prior->node).scalar;
    belief = {{},
              Choose(*around_.active, belief.mean, before.scalar.mean),
              Choose(*around_.active, belief.spread, before.scalar.spread)};
  }
  return drawn;
}

std::optional<Number> Conjugates::Observe(const csoft::Distribution& form, std::span<const Value> parameters,
                                          const Value& value) {
  // The density is symmetric in the value and the mean.
  if (value.Is(Tag::kLazy) && form.name.starts_with("Gaussian") && !parameters[0].Is(Tag::kLazy))
    return Observe(form, std::array{value, parameters[1]}, parameters[0]);
  Value known = value;
  lazy_.Force(known);
  if (const std::optional<DelayedNode> child = GaussianChild(form.name, parameters)) {
    if (form.kind == csoft::Kind::kVector) return graph_.Observe(*child, ToVector(known), around_);
    const Number x = lazy_.Read(known).offset;
    if (!IsWithin(x, -dist::kInfinity)) return std::nullopt;
    return child->vector ? graph_.Observe(*child, Vector{x.Shared()}, around_) : graph_.Observe(*child, x, around_);
  }
  const std::optional<Affine> prior = PriorOf(form.name, parameters);
  return prior ? std::optional(Update(form.name, parameters, *prior, known)()) : std::nullopt;
}

}  // namespace modelc::sampling
