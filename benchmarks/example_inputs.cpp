#include "example_inputs.hpp"

#include <fmt/format.h>
#include <fmt/os.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <modelc/modelc.hpp>
#include <vector>

namespace bench {
namespace {

class Simulator {
 public:
  Simulator(const std::filesystem::path& path, const char* header, int scale)
      : file_(fmt::output_file(path.string())), scale_(scale) {
    file_.print("{}\n", header);
  }

  void Teams() {
    const std::vector<double> skill = Normals(5000);
    for (int game = 0; game < 40'000 * scale_; ++game) {
      std::vector<int> players(2 * (1 + Below(4)));
      double lead = 0;
      for (int i = 0, player = Below(5000); i < std::ssize(players); ++i, player = (player + 1 + Below(600)) % 5000) {
        players[i] = player;
        lead += (i % 2 == 0 ? 1 : -1) * (skill[player] + rng_.Normal());
      }
      for (int i = 0; i < std::ssize(players); ++i) Row(game, players[i], (i % 2 == 0) == (lead > 0) ? 1 : -1);
    }
  }

  void Sparse() {
    const std::vector<double> weight = Normals(20'000);
    for (int row = 0; row < 30'000 * scale_; ++row) {
      std::map<int, double> features;
      for (int count = 5 + Below(20); count > 0; --count)
        features[static_cast<int>(20'000 * std::pow(rng_.Uniform(), 3))] = rng_.Normal();
      double score = rng_.Normal();
      for (const auto& [feature, value] : features) score += weight[feature] * value;
      for (const auto& [feature, value] : features) Row(row, feature, score > 0 ? value : -value);
    }
  }

  void Seasons() {
    std::vector<double> skill = Normals(2000);
    for (int year = 0; year < 10; ++year) {
      for (int game = 0; game < 10'000 * scale_; ++game) {
        int winner = Below(2000), loser = (winner + 1 + Below(1999)) % 2000;
        if (skill[winner] - skill[loser] < std::sqrt(2) * rng_.Normal()) std::swap(winner, loser);
        Row(year, winner, loser);
      }
      for (double& each : skill) each += 0.3 * rng_.Normal();
    }
  }

  void Track() {
    std::array<double, 4> state{};
    for (int step = 0; step < 50'000 * scale_; ++step) {
      for (int i = 0; i < 2; ++i) state.at(i) = 0.99 * state.at(i) + state.at(i + 2), state.at(i + 2) *= 0.9;
      for (double& each : state) each += std::sqrt(0.1) * rng_.Normal();
      const double east = state[0] + rng_.Normal();
      Row(east, state[1] + rng_.Normal());
    }
  }

  void Quiz() {
    const std::vector<double> ability = Normals(500 * scale_), difficulty = Normals(100);
    for (int answer = 0; answer < 500 * 100 * scale_; ++answer) {
      const int person = answer / 100, question = answer % 100;
      Row(person, question, ability[person] - difficulty[question] > rng_.Normal() ? question % 4 : Below(4));
    }
  }

  void Clicks() {
    for (int visit = 0; visit < 30'000 * scale_; ++visit) {
      const int page = Below(1000);
      const bool clicks = rng_.Uniform() < 0.8 && rng_.Uniform() < 0.1 + page % 9 * 0.1;
      Row(page, clicks ? 1 : 0);
    }
  }

  void Groups() {
    const std::vector<double> level = Normals(1000);
    for (int row = 0; row < 20'000 * scale_; ++row) Row(row % 1000, level[row % 1000] + 2 * rng_.Normal());
  }

  void Skills() {
    for (int person = 0; person < 2000 * scale_; ++person) {
      const std::vector<double> skill = Normals(7);
      for (int question = 0; question < 42; ++question) {
        const int first = question % 7, second = (first + 1 + question / 7) % 7;
        Row(person, first, second, rng_.Uniform() < (skill[first] > 0 && skill[second] > 0 ? 0.9 : 0.2) ? 1 : 0);
      }
    }
  }

  void Classes() {
    const std::vector<double> weight = Normals(30);
    for (int row = 0; row < 10'000 * scale_; ++row) {
      const std::vector<double> x = Normals(6);
      std::array<double, 5> score{};
      for (int i = 0; i < 30; ++i) score.at(i / 6) += weight[i] * x[i % 6];
      for (double& each : score) each -= std::log(-std::log(rng_.Uniform()));
      Row(std::ranges::max_element(score) - score.begin(), x[0], x[1], x[2], x[3], x[4], x[5]);
    }
  }

  void Reviews() {
    const std::vector<double> quality = Normals(4000 * scale_);
    for (int review = 0; review < 20'000 * scale_; ++review) {
      const int reviewer = Below(500);
      Row(review / 5, reviewer, quality[review / 5] + (0.5 + reviewer % 4 * 0.3) * rng_.Normal());
    }
  }

 private:
  int Below(int end) { return static_cast<int>(rng_() % end); }
  std::vector<double> Normals(int count) {
    std::vector<double> values(count);
    for (double& value : values) value = rng_.Normal();
    return values;
  }
  void Row(auto... values) { file_.print("{:.6g}\n", fmt::join(std::array{static_cast<double>(values)...}, ",")); }

  fmt::ostream file_;
  int scale_;
  modelc::Rng rng_{1};
};

}  // namespace

std::filesystem::path FileOf(const Request& request) {
  const std::map<std::string_view, std::pair<const char*, void (Simulator::*)()>> inputs{
      {"teams", {"game,player,sign", &Simulator::Teams}},
      {"sparse", {"row,feature,value", &Simulator::Sparse}},
      {"seasons", {"year,winner,loser", &Simulator::Seasons}},
      {"track", {"east,north", &Simulator::Track}},
      {"quiz", {"person,question,answer", &Simulator::Quiz}},
      {"clicks", {"page,clicked", &Simulator::Clicks}},
      {"groups", {"group,value", &Simulator::Groups}},
      {"skills", {"person,first,second,correct", &Simulator::Skills}},
      {"classes", {"class,x0,x1,x2,x3,x4,x5", &Simulator::Classes}},
      {"reviews", {"paper,reviewer,score", &Simulator::Reviews}}};
  std::filesystem::path path = request.inputs / (request.workload + ".csv");
  if (const auto found = inputs.find(request.workload); found != inputs.end() && !exists(path))
    (Simulator(path, found->second.first, request.scale).*found->second.second)();
  return path;
}

}  // namespace bench
