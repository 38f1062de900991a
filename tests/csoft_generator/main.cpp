// usage: csoft_generator SEED COUNT FILE
// Writes small models that are random in their structure, and can be answered exactly: the even ones are discrete, and
// the odd ones linear and Gaussian.

#include <fmt/format.h>

#include <fstream>
#include <functional>
#include <random>
#include <string>
#include <vector>

namespace {

using Text = std::string;
using Options = std::vector<std::function<Text()>>;

class Writer {
 public:
  Writer(unsigned seed, bool discrete) : random_(seed), discrete_(discrete) {}

  Text Model() {
    Text text = discrete_ ? "int a = Die(3), b = 1, c = Die(2); bool p = Coin(0.4);\nstd::vector<int> v(y.size(), 1);\n"
                          : "double a = Normal(), b = 1, c = Normal(1);\nstd::vector<double> v(y.size(), 0.5);\n";
    for (int i = 3 + Below(3); i > 0; --i) {
      text += Statement(2);
      if (Below(3) == 0) text += "infer(" + Name() + ");\n";
    }
    return text + "infer(a);\ninfer(b);\ninfer(c);\ninfer(v);\n";
  }

 private:
  int Below(int end) { return static_cast<int>(random_() % static_cast<unsigned>(end)); }
  Text Any(const Options& options) { return options[Below(static_cast<int>(options.size()))](); }
  Text Pick(const std::vector<Text>& texts) { return texts[Below(static_cast<int>(texts.size()))]; }
  /// Replaces each of $ and the letter after it, from left to right, so that a seed gives one text under any compiler.
  std::function<Text()> Fill(const Text& pattern, int depth = 0) {
    return [=, this] {
      Text text;
      for (std::size_t i = 0; i < pattern.size(); ++i)
        text += pattern[i] == '$' ? Part(pattern[++i], depth - 1) : Text(1, pattern[i]);
      return text;
    };
  }

  Text Part(char kind, int depth) {
    switch (kind) {
      case 'N':
        return Name();
      case 'I':
        return Index();
      case 'V':
        return Value(depth);
      case 'C':
        return Condition(depth);
      case 'E':
        return Value(1);
      case 'Q':
        return Condition(1);
      case 'S':
        return Statement(depth);
      case 'K':
        return std::to_string(Below(3));
      default:
        return Pick({"0.3", "0.5", "0.8"});
    }
  }

  Text Name() { return Pick({"a", "b", "c"}); }
  Text Index() {
    if (indices_.empty() || Below(6) == 0) return Pick({"0", "1", "3"});
    const Text i = Pick(indices_);
    return Pick({i, i, i, "g[" + i + "]", "(" + i + " + 3) % y.size()", "(" + i + " > 0 ? " + i + " - 1 : 0)"});
  }

  Text Value(int depth) {
    Options options{Fill("$N"), Fill("$N"), Fill("v[$I]"), Fill(discrete_ ? "g[$I]" : "y[$I]"),
                    Fill(discrete_ ? "Die(2)" : "Normal($K, $P)")};
    if (depth <= 0) return Any(options);
    options.push_back(Fill("($C ? $V : $V)", depth));
    for (const char* pattern : discrete_
                                   ? std::vector{"($V + $V) % 3", "std::min<int>($V, $V)", "std::abs($V - $V)", "g[$V]",
                                                 "v[$V]", "($C ? 1 : 0)"}
                                   : std::vector{"($V + $P * $V)", "($V - $V) / 2", "Normal($V, $P)", "y[$I] * $V"})
      options.push_back(Fill(pattern, depth));
    return Any(options);
  }

  Text Condition(int depth) {
    Options options{Fill("f[$I]"), Fill("(y[$I] > $P)")};
    for (const char* pattern :
         discrete_ ? std::vector{"p", "Coin($P)", "($V < $V)", "($V == $K)"} : std::vector{"(g[$I] == $K)"})
      options.push_back(Fill(pattern, depth));
    for (const char* pattern : {"($C && $C)", "($C || $C)", "!$C"}) {
      if (depth > 0) options.push_back(Fill(pattern, depth));
    }
    return Any(options);
  }

  Text Loop(int depth) {
    const Text i = "i" + std::to_string(indices_.size());
    const Text head = fmt::format(
        fmt::runtime(Pick({"for (std::size_t {0} = 0; {0} < y.size(); ++{0})",
                           "for (int {0} = 1; {0} < std::ssize(y); {0}++)", "for (int {0} = 0; {0} < 3; ++{0})",
                           "for (const int {0} : g)", "for (int {0} = 3; {0} >= 0; {0} -= 2)"})),
        i);
    indices_.push_back(i);
    const Text body = Fill(Pick({"$S", "$S$S", "$S$S", "if ($Q) continue;\n$S", "$Sif ($Q) break;\n"}), depth)();
    indices_.pop_back();
    return head + " {\n" + body + "}\n";
  }

  Text Statement(int depth) {
    Options options{Fill("$N = $E;\n"), Fill("v[$I] = $E;\n"), Fill("observe(Gaussian($E, 6), y[$I]);\n"),
                    Fill("std::swap($N, $N);\n")};
    for (const char* pattern : discrete_ ? std::vector{"p = $Q;\n", "constrain($Q || Coin(0.8));\n", "v[$N] = $K;\n"}
                                         : std::vector{"$N += $P * $E;\n", "$N = Normal($P * $N);\n"})
      options.push_back(Fill(pattern));
    if (depth <= 0) return Any(options);
    for (int i = 0; i < 4; ++i) options.emplace_back([=, this] { return Loop(depth); });
    for (const char* pattern : {"if ($Q) {\n$S} else {\n$S}\n", "if ($Q) {\n$S$S}\n",
                                "$N = [&]() -> decltype(a) {\nif ($Q) return $E;\n$Sreturn $E;\n}();\n"})
      options.push_back(Fill(pattern, depth));
    if (discrete_)
      options.push_back(Fill("switch ($N) {\ncase 0:\n$S[[fallthrough]];\ncase 1:\n$Sbreak;\ndefault:\n$S}\n", depth));
    return Any(options);
  }

  std::mt19937 random_;
  bool discrete_;
  std::vector<Text> indices_;
};

}  // namespace

int main(int count, char** arguments) try {
  if (count != 4) return 2;
  const char* parameters = "const std::vector<double>& y, const std::vector<int>& g, const std::vector<bool>& f";
  const int models = std::stoi(arguments[2]);
  std::ofstream file(arguments[3]);
  file << "#include \"draws.hpp\"\n"
       << "#include <algorithm>\n#include <vector>\nusing namespace modelc;\nconstexpr int kModels = " << models
       << ";\n";
  Text calls;
  for (int i = 0; i < models; ++i) {
    file << fmt::format("inline void Model{}({}) {{\n{}}}\n", i, parameters,
                        Writer(std::stoi(arguments[1]) + i, i % 2 == 0).Model());
    calls += fmt::format("if (which == {0}) Model{0}(y, g, f);\n", i);
  }
  file << fmt::format("inline void Model(int which, {}) {{\n{}}}\n", parameters, calls);
  return file.flush() ? 0 : 1;
} catch (const std::exception&) {
  return 2;
}
