#include "modelc/density/summands.hpp"

#include <algorithm>
#include <bit>
#include <ranges>

#include "modelc/runtime/parallel.hpp"
#include "modelc/runtime/widest.hpp"

namespace modelc::density {
namespace {

using kernel::LoadPack;
using kernel::StorePack;

constexpr std::ptrdiff_t kLanes = Tape::kLanes;

}  // namespace

Summands::Summands(ground::Terms& terms, std::span<const Term> coordinates, const Term& total,
                   std::span<const int> grouped)
    : Summands(terms, coordinates, Rows(terms, coordinates, total, grouped)) {}

Summands::Summands(ground::Terms& terms, std::span<const Term> coordinates, const Rows& rows)
    : groups_(rows.groups),
      constant_(rows.constant),
      tape_(terms, coordinates, rows.shared),
      ones_(groups_ * kLanes, 1) {
  Divide(rows.shapes);
}

double Summands::AddBlock(const Rows::Shape& shape, Block& block, std::size_t first_row, std::size_t& next_multiple) {
  const std::size_t leaves = shape.formula.leaves.size();
  double cost = 0.5;
  for (const Step& step : shape.formula.steps) cost += Step::IsSlow(step.op) ? 6 : step.op > Op::kEqual ? 1.5 : 0.4;
  cost = block.count * (cost + 0.25 * static_cast<double>(leaves));

  std::array<const Rows::Leaf*, kRowsOfBlock> next_leaves{};
  std::array<const Rows::Multiple*, kRowsOfBlock> multiples{};
  for (int i = 0; i < block.count; ++i) {
    block.rows[i] = shape.rows[first_row + i];
    std::fill(next_leaves.begin() + i, next_leaves.end(), shape.leaves.data() + (first_row + i) * leaves);
    std::fill(multiples.begin() + i, multiples.end(), shape.multiples.data() + next_multiple);
    for (const Rows::Leaf& leaf : std::span(next_leaves[i], leaves)) {
      next_multiple += leaf.multiples;
      cost += 0.25 * leaf.multiples;
    }
  }
  for (std::size_t leaf = 0; leaf < leaves; ++leaf) {
    Form& form = forms_.emplace_back();
    const std::size_t first = columns_.size();
    for (int i = 0; i < kRowsOfBlock; ++i) {
      const auto [constant, count] = next_leaves[i][leaf];
      form.constants[i] = constant;
      form.columns = std::max(form.columns, count);
      columns_.resize(first + form.columns);  // A shorter form has zero times the first coordinate.
      for (Column& column : std::span(columns_).subspan(first, count)) {
        column.factors[i] = multiples[i]->factor;
        column.slots[i] = tape_.SlotOf(multiples[i]++->term);
      }
    }
    for (Column& column : std::span(columns_).subspan(first))
      column.is_common = std::ranges::count(column.slots, column.slots[0]) == kRowsOfBlock;
  }
  return cost;
}

void Summands::Divide(std::span<const Rows::Shape> shapes) {
  constexpr double kLeastOfPart = 25'000;  // Some 75 microseconds.
  constexpr double kMostParts = 16;
  std::vector<std::pair<Block, double>> blocks;  // With the cost of those before.
  int slots = 0;
  for (const Rows::Shape& shape : shapes) {
    std::size_t multiple = 0;
    for (std::size_t row = 0; row < shape.rows.size(); row += kRowsOfBlock) {
      const auto count = static_cast<int>(std::min<std::size_t>(kRowsOfBlock, shape.rows.size() - row));
      blocks.emplace_back(Block{static_cast<int>(formulas_.size()), count, {}, forms_.size(), columns_.size()}, cost_);
      cost_ += AddBlock(shape, blocks.back().first, row, multiple);
    }
    slots = std::max(slots, formulas_.emplace_back(shape.formula).slots);
  }
  // Each part has its own adjoints, which must cost little beside its rows.
  const double least = std::max(kLeastOfPart, 2 * static_cast<double>(tape_.Slots() + groups_));
  parts_.resize(std::bit_floor(static_cast<std::size_t>(std::clamp(cost_ / least, 1.0, kMostParts))));
  for (const auto& [block, before] : blocks)
    parts_[static_cast<std::size_t>(before / cost_ * static_cast<double>(parts_.size()))].blocks.push_back(block);
  for (Part& part : parts_) {
    part.values.resize(slots * kRowsOfBlock * kLanes);
    part.adjoints.resize(slots * kRowsOfBlock * kLanes);
    part.sums.resize(groups_ * kLanes);
    if (&part != parts_.data()) part.shared_adjoints.resize(tape_.Slots() * kLanes);
  }
}

void Summands::RunPart(Part& part, const double* given) {
  constexpr std::ptrdiff_t kStride = kRowsOfBlock * kLanes;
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
    for (const Block& block : part.blocks) {
      const Rows::Formula& formula = formulas_[block.shape];
      const std::ptrdiff_t end = block.count * kLanes;
      const auto for_each_leaf = [&](const auto& visit) __attribute__((always_inline)) {
        const Column* columns = columns_.data() + block.first_column;
        const Form* form = forms_.data() + block.first_form;
        for (const int slot : formula.leaves) {
          visit(slot * kStride, *form, std::span(columns, form->columns));
          columns += form++->columns;
        }
      };
      for_each_leaf([&](std::ptrdiff_t at, const Form& form, std::span<const Column> columns) {
        Pack totals[kRowsOfBlock];
        for (int i = 0; i < kRowsOfBlock; ++i) totals[i] = kernel::Splat<Pack>(form.constants[i]);
#pragma GCC unroll 1
        for (const auto& [factors, slots, is_common] : columns) {
          for (int i = 0; i < kRowsOfBlock; ++i) totals[i] += factors[i] * LoadPack<Pack>(shared + slots[i] * kLanes);
        }
        for (int i = 0; i < kRowsOfBlock; ++i) StorePack(values + at + i * kLanes, totals[i]);
      });
      for (const Step step : formula.steps) step.Forward(values, kStride, end);
      const std::ptrdiff_t result = (formula.slots - 1) * kStride;
      const bool varies = weights != nullptr && (formula.steps.empty() || formula.steps.back().varying != 0);
      for (std::ptrdiff_t i = 0; i < block.count; ++i) {
        const auto [weight, group] = block.rows[i];
        AddTo(sums + group * kLanes, weight * LoadPack<Pack>(values + result + i * kLanes));
        if (varies) StorePack(adjoints + result + i * kLanes, weight * LoadPack<Pack>(weights + group * kLanes));
      }
      if (!varies) continue;
      for (const Step step : formula.steps | std::views::reverse) {
        if (step.varying != 0) step.Backward(values, adjoints, kStride, end);
      }
      for_each_leaf([&](std::ptrdiff_t at, const Form& /*form*/, std::span<const Column> columns) {
        if (columns.empty()) return;
        Pack own[kRowsOfBlock];
        for (int i = 0; i < kRowsOfBlock; ++i) {
          own[i] = LoadPack<Pack>(adjoints + at + i * kLanes);
          StorePack(adjoints + at + i * kLanes, Pack{});
        }
#pragma GCC unroll 1
        for (const auto& [factors, slots, is_common] : columns) {
          if (is_common) {
            Pack total = factors[0] * own[0];
            for (int i = 1; i < kRowsOfBlock; ++i) total += factors[i] * own[i];
            AddTo(shared_adjoints + slots[0] * kLanes, total);
          } else {
            for (int i = 0; i < kRowsOfBlock; ++i) AddTo(shared_adjoints + slots[i] * kLanes, factors[i] * own[i]);
          }
        }
      });
    }
  });
}

void Summands::Run(const double* weights) {
  weights != nullptr ? tape_.Forward() : tape_.ForwardToOutputs();
  if (parts_.size() == 1) {
    RunPart(parts_[0], weights);
  } else {
    runtime::RunTasks(threads, std::ssize(parts_), [&](std::int64_t part) { RunPart(parts_[part], weights); });
    runtime::WithWidest([&] {
      for (Part& part : std::span(parts_).subspan(1)) {
        for (std::size_t i = 0; i < part.sums.size(); i += kLanes)
          AddTo(&parts_[0].sums[i], LoadPack<Pack>(&part.sums[i]));
        for (std::size_t i = 0; weights != nullptr && i < part.shared_adjoints.size(); i += kLanes) {
          AddTo(tape_.Adjoints() + i, LoadPack<Pack>(&part.shared_adjoints[i]));
          StorePack(&part.shared_adjoints[i], Pack{});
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
