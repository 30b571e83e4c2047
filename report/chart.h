#pragma once

#include <string>
#include <vector>

#include "report/html.h"

namespace clickmill {

struct Series {
  struct Point {
    double x;
    double y;
  };

  std::string name;  // A series with no name is left out of the legend.
  int colour = 0;
  std::vector<Point> points;
  bool line = true;
  bool dots = false;
};

struct Chart {
  std::string title;
  std::string x_name;
  std::string y_name;
  std::string note;
  bool diagonal = false;  // Draws y = x, and gives both axes one scale, from 0.
  std::vector<Series> series;
};

// A card with SVG in it, or nothing if no series has a point.
Html draw(const Chart& chart);

}  // namespace clickmill
