#include "modelc/export/linked_programs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "modelc/engine/catalogue.hpp"
#include "modelc/engine/digest.hpp"
#include "modelc/export/release.hpp"
#include "modelc/export/rooms.hpp"

namespace modelc::detail {
namespace {

bool Holds(const Extent& room, const Extent& need) {
  return room.capacity >= need.capacity && (room.negative || !need.negative);
}

std::string Show(operators::Shape shape) {
  return shape.columns > 1 ? fmt::format("{} by {}", shape.rows, shape.columns) : std::to_string(shape.rows);
}

class LinkedPrograms : public Catalogue {
 public:
  explicit LinkedPrograms(const Linked& linked)
      : name_(linked.name), programs_(linked.programs), rooms_(LoadRooms(linked.rooms)) {}

  void Widen(ir::FactorGraph& graph) override {
    const Room need = RoomOf(graph);
    shortfall_ = {};
    for (const Room& room : rooms_) {
      if (room.graph != need.graph) continue;
      shortfall_ = ShortfallOf(room, need, graph);
      if (!std::ranges::equal(room.extents, need.extents, Holds)) continue;
      for (const Extent& extent : room.extents) {
        graph.variables[extent.variable].capacity = extent.capacity;
        graph.variables[extent.variable].negative = extent.negative;
      }
      return;
    }
  }

  const void* Find(const ir::GeneratedSource& source, Location where) override {
    const auto found = std::ranges::find(programs_, Digest(source.text), &LinkedProgram::digest);
    if (found != programs_.end()) return found->entry;
    throw ExportError(where, fmt::format("{} was exported with no program for this data: {}", name_, shortfall_.cause),
                      shortfall_.fix);
  }

 private:
  struct Shortfall {
    std::string cause = "the data or the options give the model another structure, or call for another algorithm";
    std::string fix = "export it again, with data and options like these";
  };

  static Shortfall ShortfallOf(const Room& room, const Room& need, const ir::FactorGraph& graph) {
    Shortfall shortfall;
    for (std::size_t i = 0; i < need.extents.size(); ++i) {
      const Extent& has = room.extents[i];
      const Extent& needs = need.extents[i];
      const std::string variable = graph.Describe(needs.variable);
      if (needs.capacity > has.capacity) {
        return {fmt::format("{} has more than the {} states that there is room for", variable, has.capacity),
                fmt::format("export it again, with ExportOptions::states or --states at {} or more", needs.capacity)};
      }
      if (!Holds(has, needs)) return {variable + " can be negative"};
      if (needs.shape == has.shape) continue;
      shortfall.cause = fmt::format("{} has size {}, not {}", variable, Show(needs.shape), Show(has.shape));
      if (graph.variables[needs.variable].IsRandom()) break;
    }
    return shortfall;
  }

  std::string_view name_;
  std::span<const LinkedProgram> programs_;
  std::vector<Room> rooms_;
  Shortfall shortfall_;  // Of the latest graph. Not every difference of sizes needs another program.
};

}  // namespace

EngineOptions WithLinkedPrograms(const Linked& linked, EngineOptions options, Location where) {
  if (linked.release != Release()) {
    throw ExportError(where,
                      fmt::format("{} was exported by modelc {}, but this program is linked with modelc {}",
                                  linked.name, linked.release, Release()),
                      "export it again with the modelc that you link with");
  }
  options.algorithm = linked.algorithm;
  options.lanes = linked.lanes;
  options.fuse = linked.fuse;
  options.catalogue = std::make_shared<LinkedPrograms>(linked);
  return options;
}

}  // namespace modelc::detail
