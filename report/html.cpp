#include "report/html.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "base/text/json.h"
#include "base/text/text.h"

namespace clickmill {

Html html_text(std::string_view text) {
  // A dataset's bytes need not be UTF-8, and the page's must.
  const std::string valid = Json::parse(json_text(printable(text)));
  return {absl::StrReplaceAll(
      valid, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}})};
}

Html element(std::string_view opening, const Html& inside) {
  return {fmt::format("<{}>{}</{}>", opening, inside.markup, opening.substr(0, opening.find(' ')))};
}

Html card(std::string_view title, const Html& inside) {
  return element(R"(div class="card")", (title.empty() ? Html() : element("h3", title)) + inside) +
         Html{"\n"};
}

Html html_table(const std::vector<std::vector<std::string>>& rows) {
  Html table;
  for (const std::vector<std::string>& row : rows) {
    Html cells;
    for (const std::string& cell : row) cells += element(&row == rows.data() ? "th" : "td", cell);
    table += element("tr", cells);
  }
  return element("table", table);
}

namespace {

std::string colour_style(int colour) {
  constexpr int kColours = 10;
  // Colours 10 to 19 repeat the first ten, dashed in a chart and hollow in a legend.
  return fmt::format("--c:var(--c{}){}", colour % kColours,
                     colour / kColours % 2 == 1 ? ";stroke-dasharray:5 3;--fill:none" : "");
}

}  // namespace

std::string coloured(int colour) { return fmt::format(R"(style="{}")", colour_style(colour)); }

Html legend(const std::vector<std::pair<std::string, int>>& names_and_colours) {
  Html entries;
  for (const auto& [name, colour] : names_and_colours)
    entries += element("span", element("i " + coloured(colour), "") + html_text(name));
  return element(R"(div class="legend")", entries);
}

Html bar_table(const std::vector<std::string>& headings, const std::vector<Bar>& bars) {
  Html head = element(R"(th class="name")", "") + element("th", "");
  for (const std::string& heading : headings) head += element(R"(th class="figure")", heading);
  Html table = element("tr", head);
  for (const Bar& bar : bars) {
    Html track;
    for (int i = 0; i < std::ssize(bar.parts); ++i) {
      track += element(fmt::format(R"(i style="width:{:.1f}%;{}")", 100 * bar.parts[i],
                                   bar.parts.size() > 1 ? colour_style(i) : ""),
                       "");
    }
    if (bar.mark) track += element(fmt::format(R"(b style="left:{:.1f}%")", 100 * *bar.mark), "");
    Html row = element("td", bar.name) + element("td", element(R"(div class="track")", track));
    for (const std::string& figure : bar.figures) row += element("td", figure);
    table += element("tr", row);
  }
  return element(R"(table class="bars")", table);
}

}  // namespace clickmill
