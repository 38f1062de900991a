#include "modelc/sampling/lazy.hpp"

#include <cmath>

#include "modelc/csoft/faults.hpp"

namespace modelc::sampling {
namespace {

using Family = DelayedNode::Family;

Affine Times(Affine a, const Number& factor) {
  a.scale = a.scale * factor;
  if (!a.offset.Is(0)) a.offset = a.offset * factor;
  return a;
}

bool HoldsLazy(const Value& value) {
  return value.Is(Tag::kLazy) || (value.IsCompound() && std::ranges::any_of(value.Parts(), HoldsLazy));
}

Value ListLike(const Value& list, const std::function<Value(std::size_t)>& entry) {
  std::vector<Value> entries;
  entries.reserve(list.Parts().size());
  for (std::size_t i = 0; i < list.Parts().size(); ++i) entries.push_back(entry(i));
  return Value::Make(Tag::kItems, std::move(entries));
}

}  // namespace

// A plain multiple of a node needs no memory of its own.
Value Affine::ToValue() const {
  if (node == kNoNode || scale.Is(0)) return offset.ToValue();
  const bool plain = scale.IsShared() && offset.Is(0) && !reciprocal && entries.empty();
  return {Tag::kLazy,
          static_cast<csoft::Origin>(node),
          {.real = scale[0]},
          plain ? nullptr : std::make_shared<Affine>(*this)};
}

Affine Affine::Of(const Value& lazy) {
  return lazy.object ? *static_cast<const Affine*>(lazy.object.get())
                     : Affine{static_cast<int>(lazy.origin), lazy.real};
}

Affine Lazy::Read(const Value& real) {
  if (real.Is(Tag::kNothing)) csoft::ThrowUninitialised(around_.where);
  if (!real.Is(Tag::kLazy)) return {.offset = Number(real)};
  Affine affine = Affine::Of(real);
  if (graph_[affine.node].state < DelayedNode::State::kRealised) return affine;
  return {.offset = Force(affine)};
}

Number Lazy::Force(const Affine& real) {
  if (real.node == kNoNode) return real.offset;
  graph_.Realise(real.node, around_);
  const DelayedNode& node = graph_[real.node];
  Number x = real.entries.empty() ? node.scalar.mean : 0;
  for (const auto& [entry, weight] : real.entries) x = x + weight * node.vector->mean[entry];
  return real.offset + (real.reciprocal ? real.scale / x : real.scale * x);
}

void Lazy::Force(Value& value) {
  if (value.Is(Tag::kLazy)) {
    value = Force(Read(value)).ToValue();
  } else if (value.IsCompound() && HoldsLazy(value)) {
    for (Value& part : value.Own(nullptr).parts) Force(part);
  }
}

Affine Lazy::Add(Affine a, Affine b) {
  if (a.node < b.node) std::swap(a, b);
  if (b.node != kNoNode && (a.node != b.node || a.reciprocal != b.reciprocal)) {
    // Its value is found by dividing by its scale.
    const bool absorbs = a.node != b.node && IsWithin(a.scale * a.scale, 0);
    const std::optional<int> sum = absorbs ? graph_.Absorb(b.node, b.scale, a.node, a.scale) : std::nullopt;
    if (sum) return {*sum, 1, a.offset + b.offset};
    b = {.offset = Force(b)};  // The newer draw is the likelier to be observed next.
    a = Read(a.ToValue());
  }
  a.offset = a.offset + b.offset;
  if (b.entries.empty()) {
    a.scale = a.scale + b.scale;
    return a;
  }
  for (const auto& [entry, weight] : b.entries) {
    const auto found = std::ranges::find(a.entries, entry, &std::pair<int, double>::first);
    (found != a.entries.end() ? found->second : a.entries.emplace_back(entry, 0).second) +=
        weight * (b.scale / a.scale).Shared();
  }
  return a;
}

Value Lazy::Operate(char symbol, const Value& a, const Value& b) {
  Affine right = Read(b);
  Affine left = Read(a);
  if (symbol == '+' || symbol == '-')
    return Add(std::move(left), Times(std::move(right), symbol == '+' ? 1 : -1)).ToValue();
  if (symbol == '/' && left.node == kNoNode && right.Scales(graph_, Family::kGamma, right.reciprocal))
    return Affine{right.node, left.offset / right.scale, 0, !right.reciprocal}.ToValue();
  const bool keeps_right = symbol == '*' && left.node < right.node;
  const Number known = Force(keeps_right ? left : right);
  Affine other = Read(keeps_right ? b : a);
  if (other.node != kNoNode) {
    const Number factor = symbol == '*' ? known : 1 / known;
    if (IsWithin(factor, -kernel::kInfinity)) return Times(std::move(other), factor).ToValue();
  }
  return (symbol == '*' ? Force(other) * known : Force(other) / known).ToValue();
}

void Lazy::RequireAlike(const Value& a, const Value& b) const {
  if (a.Parts().size() != b.Parts().size())
    csoft::ThrowSizesDiffer(std::ssize(a.Parts()), std::ssize(b.Parts()), around_.where);
}

Value Lazy::InnerProduct(const Value& a, const Value& b) {
  RequireAlike(a, b);
  Value total = Value::Real(0);
  for (std::size_t i = 0; i < a.Parts().size(); ++i) total = Operate('+', total, Operate('*', a[i], b[i]));
  return total;
}

std::optional<Value> Lazy::Call(std::string_view name, std::span<const Value> arguments) {
  if (arguments.size() != 2) return std::nullopt;
  const Value& a = arguments[0];
  const Value& b = arguments[1];
  if (name == "InnerProduct") return InnerProduct(a, b);
  if (name == "MatrixTimesVector") return ListLike(a, [&](std::size_t i) { return InnerProduct(a[i], b); });
  if (name == "VectorTimesScalar") return ListLike(a, [&](std::size_t i) { return Operate('*', a[i], b); });
  if (name == "MatrixTimesScalar")
    return ListLike(a, [&](std::size_t i) { return *Call("VectorTimesScalar", std::array{a[i], b}); });
  if (name != "VectorPlus") return std::nullopt;
  RequireAlike(a, b);
  return ListLike(a, [&](std::size_t i) { return Operate('+', a[i], b[i]); });
}

}  // namespace modelc::sampling
