#include "modelc/sampling/number.hpp"

#include <numbers>

namespace modelc::sampling {
namespace {

constexpr std::size_t kPadding = 2 * Number::kWidth;

/// Box and Muller's method, which turns two packs of uniforms into two of normals with no branch.
Number DrawNormals(Ancestry& ancestry, Rng& rng) {
  // Taylor's series in x^2 for cos(x) and sin(x) / x, exact to rounding for |x| <= pi / 2.
  static constexpr auto kSeries = [] {
    struct {
      double cosine[11];
      double sine[11];
    } series{};
    double term = 1;
    for (int i = 0; i < 11; ++i) {
      series.cosine[i] = term;
      series.sine[i] = term /= 2 * i + 1;
      term /= -(2 * i + 2);
    }
    return series;
  }();
  Number normals(ancestry);
  const std::span<double> lanes(normals.Data(), (ancestry.Lanes() + kPadding - 1) / kPadding * kPadding);
  for (double& lane : lanes) lane = rng.Uniform();
  runtime::WithWidest([&] {
    for (std::size_t i = 0; i < lanes.size(); i += kPadding) {
      Number::Pack pair[2];
      __builtin_memcpy(&pair, &lanes[i], sizeof(pair));
      const Number::Pack radius = kernel::Sqrt(-2 * kernel::Log(pair[0]));
      const Number::Pack half = (pair[1] - 0.5) * std::numbers::pi;
      const Number::Pack cosine = kernel::Polynomial(kSeries.cosine, half * half);
      const Number::Pack sine = half * kernel::Polynomial(kSeries.sine, half * half);
      pair[0] = radius * (cosine - sine) * (cosine + sine);
      pair[1] = radius * 2 * sine * cosine;
      __builtin_memcpy(&lanes[i], &pair, sizeof(pair));
    }
  });
  return normals;
}

}  // namespace

void Ancestry::Resample(std::vector<std::uint32_t> ancestors) {
  steps_.push_back(std::move(ancestors));
  back_.clear();
}

const std::vector<std::uint32_t>& Ancestry::In(std::size_t generation) {
  const std::size_t ago = Generation() - generation;
  while (back_.size() + 1 < ago) {
    std::vector<std::uint32_t> further = back_.empty() ? steps_.back() : back_.back();
    for (std::uint32_t& ancestor : further) ancestor = steps_[steps_.size() - back_.size() - 2][ancestor];
    back_.push_back(std::move(further));
  }
  return ago == 1 ? steps_.back() : back_[ago - 2];
}

std::shared_ptr<Column> Ancestry::NewColumn() {
  for (const std::shared_ptr<Column>& column : columns_) {
    if (column.use_count() != 1) continue;
    column->generation = Generation();
    std::fill_n(column->values.data() + lanes_, kPadding, 1);
    return column;
  }
  return columns_.at(replaced_++ % columns_.size()) =
             std::make_shared<Column>(Column{decltype(Column::values)(lanes_ + kPadding, 1), this, Generation()});
}

Number::Number(Ancestry& ancestry) : column_(ancestry.NewColumn()) {}

Number::Number(const Value& value) {
  if (value.Is(Tag::kLanes)) {
    column_ = std::static_pointer_cast<Column>(value.object);
  } else {
    value_ = value.AsDouble();
  }
}

Value Number::ToValue(csoft::Kind kind) const {
  return IsShared() ? Value::Number(kind, value_, 0)
                    : Value{Tag::kLanes, static_cast<csoft::Origin>(kind), {}, column_};
}

Number Number::In(Ancestry& ancestry) const {
  Number copy(ancestry);
  std::copy_n(Data(), ancestry.Lanes(), copy.Data());
  return copy;
}

double Number::Shared() const {
  if (column_) throw Diverges{};
  return value_;
}

double* Number::Data() const {
  if (!column_) return nullptr;
  Ancestry& ancestry = *column_->ancestry;
  if (column_->generation != ancestry.Generation()) {
    const std::shared_ptr<Column> moved = ancestry.NewColumn();
    const double* const from = column_->values.data();
    std::ranges::transform(ancestry.In(column_->generation), moved->values.data(),
                           [&](std::uint32_t lane) { return from[lane]; });
    std::swap(*column_, *moved);
  }
  return column_->values.data();
}

Number DrawUniform(Ancestry* ancestry, Rng& rng) {
  return DrawEach(ancestry, [&](std::size_t /*lane*/) { return rng.Uniform(); });
}

Number DrawCoarseUniform(Ancestry& ancestry, Rng& rng) {
  Number levels(ancestry);
  double* const out = levels.Data();
  for (std::size_t lane = 0; lane < ancestry.Lanes(); lane += 2) {
    const std::uint64_t bits = rng();
    out[lane] = static_cast<std::uint32_t>(bits) * 0x1p-32;
    out[lane + 1] = static_cast<std::uint32_t>(bits >> 32U) * 0x1p-32;
  }
  return levels;
}

Number DrawGaussian(Ancestry* ancestry, const Number& mean, const Number& variance, Rng& rng) {
  const Number normal = ancestry != nullptr ? DrawNormals(*ancestry, rng) : rng.Normal();
  return Map([](auto centre, auto scale, auto z) { return centre + scale * z; }, mean,
             Map([](auto x) { return kernel::Sqrt(x); }, variance), normal);
}

bool IsWithin(const Number& number, double low, double high) {
  if (number.IsShared()) return low < number[0] && number[0] < high;
  const std::span<const double> lanes(number.Data(), number.Family()->Lanes());
  std::size_t inside = 0;
  runtime::WithWidest([&] {
    for (const double lane : lanes)
      inside += static_cast<std::size_t>(low < lane) & static_cast<std::size_t>(lane < high);
  });
  return inside == lanes.size();
}

Number Choose(const Number& condition, const Number& then, const Number& otherwise) {
  return Map([]<typename T>(T holds, T a, T b) { return kernel::Select<T>(holds != 0, a, b); }, condition, then,
             otherwise);
}

Number operator+(const Number& a, const Number& b) {
  if (a.Is(0) || b.Is(0)) return a.Is(0) ? b : a;
  return Map([](auto x, auto y) { return x + y; }, a, b);
}
Number operator-(const Number& a, const Number& b) {
  return b.Is(0) ? a : Map([](auto x, auto y) { return x - y; }, a, b);
}
Number operator*(const Number& a, const Number& b) {
  if (a.Is(1) || b.Is(1)) return a.Is(1) ? b : a;
  return Map([](auto x, auto y) { return x * y; }, a, b);
}
Number operator/(const Number& a, const Number& b) {
  return b.Is(1) ? a : Map([](auto x, auto y) { return x / y; }, a, b);
}

}  // namespace modelc::sampling
