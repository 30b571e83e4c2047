// Helpers that build HTML. A std::string_view is text, which is escaped, and Html is markup.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clickmill {

struct Html {
  std::string markup;

  Html& operator+=(const Html& more) {
    markup += more.markup;
    return *this;
  }
  friend Html operator+(Html a, const Html& b) { return a += b; }
};

// Safe between tags, and in a quoted attribute.
Html html_text(std::string_view text);
// `opening` is a tag's name and any attributes, and must hold no user's text.
Html element(std::string_view opening, const Html& inside);
inline Html element(std::string_view opening, std::string_view text) {
  return element(opening, html_text(text));
}

Html card(std::string_view title, const Html& inside);
inline Html cards(const Html& inside) { return element(R"(div class="cards")", inside); }
// The first row is the header.
Html html_table(const std::vector<std::vector<std::string>>& rows);

// The attribute that gives an element one of the page's colours.
std::string coloured(int colour);
Html legend(const std::vector<std::pair<std::string, int>>& names_and_colours);

struct Bar {
  std::string name;
  std::vector<double> parts;  // As shares of the width. Several get a colour each.
  std::optional<double> mark;
  std::vector<std::string> figures;
};
Html bar_table(const std::vector<std::string>& headings, const std::vector<Bar>& bars);

}  // namespace clickmill
