// The part of Machine that draws, observes and answers.

#include "modelc/csoft/intrinsics.hpp"
#include "modelc/sampling/conjugates.hpp"
#include "modelc/sampling/lanes.hpp"
#include "modelc/sampling/machine.hpp"
#include "modelc/sampling/plain_draws.hpp"

namespace modelc::sampling {

using Fate = csoft::TraceLine::Fate;

void Machine::Note(Fate fate, const csoft::Node& site, bool forced) {
  if (trace == nullptr) return;
  const csoft::TraceLine line{fate, site.place != 0 ? places_[site.place] : graph_.where,
                              forced ? graph_.where : Location(), 0};
  const auto key = [](const csoft::TraceLine& each) {
    return std::tuple(each.fate, each.where.file, each.where.line, each.where.column, each.forced_at.file,
                      each.forced_at.line);
  };
  const auto found = std::ranges::find(*trace, key(line), key);
  ++(found != trace->end() ? *found : trace->emplace_back(line)).count;
}

Value Machine::UseDistribution(const Instruction& instruction, const Value* observed) {
  std::vector<Value>& stack = particle_->stack;
  const csoft::Distribution* form =
      instruction.operand > 0 ? &csoft::Distributions()[instruction.operand - 1] : nullptr;
  const std::size_t count = form != nullptr ? form->arity : 1;
  Value result = form != nullptr ? Use(*form, std::span(stack).last(count), *instruction.node, observed)
                                 : UseOther(stack.back(), *instruction.node, observed);
  stack.resize(stack.size() - count);
  return result;
}

Value Machine::UseOther(const Value& distribution, const csoft::Node& site, const Value* observed) {
  if (!distribution.Is(Tag::kRecord)) csoft::ThrowUninitialised(graph_.where);
  const csoft::Distribution& form = *distribution.distribution;
  Value own = distribution;
  if (form.draw != nullptr) return Use(form, own.Own(nullptr).parts, site, observed);
  if (observed != nullptr && form.name == "Gaussian::Uniform") return Value::Real(0);
  Force(own);
  if (HasLanes(own) || (observed != nullptr && HasLanes(*observed))) throw Diverges{};
  if (form.name == "PointMass") {
    if (observed == nullptr) return own[0];
    if (own[0].Is(Tag::kReal) || !own[0].IsNumber()) csoft::ThrowObservedPointMass(graph_.where);
    return Value::Real(own[0].integer == observed->integer ? 0 : -dist::kInfinity);
  }
  if (form.name != "Discrete::UniformInRange") return UseOther(Restate(graph_, own), site, observed);
  const std::int64_t first = own[0].integer;
  std::array states{Value::Integer(own[1].integer - first + 1)};
  const Value shifted = Value::Integer(observed != nullptr ? observed->integer - first : 0);
  const Value result =
      Use(*csoft::FindDistribution("Discrete::Uniform", 1), states, site, observed != nullptr ? &shifted : nullptr);
  return observed != nullptr ? result : (Number(result) + static_cast<double>(first)).ToValue(csoft::Kind::kInt);
}

Value Machine::Use(const csoft::Distribution& form, std::span<Value> arguments, const csoft::Node& site,
                   const Value* observed) {
  Particle& particle = *particle_;
  const DelayedGraph::Surroundings around = Around();
  const PlainForm& plain = PlainFormOf(form);
  if (lanes != nullptr && form.kind > csoft::Kind::kReal) throw Diverges{};
  const auto force_all = [&] { std::ranges::for_each(arguments, [&](Value& argument) { Force(argument); }); };
  if (observed != nullptr) {
    met_density |= form.kind >= csoft::Kind::kReal && form.name != "Multinomial";
    Note(Fate::kObserved, site);
    const auto is_at_hand = [](const Value& each) { return each.IsNumber() || each.Is(Tag::kLanes); };
    const bool at_hand = is_at_hand(*observed) && std::ranges::all_of(arguments, is_at_hand);
    if (delays && !at_hand) {
      if (const std::optional<Number> exact = Conjugates(particle.delayed, around).Observe(form, arguments, *observed))
        return exact->ToValue();
    }
    Value value = *observed;
    Force(value);
    force_all();
    if (lanes != nullptr) return LogDensityOfLanes(*lanes, form, arguments, value, graph_.where);
    return Value::Real(plain.log_density(arguments, value, graph_.where));
  }

  if (particle.leading >= 0 && form.kind != csoft::Kind::kReal) particle.leading = -1;
  if (particle.leading >= 0 && plain.quantile != nullptr) {
    most_leading = std::max(most_leading, ++particle.leading);
    if (particle.leading <= std::ssize(parameters)) {
      force_all();
      constexpr double kLeast = 0x1p-53;
      const double level =
          std::clamp(Gaussian(Unchecked(), 0, 1).Cdf(parameters[particle.leading - 1]), kLeast, 1 - kLeast);
      return Value::Real(plain.quantile(arguments, level, graph_.where));
    }
  }
  if (delays && (form.kind >= csoft::Kind::kReal || !arguments.back().IsNumber())) {
    const int nodes = particle.delayed.Size();
    if (std::optional<Value> drawn = Conjugates(particle.delayed, around).Draw(form, arguments, &site)) {
      Note(particle.delayed.Size() > nodes ? Fate::kMarginalised : Fate::kSampled, site);
      return std::move(*drawn);
    }
  }
  force_all();
  Note(Fate::kSampled, site);
  return DrawPlainly(lanes, form, arguments, *rng_, graph_.where);
}

void Machine::Weigh(const Instruction& instruction) {
  std::vector<Value>& stack = particle_->stack;
  Value value = std::move(stack.back());
  stack.pop_back();
  if (instruction.operand < 0) Force(value);
  if (value.Is(Tag::kNothing)) csoft::ThrowUninitialised(graph_.where);
  const Number log_weight =
      instruction.code == Code::kObserve
          ? Number(instruction.operand < 0 ? value : UseDistribution(instruction, &value))
          : Map([]<typename T>(T holds) { return kernel::Select<T>(holds != 0, 0, -dist::kInfinity); }, Number(value));
  const bool survives = IsWithin(log_weight, -dist::kInfinity);
  if (!survives && !IsWithin(Map([](auto each) { return kernel::Max(each, 0.0); }, log_weight), -1))
    throw ValueError(graph_.where, "the density here is infinite or no number",
                     "observe a value inside the distribution's range");
  (survives ? last_weighed : last_refusal) = graph_.where;
  particle_->leading = -1;
  stack.push_back(log_weight.ToValue());
}

void Machine::Infer(const Instruction& instruction) {
  Particle& particle = *particle_;
  Value value = std::exchange(particle.stack.back(), {});
  if (!value.IsNumber()) {
    // Asking must not cost the rest of the run its exact steps.
    const DelayedGraph::Surroundings quiet{*rng_, graph_.where, lanes};
    particle.delayed.Attempt([&] { Lazy(particle.delayed, quiet).Force(value); });
  }
  const int occurrence = particle.asked[instruction.operand]++;
  replies.push_back({instruction.operand, occurrence,
                     std::exchange(particle.last_asked, {instruction.operand, occurrence}), std::move(value)});
}

}  // namespace modelc::sampling
