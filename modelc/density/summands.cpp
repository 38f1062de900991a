#include "modelc/density/summands.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <ranges>

#include "modelc/runtime/parallel.hpp"
#include "modelc/runtime/widest.hpp"

namespace modelc::density {
namespace {

constexpr std::ptrdiff_t kLanes = Tape::kLanes;
constexpr int kRowsOfBlock = 8;
constexpr std::ptrdiff_t kStride = kRowsOfBlock * kLanes;

/// Calls `visit` with each part and its factor, if the term is a sum or a known multiple. Returns whether it is.
template <typename Visit>
bool VisitLinear(const ground::Terms& terms, int id, const Visit& visit) {
  const auto& [a, b, unused] = terms[id].parts;
  const Op op = terms[id].op;
  if (op == Op::kAdd || op == Op::kSubtract) {
    visit(a, 1.0);
    visit(b, op == Op::kAdd ? 1.0 : -1.0);
    return true;
  }
  if (op != Op::kMultiply && op != Op::kDivide) return false;
  const ground::Terms::Node& known = terms[op == Op::kMultiply ? a : b];
  if (known.op != Op::kConstant || !std::isnormal(known.low)) return false;
  op == Op::kMultiply ? visit(b, known.low) : visit(a, 1 / known.low);
  return true;
}

/// Calls `visit` with the step for each row. The commonest operations get a loop of their own, with no switch inside.
template <typename Visit>
MODELC_INLINE void ForEachRow(Step step, std::ptrdiff_t end, const Visit& visit) {
  const auto loop = [&](Op op) __attribute__((always_inline)) {
    step.op = op;
    for (std::ptrdiff_t at = 0; at < end; at += kLanes) visit(step, at);
  };
  switch (step.op) {
    case Op::kAdd:
      return loop(Op::kAdd);
    case Op::kSubtract:
      return loop(Op::kSubtract);
    case Op::kMultiply:
      return loop(Op::kMultiply);
    case Op::kDivide:
      return loop(Op::kDivide);
    case Op::kLogAddExp:
      return loop(Op::kLogAddExp);
    case Op::kExp:
      return loop(Op::kExp);
    case Op::kLogOnePlusExp:
      return loop(Op::kLogOnePlusExp);
    default:
      return loop(step.op);
  }
}

}  // namespace

class Summands::Builder {
 public:
  Builder(ground::Terms& terms, const Term& total) : terms_(terms), root_(terms.IdOf(total)), kinds_(root_ + 1) {
    constexpr std::size_t kFewest = 256;
    std::vector<double> weights(root_ + 1);
    weights[root_] = 1;
    for (int id = root_; id >= 0; --id) {
      const auto pass_on = [&](int part, double factor) { weights[part] += factor * weights[id]; };
      if (weights[id] == 0 || VisitLinear(terms, id, pass_on)) continue;
      if (terms[id].op == Op::kConstant) {
        constant_ += weights[id] * terms[id].low;
      } else {
        summands_.emplace_back(id, weights[id]);
      }
    }
    std::ranges::reverse(summands_);
    if (summands_.size() >= kFewest) {
      Classify();
    } else {
      summands_ = {{root_, 1}};
      constant_ = 0;
      kinds_[root_] = total.IsKnown() ? Kind::kLinear : Kind::kShared;
    }
  }

  /// Returns the terms that the rows read. Their multiples still name terms in place of slots.
  std::vector<Term> Build(Summands& out, std::span<const Term> coordinates, std::span<const int> grouped) {
    const std::vector<int> groups = FindGroups(coordinates, grouped);
    out.constant_ = constant_;
    out.groups_ = groups.empty() ? 1 : 1 + grouped.size();
    std::map<std::vector<int>, std::size_t> numbers;
    for (const auto& [id, weight] : summands_) {
      key_.clear();
      row_.leaves.clear();
      row_.steps.clear();
      row_.forms.clear();
      row_.multiples.clear();
      placed_.clear();
      row_.slots = 0;
      Place(id);
      const auto [number, is_new] = numbers.try_emplace(key_, out.shapes_.size());
      if (is_new) out.shapes_.push_back({row_.leaves, row_.steps, row_.slots});
      Shape& shape = out.shapes_[number->second];
      shape.rows.push_back({weight, groups.empty() ? 0 : groups[id]});
      shape.forms.insert(shape.forms.end(), row_.forms.begin(), row_.forms.end());
      shape.multiples.insert(shape.multiples.end(), row_.multiples.begin(), row_.multiples.end());
    }
    std::vector<Term> read;
    for (int id = 0; id <= root_; ++id) {
      if (kinds_[id] == Kind::kRead) read.push_back(terms_.At(id));
    }
    return read;
  }

 private:
  enum class Kind : std::uint8_t { kStep, kLinear, kShared, kRead };
  struct Placed {
    int id;
    int slot;
    bool varies;
  };

  /// What one or two summands read is computed in their rows, unless that makes a row long.
  void Classify() {
    constexpr int kMany = -1;
    constexpr int kLongest = 1024;
    std::vector<std::array<int, 2>> owners(root_ + 1);  // Summands, counted from 1.
    const auto own = [&](int id, int owner) {
      auto& [first, second] = owners[id];
      if (owner == 0 || first == owner || second == owner) return;
      (first == 0 ? first : second) = first == 0 || second == 0 ? owner : kMany;
    };
    for (int i = 0; i < std::ssize(summands_); ++i) own(summands_[i].first, i + 1);
    const auto is_shared = [&](int id) { return owners[id][0] == kMany || owners[id][1] == kMany; };
    for (int id = root_; id >= 0; --id) {
      for (const int part : terms_.PartsOf(id)) {
        for (const int owner : owners[id]) own(part, owner);
      }
    }
    std::vector<int> sizes(root_ + 1, 1);
    for (int id = 0; id <= root_; ++id) {
      const Op op = terms_[id].op;
      for (const int part : terms_.PartsOf(id)) sizes[id] += sizes[part];
      bool is_linear = true;
      is_linear =
          VisitLinear(terms_, id, [&](int part, double) { is_linear &= kinds_[part] != Kind::kStep; }) && is_linear;
      kinds_[id] = is_linear || op == Op::kConstant ? Kind::kLinear : Kind::kStep;
      if (op == Op::kConstant || (op > Op::kCall && !is_shared(id) && sizes[id] <= kLongest)) continue;
      kinds_[id] = Kind::kShared;
      sizes[id] = 1;
    }
  }

  /// By term. Empty if some summand reads two of the coordinates.
  std::vector<int> FindGroups(std::span<const Term> coordinates, std::span<const int> grouped) const {
    constexpr int kMany = -1;
    if (grouped.empty()) return {};
    std::vector<int> groups(terms_.Size());
    for (int i = 0; i < std::ssize(grouped); ++i) groups[coordinates[grouped[i]].id] = i + 1;
    for (int id = 0; id <= root_; ++id) {
      for (const int part : terms_.PartsOf(id)) {
        if (groups[part] != 0) groups[id] = groups[id] == 0 || groups[id] == groups[part] ? groups[part] : kMany;
      }
    }
    if (std::ranges::any_of(summands_, [&](const auto& each) { return groups[each.first] == kMany; })) return {};
    return groups;
  }

  void Expand(int id, double factor) {
    if (terms_[id].op == Op::kConstant) {
      row_.forms.back().constant += factor * terms_[id].low;
    } else if (kinds_[id] == Kind::kLinear) {
      VisitLinear(terms_, id, [&](int part, double own) { Expand(part, factor * own); });
    } else {
      kinds_[id] = Kind::kRead;
      row_.multiples.push_back({factor, id});
      ++row_.forms.back().multiples;
    }
  }

  Placed Place(int id) {
    const bool is_constant = terms_[id].op == Op::kConstant;
    // Constants that happen to be equal must not make another shape.
    if (const auto found = std::ranges::find(placed_, id, &Placed::id); found != placed_.end() && !is_constant)
      return *found;
    Step step{Op::kDrawn, static_cast<std::uint8_t>(is_constant ? 0 : 1), 0, {}};
    if (kinds_[id] == Kind::kStep) {
      step = {terms_[id].op, 0, 0, {}};
      for (int i = 0; i < ArityOf(step.op); ++i) {
        const Placed part = Place(terms_[id].parts.at(i));
        step.parts.at(i) = part.slot;
        if (part.varies && Step::HasSlope(step.op)) step.varying |= 1U << i;
      }
    } else {
      row_.forms.push_back({0, 0});
      Expand(id, 1);
    }
    step.result = row_.slots++;
    step.op == Op::kDrawn ? row_.leaves.push_back(step.result) : row_.steps.push_back(step);
    key_.insert(key_.end(), {static_cast<int>(step.op), step.varying, step.parts[0], step.parts[1], step.parts[2]});
    return placed_.emplace_back(Placed{id, step.result, step.varying != 0});
  }

  ground::Terms& terms_;
  int root_;
  std::vector<Kind> kinds_;
  std::vector<std::pair<int, double>> summands_;  // Terms, and their weights.
  double constant_ = 0;
  Shape row_;
  std::vector<int> key_;
  std::vector<Placed> placed_;
};

Summands::Summands(ground::Terms& terms, std::span<const Term> coordinates, const Term& total,
                   std::span<const int> grouped)
    : tape_([&] {
        const std::vector<Term> read = Builder(terms, total).Build(*this, coordinates, grouped);
        return Tape(terms, coordinates, read);
      }()),
      ones_(groups_ * kLanes, 1) {
  for (Shape& shape : shapes_) {
    for (Multiple& multiple : shape.multiples) multiple.slot = tape_.SlotOf(multiple.slot);
  }
  Divide();
}

void Summands::Divide() {
  constexpr double kLeastOfPart = 25'000;  // Some 75 microseconds.
  constexpr double kMostParts = 16;
  std::vector<std::pair<Block, double>> blocks;  // With the cost of those before.
  int slots = 0;
  for (int number = 0; number < std::ssize(shapes_); ++number) {
    const Shape& shape = shapes_[number];
    double of_steps = 0.5;
    for (const Step& step : shape.steps) of_steps += Step::IsSlow(step.op) ? 6 : step.op > Op::kEqual ? 1.5 : 0.4;
    std::size_t multiple = 0;
    for (std::size_t row = 0; row < shape.rows.size(); ++row) {
      if (row % kRowsOfBlock == 0) blocks.emplace_back(Block{number, 0, row, multiple}, cost_);
      ++blocks.back().first.rows;
      cost_ += of_steps;
      for (const Leaf& form : std::span(shape.forms).subspan(row * shape.leaves.size(), shape.leaves.size())) {
        multiple += form.multiples;
        cost_ += 0.25 * (1 + form.multiples);
      }
    }
    slots = std::max(slots, shape.slots);
  }
  // Each part has its own adjoints, which must cost little beside its rows.
  const double least = std::max(kLeastOfPart, 2 * static_cast<double>(tape_.Slots() + groups_));
  parts_.resize(std::bit_floor(static_cast<std::size_t>(std::clamp(cost_ / least, 1.0, kMostParts))));
  for (const auto& [block, before] : blocks)
    parts_[static_cast<std::size_t>(before / cost_ * static_cast<double>(parts_.size()))].blocks.push_back(block);
  for (Part& part : parts_) {
    part.values.resize(slots * kStride);
    part.adjoints.resize(slots * kStride);
    part.sums.resize(groups_ * kLanes);
    if (&part != parts_.data()) part.shared_adjoints.resize(tape_.Slots() * kLanes);
  }
}

void Summands::RunPart(Part& part, const double* given) {
  std::ranges::fill(part.sums, 0);
  if (&part == parts_.data()) std::fill_n(part.sums.begin(), kLanes, constant_);
  runtime::WithWidest([&] {
    // Locals stay in registers, though a store of a pack may alias anything.
    const double* const weights = given;
    double* const sums = part.sums.data();
    const double* const shared = tape_.Values();
    double* const shared_adjoints = part.shared_adjoints.empty() ? tape_.Adjoints() : part.shared_adjoints.data();
    double* const values = part.values.data();
    double* const adjoints = part.adjoints.data();
    for (const Block block : part.blocks) {
      const Shape& shape = shapes_[block.shape];
      const std::ptrdiff_t end = block.rows * kLanes;
      const std::size_t leaves = shape.leaves.size();
      const auto for_each_leaf = [&](const auto& visit) __attribute__((always_inline)) {
        const Multiple* multiples = shape.multiples.data() + block.first_multiple;
        const Leaf* form = shape.forms.data() + block.first_row * leaves;
        const int* const slots = shape.leaves.data();
        for (std::ptrdiff_t at = 0; at < end; at += kLanes) {
          for (std::size_t leaf = 0; leaf < leaves; ++leaf) {
            const auto [constant, count] = *form++;
            visit(slots[leaf] * kStride + at, constant, std::span(multiples, count));
            multiples += count;
          }
        }
      };
      for_each_leaf([&](std::ptrdiff_t at, double constant, std::span<const Multiple> multiples) {
        Pack sum = kernel::Splat<Pack>(constant);
#pragma GCC unroll 1
        for (const auto [factor, slot] : multiples) sum += factor * kernel::LoadPack<Pack>(shared + slot * kLanes);
        kernel::StorePack(values + at, sum);
      });
      for (const Step step : shape.steps)
        ForEachRow(step, end, [&](const Step& own, std::ptrdiff_t at) __attribute__((always_inline)) {
          own.Forward(values + at, kStride);
        });
      const std::ptrdiff_t result = (shape.slots - 1) * kStride;
      const bool varies = weights != nullptr && (shape.steps.empty() || shape.steps.back().varying != 0);
      const Row* const rows = shape.rows.data() + block.first_row;
      for (std::ptrdiff_t i = 0; i < block.rows; ++i) {
        const auto [weight, group] = rows[i];
        AddTo(sums + group * kLanes, weight * kernel::LoadPack<Pack>(values + result + i * kLanes));
        if (varies)
          kernel::StorePack(adjoints + result + i * kLanes, weight * kernel::LoadPack<Pack>(weights + group * kLanes));
      }
      if (!varies) continue;
      for (const Step step : shape.steps | std::views::reverse) {
        ForEachRow(step, step.varying != 0 ? end : 0,
                   [&](const Step& own, std::ptrdiff_t at)
                       __attribute__((always_inline)) { own.Backward(values + at, adjoints + at, kStride); });
      }
      for_each_leaf([&](std::ptrdiff_t at, double /*constant*/, std::span<const Multiple> multiples) {
        const Pack adjoint = kernel::LoadPack<Pack>(adjoints + at);
        kernel::StorePack(adjoints + at, Pack{});
#pragma GCC unroll 1
        for (const auto [factor, slot] : multiples) AddTo(shared_adjoints + slot * kLanes, factor * adjoint);
      });
    }
  });
}

void Summands::Run(const double* weights) {
  tape_.Forward();
  if (parts_.size() == 1) {
    RunPart(parts_[0], weights);
  } else {
    runtime::RunTasks(threads, std::ssize(parts_), [&](std::int64_t part) { RunPart(parts_[part], weights); });
    runtime::WithWidest([&] {
      for (Part& part : std::span(parts_).subspan(1)) {
        for (std::size_t i = 0; i < part.sums.size(); i += kLanes)
          AddTo(&parts_[0].sums[i], kernel::LoadPack<Pack>(&part.sums[i]));
        for (std::size_t i = 0; weights != nullptr && i < part.shared_adjoints.size(); i += kLanes) {
          AddTo(tape_.Adjoints() + i, kernel::LoadPack<Pack>(&part.shared_adjoints[i]));
          kernel::StorePack(&part.shared_adjoints[i], Pack{});
        }
      }
    });
  }
  if (weights != nullptr) tape_.Backward();
}

void Summands::Evaluate(std::span<const double> points, std::span<double> logs, std::span<double> gradients) {
  tape_.Load(points);
  Run(gradients.empty() ? nullptr : ones_.data());
  std::array<double, kLanes> total{};
  for (std::size_t group = 0; group < groups_; ++group) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) total[lane] += Sums()[group * kLanes + lane];
  }
  std::ranges::copy(total, logs.begin());
  if (!gradients.empty()) tape_.Unload(gradients);
}

}  // namespace modelc::density
