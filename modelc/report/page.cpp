#include "modelc/report/page.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "modelc/report/html.hpp"
#include "modelc/report/listing.hpp"

namespace modelc::report {
namespace {

// With these limits, and those of a plot and a graph, a page stays within a few megabytes.
constexpr std::size_t kMostMethods = 8;
constexpr std::size_t kBytesOfPosteriors = 1'500'000;
constexpr std::size_t kBytesOfPass = 24'000;
constexpr std::size_t kBytesOfCode = 200'000;

constexpr const char* kHead = R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1f2328; background: white; max-width: 72em; margin: auto; padding: 1em 2em }
h1, h3, th { overflow-wrap: anywhere }
h2 { border-bottom: 1px solid #d0d7de; margin-top: 1.6em }
a { color: #0969da; text-decoration: none }
nav a { margin-right: 1.5em }
.note, small, .axis, label { color: #59636e; font-size: 13px; font-weight: normal }
.note { margin: .5em 0 }
.warning { background: #fff8c5; border: 1px solid #d4a72c; border-radius: 6px; padding: .5em 1em }
.cards { display: flex; flex-wrap: wrap; gap: .8em; align-items: flex-start }
.card { flex: 0 1 19em; border: 1px solid #d0d7de; border-radius: 6px; padding: .6em 1em; min-width: 0 }
.card:has(svg, .parts) { flex-basis: 100% }
.card h3 { margin: 0 0 .3em; font-size: 15px }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
.card table { width: 100% }
th, td { padding: 1px 1em 1px 0; text-align: left; vertical-align: baseline }
.card th, .card td { white-space: nowrap; vertical-align: middle; font-weight: normal }
.facts th { white-space: nowrap }
.wide { width: 100%; max-width: 0; padding-right: 0 }
.axis { display: flex; justify-content: space-between }
svg.row, svg.tall { display: block; width: 100%; height: 24px; overflow: visible }
svg.tall { height: 90px }
.card polygon { fill: #b6d7fb }
.card path, .card polyline, .band { stroke: #0550ae; stroke-width: .7; vector-effect: non-scaling-stroke }
.card path { stroke-width: 2 }
.card polyline { fill: none }
.history { display: grid; grid-template-columns: auto 1fr; gap: 0 .6em; max-width: 44em; margin-top: 1em }
.history > .axis:first-child { flex-direction: column-reverse; text-align: right; margin: -.7em 0 }
.history svg { width: 100%; height: 160px; overflow: visible; fill: none }
.history path { stroke: #d0d7de; vector-effect: non-scaling-stroke }
.history polyline { stroke: #0550ae; stroke-width: 1.5; vector-effect: non-scaling-stroke }
.card b { display: block; height: 11px; background: #54aeff }
.parts { display: flex; background: #f6f8fa }
.parts i { font-style: normal; overflow: hidden; text-indent: 4px; background: #b6d7fb }
.parts i:nth-child(3n+2) { background: #ffe2c0 }
.parts i:nth-child(3n) { background: #c8f0d0 }
.graph { overflow: auto; max-height: 85vh; border: 1px solid #d0d7de; border-radius: 6px; padding: .5em }
.graph svg { display: block; margin: auto }
label:has(:checked) + .graph svg { max-width: 100%; max-height: 80vh; height: auto }
pre { background: #f6f8fa; border-radius: 6px; padding: .8em; overflow: auto; max-height: 80vh; font-size: 12.5px }
summary { cursor: pointer }
:target { background: #fff8c5; scroll-margin: 30vh 30vw }
g:target ellipse { fill: #fae17d; stroke-width: 3 }
</style>
)";

std::string Folded(std::string_view title, const std::string& html) {
  return fmt::format("<details><summary>{}</summary>\n{}</details>\n", Escaped(title), html);
}

std::string AnswerOf(const InferenceReport& report) {
  return (std::ostringstream() << (report.exact ? "exact, by " : "approximate, by ") << report.algorithm).str();
}

std::string Diagnostics(const Method& method) {
  const InferenceReport& report = method.report;
  std::string html = "<table class=\"facts\">";
  const auto add = [&](std::string_view name, const std::string& value, bool applies = true) {
    if (applies) html += fmt::format("<tr><th>{}<td>{}\n", Escaped(name), Escaped(value));
  };
  const bool iterates = !report.exact && report.samples == 0;
  add("Answer", AnswerOf(report));
  add("Why", report.reason, !report.reason.empty());
  add("Converged", report.converged ? "yes" : "no");
  add(report.algorithm == Algorithm::kQuadrature ? "Points" : "Sweeps", std::to_string(report.sweeps), iterates);
  add("Distance to the fixed point", fmt::format("{:.2g}", report.distance), iterates && report.distance > 0);
  add("Samples", std::to_string(report.samples), report.samples > 0);
  add("Least effective samples", fmt::format("{:.0f}", report.effective_samples), report.effective_samples > 0);
  add("Greatest R-hat", fmt::format("{:.4g}", report.r_hat), report.r_hat > 0);
  for (const auto& [name, value] : method.facts) add(name, value);
  add("SIMD lanes", std::to_string(report.lanes), report.lanes > 1);
  add("Compiling or loading", fmt::format("{:.3g} s", report.compile_seconds), report.compile_seconds > 0);
  add("Running", fmt::format("{:.3g} s", report.run_seconds), report.run_seconds > 0);
  return html + "</table>\n" + (iterates ? ConvergencePlot(method.changes) : "");
}

std::string Compilation(const Method& method, Listing& listing) {
  if (method.generated.empty()) return Note("A sampler runs the model as it is, so it has no schedule or source.");
  const auto schedule = std::ranges::find(method.passes, "vectorise", &PassDump::pass);
  std::string html = "<h3>Schedule</h3>\n";
  html += schedule != method.passes.end() ? listing.Text(schedule->text, kBytesOfPass)
                                          : Note("The order of elimination is planned from the data, at run time.");
  html += "<h3>After each pass</h3>\n";
  const std::string* before = nullptr;
  for (const PassDump& dump : method.passes) {
    if (dump.pass == "emit") continue;
    html += before != nullptr && *before == dump.text ? Note(dump.pass + " changes nothing")
                                                      : Folded(dump.pass, listing.Text(dump.text, kBytesOfPass));
    before = &dump.text;
  }
  return html + "<h3>Generated source</h3>\n" + listing.Text(method.generated, kBytesOfCode, /*links_back=*/true);
}

class Writer {
 public:
  explicit Writer(const Page& page)
      : page_(page), methods_(std::span(page.methods).first(std::min(page.methods.size(), kMostMethods))) {
    for (const std::string& file : page.files) listing_.Include(file, 0);
    for (const Method& method : methods_) {
      for (const Diagram::Node& node : method.diagram.nodes) {
        if (node.where.line > 0) listing_.Include(node.where.file, node.where.line);
        in_graph_.insert(node.quantity);
      }
    }
  }

  std::string Html() {
    Add("posteriors", "Posteriors", Posteriors());
    Add("graph", "Graph", ForEachMethod([&](const Method& method) { return Graph(method); }));
    Add("diagnostics", "Diagnostics", ForEachMethod(Diagnostics));
    const std::string compilation = ForEachMethod([&](const Method& method) { return Compilation(method, listing_); });
    Add("source", "Source", listing_.Source());
    Add("compilation", "Compilation", compilation);
    return fmt::format("{0}<title>{1}</title>\n<h1>{1}</h1>\n{2}<nav>{3}</nav>\n{4}</html>\n", kHead,
                       Escaped(page_.title), Summary(), links_, body_);
  }

 private:
  void Add(const char* id, const char* title, const std::string& html) {
    if (html.empty()) return;
    links_ += fmt::format("<a href=\"#{}\">{}</a>", id, title);
    body_ += fmt::format("<h2 id=\"{}\">{}</h2>\n{}", id, title, html);
  }

  std::string Summary() const {
    std::set<std::string> answers;
    for (const Method& method : page_.methods) answers.insert(AnswerOf(method.report));
    std::string html;
    for (const std::string& answer : answers) html += fmt::format("<p>The answer is {}.</p>\n", Escaped(answer));
    if (!std::ranges::all_of(page_.methods, [](const Method& method) { return method.report.converged; }))
      html += "<p class=\"warning\">Inference has not converged, so these posteriors may be far off.</p>\n";
    for (const std::string& note : page_.notes) html += Note(note);
    if (methods_.size() < page_.methods.size())
      html += Note(fmt::format("Only the first {} of the model's programs are described.", methods_.size()));
    return html;
  }

  std::string ForEachMethod(const std::function<std::string(const Method&)>& write) const {
    std::string html;
    for (const Method& method : methods_) {
      const std::string part = write(method);
      if (!part.empty() && methods_.size() > 1)
        html += fmt::format("<h3>For {}</h3>\n", Escaped(Shortened(method.title, 200)));
      html += part;
    }
    return html;
  }

  std::string Posteriors() {
    std::string html;
    for (; shown_ < std::ssize(page_.quantities) && html.size() < kBytesOfPosteriors; ++shown_) {
      const Quantity& quantity = page_.quantities[shown_];
      std::string links;
      if (const std::string line = listing_.AnchorOf(quantity.where); !line.empty())
        links += fmt::format(" <a href=\"#{}\">{}</a>", line, Escaped(quantity.where.Short()));
      if (in_graph_.contains(shown_)) links += fmt::format(" <a href=\"#node_q{}\">graph</a>", shown_);
      html += fmt::format("<div class=\"card\" id=\"q{}\"><h3>{} <small>{}</small></h3>{}</div>\n", shown_,
                          Escaped(Shortened(quantity.name, 200)), links, quantity.Html());
    }
    const std::size_t left_out = page_.quantities.size() - shown_;
    if (html.empty()) return "";
    return fmt::format("<div class=\"cards\"{}>\n{}</div>\n{}",
                       shown_ > 60 ? R"( style="max-height:85vh;overflow:auto")" : "", html,
                       left_out > 0 ? Note(fmt::format("{} more are left out.", left_out)) : "");
  }

  std::string Graph(const Method& method) const {
    return Draw(method.diagram, [&](const Diagram::Node& node) {
      return node.quantity >= 0 && node.quantity < shown_ ? fmt::format("q{}", node.quantity)
                                                          : listing_.AnchorOf(node.where);
    });
  }

  const Page& page_;
  std::span<const Method> methods_;
  Listing listing_;
  std::set<int> in_graph_;  // Quantities.
  int shown_ = 0;           // How many of them have a card.
  std::string links_;
  std::string body_;
};

}  // namespace

void Page::LinkByName() {
  std::map<std::string_view, int> positions;
  for (int i = 0; i < std::ssize(quantities); ++i) {
    if (!positions.emplace(quantities[i].name, i).second) positions[quantities[i].name] = Diagram::kOutside;
  }
  for (Method& method : methods) {
    for (Diagram::Node& node : method.diagram.nodes) {
      const auto found = positions.find(node.label);
      if (node.kind == Diagram::Node::Kind::kRandom && found != positions.end()) node.quantity = found->second;
    }
  }
}

std::string Page::Html() const { return Writer(*this).Html(); }

}  // namespace modelc::report
