#include "modelc/sampling/straight_line.hpp"

#include <algorithm>
#include <map>

#include "modelc/ground/densities.hpp"
#include "modelc/sampling/chain.hpp"

namespace modelc::sampling {
namespace {

using csoft::Form;
using csoft::Node;
using csoft::Scalar;
using ground::Op;
using ground::Site;
using ground::Term;

template <typename... Parts>
Node Make(Form form, Scalar type, std::string text, Parts... parts) {
  Node node{.form = form, .type = type, .text = std::move(text)};
  (node.parts.push_back(std::move(parts)), ...);
  return node;
}

template <typename... Parts>
Node Intrinsic(std::string name, Parts... parts) {
  return Make(Form::kIntrinsic, Scalar::kDouble, std::move(name), std::move(parts)...);
}

Node Convert(Node number, Scalar type) {
  return number.type == type || number.form == Form::kList ? number : Make(Form::kConvert, type, "", std::move(number));
}

Scalar TypeOf(const csoft::Distribution& form) {
  if (form.kind == csoft::Kind::kBool) return Scalar::kBool;
  return form.kind == csoft::Kind::kInt ? Scalar::kInt32 : Scalar::kDouble;
}

/// Writes each value into a slot of its own, and then lets values whose lives do not overlap share one.
class Writer {
 public:
  Writer(ground::Sites& sites, StraightLine& program) : sites_(sites), terms_(sites.terms), program_(program) {}

  Node Read(const Term& term) {
    if (term.IsKnown()) return {.form = Form::kLiteral, .type = Scalar::kDouble, .real = term.value};
    if (!slots_.contains(term.id))
      term.Kind() == Op::kDrawn ? Draw(term.Latest()) : static_cast<void>(slots_[term.id] = Bind(Compute(term)));
    return Slot(slots_.at(term.id));
  }

  /// A long list is made of short ones, which copies of a particle share.
  Node ReadAll(std::span<const Term> all) {
    constexpr std::size_t kShort = 64;
    Node list{.form = Form::kList};
    for (std::size_t first = 0; first < all.size(); first += kShort)
      list.parts.push_back(Slot(Bind(List(all.subspan(first, std::min(kShort, all.size() - first))))));
    return list;
  }

  Node List(std::span<const Term> entries) {
    Node list{.form = Form::kList};
    for (const Term& entry : entries) list.parts.push_back(Read(entry));
    return list;
  }

  void Draw(int id) {
    const Site& site = sites_.all[id];
    const csoft::Distribution* form = FormOf(site);
    if (site.kind == Site::Kind::kDraw && form == nullptr) {
      throw UnsupportedError(site.where,
                             std::string("particles cannot draw from ") + site.law->name + ", which has only a density",
                             "use Algorithm::kNoUTurnSampling");
    }
    const int slot = form == nullptr
                         ? 0
                         : Bind(Convert(At(site, Make(Form::kIntrinsic, TypeOf(*form), "random", Law(site, *form))),
                                        Scalar::kDouble));
    const int columns = site.value.shape.columns;
    const auto entry = [](Node list, int position) {
      Node node = Intrinsic("entry", std::move(list));
      node.integer = position;
      return node;
    };
    for (int i = 0; i < site.value.Size(); ++i) {
      const bool of_matrix = form != nullptr && form->kind == csoft::Kind::kMatrix;
      slots_[site.value[i].id] =
          columns == 0 ? slot
                       : Bind(of_matrix ? entry(entry(Slot(slot), i / columns), i % columns) : entry(Slot(slot), i));
    }
  }

  void Weigh(const Site& site) {
    const csoft::Distribution* form = FormOf(site);
    if (!site.power.Is(1) && form != nullptr && form->kind > csoft::Kind::kReal)
      throw UnsupportedError(site.where, "particles cannot observe a vector inside Repeat", "use ForEach");
    Term log_weight =
        site.kind == Site::Kind::kConstraint ? site.value[0].Choose(0, -ground::kInfinity) : site.value[0];
    if (site.kind == Site::Kind::kObserved && form != nullptr && site.power.Is(1)) {
      Node law = Law(site, *form);
      Node observe = At(site, Intrinsic("observe", std::move(law),
                                        Convert(Whole(site.value, form->kind == csoft::Kind::kMatrix), TypeOf(*form))));
      if (site.guard.Is(1)) return Add(std::move(observe));
      return Add(Make(Form::kIf, Scalar::kNone, "", Convert(Read(site.guard), Scalar::kBool), std::move(observe),
                      Intrinsic("observe", Read(0))));
    }
    if (site.kind == Site::Kind::kObserved) log_weight = LogDensity(site);
    Add(At(site, Intrinsic("observe", Read(site.guard.Choose(site.power * log_weight, 0)))));
  }

  Node At(Location where, Node node) {
    const auto [place, added] = places_.try_emplace({where.file, where.line}, static_cast<int>(program_.places.size()));
    if (added) program_.places.push_back(where);
    node.place = place->second;
    return node;
  }
  void Add(Node statement) { body_.parts.push_back(std::move(statement)); }

  void Finish() {
    std::vector<const Node*> last_reads(count_);
    ForEachSlot(body_, [&](const Node& use) { last_reads[use.integer] = &use; });
    std::vector<int> shared(count_);
    std::vector<int> free;
    int slots = 1;
    ForEachSlot(body_, [&](Node& use) {
      const std::int64_t own = use.integer;
      if (use.form == Form::kBind) {
        if (free.empty()) free.push_back(slots++);
        shared[own] = free.back();
        free.pop_back();
      }
      use.integer = shared[own];
      if (last_reads[own] == &use) free.push_back(shared[own]);
    });
    program_.syntax.functions.push_back({"Model", slots, std::move(body_)});
  }

 private:
  static void ForEachSlot(Node& node, const std::function<void(Node&)>& visit) {
    for (Node& part : node.parts) ForEachSlot(part, visit);
    if (node.form == Form::kSlot || node.form == Form::kBind) visit(node);
  }
  static Node Slot(int slot) { return {.form = Form::kSlot, .type = Scalar::kDouble, .integer = slot}; }
  Node At(const Site& site, Node node) { return At(site.where, std::move(node)); }

  int Bind(Node value) {
    Node binding = Make(Form::kBind, Scalar::kNone, "", std::move(value));
    binding.integer = count_;
    Add(std::move(binding));
    return count_++;
  }

  Node Whole(const ground::Tensor& tensor, bool is_matrix) {
    const std::span<const Term> entries(tensor.entries.data(), tensor.entries.size());
    if (!is_matrix) return tensor.shape.columns == 0 ? Read(entries[0]) : List(entries);
    Node rows{.form = Form::kList};
    const auto columns = static_cast<std::size_t>(tensor.shape.columns);
    for (std::size_t first = 0; first < entries.size(); first += columns)
      rows.parts.push_back(List(entries.subspan(first, columns)));
    return rows;
  }

  Node Law(const Site& site, const csoft::Distribution& form) {
    Node law = Intrinsic(std::string(form.name));
    for (std::size_t i = 0; i < site.parameters.size(); ++i)
      law.parts.push_back(Whole(site.parameters[i], site.law->parameters[i + 1].domain >= operators::Domain::kMatrix));
    return law;
  }

  Node Compute(const Term& term) {
    static const std::map<Op, const char*> kNames{
        {Op::kCall, "call"},  {Op::kSelect, "select"},     {Op::kAdd, "+"},           {Op::kSubtract, "-"},
        {Op::kMultiply, "*"}, {Op::kDivide, "/"},          {Op::kLess, "<"},          {Op::kEqual, "=="},
        {Op::kExp, "exp"},    {Op::kLog, "log"},           {Op::kLog1p, "log1p"},     {Op::kSqrt, "sqrt"},
        {Op::kAbs, "abs"},    {Op::kLogistic, "Logistic"}, {Op::kLogGamma, "lgamma"}, {Op::kTruncate, "trunc"}};
    const Op op = term.Kind();
    if (op == Op::kLogOnePlusExp) return Read(Max(term[0], 0) + Apply(Op::kLog1p, Exp(-Apply(Op::kAbs, term[0]))));
    if (op == Op::kLogAddExp)
      return Read(Max(term[0], term[1]) + Apply(Op::kLogOnePlusExp, -Apply(Op::kAbs, term[0] - term[1])));
    Node node = Intrinsic(kNames.at(op));
    const std::span<const int> own = terms_.PartsOf(term.id);
    for (const int part : std::vector(own.begin(), own.end())) node.parts.push_back(Read(terms_.At(part)));
    if (op == Op::kSelect) std::swap(node.parts[1], node.parts[2]);
    if (op == Op::kCall) {
      node.integer = std::ssize(program_.syntax.calls);
      program_.syntax.calls.emplace_back(terms_.calls[terms_[term.id].parts[0]]);
    }
    if (ArityOf(op) == 2) node.form = Form::kOperator;
    if (op == Op::kLess || op == Op::kEqual) node.type = Scalar::kBool;
    return Convert(std::move(node), Scalar::kDouble);
  }

  ground::Sites& sites_;
  ground::Terms& terms_;
  StraightLine& program_;
  Node body_;
  std::unordered_map<int, int> slots_;  // By term.
  std::map<std::pair<const char*, int>, int> places_;
  int count_ = 1;  // The first slot has what is carried in.
};

/// Real draws with known parameters, or with such draws for parameters, that many sites read.
std::vector<Term> FindParameters(ground::Sites& sites) {
  constexpr int kMany = 3;
  std::vector<int> readers(sites.terms.Size());
  for (Site& site : sites.all) {
    if (site.kind != Site::Kind::kSolved)
      site.ForEachInput([&](const Term& input) {
        if (!input.IsKnown()) ++readers[input.id];
      });
  }
  for (int id = sites.terms.Size(); id-- > 0;) {
    for (const int part : sites.terms.PartsOf(id)) readers[part] = std::min(readers[part] + readers[id], kMany);
  }
  std::vector<Term> parameters;
  for (const Site& site : sites.all) {
    if (site.kind != Site::Kind::kDraw || site.value.Size() != 1 || site.IsDiscrete() ||
        readers[site.value[0].id] < kMany)
      continue;
    const bool is_root = std::ranges::all_of(site.parameters, [&](const ground::Tensor& each) {
      return each.Latest() < 0 || std::ranges::count(parameters, each.Latest(), &Term::Latest) > 0;
    });
    if (is_root && parameters.size() < Chain::kMostParameters) parameters.push_back(site.value[0]);
  }
  return parameters;
}

}  // namespace

const csoft::Distribution* FormOf(const Site& site) {
  static const std::map<std::string_view, std::string_view> kNames{
      {"Gamma", "Gamma::FromShapeAndRate"},
      {"TruncatedGamma", "TruncatedGamma::FromShapeAndRate"},
      {"DirichletSymmetric", "Dirichlet::Symmetric"},
      {"VectorGaussianFromPrecision", "VectorGaussian::FromMeanAndPrecision"},
      {"Wishart", "Wishart::FromShapeAndRate"}};
  if (site.law == nullptr || site.law->external != nullptr) return nullptr;
  const auto other = kNames.find(site.law->name);
  return csoft::FindDistribution(other != kNames.end() ? other->second : site.law->name, site.parameters.size());
}

StraightLine Straighten(ground::Sites& sites, std::span<const Term> asked, std::span<const Term> carried,
                        bool parameters_first, Location where) {
  StraightLine program{.places = {Location()}};
  Writer writer(sites, program);
  if (!sites.all.empty() && sites.all[0].kind == Site::Kind::kCarried) writer.Draw(0);
  if (parameters_first) writer.List(FindParameters(sites));
  std::multimap<int, const Site*> evidence;
  for (Site& site : sites.all) {
    int latest = -1;
    site.ForEachInput([&](const Term& input) { latest = std::max(latest, input.Latest()); });
    if (site.IsEvidence()) evidence.emplace(latest, &site);
  }
  for (const auto& [latest, site] : evidence) writer.Weigh(*site);
  writer.Add(writer.At(where, Intrinsic("infer", writer.ReadAll(asked), Node())));
  if (!carried.empty()) writer.Add(Intrinsic("carry", writer.List(carried)));
  writer.Finish();
  return program;
}

}  // namespace modelc::sampling
