#include "football/results_file.hpp"

#include <fmt/format.h>
#include <unicode/normalizer2.h>
#include <unicode/ustring.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim_all.hpp>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <fstream>
#include <iterator>
#include <optional>
#include <system_error>
#include <unordered_map>

#include "csv/cells.hpp"

namespace football {
namespace {

using modelc::csv::ForEachRow;
using modelc::csv::HeadingKey;
using modelc::csv::IsOneOf;
using modelc::csv::Line;
using modelc::csv::Quotes;
using modelc::csv::Row;
using modelc::csv::SplitLines;

enum Column : std::uint8_t { kHomeTeam, kAwayTeam, kHomeScore, kAwayScore, kNeutral, kDate };
constexpr std::array<std::string_view, 6> kColumnNames = {"home_team",  "away_team", "home_score",
                                                          "away_score", "neutral",   "date"};
using Columns = std::span<const std::string_view>;

/// Without spaces at the ends, and with single ordinary spaces inside.
std::string Tidy(const std::string& field) {
  return boost::trim_fill_copy(boost::replace_all_copy(field, "\u00a0", " "), " ");
}

/// `name` in the Unicode normal form that `form` gives.
std::string Normalize(const std::string& name, const icu::Normalizer2* (*form)(UErrorCode&)) {
  UErrorCode status = U_ZERO_ERROR;
  std::string normal;
  if (const icu::Normalizer2* normalizer = form(status)) {
    normalizer->normalize(icu::UnicodeString::fromUTF8(name), status).toUTF8String(normal);
  }
  if (U_FAILURE(status)) throw std::runtime_error(fmt::format("error: ICU failed: {}", u_errorName(status)));
  return normal;
}

struct Header {
  int line = 0;
  char separator = ',';
  std::size_t width = 0;
  std::array<std::size_t, kColumnNames.size()> position{};
  std::vector<std::string_view> missing;
  std::vector<std::string_view> repeated;
};

Header ReadAsHeader(const Line& line, char separator, Columns columns) {
  Header header{.line = line.number, .separator = separator, .missing = {columns.begin(), columns.end()}};
  ForEachRow({&line, 1}, separator, Quotes::kLenient, [&](Row& row) {
    for (std::string& field : row.fields) field = HeadingKey(field);
    header.width = row.fields.size();
    for (std::size_t column = 0; column < columns.size(); ++column) {
      const std::string key = HeadingKey(kColumnNames[column]);
      const auto count = std::ranges::count(row.fields, key);
      header.position[column] = std::ranges::find(row.fields, key) - row.fields.begin();
      if (count > 0) std::erase(header.missing, kColumnNames[column]);
      if (count > 1) header.repeated.push_back(kColumnNames[column]);
    }
  });
  return header;
}

/// The first line that names every column, under the separator that makes it do so.
Header FindHeader(std::span<const Line> lines, Columns columns) {
  Header best{.missing = {columns.begin(), columns.end()}};
  for (const Line& line : lines) {
    for (const char separator : {',', ';', '\t', '|'}) {
      Header header = ReadAsHeader(line, separator, columns);
      if (header.missing.size() < best.missing.size()) best = std::move(header);
    }
    if (best.missing.empty()) break;
  }
  if (!best.missing.empty()) {
    throw InputError(best.line,
                     best.line == 0 ? "no line is a header"
                                    : fmt::format("the header has no column {}", fmt::join(best.missing, " or ")),
                     fmt::format("save the file as CSV with a header that names {}", fmt::join(columns, ", ")));
  }
  if (!best.repeated.empty()) {
    throw InputError(best.line, fmt::format("the header names {} more than once", best.repeated.front()),
                     "remove or rename all but one of those columns");
  }
  return best;
}

/// Turns the rows below a header into matches.
class MatchReader {
 public:
  MatchReader(Header header, Dates dates) : header_(std::move(header)), dates_(dates) {}

  void Read(const Row& row) {
    std::size_t used = row.fields.size();
    while (used > 0 && Tidy(row.fields[used - 1]).empty()) --used;
    if (used == 0 || IsHeaderAgain(row)) return;
    if (used > header_.width) {
      throw InputError(row.line, fmt::format("the row has {} fields, but the header has {}", used, header_.width),
                       "put quotation marks around any field that holds the separator");
    }

    const std::string home = Name(row, kHomeTeam);
    const std::string away = Name(row, kAwayTeam);
    const std::optional<int> home_score = Score(row, kHomeScore);
    const std::optional<int> away_score = Score(row, kAwayScore);
    if (!home_score && !away_score) {
      results_.unplayed.push_back(row.line);
      return;
    }
    if (!home_score || !away_score) {
      throw InputError(row.line, "the match has only one score", "give both, or neither if it was not played");
    }
    const int home_team = Number(home);
    const int away_team = Number(away);
    if (home_team == away_team) {
      throw InputError(row.line, fmt::format("'{}' plays itself", home), "correct one of the two names");
    }
    results_.league.matches.Add(home_team, away_team, std::clamp(*home_score - *away_score, -1, 1), IsNeutral(row));
    if (dates_ == Dates::kRequired) date_fields_.push_back({row.line, Field(row, kDate)});
  }

  Results Finish() && {
    if (results_.league.teams.empty()) {
      throw InputError(header_.line, "no played match follows the header", "add at least one row with both scores");
    }
    results_.dates = ParseDates(date_fields_);
    return std::move(results_);
  }

 private:
  /// Spreadsheets may leave off the empty fields at the end of a row.
  std::string Field(const Row& row, Column column) const {
    const std::size_t position = header_.position[column];
    return position < row.fields.size() ? Tidy(row.fields[position]) : "";
  }

  /// Files that were joined end to end repeat their header.
  bool IsHeaderAgain(const Row& row) const {
    return std::ranges::all_of(std::array{kHomeTeam, kAwayTeam, kHomeScore, kAwayScore, kNeutral}, [&](Column column) {
      return HeadingKey(Field(row, column)) == HeadingKey(kColumnNames[column]);
    });
  }

  std::string Name(const Row& row, Column column) const {
    std::string name = Field(row, column);
    if (name.empty()) {
      throw InputError(row.line, fmt::format("{} is empty", kColumnNames[column]),
                       "name the team, or remove the line if it is not a match");
    }
    return name;
  }

  /// Nothing if the field is empty or marks a missing value.
  std::optional<int> Score(const Row& row, Column column) const {
    const std::string field = Field(row, column);
    if (modelc::csv::MarksMissing(field) || IsOneOf(field, {"", "none", "-"})) return std::nullopt;
    int goals = 0;
    const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), goals);
    // A column with missing values is often written as reals: 2.0, or 2,0.
    const std::string_view fraction(end);
    const bool whole = fraction.empty() || (fraction.find_first_of(".,") == 0 &&
                                            fraction.find_first_not_of('0', 1) == std::string_view::npos);
    if (error != std::errc() || goals < 0 || !whole) {
      throw InputError(row.line, fmt::format("{} is '{}', which is not a number of goals", kColumnNames[column], field),
                       "write a whole number, or leave both scores empty if the match was not played");
    }
    return goals;
  }

  bool IsNeutral(const Row& row) const {
    const std::string field = Field(row, kNeutral);
    if (const std::optional<bool> truth = modelc::csv::ParseTruth(field)) return *truth;
    throw InputError(row.line, fmt::format("neutral is '{}', which is neither true nor false", field),
                     "write TRUE for neutral ground, and FALSE if the home team played at home");
  }

  int Number(const std::string& name) {
    std::vector<std::string>& teams = results_.league.teams;
    const std::string key = Normalize(name, icu::Normalizer2::getNFKCCasefoldInstance);
    const auto [entry, added] = numbers_.try_emplace(key, static_cast<int>(teams.size()));
    if (added) teams.push_back(Normalize(name, icu::Normalizer2::getNFCInstance));
    return entry->second;
  }

  Header header_;
  Dates dates_;
  std::vector<DateField> date_fields_;
  Results results_;
  std::unordered_map<std::string, int> numbers_;
};

void RequireUtf8(const Line& line) {
  UErrorCode status = U_ZERO_ERROR;
  u_strFromUTF8(nullptr, 0, nullptr, line.text.data(), static_cast<int>(line.text.size()), &status);
  if (status == U_INVALID_CHAR_FOUND) {
    throw InputError(line.number, "the text is not UTF-8", "save the file as \"CSV UTF-8\"");
  }
}

}  // namespace

Results ParseResults(std::string_view text, Dates dates) {
  constexpr std::string_view kByteOrderMark = "\ufeff";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  const std::vector<Line> lines = SplitLines(text);
  std::ranges::for_each(lines, RequireUtf8);

  const Header header = FindHeader(lines, Columns(kColumnNames).first(dates == Dates::kRequired ? kDate + 1 : kDate));
  MatchReader reader(header, dates);
  ForEachRow(std::span(lines).subspan(header.line), header.separator, Quotes::kStrict,
             [&](const Row& row) { reader.Read(row); });
  return std::move(reader).Finish();
}

Results ReadResults(const std::filesystem::path& path, Dates dates) {
  std::ifstream file(path, std::ios::binary);
  if (!file || std::filesystem::is_directory(path)) {
    throw InputError(0, "the file cannot be read: " + std::generic_category().message(file ? EISDIR : errno),
                     "give the path of a CSV file of results");
  }
  return ParseResults(std::string(std::istreambuf_iterator<char>(file), {}), dates);
}

}  // namespace football
