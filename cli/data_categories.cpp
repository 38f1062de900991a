#include "cli/data_categories.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "cli/output.hpp"
#include "csv/cells.hpp"
#include "modelc/network/names.hpp"
#include "modelc/network/source.hpp"

namespace modelc::cli {
namespace {

using network::Quoted;

const std::string& NameOf(const Values& values) { return values.Parameter().name; }

/// What two spellings of one name are likely to share. It also sorts them.
std::string Likeness(const std::string& name) {
  std::string key = network::Folded(name);
  std::erase_if(key, [](char c) { return c == '.' || c == '\t' || c == '\r' || c == '\n'; });
  key.erase(std::unique(key.begin(), key.end(), [](char a, char b) { return a == ' ' && b == ' '; }), key.end());
  return key;
}

std::string DescribeTwins(std::string_view a, std::string_view b) {
  return fmt::format("{} and {} differ only in letter case, points or spaces, and count as two names", Quoted(a),
                     Quoted(b));
}

/// Whether two parameters are the two sides of a contest, such as home_team and away_team.
bool AreOpponents(const Values& a, const Values& b) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 3> kSides{
      {{"winner", "loser"}, {"home", "away"}, {"white", "black"}}};
  const auto turns_into = [&](const Values& from, const Values& to) {
    return std::ranges::any_of(kSides, [&](const auto& sides) {
      std::string key = csv::HeadingKey(NameOf(from));
      const std::size_t at = key.find(sides.first);
      return at != std::string::npos &&
             key.replace(at, sides.first.size(), sides.second) == csv::HeadingKey(NameOf(to));
    });
  };
  return turns_into(a, b) || turns_into(b, a);
}

std::size_t CountShared(const Values& a, const Values& b) {
  const std::unordered_set<std::string_view> known(a.names.begin(), a.names.end());
  return std::ranges::count_if(b.names, [&](const std::string& name) { return known.contains(name); });
}

/// Deals with text that is unlikely to be names, unless the user has said that it is.
void Reconsider(Values& values) {
  if (values.names.empty() || values.IsDeclaredCategory()) return;
  const auto is_truth = [](const std::string& name) { return csv::IsOneOf(name, {"true", "false", "yes", "no"}); };
  const auto like_number = [](const std::string& name) {
    return name.find_first_of("0123456789$(+-") == 0 || name.starts_with("€") || name.starts_with("£");
  };
  if (std::ranges::all_of(values.names, is_truth)) {
    Renumber(values.input, values.names, [](const std::string& name) { return *csv::ParseTruth(name) ? 1 : 0; });
    values.names.clear();
  } else if (std::ranges::all_of(values.names, like_number)) {
    Warn(fmt::format("{}: the values of '{}', such as {}, are not plain numbers, so they are numbered as names",
                     values.file, NameOf(values), Quoted(values.names[0])),
         fmt::format("write plain numbers, or pass --category {} if they are names", NameOf(values)));
  }
}

void NumberTogether(const std::vector<Values*>& members) {
  std::unordered_map<std::string_view, int> numbers;
  std::vector<std::pair<std::string, std::string_view>> sorted;
  for (const Values* member : members) {
    for (const std::string& name : member->names) {
      if (numbers.emplace(name, 0).second) sorted.emplace_back(Likeness(name), name);
    }
  }
  std::ranges::sort(sorted);
  const auto twin = std::ranges::adjacent_find(sorted, {}, [](const auto& entry) -> auto& { return entry.first; });
  if (twin != sorted.end() && std::ranges::none_of(members, &Values::IsDeclaredCategory)) {
    Warn(members[0]->file + ": " + DescribeTwins(twin[0].second, twin[1].second),
         fmt::format("spell them alike, or pass --category {} if they are two", NameOf(*members[0])));
  }
  const auto names = std::make_shared<std::vector<std::string>>();
  for (const auto& [key, name] : sorted) {
    numbers[name] = static_cast<int>(names->size());
    names->emplace_back(name);
  }
  for (Values* member : members) {
    Renumber(member->input, member->names, [&](const std::string& name) { return numbers[name]; });
    member->input.categories = names;
  }
}

class Grouping {
 public:
  Grouping(std::span<Values> values, const DataOptions& options)
      : values_(values), options_(options), group_(values.size()) {
    std::iota(group_.begin(), group_.end(), 0);
  }

  /// The parameters that hold names, by the numbering that they share.
  std::map<std::size_t, std::vector<Values*>> Groups() {
    for (const std::vector<std::string>& list : options_.same) {
      for (const std::string& name : list) JoinAsAsked(Find(list[0]), Find(name));
    }
    ForEachOpenPair([&](std::size_t a, std::size_t b) {
      if (AreOpponents(values_[a], values_[b])) Join(a, b);
    });
    ForEachOpenPair([&](std::size_t a, std::size_t b) {
      if (2 * CountShared(values_[a], values_[b]) > Fewer(a, b)) Join(a, b);
    });
    ForEachOpenPair([&](std::size_t a, std::size_t b) {
      const std::size_t shared = CountShared(values_[a], values_[b]);
      if (shared == 0) return;
      WarnOfGuess(a, b, fmt::format("have only {} of their names in common, and share one numbering", shared));
      Join(a, b);
    });
    bool warned = false;
    ForEachOpenPair([&](std::size_t a, std::size_t b) {
      if (!std::exchange(warned, true)) WarnOfGuess(a, b, "have no name in common, so each is numbered from 0");
    });

    std::map<std::size_t, std::vector<Values*>> groups;
    for (std::size_t i = 0; i < values_.size(); ++i) {
      if (!values_[i].names.empty()) groups[group_[i]].push_back(&values_[i]);
    }
    return groups;
  }

 private:
  std::size_t Find(const std::string& name) const { return std::ranges::find(values_, name, NameOf) - values_.begin(); }
  std::size_t Fewer(std::size_t a, std::size_t b) const {
    return std::min(values_[a].names.size(), values_[b].names.size());
  }

  /// Visits the pairs of categories that are not yet joined, and that the user has not kept apart.
  template <typename Visit>
  void ForEachOpenPair(const Visit& visit) const {
    const auto is_open = [&](std::size_t i) {
      const auto holds_it = [&](const std::string& name) { return group_[Find(name)] == group_[i]; };
      return !values_[i].names.empty() && std::ranges::none_of(options_.apart, holds_it);
    };
    for (std::size_t a = 0; a < values_.size(); ++a) {
      for (std::size_t b = a + 1; b < values_.size(); ++b) {
        if (group_[a] != group_[b] && is_open(a) && is_open(b)) visit(a, b);
      }
    }
  }

  void JoinAsAsked(std::size_t a, std::size_t b) {
    if (values_[a].names.empty() != values_[b].names.empty()) {
      const bool a_has_names = !values_[a].names.empty();
      const std::string& numeric = NameOf(values_[a_has_names ? b : a]);
      throw ValueError({},
                       fmt::format("--same joins '{}', which holds names, to '{}', which does not",
                                   NameOf(values_[a_has_names ? a : b]), numeric),
                       fmt::format("pass --category {} if its values are names", numeric));
    }
    Join(a, b);
  }

  void Join(std::size_t a, std::size_t b) {
    const std::size_t kept = group_[a];
    const std::size_t dropped = group_[b];
    std::ranges::replace(group_, dropped, kept);
  }

  void WarnOfGuess(std::size_t a, std::size_t b, const std::string& guess) const {
    Warn(fmt::format("'{}' and '{}' {}", NameOf(values_[a]), NameOf(values_[b]), guess),
         fmt::format("pass --same {0},{1} if they name the same things, and --apart {1} if not", NameOf(values_[a]),
                     NameOf(values_[b])));
  }

  std::span<Values> values_;
  const DataOptions& options_;
  std::vector<std::size_t> group_;  // For each parameter, one that stands for all those that it is joined to.
};

}  // namespace

void NumberCategories(std::span<Values> values, const DataOptions& options) {
  std::ranges::for_each(values, Reconsider);
  for (const auto& [first, members] : Grouping(values, options).Groups()) NumberTogether(members);
}

void ExtendNumbering(const std::vector<csoft::Input*>& members, std::vector<std::string> names) {
  std::unordered_map<std::string, int> numbers;
  for (int i = 0; i < std::ssize(names); ++i) numbers.emplace(names[i], i);
  std::set<std::tuple<double, std::string, std::string>> fresh;
  for (const csoft::Input* member : members) {
    for (const std::string& name : *member->categories) {
      const double value = network::ParseNumber(name).value_or(NAN);
      if (!numbers.contains(name)) fresh.emplace(std::isnan(value) ? INFINITY : value, Likeness(name), name);
    }
  }
  if (!names.empty() && !fresh.empty()) {
    const std::string example = Quoted(std::get<2>(*fresh.begin()));
    Tell(fresh.size() == 1 ? fmt::format("note: the name {} is new", example)
                           : fmt::format("note: {} names are new, such as {}", fresh.size(), example));
  }
  std::unordered_map<std::string, std::string> likenesses;
  for (const std::string& name : names) likenesses.emplace(Likeness(name), name);
  bool has_warned = false;
  for (const auto& [value, folded, name] : fresh) {
    if (const auto [twin, added] = likenesses.emplace(folded, name); !added && !std::exchange(has_warned, true)) {
      Warn(DescribeTwins(twin->second, name), "spell them alike if they are one");
    }
    numbers.emplace(name, static_cast<int>(names.size()));
    names.push_back(name);
  }
  const auto shared = std::make_shared<const std::vector<std::string>>(std::move(names));
  for (csoft::Input* member : members) {
    Renumber(*member, *member->categories, [&](const std::string& name) { return numbers.at(name); });
    member->categories = shared;
  }
}

}  // namespace modelc::cli
