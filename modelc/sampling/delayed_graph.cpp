#include "modelc/sampling/delayed_graph.hpp"

#include <boost/container/small_vector.hpp>
#include <cmath>
#include <ranges>

#include "modelc/operators/gaussian.hpp"
#include "modelc/operators/student_t.hpp"
#include "modelc/runtime/distributions/internal/linear_algebra.hpp"

namespace modelc::sampling {
namespace {

using Family = DelayedNode::Family;
using State = DelayedNode::State;
using VectorBelief = Belief<Vector, Matrix>;

// One algebra for numbers and for matrices.
using dist::Product;
using dist::Transposed;
template <typename T>
concept Real = !std::is_class_v<T>;
template <Real T>
T Product(T a, T b) {
  return a * b;
}
template <Real T>
T Transposed(T a) {
  return a;
}
template <Real T>
T Plus(T a, T b, double scale = 1) {
  return a + scale * b;
}
Vector Plus(Vector a, const Vector& b, double scale = 1) {
  for (int i = 0; i < a.Size(); ++i) a[i] += scale * b[i];
  return a;
}
Matrix Plus(Matrix a, const Matrix& b, double scale = 1) {
  for (int i = 0; i < a.Rows() * a.Columns(); ++i) a.Data()[i] += scale * b.Data()[i];
  return a;
}
template <Real T>
T IdentityLike(T /*square*/) {
  return kernel::Splat<T>(1);
}
Matrix IdentityLike(const Matrix& square) { return Matrix::Identity(square.Rows()); }

template <typename Square>
Square Sandwich(const Square& outer, const Square& inner) {
  return Product(Product(outer, inner), Transposed(outer));
}

template <typename Point, typename Square>
void Predict(const Belief<Point, Square>* parent, bool realised, Belief<Point, Square>& child) {
  const Link<Point, Square>& link = child.link;
  child.mean = parent != nullptr ? Plus(Product(link.slope, parent->mean), link.offset) : link.offset;
  child.spread = parent != nullptr && !realised ? Plus(Sandwich(link.slope, parent->spread), link.noise) : link.noise;
}

/// Kalman's update, in Joseph's form, which keeps the spread positive under rounding.
template <typename Point, typename Square>
void Condition(Belief<Point, Square>& parent, const Link<Point, Square>& link, const Point& value, const auto& invert) {
  Belief<Point, Square> prior{link, {}, {}};
  Predict(&parent, /*realised=*/false, prior);
  const Square gain = Product(Product(parent.spread, Transposed(link.slope)), invert(prior.spread));
  parent.mean = Plus(parent.mean, Product(gain, Plus(value, prior.mean, -1)));
  const Square rest = Plus(IdentityLike(parent.spread), Product(gain, link.slope), -1);
  parent.spread = Plus(Sandwich(rest, parent.spread), Sandwich(gain, link.noise));
}

/// Applies `change(parent, link, value)` to each lane of a parent's belief. Returns the result's mean and spread.
template <typename Change>
std::pair<Number, Number> ChangeLanes(const Belief<Number, Number>& parent, const ScalarLink& link, const Number& value,
                                      const Change& change) {
  const auto changed = [&]<typename T>(T mean, T spread, T slope, T offset, T noise, T x) {
    return change(Belief<T, T>{{}, mean, spread}, Link<T, T>{slope, offset, noise}, x);
  };
  // A spread depends on no mean, so it may well stay one number for all particles.
  return {Map([&](auto... each) { return changed(each...).mean; }, parent.mean, parent.spread, link.slope, link.offset,
              link.noise, value),
          Map([&](auto spread, auto slope,
                  auto noise) { return changed(spread, spread, slope, slope, noise, noise).spread; },
              parent.spread, link.slope, link.noise)};
}

Matrix Symmetric(const Matrix& square) { return dist::Scaled(Plus(square, Transposed(square)), 0.5); }

}  // namespace

int DelayedGraph::Add(DelayedNode&& node) {
  if (size_ % kChunk == 0) chunks_.push_back(std::make_shared<std::array<DelayedNode, kChunk>>());
  if (node.parent != kNoNode && !(*this)[node.parent].is_parent) Edit(node.parent).is_parent = true;
  Edit(size_) = std::move(node);
  return size_++;
}

DelayedNode& DelayedGraph::Edit(int id) {
  if (edited_ != nullptr) edited_->emplace_back(id, (*this)[id]);
  std::shared_ptr<std::array<DelayedNode, kChunk>>& chunk = chunks_[id / kChunk];
  if (chunk.use_count() > 1) chunk = std::make_shared<std::array<DelayedNode, kChunk>>(*chunk);
  return (*chunk)[id % kChunk];
}

// An error ends the particle, so there is then nothing to take back.
void DelayedGraph::Attempt(const std::function<void()>& work) {
  std::vector<std::pair<int, DelayedNode>> edited;
  {
    const csoft::Scoped noting(edited_, &edited);
    work();
  }
  for (auto& [id, node] : edited | std::views::reverse) Edit(id) = std::move(node);
}

DelayedNode DelayedGraph::Child(int parent, ScalarLink link, int precision) {
  const int inherited = parent != kNoNode ? (*this)[parent].precision : precision;
  if (inherited != precision) link.noise = link.noise * (*this)[inherited].scalar.mean;
  return {.parent = parent, .precision = inherited, .scalar = {std::move(link), 0, 0}};
}

DelayedNode DelayedGraph::Child(int parent, VectorLink link) {
  return {.family = Family::kVectorGaussian,
          .parent = parent,
          .vector = std::make_shared<const VectorBelief>(VectorBelief{std::move(link), {}, {}})};
}

std::optional<int> DelayedGraph::Absorb(int parent, const Number& slope, int noise, const Number& scale) {
  const DelayedNode term = (*this)[noise];
  const DelayedNode& first = (*this)[parent];
  if (term.family != Family::kGaussian || term.state != State::kPending || term.parent != kNoNode || term.is_parent ||
      first.family != Family::kGaussian || first.state == State::kAbsorbed || first.precision != term.precision)
    return std::nullopt;
  DelayedNode sum =
      Child(parent, {slope, scale * term.scalar.link.offset, scale * scale * term.scalar.link.noise}, term.precision);
  sum.site = term.site;
  const int id = Add(std::move(sum));
  Edit(noise) = {
      .state = State::kAbsorbed, .parent = parent, .child = id, .site = term.site, .scalar = {{slope, 0, scale}, 0, 0}};
  return id;
}

void DelayedGraph::Marginalise(DelayedNode& node) {
  const DelayedNode* parent = node.parent != kNoNode ? &(*this)[node.parent] : nullptr;
  const bool realised = parent != nullptr && parent->state == State::kRealised;
  node.state = State::kMarginal;
  if (node.family == Family::kGaussian) {
    Belief<Number, Number>& own = node.scalar;
    if (parent == nullptr) {
      own = {own.link, own.link.offset, own.link.noise};
      return;
    }
    // A realised parent has no spread.
    std::tie(own.mean, own.spread) =
        ChangeLanes(parent->scalar, own.link, 0, [](auto prior, auto link, auto /*value*/) {
          decltype(prior) child{link, {}, {}};
          Predict(&prior, /*realised=*/false, child);
          return child;
        });
    return;
  }
  VectorBelief belief = *node.vector;
  Predict(parent != nullptr ? parent->vector.get() : nullptr, realised, belief);
  belief.spread = Symmetric(belief.spread);
  node.vector = std::make_shared<const VectorBelief>(std::move(belief));
}

void DelayedGraph::Graft(int id, const Surroundings& around) {
  if (id == kNoNode || IsRealised(id)) return;
  // Chains are as long as the data, so neither walk recurses.
  boost::container::small_vector<int, 16> path;
  int top = id;
  for (; top != kNoNode && (*this)[top].state == State::kPending; top = (*this)[top].parent) path.push_back(top);
  if (top != kNoNode && !IsRealised(top)) {
    int last = top;
    while ((*this)[last].child != kNoNode) last = (*this)[last].child;
    for (; last != top; last = (*this)[last].parent) SampleLast(last, around);
  }
  for (const int each : path | std::views::reverse) {
    const int parent = (*this)[each].parent;
    if (parent != kNoNode && !IsRealised(parent)) Edit(parent).child = each;
    Marginalise(Edit(each));
  }
}

Number DelayedGraph::Fix(const DelayedNode& node, const Number& value) {
  if (node.parent != kNoNode && !IsRealised(node.parent)) {
    DelayedNode& parent = Edit(node.parent);
    parent.child = kNoNode;
    std::tie(parent.scalar.mean, parent.scalar.spread) =
        ChangeLanes(parent.scalar, node.scalar.link, value, [](auto belief, auto link, auto x) {
          Condition(belief, link, x, [](auto spread) { return 1 / spread; });
          return belief;
        });
  }
  const Number& spread = node.scalar.spread;
  const auto log_density = [](auto... each) { return operators::GaussianDensity::LogDensity(each...); };
  if (node.precision == kNoNode) return Map(log_density, value, node.scalar.mean, spread);
  if (IsRealised(node.precision)) {
    // A precision may have underflowed, and an infinite variance would count as 1 everywhere.
    const auto variance = [](auto own, auto precision) {
      return kernel::Min(own / precision, std::numeric_limits<double>::max());
    };
    return Map(log_density, value, node.scalar.mean, Map(variance, spread, (*this)[node.precision].scalar.mean));
  }
  // Student's t, since the precision is a Gamma.
  Belief<Number, Number>& gamma = Edit(node.precision).scalar;
  const Number gap = value - node.scalar.mean;
  const Number shape = std::exchange(gamma.mean, gamma.mean + 0.5);
  const Number rate = std::exchange(gamma.spread, gamma.spread + gap * gap / (2 * spread));
  return Map<false>(
      [](auto x, auto degrees, auto square) {
        return operators::StudentTDensity::LogDensity(x, degrees, x - x, kernel::Sqrt(square));
      },
      gap, 2 * shape, spread * rate / shape);
}

double DelayedGraph::Fix(const DelayedNode& node, const Vector& value, Location where) {
  const double log_density = VectorGaussian(node.vector->mean, node.vector->spread, where).LogDensity(value, where);
  if (node.parent != kNoNode && !IsRealised(node.parent)) {
    DelayedNode& parent = Edit(node.parent);
    VectorBelief belief = *parent.vector;
    Condition(belief, node.vector->link, value, [&](const Matrix& spread) { return Symmetric(spread).Inverse(where); });
    belief.spread = Symmetric(belief.spread);
    parent.child = kNoNode;
    parent.vector = std::make_shared<const VectorBelief>(std::move(belief));
  }
  return log_density;
}

Number DelayedGraph::Observe(const DelayedNode& child, const Number& value, const Surroundings& around) {
  Graft(child.parent, around);
  DelayedNode marginal = child;
  Marginalise(marginal);
  return Fix(marginal, value);
}

double DelayedGraph::Observe(const DelayedNode& child, const Vector& value, const Surroundings& around) {
  Graft(child.parent, around);
  DelayedNode marginal = child;
  Marginalise(marginal);
  return Fix(marginal, value, around.where);
}

void DelayedGraph::SampleLast(int id, const Surroundings& around) {
  DelayedNode node = (*this)[id];
  if (around.on_sample != nullptr) (*around.on_sample)(node);
  const auto from_prior = [&](const DelayedNode& prior) {
    return DrawEach(around.lanes, [&](std::size_t lane) {
      const double a = prior.scalar.mean[lane];
      const double b = prior.scalar.spread[lane];
      return prior.family == Family::kGamma ? around.rng.Gamma(a, around.where) / b
                                            : Beta(Unchecked(), a, b).Sample(around.rng);
    });
  };
  if (node.family == Family::kGaussian) {
    Number precision = 1;
    if (node.precision != kNoNode)
      precision =
          IsRealised(node.precision) ? (*this)[node.precision].scalar.mean : from_prior((*this)[node.precision]);
    const Number value = DrawGaussian(around.lanes, node.scalar.mean, node.scalar.spread / precision, around.rng);
    if ((node.parent != kNoNode && !IsRealised(node.parent)) || node.precision != kNoNode) Fix(node, value);
    node.scalar = {{}, value, {}};
  } else if (node.family == Family::kGamma || node.family == Family::kBeta) {
    node.scalar = {{}, from_prior(node), {}};
  } else {
    if (around.lanes != nullptr) throw Diverges{};
    const VectorBelief& belief = *node.vector;
    const bool gaussian = node.family == Family::kVectorGaussian;
    Vector value = gaussian ? VectorGaussian(belief.mean, belief.spread, around.where).Sample(around.rng)
                            : Dirichlet(Unchecked(), belief.mean).Sample(around.rng);
    if (node.parent != kNoNode && !IsRealised(node.parent)) Fix(node, value, around.where);
    node.vector = std::make_shared<const VectorBelief>(VectorBelief{{}, std::move(value), {}});
  }
  node.state = State::kRealised;
  Edit(id) = std::move(node);
}

void DelayedGraph::Realise(int id, const Surroundings& around) {
  if (IsRealised(id)) return;
  if ((*this)[id].state == State::kAbsorbed) {
    const DelayedNode noise = (*this)[id];
    Realise(noise.child, around);
    Realise(noise.parent, around);
    DelayedNode& node = Edit(id);
    node.scalar.mean =
        ((*this)[noise.child].scalar.mean - noise.scalar.link.slope * (*this)[noise.parent].scalar.mean) /
        noise.scalar.link.noise;
    node.scalar.spread = 0;
    node.state = State::kRealised;
    return;
  }
  Graft(id, around);
  SampleLast(id, around);
}

}  // namespace modelc::sampling
