#include "modelc/sampling/lanes.hpp"

#include "modelc/csoft/lists.hpp"
#include "modelc/operators/gaussian.hpp"
#include "modelc/sampling/plain_draws.hpp"

namespace modelc::sampling {
namespace {

using csoft::Form;
using csoft::Kind;
using csoft::Scalar;
using kernel::kInfinity;

bool IsNumeric(const Value& value) { return value.IsNumber() || value.Is(Tag::kLanes); }

Kind KindOf(const Value& number) {
  return static_cast<Kind>(number.Is(Tag::kLanes) ? static_cast<int>(number.origin)
                                                  : static_cast<int>(number.tag) - static_cast<int>(Tag::kBool));
}

template <typename Test>
Number Holds(const Test& test, const Number& a, const Number& b) {
  return Map([&]<typename T>(T x, T y) { return kernel::Select<T>(test(x, y), 1, 0); }, a, b);
}

std::optional<Number> OperateOnPacks(const csoft::Node& node, std::span<const Value> parts) {
  const Number a(parts[0]);
  if (node.form == Form::kConvert) {
    const bool exact = node.type == Scalar::kDouble || KindOf(parts[0]) == Kind::kBool ||
                       (KindOf(parts[0]) == Kind::kInt && node.type != Scalar::kBool);
    return exact ? std::optional(a) : std::nullopt;
  }
  const std::string& name = node.text;
  if (name == "!") return 1 - a;
  if (name == "exp") return Map([](auto x) { return kernel::ExpAnywhere(x); }, a);
  if (name == "log") return Map([](auto x) { return kernel::Log(x); }, a);
  if (name == "sqrt") return Map([](auto x) { return kernel::Sqrt(x); }, a);
  if (node.form != Form::kOperator) return std::nullopt;
  if (parts.size() == 1) return name == "-" ? std::optional(-1 * a) : std::nullopt;
  const Number b(parts[1]);
  if (node.parts[0].type == Scalar::kText ||
      (node.parts[0].type == Scalar::kUint64 && !(IsWithin(a, -1) && IsWithin(b, -1))))
    return std::nullopt;
  if (name == "+") return a + b;
  if (name == "-") return a - b;
  if (name == "*") return a * b;
  if (name == "/" && node.type == Scalar::kDouble) return a / b;
  if (name == "<") return Holds(std::less(), a, b);
  if (name == "<=") return Holds(std::less_equal(), a, b);
  if (name == "==") return Holds(std::equal_to(), a, b);
  return std::nullopt;
}

constexpr double kLargestInverted = 20;

/// Counts up until the probabilities so far pass the level, or are too small to add anything. That of k + 1 is
/// (`rate` + `growth` k) / (k + 1) times that of k.
template <typename T>
T CountQuantile(T log_of_zero, T rate, T growth, T level) {
  constexpr double kNegligible = 0x1p-60;
  T term = kernel::Exp(log_of_zero);
  T left = level - term;
  T count{};
  for (int next = 1; kernel::Any(left > 0 && term > kNegligible); ++next) {
    count += kernel::Select<T>(left > 0 && term > kNegligible, 1, 0);
    term *= rate * (1.0 / next);
    rate += growth;
    left -= term;
  }
  return count;
}

/// Whether a result that was computed in doubles is what the type would hold.
bool Suits(const Number& result, Scalar type) {
  constexpr double kBeyondInt = 0x1p31;
  if (type == Scalar::kBool || type == Scalar::kDouble) return true;
  const bool is_signed = type == Scalar::kInt32 || type == Scalar::kInt64;
  return (is_signed || type == Scalar::kUint32 || type == Scalar::kUint64) &&
         IsWithin(result, is_signed ? -kBeyondInt : -1, kBeyondInt);
}

}  // namespace

bool HasLanes(const Value& value) {
  return value.Is(Tag::kLanes) || (value.IsCompound() && std::ranges::any_of(value.Parts(), HasLanes));
}

Value LaneOf(const Value& value, std::size_t lane) {
  if (value.Is(Tag::kLanes)) return Value::Number(KindOf(value), Number(value)[lane], 0);
  if (!HasLanes(value)) return value;
  Value own = value;
  for (Value& part : own.Own(nullptr).parts) part = LaneOf(part, lane);
  return own;
}

Value ForEachLane(Ancestry& ancestry, std::span<const Value> arguments,
                  const std::function<Value(std::span<const Value>)>& scalar) {
  std::vector<Value> own(arguments.begin(), arguments.end());
  std::vector<std::size_t> varying;
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (HasLanes(own[i])) varying.push_back(i);
  }
  Kind kind = Kind::kReal;
  const Number result = DrawEach(&ancestry, [&](std::size_t lane) {
    for (const std::size_t i : varying) own[i] = LaneOf(arguments[i], lane);
    const Value value = scalar(own);
    if (!value.IsNumber() ||
        (value.Is(Tag::kInteger) && std::abs(static_cast<double>(value.integer)) > csoft::kMostExact))
      throw Diverges{};
    kind = KindOf(value);
    return Number(value)[0];
  });
  return result.ToValue(kind);
}

Value ComputeLanes(Ancestry& ancestry, const csoft::Node& node, std::span<const Value> parts,
                   const std::function<Value(std::span<const Value>)>& scalar) {
  const std::optional<Number> packed =
      std::ranges::all_of(parts, IsNumeric) ? OperateOnPacks(node, parts) : std::nullopt;
  if (!packed || !Suits(*packed, node.type)) return ForEachLane(ancestry, parts, scalar);
  if (node.type == Scalar::kBool) return packed->ToValue(Kind::kBool);
  return packed->ToValue(node.type == Scalar::kDouble ? Kind::kReal : Kind::kInt);
}

Value Pick(const Number& index, std::span<const Value> options) {
  if (!IsWithin(index, -1, static_cast<double>(options.size()))) throw Diverges{};
  if (index.IsShared()) return options[static_cast<std::size_t>(index[0])];
  // What only some particles have set, the others never read.
  const auto given = std::ranges::find_if(options, [](const Value& option) { return !option.Is(Tag::kNothing); });
  if (given == options.end()) return {};
  const Value& first = *given;
  const auto all = [&](const auto& test) {
    return std::ranges::all_of(options, [&](const Value& option) { return option.Is(Tag::kNothing) || test(option); });
  };
  if (all([&](const Value& option) { return Identical(option, first); })) return first;
  if (all([&](const Value& option) { return IsNumeric(option) && KindOf(option) == KindOf(first); })) {
    const std::vector<Number> numbers(options.begin(), options.end());
    if (KindOf(first) == Kind::kInt && !std::ranges::all_of(numbers, [](const Number& each) {
          return IsWithin(each, -csoft::kMostExact, csoft::kMostExact);
        }))
      throw Diverges{};
    if (numbers.size() == 2) return Choose(index, numbers[1], numbers[0]).ToValue(KindOf(first));
    return DrawEach(index.Family(),
                    [&](std::size_t lane) { return numbers[static_cast<std::size_t>(index[lane])][lane]; })
        .ToValue(KindOf(first));
  }
  if (!all([&](const Value& option) { return HaveLikeParts(option, first); })) throw Diverges{};
  Value picked = first;
  std::vector<Value>& parts = picked.Own(nullptr).parts;
  std::vector<Value> column(options.size());
  for (std::size_t part = 0; part < parts.size(); ++part) {
    std::ranges::transform(options, column.begin(),
                           [&](const Value& option) { return option.Is(Tag::kNothing) ? option : option[part]; });
    parts[part] = Pick(index, column);
  }
  return picked;
}

Value DrawPlainly(Ancestry* ancestry, const csoft::Distribution& form, std::span<const Value> parameters, Rng& rng,
                  Location where) {
  if (ancestry == nullptr) return PlainFormOf(form).sample(parameters, rng, where);
  const bool numeric = std::ranges::all_of(parameters, IsNumeric);
  if (numeric && form.name == "Gaussian" && IsWithin(Number(parameters[0]), -kInfinity) &&
      IsWithin(Number(parameters[1]), 0))
    return DrawGaussian(ancestry, Number(parameters[0]), Number(parameters[1]), rng).ToValue();
  if (numeric && form.name == "Bernoulli" && IsWithin(Number(parameters[0]), 0, 1)) {
    const Number chance(parameters[0]);
    const Number levels =
        IsWithin(chance, 1e-3, 1 - 1e-3) ? DrawCoarseUniform(*ancestry, rng) : DrawUniform(ancestry, rng);
    return Holds(std::less(), levels, chance).ToValue(Kind::kBool);
  }

  if (numeric && form.name == "Poisson" && IsWithin(Number(parameters[0]), 0, kLargestInverted))
    return Map([]<typename T>(T rate, T level) { return CountQuantile(-rate, rate, T{}, level); },
               Number(parameters[0]), DrawUniform(ancestry, rng))
        .ToValue(Kind::kInt);
  return ForEachLane(*ancestry, parameters, [&, sample = PlainFormOf(form).sample](std::span<const Value> own) {
    return sample(own, rng, where);
  });
}

std::optional<Value> DrawSmallCounts(Ancestry& ancestry, const Number& shape, const Number& rate, Rng& rng) {
  if (!IsWithin(rate, 0.1) || !IsWithin(shape / rate, 0, kLargestInverted)) return std::nullopt;
  const Number log_each = Map([](auto b) { return -kernel::Log1p(1 / b); }, rate);
  const auto quantile = [](auto a, auto log_chance, auto growth, auto level) {
    return CountQuantile(a * log_chance, a * growth, growth, level);
  };
  return Map(quantile, shape, log_each, 1 / (1 + rate), DrawUniform(&ancestry, rng)).ToValue(Kind::kInt);
}

Value LogDensityOfLanes(Ancestry& ancestry, const csoft::Distribution& form, std::span<const Value> parameters,
                        const Value& value, Location where) {
  std::vector<Value> all(parameters.begin(), parameters.end());
  all.push_back(value);
  if (form.name == "Gaussian" && std::ranges::all_of(all, IsNumeric) && IsWithin(Number(all[0]), -kInfinity) &&
      IsWithin(Number(all[1]), 0)) {
    const auto log_density = [](auto... each) { return operators::GaussianDensity::LogDensity(each...); };
    return Map(log_density, Number(value), Number(all[0]), Number(all[1])).ToValue();
  }
  return ForEachLane(ancestry, all, [&, log_density = PlainFormOf(form).log_density](std::span<const Value> own) {
    return Value::Real(log_density(own.first(parameters.size()), own.back(), where));
  });
}

}  // namespace modelc::sampling
