// Sequences, branches, jumps and loops.

#include <fmt/core.h>

#include "modelc/csoft/cases.hpp"
#include "modelc/csoft/interpreter.hpp"
#include "modelc/csoft/plates.hpp"

namespace modelc::csoft {
namespace {

constexpr std::int64_t kNoLabel = std::numeric_limits<std::int64_t>::max();

/// The outermost block that a jump in the node leaves, if any is round it.
std::int64_t ReachOf(const Node& node) {
  if (node.form == Form::kExit) return node.integer;
  if (node.form < Form::kSequence || node.form > Form::kBlock) return kNoLabel;
  std::int64_t reach = kNoLabel;
  for (const Node& part : node.parts) reach = std::min(reach, ReachOf(part));
  return node.form == Form::kBlock && reach >= node.integer ? kNoLabel : reach;
}

}  // namespace

Interpreter::Flow Interpreter::Run(const Node& node, const Rest* rest) {
  switch (node.form) {
    case Form::kSequence:
      return RunSequence(node, 0, rest);
    case Form::kBlock: {
      const Rest here{&node, rest, 0, graph_.turns.size()};
      const Flow flow = Run(node.parts[0], &here);
      return flow == node.integer ? kOnward : flow;
    }
    case Form::kExit:
      if (!node.parts.empty()) frame_->result = Evaluate(node.parts[0]);
      return node.integer;
    case Form::kIf: {
      const Value condition = Evaluate(node.parts[0]);
      if (condition.IsNumber()) return Run(node.parts[condition.integer != 0 ? 1 : 2], rest);
      MoveTo(node);
      return Fork(ToExpr(graph_, condition), frame_->by_cases, ReachOf(node), rest,
                  [&](bool holds) { return Run(node.parts[holds ? 1 : 2], rest); });
    }
    case Form::kLoop: {
      const Scoped turns(graph_.turns, graph_.turns);
      graph_.turns.push_back({++graph_.loops, nullptr, 0});
      return RunLoop(node, rest, /*after_body=*/false);
    }
    default:
      Evaluate(node);
      return kOnward;
  }
}

Interpreter::Flow Interpreter::RunSequence(const Node& node, std::size_t first, const Rest* rest) {
  for (Rest here{&node, rest, first, graph_.turns.size()}; here.next < node.parts.size();) {
    const Flow flow = Run(node.parts[here.next++], &here);
    if (flow != kOnward) return flow;
  }
  return kOnward;
}

Interpreter::Flow Interpreter::Fork(Ref condition, bool by_cases, Flow reach, const Rest* rest,
                                    const std::function<Flow(bool)>& arm) {
  // What follows may jump further still.
  for (const Rest* each = rest; reach != kOnward && each != nullptr; each = each->outer) {
    if (each->node == nullptr) graph_.GiveUpPlate("a turn may leave it early");
    if (each->node->form == Form::kBlock && each->node->integer == reach) break;
    if (each->node->form == Form::kBlock) continue;
    for (const Node& part : std::span(each->node->parts).subspan(each->next)) reach = std::min(reach, ReachOf(part));
  }
  const std::vector<Value> slots = reach != kOnward || by_cases ? frame_->slots : std::vector<Value>();
  Value result = BranchOn(graph_, memory_, condition, by_cases, [&](bool holds) {
    const Scoped turns(graph_.turns, graph_.turns);
    if (!slots.empty()) frame_->slots = slots;
    const Flow flow = arm(holds);
    if (reach == kOnward) return Value();
    Resume(flow, rest, reach);
    return std::exchange(frame_->result, {});
  });
  if (reach != kOnward) frame_->result = std::move(result);
  return reach;
}

void Interpreter::Resume(Flow flow, const Rest* rest, Flow reach) {
  for (; rest != nullptr; rest = rest->outer) {
    const Node& node = *rest->node;
    if (node.form == Form::kBlock) {
      if (node.integer == reach) return;
      if (node.integer == flow) flow = kOnward;
    } else if (flow == kOnward) {
      graph_.turns.resize(rest->turns);
      flow = node.form == Form::kLoop ? RunLoop(node, rest->outer, /*after_body=*/true)
                                      : RunSequence(node, rest->next, rest->outer);
    }
  }
}

Interpreter::Flow Interpreter::RunTurn(const Node& node, const Rest* rest) {
  const Rest here{&node, rest, 0, graph_.turns.size()};
  return Run(node.parts[1], &here);
}

Interpreter::Flow Interpreter::RunLoop(const Node& node, const Rest* rest, bool after_body) {
  constexpr int kMostDeclined = 8;
  constexpr std::int64_t kLongRun = 256;
  History& history = histories_[&node];
  // A loop that has been short and known many times just runs, until it proves to be long or random.
  bool untried = !after_body;
  const bool hot = history.declined > kMostDeclined;
  for (const std::int64_t activity = graph_.activity;; after_body = true) {
    if (after_body) {
      Evaluate(node.parts[2]);
      ++graph_.turns.back().first;
    }
    if (untried &&
        (!hot || graph_.context->depth > 0 || graph_.activity != activity || graph_.turns.back().first == kLongRun)) {
      untried = false;
      if (TryPlate(node, history)) {
        Evaluate(node.parts[0]);
        return kOnward;
      }
    }
    const Value condition = Evaluate(node.parts[0]);
    if (!condition.IsNumber()) {
      MoveTo(node);
      const Ref test = ToExpr(graph_, condition);
      if (!test->random) graph_.GiveUpPlate("a loop in it is no plate, and changes its length from turn to turn");
      return Fork(test, /*by_cases=*/!Draws(node), ReachOf(node), rest, [&](bool holds) {
        if (!holds) return kOnward;
        const Flow flow = RunTurn(node, rest);
        return flow != kOnward ? flow : RunLoop(node, rest, /*after_body=*/true);
      });
    }
    if (condition.integer == 0) return kOnward;
    const Flow flow = RunTurn(node, rest);
    if (flow != kOnward) return flow;
    if (graph_.activity != activity) NoteUnrolled(node, history);
  }
}

bool Interpreter::TryPlate(const Node& node, History& history) {
  constexpr int kMostFailures = 8;
  MoveTo(node);
  int& failures = history.failures.at(graph_.context->Plates().empty() ? 0 : 1);

  if (history.on_trial || failures >= kMostFailures) return false;
  const Scoped on_trial(history.on_trial, true);
  const Scoped trials(trials_, trials_ + 1);
  const auto body = [&] {
    const Rest end{nullptr, nullptr};
    if (Run(node.parts[1], &end) != kOnward) graph_.GiveUpPlate("a turn may leave it early");
    Evaluate(node.parts[2]);
  };
  try {
    const bool done =
        RunAsPlate(graph_, memory_, {[&] { return Evaluate(node.parts[0]); }, body, history.runs > kMostFailures});
    ++history.runs;
    history.declined += done ? 0 : 1;
    if (done) failures = 0;
    return done;
  } catch (const NoPlate& reason) {
    history.reason = reason;
  } catch (const FinalError&) {
    throw;
  } catch (const CannotSplit&) {
    throw;
  } catch (const InternalError&) {
    throw;
  } catch (const Error& error) {
    history.reason = {"in some turn " + error.Cause(),
                      error.Where()};  // If it is real, running the turns one by one will meet it.
  }
  ++failures;
  return false;
}

bool Interpreter::Draws(const Node& node) {
  const auto [entry, added] = draws_.try_emplace(&node, false);
  if (!added) return entry->second;
  std::vector<bool> seen(syntax_.functions.size());
  for (std::vector<const Node*> pending{&node}; !pending.empty() && !entry->second;) {
    const Node& each = *pending.back();
    pending.pop_back();
    entry->second = each.form == Form::kIntrinsic && each.text == "random";
    for (const Node& part : each.parts) pending.push_back(&part);
    if (each.form != Form::kCall || seen[each.integer]) continue;
    seen[each.integer] = true;
    pending.push_back(&syntax_.functions[each.integer].body);
  }
  return entry->second;
}

void Interpreter::NoteUnrolled(const Node& loop, History& history) {
  constexpr std::size_t kMostStatements = 4'000'000;
  MoveTo(loop);
  if (trials_ == 0 && !history.reason.cause.empty() && !std::exchange(history.noted, true))
    graph_.unrolled.push_back({history.reason.cause, graph_.where});
  const std::size_t statements = graph_.events.size() + graph_.ArrayCount();
  if (statements > kMostStatements) graph_.ThrowTooLarge(kMostStatements);
  if (graph_.ExprCount() > kMostStatements / 2 + 16 * statements) {
    throw SizeError(
        graph_.where,
        fmt::format("this loop has done over {} operations on random values, and is still going", kMostStatements / 2),
        "give it an end that it is sure to reach");
  }
}

}  // namespace modelc::csoft
