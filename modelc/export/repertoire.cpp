#include "modelc/export/repertoire.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "modelc/engine/bounds.hpp"
#include "modelc/engine/digest.hpp"
#include "modelc/engine/rehearsal.hpp"
#include "modelc/engine/session.hpp"

namespace modelc::detail {
namespace {

/// The states that an integer with no bound gets unless the user says, since only a run can tell what it needs.
constexpr int kUnboundedStates = 512;

class Collector : public Rehearsal {
 public:
  Collector(Repertoire& repertoire, int states) : repertoire_(repertoire), states_(states) {}

  void Widen(ir::FactorGraph& /*graph*/) override {}
  const void* Find(const ir::GeneratedSource& /*source*/, Location where) override {
    throw ExportError(where, "only marginals and the evidence can be exported", "ask for those");
  }

  void Note(const Session& session, const ir::Target& target) override {
    ir::FactorGraph graph = session.Bound().graph;
    if (!noted_.insert(Digest(session.Generate(graph, target).text)).second) return;
    AddVariants(session, graph, target);

    const int states = states_ == 0 && !session.Bound().reaches.empty() ? kUnboundedStates : states_;
    bool widened = false;
    for (ir::Variable& variable : graph.variables) {
      if (variable.capacity == 0 || variable.capacity >= states) continue;
      variable.capacity = ir::CapacityFor(states);
      widened = true;
    }
    if (widened) AddVariants(session, graph, target);
  }

 private:
  /// A run that finds its arithmetic falling short turns to a careful program, to logarithms, or to both.
  void AddVariants(const Session& session, const ir::FactorGraph& graph, const ir::Target& first) {
    if (Room room = RoomOf(graph); !room.extents.empty() && std::ranges::count(repertoire_.rooms, room) == 0)
      repertoire_.rooms.push_back(std::move(room));
    for (const int lanes : repertoire_.lanes) {
      ir::Target target = first;
      if (!target.exact) target.lanes = lanes;
      const bool has_weights = Add(session.Generate(graph, target), lanes);
      if (target.exact) continue;
      for (const auto& [careful, log_weights] : {std::pair(true, false), {false, true}, {true, true}}) {
        if (log_weights && !has_weights) continue;
        target.careful = first.careful || careful;
        target.log_weights = first.log_weights || log_weights;
        Add(session.Generate(graph, target), lanes);
      }
    }
  }

  /// Returns whether the program has weights.
  bool Add(const ir::GeneratedSource& source, int lanes) {
    std::vector<Repertoire::Program>& programs = repertoire_.programs;
    const auto found = std::ranges::find(programs, source.text, &Repertoire::Program::text);
    (found != programs.end() ? *found : programs.emplace_back(Repertoire::Program{source.text})).lanes.insert(lanes);
    return source.has_weights;
  }

  Repertoire& repertoire_;
  int states_;
  std::unordered_set<std::string> noted_;
};

}  // namespace

Repertoire Rehearse(const EngineOptions& options, int states, const Questions& ask, Location where) {
  if (states < 0 || states > kMostStates) {
    throw ExportError(where, fmt::format("there cannot be room for {} states", states),
                      fmt::format("give at most {}, or 0 for what the present data needs", kMostStates));
  }
  Repertoire repertoire{.options = options, .lanes = {kExportedLanes.begin(), kExportedLanes.end()}};
  if (options.lanes > 0) repertoire.lanes = {options.lanes};

  EngineOptions rehearsing = options;
  rehearsing.lanes = repertoire.lanes[0];
  rehearsing.catalogue = std::make_shared<Collector>(repertoire, states);
  ask(rehearsing, repertoire);
  return repertoire;
}

}  // namespace modelc::detail
