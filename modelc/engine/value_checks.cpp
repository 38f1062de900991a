#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <optional>

#include "modelc/engine/bounds.hpp"
#include "modelc/engine/data_checks.hpp"

namespace modelc::detail {
namespace {

using ir::Requirement;
using Rule = Requirement::Rule;

struct Domain {
  Interval values;
  const char* noun;
  const char* fix;
};

Domain DomainOf(Rule rule, double end) {
  constexpr double kLargest = std::numeric_limits<double>::max();
  switch (rule) {
    case Rule::kFinite:
      return {{-kLargest, kLargest}, "a value", "give finite numbers, and divide by nothing that is zero"};
    case Rule::kVariance:
      return {{0, kLargest}, "the variance", "give a variance that is finite and not negative"};
    case Rule::kProbability:
      return {{0, 1}, "a probability", "give probabilities between 0 and 1"};
    case Rule::kTotal:
      return {{1 - kProbabilitySumTolerance, 1 + kProbabilitySumTolerance},
              "the sum of the probabilities",
              "divide each row of probabilities by its sum"};
    case Rule::kPositive:
      return {{std::numeric_limits<double>::denorm_min(), kLargest}, "a value", "give a finite number above zero"};
    case Rule::kNonNegative:
    case Rule::kPositivePart:
      return {{0, kLargest}, "a value", "give a finite number that is not negative"};
    case Rule::kTrials:
      return {
          {0, 0}, "the number of trials less the sum of the counts", "give counts that sum to the number of trials"};
    case Rule::kState:
      return {{0, end - 1},
              "the observed state",
              "observe values from 0 to the number of trials, or to one less than the number of probabilities"};
    default:
      return {{-kernel::kInfinity, kernel::kInfinity}, "a bound", "give a number"};
  }
}

bool IsProven(Bounds bounds, const Requirement& requirement) {
  const Interval values = bounds.Of(requirement.value);
  const Interval allowed = DomainOf(requirement.rule, bounds.Of(requirement.end).low).values;
  return values.low >= allowed.low && values.high <= allowed.high && bounds.Safe();
}

/// What the bounds of the data leave to be checked row by row.
std::optional<ir::Check> Unproven(const BoundData& data, const ir::Check& check) {
  Bounds bounds(data);
  const bool is_reached = bounds.Enter(check.context);
  if (!bounds.Safe()) return check;
  const auto is_open = [&](const Requirement& requirement) { return is_reached && !IsProven(bounds, requirement); };
  std::vector<Requirement> open;
  std::ranges::copy_if(check.requirements, std::back_inserter(open), is_open);
  if (open.empty()) return std::nullopt;
  const bool needs_states = std::ranges::any_of(open, [](const Requirement& requirement) {
    return Mentions(requirement.value, ir::Op::kState) || Mentions(requirement.end, ir::Op::kState);
  });
  ir::Context context = check.context;
  while (!needs_states && !context.empty() && context.back().kind == ir::Region::Kind::kGate) context.pop_back();
  return ir::Check{std::move(context), std::move(open), check.statement, check.where};
}

void Enforce(BoundData& data, const Requirement& requirement, std::optional<NegativePart>& negative) {
  const double value = data.Evaluate(requirement.value);
  const Domain domain = DomainOf(requirement.rule, data.Evaluate(requirement.end));
  if (requirement.rule == Rule::kReadable || (value >= domain.values.low && value <= domain.values.high)) return;
  const bool is_negative_part = requirement.rule == Rule::kPositivePart && std::isfinite(value);
  if (is_negative_part && negative) return;
  std::string source = data.DescribeValue(requirement.value);
  if (source.empty()) {
    // Name the first variable that the value is computed from.
    Visit(requirement.value, [&](const ir::Expr& part) {
      if (part.Is(ir::Op::kElement) && part.IsContinuous()) source = data.graph.Describe(part.Id());
    });
    source = (source.empty() ? "" : ", computed from " + source + ",") + data.Circumstances();
  } else {
    source = " in " + source;
  }
  const std::string cause =
      fmt::format("{}{} is {:.6g}", requirement.noun.empty() ? domain.noun : requirement.noun, source, value);
  if (requirement.rule == Rule::kState) throw IndexError(data.Where(), cause + ", which is out of range", domain.fix);
  if (!is_negative_part) throw ValueError(data.Where(), cause, domain.fix);
  negative.emplace(data.Where(), cause, domain.fix);
}

}  // namespace

std::optional<NegativePart> CheckValues(BoundData& data, const std::vector<ir::Check>& checks) {
  std::optional<NegativePart> negative;
  for (const ir::Check& check : checks) {
    const std::optional<ir::Check> open = Unproven(data, check);
    if (!open) continue;
    data.Walk(open->context, open->where, [&] {
      for (const Requirement& requirement : open->requirements) Enforce(data, requirement, negative);
    });
  }
  return negative;
}

}  // namespace modelc::detail
