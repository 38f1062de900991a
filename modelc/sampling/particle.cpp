#include "modelc/sampling/particle.hpp"

#include <utility>

namespace modelc::sampling {
namespace {

bool IsLeaf(const Value& value) { return value.Is(Tag::kLazy) || value.Is(Tag::kLanes); }
bool IsPlain(const Value& value) { return value.IsCompound() ? value.Shared().is_plain : !IsLeaf(value); }

/// Replaces each value that is delayed or has lanes by any that `change` gives. Returns how many values the next search
/// will see, which skips the data.
template <typename Change>
std::size_t ChangeLeaves(Value& value, const Change& change) {
  if (IsLeaf(value)) change(value);
  std::size_t seen = 1;
  if (IsPlain(value) || !value.IsCompound()) return seen;
  bool is_plain = true;
  for (std::size_t i = 0; i < value.Parts().size(); ++i) {
    Value part = value[i];
    seen += ChangeLeaves(part, change);
    is_plain &= IsPlain(part);
    if (part.object != value[i].object || part.origin != value[i].origin) value.Own(nullptr).parts[i] = std::move(part);
  }
  value.Shared().is_plain = is_plain;
  return is_plain ? 1 : seen;
}

}  // namespace

void Particle::Tidy(Ancestry* lanes) {
  constexpr std::size_t kLeastGrowth = 16;
  const std::size_t growth = delayed.Size() + (lanes != nullptr ? lanes->Remembered() : 0);
  if (growth < std::max(tidy_at, kLeastGrowth)) return;
  std::vector<bool> named(delayed.Size());
  std::size_t seen = 0;
  for (Value& value : stack) {
    seen += ChangeLeaves(value, [&](const Value& leaf) {
      if (leaf.Is(Tag::kLazy)) named[leaf.origin] = true;
    });
  }
  const std::vector<int> ids = delayed.Keep(std::move(named));
  for (Value& value : stack) {
    ChangeLeaves(value, [&](Value& leaf) {
      if (!leaf.Is(Tag::kLazy) || std::cmp_equal(ids[leaf.origin], leaf.origin)) return;
      Affine affine = Affine::Of(leaf);
      affine.node = ids[affine.node];
      leaf = affine.ToValue();
    });
  }
  if (lanes != nullptr) {
    ChangeNumbers([](const Number& number) {
      number.Data();  // It brings the lanes up to date.
      return number;
    });
    lanes->Forget();
  }
  tidy_at = 2 * static_cast<std::size_t>(delayed.Size()) + seen / 4 + kLeastGrowth;
}

void Particle::ChangeNumbers(const std::function<Number(const Number&)>& change) {
  const auto change_all = [&](auto&... numbers) { ((numbers = numbers.IsShared() ? numbers : change(numbers)), ...); };
  for (Value& value : stack) {
    ChangeLeaves(value, [&](Value& leaf) {
      if (leaf.Is(Tag::kLanes)) {
        leaf = change(Number(leaf)).ToValue(static_cast<csoft::Kind>(leaf.origin));
      } else if (leaf.object) {
        Affine affine = Affine::Of(leaf);
        change_all(affine.scale, affine.offset);
        leaf = affine.ToValue();
      }
    });
  }
  for (int id = 0; id < delayed.Size(); ++id) {
    auto& [link, mean, spread] = delayed.Edit(id).scalar;
    change_all(link.slope, link.offset, link.noise, mean, spread);
  }
}

}  // namespace modelc::sampling
