#include "modelc/density/tape.hpp"

#include <algorithm>

#include "modelc/runtime/widest.hpp"

namespace modelc::density {
namespace {

constexpr int kNoSlot = -1;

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
    if (!Step::HasSlope(node.op)) step.varying = 0;
    if (step.KeepsOdds()) {
      step.parts[2] = static_cast<int>(varies.size());
      varies.push_back(false);
      values_.resize(values_.size() + kLanes);
    }
    step.result = static_cast<int>(varies.size());
    varies.push_back(step.varying != 0);
    values_.resize(values_.size() + kLanes, node.op == Op::kConstant ? node.low : 0);
    if (node.op > Op::kDrawn) steps_.push_back(step);
    if (node.op > Op::kConstant) cost_ += Step::IsSlow(node.op) ? 10 : 1;
    return slots_[id] = step.result;
  };
  for (const Term& output : outputs) {
    if (!output.IsKnown()) outputs_.push_back(place(output.id));
  }
  adjoints_.resize(inputs_of ? 0 : values_.size());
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

void Tape::Load(std::span<const double> points) {
  for (std::size_t i = 0; i < coordinates_; ++i) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) values_[i * kLanes + lane] = points[lane * coordinates_ + i];
  }
}

void Tape::Unload(std::span<double> gradients) {
  for (std::size_t i = 0; i < coordinates_; ++i) {
    for (std::size_t lane = 0; lane < kLanes; ++lane)
      gradients[lane * coordinates_ + i] = std::exchange(adjoints_[i * kLanes + lane], 0);
  }
}

void Tape::ReuseSlots() {
  std::vector<int> readers(Slots());
  for (const Step& step : steps_) {
    for (const int part : std::span(step.parts).first(ArityOf(step.op))) ++readers[part];
  }
  std::vector<int> places(Slots(), kNoSlot);
  std::vector<bool> is_output(Slots());
  for (const int slot : outputs_) is_output[slot] = true;
  std::vector<int> spare;
  brief_steps_ = steps_;
  for (Step& step : brief_steps_) {
    for (int& part : std::span(step.parts).first(ArityOf(step.op))) {
      if (places[part] == kNoSlot) continue;
      if (--readers[part] == 0) spare.push_back(places[part]);
      part = places[part];
    }
    if (is_output[step.result]) continue;
    if (spare.empty()) spare.push_back(step.result);
    step.result = places[step.result] = spare.back();
    spare.pop_back();
  }
}

void Tape::Forward(const std::function<void(int)>& draw) { Run(steps_, draw); }

void Tape::ForwardToOutputs() {
  if (brief_steps_.empty() && !Calls()) ReuseSlots();
  Run(Calls() ? steps_ : brief_steps_, {});
}

void Tape::Run(std::span<const Step> steps, const std::function<void(int)>& draw) {
  const Step* const end = steps.data() + steps.size();
  for (const Step* next = steps.data(); next != end; ++next) {
    runtime::WithWidest([&] {
      double* const values = values_.data();
      const Step* step = next;
      for (; step != end && step->op > Op::kCall; ++step) step->Forward(values, kLanes, kLanes);
      next = step;
    });
    if (next == end) break;
    next->op == Op::kCall ? Call(*next, false) : draw(next->parts[0]);
  }
}

void Tape::Backward() {
  for (auto left = std::ssize(steps_); left > 0;) {
    runtime::WithWidest([&] {
      const double* const values = values_.data();
      double* const adjoints = adjoints_.data();
      const Step* const steps = steps_.data();
      std::ptrdiff_t next = left;
      for (; next > 0 && steps[next - 1].op != Op::kCall; --next) {
        const Step step = steps[next - 1];
        if (step.varying != 0) step.Backward(values, adjoints, kLanes, kLanes);
      }
      left = next;
    });
    if (left == 0) break;
    const Step& call = steps_[--left];
    Call(call, true);
    std::fill_n(&adjoints_[static_cast<std::size_t>(call.result) * kLanes], kLanes, 0);
  }
}

}  // namespace modelc::density
