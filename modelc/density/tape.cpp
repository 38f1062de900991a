#include "modelc/density/tape.hpp"

#include <algorithm>

#include "modelc/runtime/widest.hpp"

namespace modelc::density {
namespace {

using ground::Op;
using Pack = kernel::Pack<Tape::kLanes>;

constexpr int kNoSlot = -1;

/// The derivative by the part `first`, or else by the second. `r` is the result.
MODELC_INLINE Pack Slope(Op op, bool first, Pack a, Pack b, Pack r) {
  switch (op) {
    case Op::kMultiply:
      return first ? b : a;
    case Op::kDivide:
      return first ? 1 / b : -r / b;
    case Op::kLogAddExp:
      return kernel::ExpAnywhere((first ? a : b) - r);
    case Op::kLogBetween:
    case Op::kLogCdf: {
      const Pack end = first ? a : b;
      const Pack slope = kernel::ExpAnywhere(-0.5 * (end * end + kernel::kLogTwoPi) - r);
      return first && op == Op::kLogBetween ? -slope : slope;
    }
    case Op::kExp:
      return r;
    case Op::kLog:
      return 1 / a;
    case Op::kLog1p:
      return 1 / (1 + a);
    case Op::kSqrt:
      return 0.5 / r;
    case Op::kAbs:
      return kernel::Select<Pack>(a < 0, -1, 1);
    case Op::kLogistic:
      return r * (1 - r);
    case Op::kLogOnePlusExp:
      return kernel::ExpAnywhere(a - r);
    default:
      return kernel::Digamma(a);
  }
}

}  // namespace

Tape::Tape(const ground::Terms& terms, std::span<const Term> coordinates, std::span<const Term> outputs,
           const std::function<std::vector<Term>(int)>& inputs_of)
    : slots_(terms.Size(), kNoSlot), coordinates_(coordinates.size()) {
  std::vector<bool> varies(coordinates_, true);
  values_.resize(coordinates_ * kLanes);
  for (std::size_t i = 0; i < coordinates_; ++i) slots_[coordinates[i].id] = static_cast<int>(i);
  std::unordered_map<int, bool> reached;
  const std::function<int(int)> place = [&](int id) {
    if (slots_[id] != kNoSlot) return slots_[id];
    const ground::Terms::Node& node = terms[id];
    Step step{node.op, 0, 0, {}};
    std::vector<int> parts;
    for (const int part : terms.PartsOf(id)) {
      parts.push_back(place(part));
      if (varies[parts.back()]) step.varying |= 1U << (parts.size() - 1);
    }
    if (node.op == Op::kDrawn && reached.emplace(node.latest, true).second) {
      for (const Term& input : inputs_of(node.latest)) {
        if (!input.IsKnown()) place(input.id);
      }
      steps_.push_back({Op::kDrawn, 0, 0, {node.latest}});
    }
    if (node.op == Op::kCall) {
      step.parts[0] = static_cast<int>(calls_.size());
      calls_.push_back({terms.calls[node.parts[0]].function, parts});
    } else {
      std::ranges::copy(parts, step.parts.begin());
    }
    if (node.op == Op::kLess || node.op == Op::kEqual || node.op == Op::kTruncate) step.varying = 0;
    step.result = static_cast<int>(varies.size());
    varies.push_back(step.varying != 0);
    values_.resize(values_.size() + kLanes, node.op == Op::kConstant ? node.low : 0);
    if (node.op > Op::kDrawn) steps_.push_back(step);
    const bool is_slow =
        node.op == Op::kCall || node.op == Op::kLogBetween || node.op == Op::kLogCdf || node.op == Op::kLogGamma;
    if (node.op > Op::kConstant) cost_ += is_slow ? 10 : 1;
    return slots_[id] = step.result;
  };
  for (const Term& output : outputs) {
    if (!output.IsKnown()) place(output.id);
  }
  if (!outputs.empty() && !outputs[0].IsKnown()) output_ = slots_[outputs[0].id];
}

void Tape::Set(const Term& term, int lane, double value) {
  if (slots_[term.id] != kNoSlot) values_[slots_[term.id] * kLanes + lane] = value;
}

// A user's function has no formula, so its slopes are central differences. Their error costs only efficiency.
void Tape::Call(const Step& step, bool differentiates) {
  const ground::Terms::Call& call = calls_[step.parts[0]];
  std::array<double, operators::kMostArguments> room{};
  const std::span<double> arguments = std::span(room).first(call.arguments.size());
  for (int lane = 0; lane < kLanes; ++lane) {
    std::ranges::transform(call.arguments, arguments.begin(), [&](int slot) { return values_[slot * kLanes + lane]; });
    const bool valid = std::ranges::none_of(arguments, [](double each) { return std::isnan(each); });
    if (!differentiates) values_[step.result * kLanes + lane] = valid ? call(arguments) : ground::kUndefined;
    for (std::size_t i = 0; differentiates && valid && i < arguments.size(); ++i) {
      if ((step.varying >> i & 1U) == 0) continue;
      const double at = arguments[i];
      const double gap = 1e-6 * std::abs(at) + 1e-10;
      arguments[i] = at + gap;
      const double above = call(arguments);
      arguments[i] = at - gap;
      const double slope = (above - call(arguments)) / (2 * gap);
      arguments[i] = at;
      if (std::isfinite(slope))
        adjoints_[call.arguments[i] * kLanes + lane] += slope * adjoints_[step.result * kLanes + lane];
    }
  }
}

void Tape::Forward(std::span<const double> points, const std::function<void(int)>& draw) {
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    for (std::size_t i = 0; i < coordinates_; ++i) values_[i * kLanes + lane] = points[lane * coordinates_ + i];
  }
  const Step* const end = steps_.data() + steps_.size();
  for (const Step* next = steps_.data(); next != end; ++next) {
    runtime::WithWidest([&] {
      double* const values = values_.data();
      const Step* step = next;
      const auto at = [&](int slot) { return values + static_cast<std::ptrdiff_t>(slot) * kLanes; };
      for (; step != end && step->op > Op::kCall; ++step) {
        const auto part = [&](std::size_t i) { return kernel::LoadPack<Pack>(at(step->parts[i])); };
        kernel::StorePack(at(step->result), Compute(step->op, part(0), part(1), part(2)));
      }
      next = step;
    });
    if (next == end) break;
    next->op == Op::kCall ? Call(*next, false) : draw(next->parts[0]);
  }
}

void Tape::Backward(std::span<double> gradients) {
  adjoints_.resize(values_.size());
  std::fill_n(adjoints_.begin(), coordinates_ * kLanes, 0);
  if (output_ != kNoSlot) std::fill_n(&adjoints_[static_cast<std::size_t>(output_) * kLanes], kLanes, 1);
  for (auto left = std::ssize(steps_); left > 0;) {
    runtime::WithWidest([&] {
      const double* const values = values_.data();
      double* const adjoints = adjoints_.data();
      const Step* const steps = steps_.data();
      const auto offset = [](int slot) { return static_cast<std::ptrdiff_t>(slot) * kLanes; };
      std::ptrdiff_t next = left;
      for (; next > 0 && steps[next - 1].op != Op::kCall; --next) {
        const Step step = steps[next - 1];
        if (step.varying == 0) continue;
        const auto value = [&](int slot) { return kernel::LoadPack<Pack>(values + offset(slot)); };
        const auto add = [&](std::size_t part, Pack change) __attribute__((always_inline)) {
          double* const adjoint = adjoints + offset(step.parts[part]);
          if ((step.varying >> part & 1U) != 0) kernel::StorePack(adjoint, kernel::LoadPack<Pack>(adjoint) + change);
        };
        // Each is left at zero for the next pass.
        const Pack adjoint = kernel::LoadPack<Pack>(adjoints + offset(step.result));
        kernel::StorePack(adjoints + offset(step.result), Pack{});
        if (step.op == Op::kSelect) {
          add(1, kernel::Select<Pack>(value(step.parts[0]) != 0, adjoint, 0));
          add(2, kernel::Select<Pack>(value(step.parts[0]) != 0, 0, adjoint));
        } else if (step.op <= Op::kSubtract) {
          add(0, adjoint);
          add(1, step.op == Op::kAdd ? adjoint : -adjoint);
        } else {
          // A branch that is not taken may have no value.
          const auto chain = [&](std::size_t part) __attribute__((always_inline)) {
            if ((step.varying >> part & 1U) == 0) return;
            const Pack slope =
                Slope(step.op, part == 0, value(step.parts[0]), value(step.parts[1]), value(step.result));
            add(part, kernel::Select<Pack>(adjoint != 0, adjoint * slope, 0));
          };
          chain(0);
          chain(1);
        }
      }
      left = next;
    });
    if (left == 0) break;
    const Step& call = steps_[--left];
    Call(call, true);
    std::fill_n(&adjoints_[static_cast<std::size_t>(call.result) * kLanes], kLanes, 0);
  }
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    for (std::size_t i = 0; i < coordinates_; ++i) gradients[lane * coordinates_ + i] = adjoints_[i * kLanes + lane];
  }
}

}  // namespace modelc::density
