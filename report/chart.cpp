#include "report/chart.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace clickmill {
namespace {

constexpr double kWidth = 330;
constexpr double kHeight = 270;
constexpr double kLeft = 58;
constexpr double kRight = kWidth - 16;
constexpr double kTop = 8;
constexpr double kBottom = kHeight - 40;

// A range that is widened to round numbers.
class Axis {
 public:
  Axis(double least, double most) {
    const double span = most > least ? most - least : std::max(0.01, std::abs(most) / 10);
    const double power = std::pow(10, std::floor(std::log10(span / 5)));
    const double rough = span / 5 / power;
    step_ = power * (rough <= 1.001 ? 1 : rough <= 2.001 ? 2 : rough <= 5.001 ? 5 : 10);
    first_ = std::floor(least / step_);
    steps_ = std::max(1, static_cast<int>(std::ceil(most / step_ - first_ - 1e-6)));
  }

  int steps() const { return steps_; }
  double tick(int index) const { return (first_ + index) * step_; }
  double share(double value) const { return (value / step_ - first_) / steps_; }

 private:
  double step_;
  double first_;
  int steps_;
};

std::string tick_text(double value) {
  for (const auto& [unit, letter] : {std::pair(1e9, 'B'), {1e6, 'M'}, {1e3, 'k'}}) {
    if (value >= unit) return fmt::format("{:g}{}", value / unit, letter);
  }
  return fmt::format("{:g}", value);
}

Html line_between(const char* kind, double x1, double y1, double x2, double y2) {
  return element(fmt::format(R"(line class="{}" x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}")",
                             kind, x1, y1, x2, y2),
                 "");
}

Html label_at(double x, double y, const char* anchor, std::string_view text, int turn = 0) {
  return element(
      fmt::format(R"svg(text transform="translate({:.1f} {:.1f}) rotate({})" text-anchor="{}")svg",
                  x, y, turn, anchor),
      text);
}

}  // namespace

Html draw(const Chart& chart) {
  double most_x = 0;
  double least_y = HUGE_VAL;
  double most_y = -HUGE_VAL;
  for (const Series& series : chart.series) {
    for (const auto [x, y] : series.points) {
      most_x = std::max(most_x, x);
      least_y = std::min(least_y, y);
      most_y = std::max(most_y, y);
    }
  }
  if (least_y > most_y) return {};
  const Axis across(0, chart.diagonal ? std::max(most_x, most_y) : most_x);
  const Axis up = chart.diagonal ? across : Axis(least_y, most_y);
  const auto x_of = [&](double x) { return std::lerp(kLeft, kRight, across.share(x)); };
  const auto y_of = [&](double y) { return std::lerp(kBottom, kTop, up.share(y)); };

  Html svg = label_at((kLeft + kRight) / 2, kHeight - 5, "middle", chart.x_name) +
             label_at(11, (kTop + kBottom) / 2, "middle", chart.y_name, -90);
  for (int i = 0; i <= across.steps(); ++i) {
    const double x = x_of(across.tick(i));
    svg += line_between("grid", x, kTop, x, kBottom) +
           label_at(x, kBottom + 17, "middle", tick_text(across.tick(i)));
  }
  for (int i = 0; i <= up.steps(); ++i) {
    const double y = y_of(up.tick(i));
    svg += line_between("grid", kLeft, y, kRight, y) +
           label_at(kLeft - 6, y + 4, "end", tick_text(up.tick(i)));
  }
  if (chart.diagonal) svg += line_between("guide", kLeft, kBottom, kRight, kTop);

  std::vector<std::pair<std::string, int>> names;
  for (const Series& series : chart.series) {
    std::string path;
    Html marks;
    for (const auto [x, y] : series.points) {
      path += fmt::format("{:.1f},{:.1f} ", x_of(x), y_of(y));
      if (!series.dots) continue;
      marks += element(fmt::format(R"(circle cx="{:.1f}" cy="{:.1f}" r="4")", x_of(x), y_of(y)),
                       element("title", fmt::format("{}, {:.4f}", tick_text(x), y)));
    }
    if (series.line) marks = element(fmt::format(R"(polyline points="{}")", path), "") + marks;
    svg += element("g " + coloured(series.colour), marks);
    if (!series.name.empty() && !path.empty()) names.emplace_back(series.name, series.colour);
  }
  return card(chart.title,
              element(fmt::format(R"(svg viewBox="0 0 {} {}" role="img" aria-label="{}")", kWidth,
                                  kHeight, html_text(chart.title).markup),
                      svg) +
                  (names.size() > 1 ? legend(names) : Html()) + element("p", chart.note));
}

}  // namespace clickmill
