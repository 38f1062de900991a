// std::map, std::set and their kin. An entry never moves, so pointers to it stay good.

#include "modelc/csoft/cases.hpp"
#include "modelc/csoft/intrinsics.hpp"
#include "modelc/csoft/lists.hpp"

namespace modelc::csoft {
namespace {

void AddToKey(Graph& graph, const Value& value, const std::string& letters, Key& key) {
  if (value.Is(Tag::kRecord) || value.IsList()) {
    for (const Value& part : value.IsList() ? ItemsOf(graph, value) : value.Parts())
      AddToKey(graph, part, letters, key);
  } else if (!value.IsNumber()) {
    if (value.Is(Tag::kNothing)) ThrowUninitialised(graph.where);
    graph.GiveUpPlate("the key of a dictionary is needed");
  } else if (value.Is(Tag::kReal)) {
    key.emplace_back(value.real);
  } else if (!letters.empty() && letters[key.size() % letters.size()] == 't') {
    key.emplace_back(graph.host.texts[static_cast<double>(value.integer)]);
  } else {
    key.emplace_back(value.integer);
  }
}

std::shared_ptr<const Keys> KeysAt(Graph& graph, Memory& memory, const Value& pointer) {
  Value dictionary = memory.Load(pointer);
  while (dictionary.Is(Tag::kChoice) && graph.Decide(dictionary.expr))
    dictionary = Value(dictionary[*graph.Decide(dictionary.expr) ? 0 : 1]);
  if (dictionary.Is(Tag::kDictionary)) return dictionary.Shared().keys;
  if (!IsRandom(dictionary)) graph.GiveUpPlate("the keys of a dictionary are needed");
  graph.RefuseGraph("which keys this dictionary has is random",
                    "insert every key before the random branch, or use a std::vector");
}

Value EntryAt(const Value& dictionary, const Keys& keys, std::map<Key, std::size_t>::const_iterator place) {
  return place == keys.positions.end()
             ? Value{Tag::kPointer}
             : PointerAt(dictionary, Value::Integer(static_cast<std::int64_t>(place->second)));
}

/// A loop that moves on by one key in each turn has those keys for the names of its turns.
void NameTurn(Graph& graph, const std::string& key) {
  const Turn& turn = graph.turns.back();
  const auto [entry, added] = graph.turn_names.try_emplace(turn.loop, std::make_shared<std::vector<std::string>>());
  std::shared_ptr<std::vector<std::string>>& names = entry->second;
  if (names && turn.first == 0 && names->size() == 1) names->clear();  // The first turn was only tried.
  if (names && std::ssize(*names) == turn.first) return names->push_back(key);
  names = nullptr;
}

Value CallWithKey(Graph& graph, Memory& memory, std::string_view name, const std::vector<Value>& arguments,
                  const Value& known) {
  const Value& pointer = arguments[0];
  Key key;
  Value entry;
  {
    const std::shared_ptr<const Keys> keys = KeysAt(graph, memory, pointer);
    AddToKey(graph, known, keys->letters, key);
    entry = EntryAt(pointer, *keys, keys->positions.find(key));
  }
  const bool erases = name == "erase";
  const bool found = entry.object != nullptr;
  if (name != "find" && found == erases) {
    memory.Update(pointer, [&](Value& dictionary) {
      if (!dictionary.Is(Tag::kDictionary))
        graph.RefuseGraph("which keys this dictionary has is random", "use a std::vector");
      Compound& own = dictionary.Own(graph.context);
      if (own.keys.use_count() > 1) own.keys = std::make_shared<Keys>(*own.keys);
      if (erases) return static_cast<void>(own.keys->positions.erase(key));
      entry = PointerAt(pointer, Value::Integer(std::ssize(own.parts)));
      own.keys->positions[key] = own.parts.size();
      own.keys->by_position.push_back(key);
      own.parts.push_back(arguments[2]);
    });
  }
  return erases ? Value::Integer(found ? 1 : 0) : entry;
}

}  // namespace

std::optional<Value> CallOnDictionary(Graph& graph, Memory& memory, std::string_view name,
                                      std::vector<Value>& arguments) {
  if (name == "dictionary") {
    Value dictionary = Value::Make(Tag::kDictionary, {});
    dictionary.Shared().keys =
        std::make_shared<Keys>(Keys{graph.host.texts[static_cast<double>(arguments[0].integer)], {}, {}});
    return dictionary;
  }
  if (name == "first") {
    const std::shared_ptr<const Keys> keys = KeysAt(graph, memory, arguments[0]);
    return EntryAt(arguments[0], *keys, keys->positions.begin());
  }
  if (name == "next") {
    if (!arguments[0].Is(Tag::kPointerAt)) graph.GiveUpPlate("the entries of a dictionary are visited");
    const Value dictionary = WholeOf(arguments[0]);
    const std::shared_ptr<const Keys> keys = KeysAt(graph, memory, dictionary);
    const Key& key = keys->by_position[arguments[0].integer];
    if (keys->letters == "t" && !graph.turns.empty()) NameTurn(graph, std::get<std::string>(key[0]));
    return EntryAt(dictionary, *keys, keys->positions.upper_bound(key));
  }
  if (name != "find" && name != "insert" && name != "erase") return std::nullopt;
  return ForEachCase(graph, memory, arguments[1], "this key",
                     [&](const Value& key) { return CallWithKey(graph, memory, name, arguments, key); });
}

}  // namespace modelc::csoft
