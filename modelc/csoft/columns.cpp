// Turns elements that are at hand one by one into arrays, which an index of a plate or a random index can read.

#include <numeric>

#include "modelc/csoft/lists.hpp"
#include "modelc/csoft/split.hpp"
#include "modelc/ranks/packing.hpp"

namespace modelc::csoft {
namespace {

/// The origin of numbers that were put into an array one by one.
constexpr Origin kGathered = 0x51ED270BU;

/// The dimensions of nested lists, down to some depth.
class Nest {
 public:
  explicit Nest(Graph& graph) : graph_(&graph) {}

  /// One level further in, where the lists have these lengths. `agreed` is their length over all the ranks.
  Nest Inner(const std::vector<std::size_t>& lengths, Origin origin, Ref agreed = nullptr) const {
    Nest inner = *this;
    const bool even = std::ranges::adjacent_find(lengths, std::not_equal_to()) == lengths.end();
    // A list that is all at hand is not split, even if it has an element for each row.
    if (const Ref rows = graph_->host.split.index; rows != nullptr && origin == rows->length->origin)
      origin = Mix(origin, kGathered);
    if (agreed != nullptr) {
      inner.length_ = agreed;
    } else if (even) {
      inner.length_ = graph_->Constant(Kind::kInt, lengths.empty() ? 0 : static_cast<double>(lengths[0]), origin);
    } else {
      inner.length_ = graph_->Element(Sizes(lengths, origin), binders_);
    }
    Refs taken = graph_->context->Plates();
    taken.insert(taken.end(), dimensions_.begin(), dimensions_.end());
    const Ref own_length = even ? inner.length_ : graph_->Element(*inner.length_->array, dimensions_);
    inner.dimensions_.push_back(graph_->Index(own_length, taken));
    inner.binders_.push_back(graph_->Binder(inner.length_));
    std::vector<std::vector<std::size_t>> all = layout_->Lengths();
    all.push_back(lengths);
    inner.layout_ = std::make_shared<const Layout>(std::move(all));
    return inner;
  }

  Array& Data(Kind kind, Column column, Origin origin) const {
    column.layout = layout_;
    return graph_->NewData(kind, dimensions_, std::move(column), origin);
  }
  Value Read(Array& data) const { return Value::Of(graph_->Element(data, binders_)); }
  Value ListOf(Value element) const {
    return Value::Make(Tag::kSpan, {Value::Of(length_), std::move(element)}, binders_.back());
  }

  /// The element that stands for all of these, which are those of this depth. Nothing if they have no one shape.
  std::optional<Value> Unite(const std::vector<Value>& items) const;

 private:
  /// Arrays that are jagged alike share their sizes, and so their plates.
  Array& Sizes(const std::vector<std::size_t>& lengths, Origin origin) const {
    Array*& sizes = graph_->jagged[{dimensions_, lengths}];
    if (sizes == nullptr) sizes = &Data(Kind::kInt, {.own = {lengths.begin(), lengths.end()}}, Mix(origin, kGathered));
    sizes->name = "size";
    return *sizes;
  }
  std::optional<Value> UniteNumbers(const std::vector<Value>& items, const Value& first) const;
  std::optional<Value> UniteVariables(const std::vector<Value>& items, Ref first) const;
  /// For elements of one array at known indices.
  Value Gather(const std::vector<Value>& items, Ref first) const;

  Graph* graph_;
  std::shared_ptr<const Layout> layout_ = std::make_shared<const Layout>();
  Refs dimensions_;
  Refs binders_;
  Ref length_ = nullptr;
};

std::optional<Value> Nest::Unite(const std::vector<Value>& items) const {
  const auto given = std::ranges::find_if(items, [](const Value& item) { return !item.Is(Tag::kNothing); });
  if (given == items.end()) return Value();
  const auto all = [&](const auto& test) {
    return std::ranges::all_of(items, [&](const Value& item) { return item.Is(Tag::kNothing) || test(item); });
  };
  const Value& first = *given;
  if (all([&](const Value& item) { return item.IsNumber() && item.tag == first.tag; }))
    return UniteNumbers(items, first);
  if (std::ranges::all_of(items, [&](const Value& item) { return Identical(item, first); })) return first;
  if (const auto open = std::ranges::find(items, Tag::kExpr, &Value::tag); open != items.end())
    return UniteVariables(items, open->expr);

  if (first.Is(Tag::kRecord) && all([&](const Value& item) { return HaveLikeParts(item, first); })) {
    Value record = first;
    for (std::size_t field = 0; field < first.Parts().size(); ++field) {
      std::vector<Value> column;
      column.reserve(items.size());
      for (const Value& item : items) column.push_back(item.Is(Tag::kNothing) ? item : item[field]);
      const std::optional<Value> united = Unite(column);
      if (!united) return std::nullopt;
      record.Own(graph_->context).parts[field] = *united;
    }
    return record;
  }

  if (!all([&](const Value& item) { return item.IsList() && Length(*graph_, item).IsNumber(); })) return std::nullopt;
  std::vector<std::size_t> lengths;
  std::vector<Value> elements;
  for (const Value& item : items) {
    const std::vector<Value> row = item.Is(Tag::kNothing) ? std::vector<Value>() : ItemsOf(*graph_, item);
    lengths.push_back(row.size());
    elements.insert(elements.end(), row.begin(), row.end());
  }
  const Nest inner = Inner(lengths, Length(*graph_, first).origin);
  const std::optional<Value> element = inner.Unite(elements);
  return element ? std::optional(inner.ListOf(*element)) : std::nullopt;
}

std::optional<Value> Nest::UniteNumbers(const std::vector<Value>& items, const Value& first) const {
  Column column;
  column.own.reserve(items.size());
  for (const Value& item : items) {
    column.own.push_back(item.AsDouble());
    if (item.Is(Tag::kInteger) && std::abs(column.own.back()) > kMostExact) return std::nullopt;
  }
  return Read(Data(ToExpr(*graph_, first)->kind, std::move(column), kGathered));
}

Value Nest::Gather(const std::vector<Value>& items, Ref first) const {
  Refs indices;
  for (std::size_t depth = 0; depth < first->arguments.size(); ++depth) {
    Column column;
    for (const Value& item : items) column.own.push_back((*item.expr)[depth]->value);
    indices.push_back(Read(Data(Kind::kInt, std::move(column), kGathered)).expr);
  }
  return Value::Of(graph_->Element(*first->array, std::move(indices)));
}

std::optional<Value> Nest::UniteVariables(const std::vector<Value>& items, Ref first) const {
  Graph& graph = *graph_;
  if (std::ranges::all_of(items, [&](const Value& item) {
        return item.Is(Tag::kExpr) && item.expr->Is(Op::kElement) && item.expr->array == first->array &&
               std::ranges::all_of(item.expr->arguments, [](Ref index) { return index->Is(Op::kConstant); });
      }))
    return Gather(items, first);

  const Refs plates = graph.context->Plates();
  Refs values;
  bool needs_variables = false;
  for (const Value& item : items) {
    if (!IsUnset(item) && !(first->IsScalar() ? item.IsScalar() : item.IsList() || item.IsRandomVector()))
      return std::nullopt;
    const Ref value = values.emplace_back(IsUnset(item) ? graph.Undefined(first->kind) : ToExpr(graph, item));
    if (value->kind != first->kind || !ContainsAll(plates, value->free)) return std::nullopt;
    needs_variables |= value->continuous || (value->random && value->IsDiscrete());
  }
  if (!needs_variables) return std::nullopt;

  Array& array = graph.NewArray(first->kind, /*random=*/true, dimensions_);
  array.length = first->length;
  array.bounds = {kInfinity, -kInfinity};
  if (first->Is(Op::kElement)) array.name = first->array->name;
  Refs indices = array.dimensions;
  const std::span<Ref> own = std::span(indices).subspan(plates.size());
  auto value = values.begin();
  graph.host.ForEach(dimensions_, [&] {
    std::ranges::transform(dimensions_, own.begin(), [&](Ref index) { return graph.Integer(index->held); });
    array.bounds = array.bounds.Hull(graph.Bounds(*value));
    graph.Define(graph.Element(array, indices), *value++);
  });
  std::ranges::copy(binders_, own.begin());
  return Value::Of(graph.Element(array, indices));
}

bool IsSplit(const Graph& graph, const Input& input) { return input.is_part && graph.host.split.index != nullptr; }

/// The one length that the lists at some depth of a column have on all the ranks.
Ref AgreedLength(Graph& graph, const Parameter& parameter, const std::vector<std::size_t>& lengths, Origin origin) {
  Interval own{kInfinity, -kInfinity};
  for (const std::size_t length : lengths) own = own.Hull({static_cast<double>(length), static_cast<double>(length)});
  for (const Interval other : detail::ValuesOfAll(graph.host.split.ranks, own)) own = own.Hull(other);
  if (own.low < own.high)
    RefuseSplit(parameter.where, "the rows of '" + parameter.name + "' differ in length",
                "give it a row for each entry");
  return graph.Constant(Kind::kInt, std::max(own.high, 0.0), origin);
}

Value InputLevel(Graph& graph, const Parameter& parameter, const Input& input, const Nest& nest, std::size_t depth,
                 Origin origin, Origin length_origin) {
  if (depth < parameter.extents.size()) {
    // An empty list says nothing of those inside it.
    const std::vector<std::size_t> none;
    const std::vector<std::size_t>& lengths = depth < input.lengths.size() ? input.lengths[depth] : none;
    if (parameter.extents[depth] >= 0) length_origin = 0;
    Ref agreed = nullptr;
    if (IsSplit(graph, input))
      agreed = depth == 0 ? graph.host.split.index->length : AgreedLength(graph, parameter, lengths, length_origin);
    const Nest inner = nest.Inner(lengths, length_origin, agreed);
    return inner.ListOf(InputLevel(graph, parameter, input, inner, depth + 1, origin, Mix(origin, depth + 1)));
  }
  const auto read = [&](Kind kind, Column column, const std::string& name) {
    Array& data = nest.Data(kind, std::move(column), origin);
    data.name = name;
    data.categories = kind == Kind::kInt ? input.categories : nullptr;
    if (IsSplit(graph, input)) ShareOutline(graph.host.split, *data.column);
    return nest.Read(data);
  };
  Value value;
  if (parameter.element == Parameter::Element::kBool) {
    value = read(Kind::kBool, {.bools = &input.bools}, parameter.name);
  } else if (parameter.element == Parameter::Element::kInt) {
    value = read(Kind::kInt, {.ints = &input.ints}, parameter.name);
  } else if (parameter.element == Parameter::Element::kReal) {
    value = read(Kind::kReal, {.reals = &input.reals}, parameter.name);
  } else {
    if (IsSplit(graph, input)) {
      RefuseSplit(parameter.where, "'" + parameter.name + "' is a column of strings",
                  "make it a std::vector<int>, and its names will be numbered");
    }
    Column numbers;
    for (const std::string& text : input.texts) numbers.own.push_back(graph.host.texts.NumberOf(text));
    value = read(Kind::kInt, std::move(numbers), parameter.name);
  }
  if (!parameter.optional) return value;
  if (input.present.empty() && !IsSplit(graph, input)) return Value::Make(Tag::kRecord, {Value::Bool(true), value});
  Column present{.bools = &input.present};
  if (input.present.empty()) present = {.own = std::vector<double>(value.expr->array->column->layout->Count(), 1)};
  return Value::Make(Tag::kRecord, {read(Kind::kBool, std::move(present), "has_" + parameter.name), value});
}

}  // namespace

Value ToColumns(Graph& graph, const Value& items) {
  Value& span = items.Shared().span;
  if (!span.Is(Tag::kNothing) && span.Shared().context->Encloses(graph.context)) return span;
  const Context* written = items.Shared().context;
  const auto is_placed = [](Ref expr) { return !expr->needs.empty() || !expr->free.empty(); };
  if (!AnyExpr(items, is_placed)) written = graph.Root();
  const auto there = graph.Visit(written != nullptr && written->Encloses(graph.context) ? written : graph.context);
  const Nest nest = Nest(graph).Inner({items.Parts().size()}, items.origin);
  const std::optional<Value> element = nest.Unite(items.Parts());
  if (!element) return {};
  span = nest.ListOf(*element);
  span.Shared().context = graph.context;
  return span;
}

Value FromInput(Graph& graph, const Parameter& parameter, const Input& input, Origin origin, Origin length_origin) {
  return InputLevel(graph, parameter, input, Nest(graph), 0, origin, length_origin);
}

}  // namespace modelc::csoft
