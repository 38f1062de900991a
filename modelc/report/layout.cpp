// Lays a diagram out with Graphviz's program dot. Its libraries are not linked, so that only a report needs them.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "modelc/engine/child_process.hpp"
#include "modelc/engine/files.hpp"
#include "modelc/report/diagram.hpp"
#include "modelc/report/html.hpp"

namespace modelc::report {
namespace {

using Link = std::function<std::string(const Diagram::Node&)>;

constexpr std::size_t kMostNodes = 1200;
constexpr std::size_t kMostEdges = 2000;
constexpr std::size_t kMostNodesWithCurves = 150;
constexpr int kMostSeconds = 20;

/// Which nodes are drawn: as many as fit, in breadth-first order from the focus.
std::vector<bool> Choose(const Diagram& diagram) {
  const std::size_t count = diagram.nodes.size();
  std::vector<std::vector<int>> neighbours(count);
  for (const Diagram::Edge& edge : diagram.edges) {
    neighbours[edge.from].push_back(edge.to);
    neighbours[edge.to].push_back(edge.from);
  }
  std::vector<int> queue;
  for (int node = 0; node < std::ssize(diagram.nodes); ++node) {
    if (diagram.nodes[node].is_focus) queue.push_back(node);
  }
  std::vector<bool> chosen(count);
  for (std::size_t next = 0, root = 0, nodes = 0, edges = 0; root < count && nodes < kMostNodes;) {
    const int node = next < queue.size() ? queue[next++] : static_cast<int>(root++);
    if (chosen[node]) continue;
    edges += std::ranges::count_if(neighbours[node], [&](int other) -> bool { return chosen[other]; });
    if (edges > kMostEdges) break;
    chosen[node] = true;
    ++nodes;
    queue.insert(queue.end(), neighbours[node].begin(), neighbours[node].end());
  }
  return chosen;
}

/// Graphviz reads entities in a string, and gives meaning to backslashes.
std::string Quoted(std::string_view text, std::size_t most) {
  std::string quoted = "\"";
  for (const char c : Escaped(Shortened(text, most))) quoted.append(c == '\\' ? 2 : 1, c);
  return quoted + '"';
}

std::string StyleOf(const Diagram::Node& node) {
  if (node.kind == Diagram::Node::Kind::kFactor) {
    return R"(shape=box, fillcolor="#30363d", fontcolor=white, fontsize=9, margin="0.06,0.02", width=0.1, height=0.1)";
  }
  return fmt::format(R"({}, fillcolor="{}")",
                     node.label.empty() ? "shape=circle, width=0.16, height=0.16" : "height=0.3",
                     node.kind == Diagram::Node::Kind::kObserved ? "#c9d1d9" : "white");
}

std::string DotOf(const Diagram& diagram, const std::vector<bool>& chosen, const Link& link) {
  const bool is_large = std::cmp_greater(std::ranges::count(chosen, true), kMostNodesWithCurves);
  std::string text = R"(digraph "" { compound=true; bgcolor=transparent; ranksep=0.3; nodesep=0.2;
graph [fontname=Helvetica, fontsize=10, labelloc=b, labeljust=r];
node [fontname=Helvetica, fontsize=11, style=filled, margin="0.04,0.02", width=0.3];
edge [arrowsize=0.6, color="#6e7781"];
)";
  // Routing curves and placing nodes exactly take minutes for a thousand.
  if (is_large)
    text += "splines=line; rankdir=LR; ranksep=0.8; nodesep=0.06; nslimit=1; mclimit=0.5; outputorder=edgesfirst;\n";
  if (std::ranges::none_of(diagram.edges, &Diagram::Edge::has_arrow)) text += "layout=neato; edge [len=0.9];\n";

  std::vector<std::string> insides(diagram.boxes.size());
  const auto inside = [&](int box) -> std::string& { return box == Diagram::kOutside ? text : insides[box]; };
  for (std::size_t id = 0; id < diagram.nodes.size(); ++id) {
    if (!chosen[id]) continue;
    const Diagram::Node& node = diagram.nodes[id];
    const std::string target = link(node);
    inside(node.box) +=
        fmt::format("n{} [label={}, tooltip={}, {}{}{}];\n", id, Quoted(node.label, 40), Quoted(node.tip, 300),
                    StyleOf(node), target.empty() ? "" : fmt::format(", href=\"#{}\"", target),
                    node.quantity == Diagram::kOutside ? "" : fmt::format(", id=node_q{}", node.quantity));
  }
  for (std::size_t id = diagram.boxes.size(); id-- > 0;) {
    if (insides[id].empty()) continue;
    const Diagram::Box& box = diagram.boxes[id];
    inside(box.parent) += fmt::format(
        "subgraph cluster{0} {{ label={1}; style={2}; color=\"{3}\"; fontcolor=\"{3}\";\n{4}}}\n", id,
        Quoted(box.label, 40), box.is_gate ? "dashed" : "rounded", box.is_gate ? "#bc4c00" : "#0969da", insides[id]);
  }
  for (const Diagram::Edge& edge : diagram.edges) {
    if (!chosen[edge.from] || !chosen[edge.to]) continue;
    const std::string style = edge.gate != Diagram::kOutside
                                  ? fmt::format(R"( [lhead=cluster{}, style=dashed, color="#bc4c00"])", edge.gate)
                                  : (edge.has_arrow ? "" : " [dir=none]");
    text += fmt::format("n{} -> n{}{};\n", edge.from, edge.to, style);
  }
  return text + "}\n";
}

/// Graphviz gives each part a comment and a title with its internal name, which a browser would show as a tip.
std::string WithoutInternalNames(std::string_view svg) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 2> kParts{
      {{"<!--", "-->"}, {"<title>", "</title>"}}};
  std::string kept;
  for (std::size_t at = svg.find("<svg"); at < svg.size();) {
    const auto* part = std::ranges::find_if(kParts, [&](auto each) { return svg.substr(at).starts_with(each.first); });
    if (part == kParts.end()) {
      kept += svg[at++];
    } else {
      at = std::min(svg.find(part->second, at), svg.size()) + part->second.size();
    }
  }
  return kept;
}

}  // namespace

std::string Draw(const Diagram& diagram, const Link& link) {
  if (diagram.nodes.empty()) return "";
  const auto dot = detail::FindExecutable("dot");
  if (!dot) return Note("To see the graph here, install Graphviz (apt install graphviz) and write the report again.");
  const std::vector<bool> chosen = Choose(diagram);
  std::string svg;
  std::string fault;
  try {
    const detail::TemporaryFolder folder(std::filesystem::temp_directory_path());
    const std::filesystem::path input = folder.Path() / "graph";
    detail::WriteNewFile(input, DotOf(diagram, chosen, link));
    const detail::Outcome outcome = detail::RunChild({*dot, "-Tsvg", "-O", input}, folder.Path() / "log", kMostSeconds);
    svg = WithoutInternalNames(detail::ReadFile(input.native() + ".svg").value_or(""));
    fault = outcome.signal != 0 ? fmt::format("it was stopped, as it is after {} s", kMostSeconds) : outcome.output;
  } catch (const std::filesystem::filesystem_error& error) {
    fault = error.what();
  }
  if (svg.find("</svg>") == std::string::npos)
    return Note("Graphviz could not lay the graph out: " + Shortened(fault, 300));

  const auto drawn = static_cast<std::size_t>(std::ranges::count(chosen, true));
  std::string html =
      drawn == chosen.size()
          ? ""
          : Note(fmt::format("Of {} nodes, these are the {} nearest to the question.", chosen.size(), drawn));
  return html + fmt::format(R"(<label><input type="checkbox"{}> Fit to the page</label><div class="graph">{}</div>)",
                            drawn > kMostNodesWithCurves ? "" : " checked", svg);
}

}  // namespace modelc::report
