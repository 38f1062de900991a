#include "modelc/export/rooms.hpp"

#include "modelc/engine/digest.hpp"
#include "modelc/export/archive.hpp"

namespace modelc::detail {
namespace {

template <typename Stream>
struct RoomArchive : Stream, Archive<RoomArchive<Stream>> {
  using Stream::Stream;

  void Transfer(Room& room) { (*this)(room.graph, room.extents); }
  void Transfer(Extent& extent) {
    (*this)(extent.variable, extent.capacity, extent.negative, extent.shape.rows, extent.shape.columns);
  }
};

}  // namespace

Room RoomOf(const ir::FactorGraph& graph) {
  Room room;
  std::string text = ir::Print(graph);
  for (int id = 0; id < std::ssize(graph.variables); ++id) {
    const ir::Variable& variable = graph.variables[id];
    if (variable.capacity == 0 && variable.shape.rows == 0) continue;
    room.extents.push_back({id, variable.capacity, variable.negative, variable.shape});
    text += ' ' + std::to_string(id);
  }
  room.graph = Digest(text);
  return room;
}

std::string SaveRooms(std::vector<Room> rooms) {
  RoomArchive<ByteWriter> archive;
  archive(rooms);
  return archive.Written();
}

std::vector<Room> LoadRooms(std::string_view bytes) {
  std::vector<Room> rooms;
  RoomArchive<ByteReader> archive(bytes);
  archive(rooms);
  return rooms;
}

}  // namespace modelc::detail
